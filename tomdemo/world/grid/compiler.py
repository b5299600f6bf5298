"""Compile a grid scenario into an inference problem, with one factor for each step of the path."""

from tomdemo.parsing.grid import list_step_lines
from tomdemo.records.grid import Grid, GridAction
from tomdemo.records.grid_result import GridResult
from tomdemo.records.plan import Plan, PlannerSettings
from tomdemo.records.problem import Factor, Problem, Segment, Step
from tomdemo.records.scenario import Scenario
from tomdemo.records.statements import Statement
from tomdemo.world.grid.geometry import find_sighting_steps
from tomdemo.world.grid.hypotheses import MIN_OPTION_WEIGHT
from tomdemo.world.grid.landmarks import build_landmarks
from tomdemo.world.grid.observer import filter_path


def compile_grid(scenario: Scenario, grid: Grid, settings: PlannerSettings) -> Plan:
    """A factor's row is P(action | option, earlier steps), so the filter's product is the options' exact marginal."""
    claims = [line.statements[0] for line in scenario.option_lines]
    posteriors = filter_path(grid, settings.parameters.grid, claims)
    factors = tuple(
        Factor(
            kind="move",
            step=step,
            phrases=(),
            continuations=(),
            candidates=before.state.actions,
            chosen=(before.state.actions.index(action),),
            scores={"rational": before.log_probabilities},
        )
        for step, (action, before) in enumerate(zip(grid.actions, posteriors, strict=False), start=1)
    )
    sighting_steps = find_sighting_steps(grid)
    masses = posteriors[0].option_masses
    fits = [
        [
            mass / max(masses) * (MIN_OPTION_WEIGHT if _is_refuted(claim, grid, sighting_steps, step) else 1)
            for claim, mass in zip(claims, masses, strict=True)
        ]
        for step in range(len(posteriors))
    ]
    steps = []
    for step, (action, line) in enumerate(zip(grid.actions, list_step_lines(grid), strict=True), start=1):
        label = _describe_step(grid, action, [name for name, own in sighting_steps.items() if own == step])
        steps.append(Step(event=Statement(verb="act", args=(label,)), line=line, index=None, label=label))
    return Plan(
        scenario=scenario,
        options=scenario.options,
        settings=settings,
        problem=Problem(
            steps=tuple(steps),
            goals=tuple(option.letter for option in scenario.options),
            fits=fits,
            segments=(Segment(last_step=len(steps), factors=factors),),
        ),
        is_least=any(statement.verb == "least" for statement in scenario.question.statements),
        grid=GridResult(
            states=tuple(posterior.state for posterior in posteriors),
            landmarks=build_landmarks(grid, settings.parameters.grid, claims),
            means={"rational": [posterior.means for posterior in posteriors]},
        ),
    )


def _is_refuted(claim: Statement, grid: Grid, sighting_steps: dict[str, int], step: int) -> bool:
    """Whether `claim` is about the current belief, and the agent has seen something else at the spot by `step`."""
    if claim.verb != "thinks":
        return False
    _, content, name = claim.args
    return sighting_steps.get(name, step + 1) <= step and grid.spots[name].holds != content


def _describe_step(grid: Grid, action: GridAction, sighted: list[str]) -> str:
    verb = {"pause": "pauses", "take": f"takes {grid.takes}"}.get(action, f"moves {action}")
    sightings = " and ".join(f"{grid.spots[name].holds} at {name}" for name in sighted)
    return f"The agent {verb}, and sees {sightings}" if sightings else f"The agent {verb}"
