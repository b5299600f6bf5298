"""Text descriptions of what a video's frames and perceived events contribute to a plan."""

from tomdemo.records.plan import Plan
from tomdemo.records.scenario import Footage
from tomdemo.views.formatting import format_model_name, format_percent


def describe_perception(footage: Footage) -> list[str]:
    """Name the models that scored the frames and perceived the events."""
    perception = footage.perception
    if footage.perceiver is None:
        return []
    perceiver = format_model_name(footage.perceiver)
    if perception is None:
        return [f"frames described by {perceiver}"]
    models = [perception.recogniser, perception.matcher, *([footage.evidence.model] if footage.evidence else [])]
    parts = [f"video read by {', '.join(map(format_model_name, models))}"]
    return parts if footage.perceiver == perception.matcher else [*parts, f"events from {perceiver}"]


def explain_misperception(plan: Plan) -> list[str]:
    if plan.scenario.timeline_footage is None or plan.problem.misreading is None:
        return []
    chance = format_percent(sum(plan.problem.misreading[-1]))
    return [f"The figures include the chance, put at {chance}, that the events were misperceived."]
