"""The model card of a trained expert or reader."""

from pathlib import Path

from tomdemo.records.training import TrainingReport
from tomdemo.views.tables import build_training_table, format_markdown_table

_OBJECTIVE_DESCRIPTIONS = {
    "redirected": "The loss is taken on the redirected policy, `{large}` × expert ÷ naive. The paper takes it on the "
    "expert alone, which leaves the noise in large ÷ naive uncorrected. This expert is not for use on its own.",
    "paper": "The loss is taken on the tuned model alone, as in the paper.",
}
_FORM_DESCRIPTIONS = {
    "choices": (
        "It predicts whether someone takes a thing, makes for a place, points to one or moves a thing there.",
        "Choices from tomdemo's own simulator, with no benchmark questions.",
        "- Targets are the `rational` policy's probabilities, so the expert learns to imitate it.",
    ),
    "searches": (
        "It predicts the next action of someone searching a household, from tomdemo's transcripts.",
        "Searches from tomdemo's own simulator, with no benchmark questions and none of the five themes' words.",
        "- Targets are the simulated agent's whole action distribution, where the paper uses sampled actions.\n"
        "  That agent is the `rational` policy, so the expert learns to imitate it.\n"
        "- Probabilities are normalised over the actions available at each step.",
    ),
    "activities": (
        "It scores goals, beliefs and next actions, in free text, after a log of what someone has done.",
        "The model-written, model-labelled activities in `assets/activities/`, with nothing from EgoToM or Ego4D.",
        "- A decision here is a question, and its target is the right option.\n"
        "- An option's score joins how likely it makes the log and how much likelier the log makes it.",
    ),
}


_READER_TEMPLATE = """# A tomdemo story reader on `{model}`

It writes the events and claims of a freely typed story. `tomdemo train --form reader` tuned a rank-{rank} LoRA adapter
on {decisions:,} tellings, with seed {seed}. The base model's licence applies.

The data are the model-written, model-labelled stories in `assets/stories/`, stories composed from
`assets/story-grammars/` and scenes from tomdemo's simulator, under varied names and option orders. No benchmark's text
is used, nor `assets/typed-stories.jsonl` or `assets/heldout-stories/`.

On labelled stories that training never saw, it writes {agreement:.1%} of lines exactly, given the right lines before.
"""


def write_card(directory: Path, report: TrainingReport) -> None:
    """Write `training.json` and `README.md` to `directory`."""
    settings = report.settings
    validation = list(report.stages.values())[-1]
    card = (
        _READER_TEMPLATE.format(**dict(settings), **dict(validation))
        if settings.form == "reader"
        else _format_expert_card(report)
    )
    (directory / "training.json").write_text(report.model_dump_json(indent=2) + "\n", encoding="utf-8")
    (directory / "README.md").write_text(card, encoding="utf-8")


def _format_expert_card(report: TrainingReport) -> str:
    settings = report.settings
    purpose, data, deviations = _FORM_DESCRIPTIONS[settings.form]
    weights = "all weights" if settings.full else f"a rank-{settings.rank} LoRA adapter on every linear layer"
    stages = f"instruction tuning (Eq. 5) on {settings.decisions:,} decisions"
    if "preference optimisation" in report.stages:
        stages += (
            f", then preference optimisation (Eq. 6) on {settings.preference_decisions:,} "
            f"with β = {settings.beta:g} and λ = {settings.kl_weight:g}"
        )
    return f"""# A tomdemo expert for `{settings.model}`

{purpose}
`tomdemo train` tuned {weights} by {stages}, with seed {settings.seed}.
`training.json` has every setting and the base models' revisions. The base model's licence applies.

## Data

{data}

## Beside the weak-to-strong planner paper

- {_OBJECTIVE_DESCRIPTIONS[settings.objective].format(large=settings.large)}
{deviations}

## Validation

On {settings.validation_decisions:,} decisions that training never saw:

{format_markdown_table(build_training_table(report))}
"""
