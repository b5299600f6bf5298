"""The output of `tomdemo ask`, as text or JSON."""

import json

from tomdemo.cli.terminal import print_table
from tomdemo.records.parameters import get_grid_model_name
from tomdemo.records.plan import Plan
from tomdemo.records.run import Run
from tomdemo.records.video import VideoAnswer
from tomdemo.views import tables, video_tables
from tomdemo.views.explanations import explain_answer
from tomdemo.views.formatting import format_percent, get_option_texts
from tomdemo.views.grid_formatting import build_estimate_table
from tomdemo.views.plan_formatting import describe_method
from tomdemo.views.source_views import build_statement_table, build_timeline_table
from tomdemo.views.step_summaries import summarize_steps
from tomdemo.views.video_formatting import describe_video_method, explain_video_answer
from tomdemo.world.free_text import is_free_text


def print_json(name: str, run: Run | None, refusal: str = "", with_steps: bool = False) -> None:
    """Print one line of `ask --json`. `run` is None for a refused case, and `refusal` is then the reason."""
    line: dict[str, object] = {"id": name, "answer": None, "probabilities": {}, "warnings": [refusal], "run": None}
    line["method"] = run and run.method
    if run:
        line |= {"answer": run.answer, "probabilities": run.probabilities, "warnings": run.warnings, "run": run.id}
        if isinstance(run.result, VideoAnswer):
            line |= _build_video_fields(run.result)
        if isinstance(run.result, Plan):
            line |= {"options": get_option_texts(run)} | _build_plan_fields(run.result, with_steps)
    print(json.dumps(line), flush=True)


def _build_plan_fields(plan: Plan, with_steps: bool) -> dict[str, object]:
    scenario = plan.scenario
    fields: dict[str, object] = {
        "policies": {method: plan.get_probabilities(method) for method in plan.inferences},
        "parser": scenario.parser,
    }
    if not is_free_text(scenario):
        fields["statements"] = [list(map(str, line.statements)) for line in scenario.lines]
    if plan.grid:
        fields |= plan.get_grid_estimate().model_dump()
        fields["grid_model"] = get_grid_model_name(plan.settings.parameters.grid)
    if plan.clarification:
        fields["clarification"] = {
            "question": plan.clarification.question,
            "sentence": scenario.lines[plan.clarification.line].text,
            "answers": [answer.text for answer in plan.clarification.answers],
        }
    if scenario.uncertainty:
        fields["misreading"] = 1 - scenario.uncertainty.probability
    if scenario.footage:
        fields["timeline"] = scenario.footage.timeline.model_dump()["events"]
    if with_steps:
        fields["steps"] = [step.model_dump(exclude_none=True) for step in summarize_steps(plan)]
    if plan.retellings:
        fields["themes"] = {theme: retelling.probabilities for theme, retelling in plan.retellings.items()}
    if plan.rival:
        fields["visiontom"] = plan.rival.probabilities
    return fields


def _print_plan(plan: Plan, with_policies: bool, with_steps: bool) -> None:
    print(f"  {explain_answer(plan)}\n  {describe_method(plan)}")
    scenario = plan.scenario
    if clarification := plan.clarification:
        print(f"  About “{scenario.lines[clarification.line].text}”: {clarification.question}")
        print(f"  Answer on the run's page: {' / '.join(answer.text for answer in clarification.answers)}")
    if with_steps and scenario.timeline_footage:
        print_table(build_timeline_table(scenario.timeline_footage.timeline))
    elif with_steps and not plan.grid and (scenario.reader or not plan.floor_plan):
        print_table(build_statement_table(scenario))
    if with_steps and not plan.declined:
        print_table(tables.build_step_table(plan))
    if plan.grid:
        methods = plan.inferences if with_policies else [plan.method]
        print_table(build_estimate_table({method: plan.get_grid_estimate(method) for method in methods}))
    rows: dict[str, dict[str, float]] = {
        method: plan.get_probabilities(method) for method in plan.inferences if with_policies
    }
    rows |= {theme: retelling.probabilities for theme, retelling in plan.retellings.items()}
    if rows:
        header = ["", *(f"({option.letter})" for option in plan.options)]
        print_table([header, *([label, *map(format_percent, row.values())] for label, row in rows.items())])


def _build_video_fields(result: VideoAnswer) -> dict[str, object]:
    if not result.options:
        return {"unsteered": None, "text": result.reply, "unsteered_text": result.text}
    return {
        "unsteered": max(result.unsteered, key=result.unsteered.__getitem__),
        "variants": {name: variant.model_dump() for name, variant in video_tables.collect_variants(result).items()},
    } | ({"attack": result.attack.model_dump()["answers"]} if result.attack else {})


def print_answer(name: str, run: Run, with_policies: bool, with_steps: bool) -> None:
    reply = run.result.reply if isinstance(run.result, VideoAnswer) else None
    fallback_label = "declined" if run.declined else "a tie" if reply is None else reply
    print(f"{name}: {f'({run.answer})' if run.answer else fallback_label}")
    for letter, text in get_option_texts(run).items():
        print(f"  {format_percent(run.probabilities[letter]):>7}  ({letter}) {text}")
    if isinstance(run.result, Plan):
        _print_plan(run.result, with_policies, with_steps)
    if isinstance(video := run.result, VideoAnswer):
        explanation = explain_video_answer(video) if video.options else f"Unsteered: {video.text}"
        print(f"  {explanation}\n  {describe_video_method(video)}")
        if video.controls:
            print_table(video_tables.build_variant_table(video, video_tables.collect_variants(video)))
        if video.attack:
            variants = {f"{frame_kind} frames": answer for frame_kind, answer in video.attack.answers.items()}
            print_table(video_tables.build_variant_table(video, variants))
    for warning in run.warnings:
        print(f"  Note: {warning}")
    print(f"  Saved as run {run.id}", flush=True)
