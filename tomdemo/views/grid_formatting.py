"""Text about a plan over a grid: its method, its explanation, each step's caption, and its estimates as a table."""

from tomdemo.records.base import find_top_options, format_letters
from tomdemo.records.grid import Grid
from tomdemo.records.grid_result import GridEstimate
from tomdemo.records.parameters import GridParameters, get_grid_model_name
from tomdemo.records.plan import Method, Plan
from tomdemo.views.formatting import POLICY_NAMES, format_count, format_percent, format_policy_formula
from tomdemo.world.grid.geometry import find_sighting_steps

MIN_NOTABLE_UTILITY = 4.0
MIN_NOTABLE_BELIEF = 0.03
"""Changes and differences from these sizes up are reported."""


def get_grid_policy_name(method: Method) -> str:
    return "Exact planner" if method in ("rational", "tracking") else POLICY_NAMES[method]


def describe_grid_method(plan: Plan, method: Method) -> str:
    if method not in ("rational", "tracking"):
        formula = format_policy_formula(method, plan.scoring_models, plan.settings.strength)
        return f"{POLICY_NAMES[method]} over landmarks: {formula}"
    return f"Exact POMDP planner, {_describe_parameters(plan.settings.parameters.grid)}; no language model"


def explain_grid_answer(plan: Plan, grid: Grid) -> str:
    sentences = [describe_grid_estimate(grid, plan.get_grid_estimate())]
    if len(top_letters := find_top_options(plan.get_probabilities())) > 1:
        sentences.append(f"The evidence leaves {format_letters(top_letters)} equally likely.")
    if plan.is_least:
        sentences.append("The question asks for the least likely, so the figures are reciprocals of the posterior.")
    return " ".join(sentences)


def describe_grid_estimate(grid: Grid, estimate: GridEstimate) -> str:
    if not grid.actions:
        return "The agent has not moved yet, so these are the priors."
    ranks = _group_ranks(estimate.desires, MIN_NOTABLE_UTILITY)
    rank_texts = [" or ".join(names) for names in ranks]
    if all(spot.holds not in ranks[0] for spot in grid.spots.values()):
        rank_texts[0] += ", which is not on the map"
    sentences = [
        summarise_path(grid),
        f"It seems to prefer {', then '.join(rank_texts)}." if len(ranks) > 1 else "No preference shows.",
    ]
    expectations = [
        f"{' or '.join(belief_ranks[0])} at {name}"
        for name, belief in estimate.initial_beliefs.items()
        if len(belief_ranks := _group_ranks(belief, MIN_NOTABLE_BELIEF)) > 1
    ]
    if expectations:
        sentences.append(f"In hindsight, it most expected {', and '.join(expectations)}.")
    elif estimate.initial_beliefs:
        sentences.append("The path says little about what it expected.")
    return " ".join(sentences)


def describe_grid_step_effect(plan: Plan, step: int) -> str:
    """Return the largest change that `step` makes to an expected utility, if it is notable."""
    if step == 0:
        return ""
    before, after = (plan.get_grid_estimate(step=index).desires for index in (step - 1, step))
    name = max(after, key=lambda name: abs(after[name] - before[name]))
    if abs(after[name] - before[name]) < MIN_NOTABLE_UTILITY:
        return ""
    direction = "rises" if after[name] > before[name] else "falls"
    return f"Its inferred desire for {name} {direction} from {before[name]:z.0f} to {after[name]:z.0f}."


def build_estimate_table(estimates: dict[Method, GridEstimate]) -> list[list[str]]:
    """Return a column for each policy, and a row for each desire and initial belief."""
    first = next(iter(estimates.values()))
    return [
        ["", *map(get_grid_policy_name, estimates)],
        *(
            [f"Desire for {name}", *(f"{estimate.desires[name]:z.1f}" for estimate in estimates.values())]
            for name in first.desires
        ),
        *(
            [
                f"Initial belief: {content} at {name}",
                *(format_percent(estimate.initial_beliefs[name][content]) for estimate in estimates.values()),
            ]
            for name, belief in first.initial_beliefs.items()
            for content in belief
        ),
    ]


def _group_ranks(values: dict[str, float], tolerance: float) -> list[list[str]]:
    """Return the keys from the highest value down. Those within `tolerance` of a group's first are in that group."""
    groups: list[list[str]] = []
    for name in sorted(values, key=lambda name: -values[name]):
        if groups and values[groups[-1][0]] - values[name] < tolerance:
            groups[-1].append(name)
        else:
            groups.append([name])
    return groups


def _describe_parameters(parameters: GridParameters) -> str:
    match get_grid_model_name(parameters):
        case "default":
            return f"default model (plans with {format_count(parameters.belief_resolution, 'sample')} of its belief)"
        case "published":
            return "published model (Baker et al., 2017)"
        case None:
            changes = parameters.model_dump(exclude_defaults=True).items()
            return "with " + ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in changes)
        case name:
            return f"{name} lesion"


def summarise_path(grid: Grid, counts_steps: bool = True) -> str:
    sighting_steps = find_sighting_steps(grid)
    clauses = [
        f"sees {grid.spots[name].holds} at {name}" for name in sorted(sighting_steps, key=sighting_steps.__getitem__)
    ]
    unseen_names = [name for name in grid.hidden_spots if name not in sighting_steps]
    if grid.takes:
        clauses.append(f"takes {grid.takes}" + (f" without seeing {' or '.join(unseen_names)}" if unseen_names else ""))
    elif counts_steps:
        clauses.append(f"has taken nothing after {format_count(len(grid.actions), 'step')}")
    else:
        clauses.append("has taken nothing yet")
    return f"The agent {', and '.join(clauses)}."
