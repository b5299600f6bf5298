"""Names for compared runs, from what distinguishes each from the oldest of them."""

import re
from collections.abc import Iterator, Sequence
from textwrap import shorten

from tomdemo.inference.applicability import list_unused_settings
from tomdemo.parsing.notation import format_statements
from tomdemo.records.parameters import get_grid_model_name
from tomdemo.records.plan import Plan
from tomdemo.records.run import Run
from tomdemo.records.video import VideoAnswer
from tomdemo.views.formatting import POLICY_NAMES, get_option_texts
from tomdemo.views.grid_formatting import get_grid_policy_name
from tomdemo.views.step_alignment import align_steps, list_step_keys
from tomdemo.views.story_facts import conjugate_be, format_location, format_name
from tomdemo.views.video_formatting import MODE_NAMES, PART_NAMES, WINDOW_NAMES
from tomdemo.vocabulary import THEMES

MAX_LISTED_CHANGE_COUNT = 2
MAX_LISTED_SETTING_COUNT = 3
MAX_QUOTE_LENGTH = 70
_SETTING_LABELS = {
    "strength": "Redirection strength",
    "large": "Large model",
    "mode": "Steering",
    "steering": "Calibration",
    "alpha": "Steering strength α",
    "heads": "Heads K",
    "parts": "Directions",
    "task": "Heads for",
    "only": "Only head",
    "silenced": "Silenced head",
    "moment": "Query moment",
}
_VALUE_NAMES = {
    field: {str(value): name for value, name in names.items()}
    for field, names in (
        ("policy", POLICY_NAMES),
        ("mode", MODE_NAMES),
        ("parts", PART_NAMES),
        ("context", WINDOW_NAMES),
    )
}
_UNSET_NAMES = {"only": "all", "silenced": "none", "moment": "the end", "priors": "equal", "mode": "none"}
_VARIANT_SUFFIXES = re.compile(rf"( \(({'|'.join(['what if', 'other options', 'new question', *THEMES])})\))*$")


def name_variants(runs: Sequence[Run], titles: Sequence[str]) -> list[str]:
    """Return a distinct name for each run. A run of another case than the oldest run's is named by its title."""
    original = min(runs, key=lambda run: run.created)
    is_other_case = [_is_other_case(original, run) for run in runs]
    settings = [_collect_settings(run) for run in runs]
    names = []
    for run, title, is_other, own_settings in zip(runs, titles, is_other_case, settings, strict=True):
        is_titled = is_other or (run is original and any(is_other_case))
        parts = [shorten(title, 120, placeholder="…")] if is_titled else list(_describe_changes(original, run, runs))
        varied_settings = [
            f"{label}: {value}"
            for label, value in own_settings.items()
            if any(other.get(label, value) != value for other in settings)
        ]
        parts += _truncate_list(varied_settings, MAX_LISTED_SETTING_COUNT)
        names.append(" · ".join(parts) or ("Original" if run is original else "Unchanged"))
    return [
        f"{name} ({names[: index + 1].count(name)})" if names.count(name) > 1 else name
        for index, name in enumerate(names)
    ]


def _get_case_id(run: Run) -> str:
    return run.case.id if run.case else ""


def _get_theme(run: Run) -> str:
    """Return the theme of the last retelling, which is in the case's id."""
    themes = [suffix for suffix in re.findall(r" \(([^()]+)\)", _get_case_id(run)) if suffix in THEMES]
    return themes[-1] if themes else "as written"


def _is_other_case(original: Run, run: Run) -> bool:
    """Every typed story has the same case id, so two runs with no parent must also share half of their sentences."""
    if run.parent == original.id:
        return False
    if _VARIANT_SUFFIXES.sub("", _get_case_id(run)) != _VARIANT_SUFFIXES.sub("", _get_case_id(original)):
        return True
    sentences, original_sentences = set(_list_sentences(run)), set(_list_sentences(original))
    is_comparable = run.parent is None and run.kind == original.kind
    return is_comparable and 2 * len(sentences & original_sentences) < len(sentences)


def _describe_changes(original: Run, run: Run, runs: Sequence[Run]) -> Iterator[str]:
    """Yield the changes to the story, the question and the options. A retelling changes all, and is a setting."""
    if _get_theme(run) != _get_theme(original):
        return
    parent = next((other for other in runs if other.id == run.parent), None)
    if parent and _list_sentences(parent) == _list_sentences(original) and (what_if := _describe_what_if(parent, run)):
        yield what_if
    elif run.kind == original.kind and (
        changes := _list_step_changes(original, run) or _list_text_changes(original, run)
    ):
        is_edited = "(what if)" not in _get_case_id(run).removeprefix(_get_case_id(original)) and _has_edits(run)
        yield f"{'Edited' if is_edited else 'What if'}: {', '.join(_truncate_list(changes, MAX_LISTED_CHANGE_COUNT))}"
    if _get_grid_rows(run) != _get_grid_rows(original):
        yield "Another map"
    options, original_options = list(get_option_texts(run).values()), list(get_option_texts(original).values())
    if _get_question(run) != _get_question(original):
        yield "Another question"
    elif options and original_options and options != original_options:
        yield f"Added option {_quote_text(options[-1])}" if options[:-1] == original_options else "Other options"


