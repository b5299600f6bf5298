"""The view of a plan. The field of a panel is None if the plan has no data for it."""

from typing import TypedDict

from tomdemo.inference.landmarks import select_decisions
from tomdemo.records.grid import NOTHING
from tomdemo.records.plan import Plan
from tomdemo.records.reading import Clarification
from tomdemo.views import plan_charts
from tomdemo.views.base import MediaUrl, ResultView, StepView
from tomdemo.views.belief_table import BeliefsView, build_beliefs_view
from tomdemo.views.charts import Chart
from tomdemo.views.explanations import describe_step, explain_answer, list_step_effects
from tomdemo.views.formatting import format_percent
from tomdemo.views.grid_view import GridView, build_grid_view
from tomdemo.views.plan_formatting import describe_method, list_hypothesis_labels, list_step_labels
from tomdemo.views.prompt_view import PromptsView, build_prompts_view
from tomdemo.views.source_views import (
    LineView,
    TimelineView,
    build_line_views,
    build_timeline_table,
    build_timeline_view,
    build_verb_table,
)
from tomdemo.views.stage_types import StageView
from tomdemo.views.stage_view import build_stage_view
from tomdemo.views.tables import Table
from tomdemo.world.free_text import is_free_text
from tomdemo.world.query import list_names


class ChangesView(TypedDict):
    """The choices in the "What if" dialog. `hideable` has step numbers."""

    things: list[str]
    places: list[str]
    people: list[str]
    hideable: list[int]


class ClarificationView(TypedDict):
    """`line` is the index of the sentence that `question` is about."""

    question: str
    line: int
    answers: list[str]


class PlanView(ResultView):
    explanation: str
    clarification: ClarificationView | None
    isFreeText: bool  # noqa: N815
    steps: list[StepView]
    hypotheses: list[str]
    lines: list[LineView]
    verbs: Table
    changes: ChangesView
    timeline: TimelineView | None
    fusion: Table | None
    stage: StageView | None
    beliefs: BeliefsView | None
    rival: str | None
    prompts: PromptsView | None
    posterior: Chart | None
    actions: Chart | None
    grid: GridView | None
    evidence: list[Chart]
    policies: list[Chart]
    themes: plan_charts.ThemeChart | None


def build_plan_view(plan: Plan, media_url: MediaUrl) -> PlanView:
    scenario = plan.scenario
    problem = select_decisions(plan)
    decision_plan = plan.model_copy(update={"problem": problem})
    timeline_footage = scenario.timeline_footage
    is_scored = not plan.declined and bool(problem.kinds)
    step_factors = problem.list_step_factors()
    search_factors = [factor for factors in step_factors for factor in factors if factor.kind == "search"]
    evidence = [] if plan.declined else [plan_charts.build_evidence_chart(plan)]
    if "w2s" in plan.inferences:
        evidence.append(plan_charts.build_redirection_chart(plan))
        if search_factors and not plan.grid:
            evidence.append(plan_charts.build_concept_chart(plan, search_factors))
    has_beliefs = any(snapshot.places for snapshot in plan.snapshots)
    return PlanView(
        question=plan.question,
        method=describe_method(plan),
        explanation=explain_answer(plan),
        clarification=_build_clarification_view(plan.clarification) if plan.clarification else None,
        isFreeText=is_free_text(scenario),
        steps=_build_step_views(plan),
        hypotheses=list_hypothesis_labels(plan),
        lines=build_line_views(plan),
        verbs=build_verb_table(),
        changes=_build_changes_view(plan),
        timeline=build_timeline_view(timeline_footage, media_url) if timeline_footage else None,
        fusion=build_timeline_table(scenario.footage.timeline) if scenario.footage and not timeline_footage else None,
        stage=build_stage_view(plan),
        beliefs=build_beliefs_view(plan.snapshots) if has_beliefs else None,
        rival=plan.rival.run if plan.rival else None,
        prompts=build_prompts_view(decision_plan) if is_scored and "move" not in problem.kinds else None,
        posterior=None if plan.declined else plan_charts.build_posterior_chart(plan),
        actions=plan_charts.build_action_chart(plan, step_factors)
        if is_scored and "sequence" not in problem.kinds
        else None,
        grid=build_grid_view(plan),
        evidence=evidence,
        policies=[
            plan_charts.build_posterior_chart(plan, method) for method in plan.inferences if method != "tracking"
        ],
        themes=plan_charts.build_theme_chart(plan) if plan.retellings else None,
    )


def _build_step_views(plan: Plan) -> list[StepView]:
    footage = plan.scenario.timeline_footage
    frames = footage.frames if footage and plan.problem.frame_log_likelihoods else ()
    player_times: dict[float | None, float] = {frame.time: frame.clip_time for frame in frames}
    effects = list_step_effects(plan)
    has_story = bool(plan.scenario.story)
    views = []
    for number, (label, step) in enumerate(zip(list_step_labels(plan), (None, *plan.problem.steps), strict=True)):
        probabilities = list(plan.get_probabilities(step=number).values())
        views.append(
            StepView(
                label=label,
                line=step.line if step and has_story else None,
                caption=describe_step(plan, number),
                effect=effects[number],
                probabilities=probabilities,
                percentages=list(map(format_percent, probabilities)),
                playerTime=player_times.get(step.time) if step and step.index is None else None,
            )
        )
    return views


def _build_clarification_view(clarification: Clarification) -> ClarificationView:
    answers = [answer.text for answer in clarification.answers]
    return ClarificationView(question=clarification.question, line=clarification.line, answers=answers)


def _build_changes_view(plan: Plan) -> ChangesView:
    scenario = plan.scenario
    if grid := scenario.grid:
        return ChangesView(things=[*grid.objects, NOTHING], places=list(grid.spots), people=[], hideable=[])
    if is_free_text(scenario):
        return ChangesView(things=[], places=[], people=[], hideable=[])
    events = [event for _, event in scenario.events]
    people = list(plan.snapshots[-1].people) if plan.snapshots else []
    asked_places = [
        claim.slots["L"] for line in scenario.option_lines for claim in line.statements if "L" in claim.slots
    ]
    return ChangesView(
        things=sorted({event.slots["T"] for event in events if event.verb in ("put", "in", "hidden", "holds")}),
        places=list(dict.fromkeys([*list_names(scenario, "L"), *asked_places])),
        people=people,
        hideable=[
            number
            for number, step in enumerate(plan.problem.steps, start=1)
            if step.is_observable and any(person != step.event.args[0] for person in people)
        ],
    )
