"""Select the run that each case name in a table of ratings refers to."""

from collections.abc import Sequence

import numpy as np

from tomdemo.errors import RefusalError
from tomdemo.library import Library
from tomdemo.paths import GALLERY_ARCHIVE
from tomdemo.progress import Progress
from tomdemo.records.plan import Plan
from tomdemo.records.ratings import RatedCase
from tomdemo.records.run import Run
from tomdemo.records.session import Session
from tomdemo.storage.archives import read_manifest
from tomdemo.views.rated_cases import build_rated_case

_PROBABILITY_TOLERANCE = 1e-3
"""Repeated runs of one case may differ by floating-point error."""


def select_runs(
    library: Library, names: Sequence[str], session: Session | None, progress: Progress
) -> tuple[dict[str, RatedCase], list[str]]:
    """Return the run for each of `names` that has one, and a warning for each that is derived from another run.

    A name is a run's ID, title or case ID. Without `session`, a gallery case's title imports that case's run.
    """
    run_ids = library.runs.index_by_name(session.id if session else None)
    if session is None and (unknown_names := {name.casefold() for name in names} - run_ids.keys()):
        gallery_runs = read_manifest(GALLERY_ARCHIVE).runs
        if entries := [entry for entry in gallery_runs if entry.title.casefold() in unknown_names]:
            library.restore(GALLERY_ARCHIVE, [entry.id for entry in entries if entry.id not in library.runs])
            run_ids |= {entry.title.casefold(): [entry.id] for entry in entries}
    cases = {}
    warnings = []
    for index, name in enumerate(names):
        progress("Finding the rated runs", index / len(names))
        oldest_first = reversed(dict.fromkeys(run_ids.get(name.casefold(), ())))
        runs = [run for run in map(library.runs.load, oldest_first) if run.probabilities]
        if not runs:
            continue
        originals = _find_originals(library, runs)
        cases[name] = _merge_runs(name, originals, runs)
        if _is_derived(library, run := originals[0]) and name.casefold() != run.id.casefold():
            warnings.append(f'"{name}" is compared with run {run.id}, which is a variant of run {run.parent}.')
    return cases, warnings


def _is_derived(library: Library, run: Run) -> bool:
    """A case that was opened from a benchmark has the report as its parent, and is not derived."""
    if run.parent is None:
        return False
    return run.parent not in library.runs or not library.runs.get_listing(run.parent).kind.endswith("report")


def _find_originals(library: Library, runs: list[Run]) -> list[Run]:
    """Return the `runs` that are not derived or, if all are, those whose parent is not among them."""
    run_ids = {run.id for run in runs}
    linked_ids = {link for run in runs for link in run.links}  # VisionToM runs linked to a planner run.
    runs = [run for run in runs if run.id not in linked_ids] or runs
    originals = [run for run in runs if not _is_derived(library, run)]
    return originals or [run for run in runs if run.parent not in run_ids] or runs


def _merge_runs(name: str, originals: list[Run], runs: list[Run]) -> RatedCase:
    """Return the oldest original, with the policies that other `runs` scored on the same inputs.

    Raise RefusalError if another original gives a different result.
    """
    base = originals[0]
    original_ids = [run.id for run in originals]
    merged = build_rated_case(base)
    for run in (*originals[1:], *(run for run in runs if run.id not in original_ids)):
        other = build_rated_case(run)
        shared_policies = merged.posteriors.keys() & other.posteriors.keys()
        is_consistent = (merged.options, merged.last_step) == (other.options, other.last_step) and all(
            np.allclose(merged.posteriors[policy], other.posteriors[policy], rtol=0, atol=_PROBABILITY_TOLERANCE)
            for policy in shared_policies
        )
        if is_consistent and _have_same_inputs(base, run):
            new_policies = [policy for policy in other.posteriors if policy not in shared_policies]
            update = {
                "posteriors": merged.posteriors | {policy: other.posteriors[policy] for policy in new_policies},
                "methods": merged.methods | {policy: other.methods[policy] for policy in new_policies},
                "grid_means": other.grid_means | merged.grid_means,
                "models": tuple(dict.fromkeys((*merged.models, *other.models))),
                "policy_runs": merged.policy_runs | dict.fromkeys(new_policies, run.id),
            }
            merged = merged.model_copy(update=update)
        elif run.id in original_ids and not (is_consistent and shared_policies):
            raise RefusalError(
                f'"{name}" names runs with different results: {base.id} and {run.id}. Use a run\'s ID as the case, '
                "select a session that has only one of them, or delete the other under Sessions."
            )
    return merged


def _have_same_inputs(first: Run, second: Run) -> bool:
    """Return whether both are planner runs over the same parsed case, whose settings differ at most in policy."""
    if not (isinstance(first.result, Plan) and isinstance(second.result, Plan)):
        return False
    return _get_inputs(first.result) == _get_inputs(second.result)


def _get_inputs(plan: Plan) -> tuple[object, ...]:
    return plan.scenario, plan.settings.model_dump(exclude={"policy"})