def _describe_what_if(parent: Run, run: Run) -> str | None:
    change = run.change
    if change is None:
        return None
    plan = parent.result
    if not isinstance(plan, Plan):
        return None
    grid = plan.scenario.grid
    if change.move:
        thing, place = change.move
        if grid:
            return f"What if spot {place} held {thing}"
        return f"What if the {thing} {'were' if conjugate_be(thing) == 'are' else 'was'} {format_location(plan, place)}"
    if grid and change.drop and grid.actions[change.drop - 1] != "pause":
        return f"What if the path ended before step {change.drop}"
    labels = dict(enumerate((_quote_text(key.label) for key in list_step_keys(parent)), start=1))
    if change.hide and change.hide[0] in labels:
        return f"What if {format_name(plan, change.hide[1].lower())} missed {labels[change.hide[0]]}"
    return f"What if {labels[change.drop]} never happened" if change.drop in labels else None


def _list_step_changes(original: Run, run: Run) -> list[str]:
    """Frames are omitted, since they follow from the settings."""
    old_keys, new_keys = ([key for key in list_step_keys(each) if key.verb != "frame"] for each in (original, run))
    changes = []
    for old_index, new_index in align_steps([old_keys, new_keys]):
        if old_index is None and new_index is not None:
            changes.append(f"with {_quote_text(new_keys[new_index].label)}")
        elif old_index is not None and new_index is None:
            changes.append(f"without {_quote_text(old_keys[old_index].label)}")
        elif old_index is not None and new_index is not None and old_keys[old_index] != new_keys[new_index]:
            changes.append(f"{_quote_text(new_keys[new_index].label)} instead")
    return changes


def _list_text_changes(original: Run, run: Run) -> list[str]:
    """Return the sentences that `run` adds or, if there is none, those that it omits."""
    old_sentences, new_sentences = _list_sentences(original), _list_sentences(run)
    added = [f"with {_quote_text(sentence)}" for sentence in new_sentences if sentence not in old_sentences]
    return added or [f"without {_quote_text(sentence)}" for sentence in old_sentences if sentence not in new_sentences]


def _list_sentences(run: Run) -> list[str]:
    """Return the sentences of the story or narration, then the statements of each edited line."""
    if isinstance(run.result, VideoAnswer):
        return run.result.story.splitlines()
    scenario = run.plan.scenario
    edited_lines = [format_statements(line.statements) for line in scenario.lines if line.edited]
    return [*(line.text for line in scenario.story), *edited_lines]


def _has_edits(run: Run) -> bool:
    if not isinstance(run.result, Plan):
        return False
    scenario = run.result.scenario
    return bool(scenario.timeline_footage) or any(line.edited for line in scenario.lines)


def _get_grid_rows(run: Run) -> tuple[str, ...]:
    """The story lines of a grid describe its spots and its path, but not its walls."""
    grid = run.result.scenario.grid if isinstance(run.result, Plan) else None
    return grid.rows if grid else ()


def _get_question(run: Run) -> str:
    return run.video.question if isinstance(run.result, VideoAnswer) else run.plan.question


def _collect_settings(run: Run) -> dict[str, str]:
    """Return the text of each setting, by label. Steering has the values that were applied."""
    values: dict[str, object]
    if isinstance(result := run.result, VideoAnswer):
        values = {"method": "VisionToM", "mode": None, "model": result.model.name} | dict(result.settings.viewing)
        if result.steered:
            values |= dict(result.steered.steering) | {"task": result.task, "steering": result.steered.calibration}
    else:
        values = {"method": "the planner", "theme": _get_theme(run)} | _collect_planner_settings(run.plan)
        if footage := run.plan.scenario.timeline_footage:
            values |= dict(footage.settings.viewing) | {"perceiver": footage.settings.perceiver}
    return {
        _SETTING_LABELS.get(field, field.replace("_", " ").capitalize()): _format_value(field, value)
        for field, value in values.items()
    }


def _collect_planner_settings(plan: Plan) -> dict[str, object]:
    """Return the values by field, without the settings that had no effect on `plan`."""
    unused_names = list_unused_settings(plan.problem, [plan.settings.policy])
    values = {field: value for field, value in plan.settings if field not in (*unused_names, "models", "parameters")}
    values |= dict(plan.settings.models)
    parameters = plan.settings.parameters
    if not plan.grid:
        return values | {field: value for name, group in parameters if name != "grid" for field, value in group}
    changes = (f"{field} {value}" for field, value in parameters.grid.model_dump(exclude_defaults=True).items())
    model_name = get_grid_model_name(parameters.grid) or ", ".join(changes).replace("_", " ")
    return values | {"policy": get_grid_policy_name(plan.method), "grid_model": model_name}


def _format_value(field: str, value: object) -> str:
    match value:
        case None:
            return _UNSET_NAMES.get(field, "default")
        case float():
            return f"{value:g} s" if field == "moment" else f"{value:g}"
        case tuple():
            return (", " if field == "priors" else ".").join(_format_value(field, item) for item in value)
    return _VALUE_NAMES.get(field, {}).get(str(value), str(value))


def _quote_text(text: str) -> str:
    return f"“{shorten(text, MAX_QUOTE_LENGTH, placeholder='…')}”"


def _truncate_list(items: list[str], max_count: int) -> list[str]:
    return items if len(items) <= max_count else [*items[:max_count], f"and {len(items) - max_count} more"]
