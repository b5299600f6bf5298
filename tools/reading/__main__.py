"""`python -m tools.reading fit` rewrites the coefficients. `python -m tools.reading score FILE...` measures them."""

import tempfile
from pathlib import Path
from statistics import median

import typer

from tomdemo.datasets.labelled_stories import LabelledStory, read_story_file
from tomdemo.evaluation.metrics import compute_calibration_error
from tomdemo.lab import Lab
from tomdemo.parsing.options import format_lettered_options
from tomdemo.paths import ASSETS_DIRECTORY, READING_CALIBRATION_PATH
from tomdemo.progress import ignore_progress
from tomdemo.reading.calibration import load_reading_calibration
from tomdemo.reading.story_reader import StoryReader
from tomdemo.records.plan import ModelChoice
from tomdemo.records.reading import ReadingCalibration
from tomdemo.records.run import Run
from tools.reading.fitting import build_example, fit_coefficients
from tools.reading.simulated_user import SimulatedUser

MAX_ANSWER_COUNT = 2
app = typer.Typer(add_completion=False)


@app.command("fit")
def fit_calibration() -> None:
    paths = sorted((ASSETS_DIRECTORY / "heldout-stories").glob("calibration*.txt"))
    stories = [story for path in paths for story in read_story_file(path)]
    with tempfile.TemporaryDirectory() as home:
        models = Lab(home).models
        reader = StoryReader(
            lambda lines: models.parse_lines(lines, ModelChoice(), ignore_progress),
            lambda prompts: models.score_prompts(prompts, ignore_progress),
        )
        coefficients = fit_coefficients([build_example(reader, story) for story in stories])
    revisions = load_reading_calibration().revisions
    calibration = ReadingCalibration(coefficients=coefficients, revisions=revisions, story_count=len(stories))
    READING_CALIBRATION_PATH.write_text(f"{calibration.model_dump_json(indent=2)}\n")


@app.command("score")
def score_stories(paths: list[Path]) -> None:
    """Ask each story as text under the default settings, then give a simulated user's answers."""
    with tempfile.TemporaryDirectory() as home:
        lab = Lab(home)
        for path in paths:
            results = [(story.answer, *ask_story(lab, story)) for story in read_story_file(path)]
            predictions = [
                (max(run.probabilities.values()), run.answer == key) for key, run, _ in results if run.answer
            ]
            print(
                f"{path.stem}: {len(results)} stories, {sum(is_right for _, is_right in predictions)} right, "
                f"{len(results) - len(predictions)} unanswered, "
                f"{sum(value >= 0.9 and not is_right for value, is_right in predictions)} wrong at 90% or more, "
                f"calibration error {compute_calibration_error(predictions):.3f}, "
                f"{sum(bool(run.plan.clarification) for _, run, _ in results)} asked, "
                f"{sum(run.answer == key for key, _, run in results)} right after {MAX_ANSWER_COUNT} answers, "
                f"median {median(run.seconds for _, run, _ in results):.1f} s",
                flush=True,
            )


def ask_story(lab: Lab, story: LabelledStory) -> tuple[Run, Run]:
    """Return the first run, and the run after the user's answers."""
    *sentences, question = (line.text for line in story.lines if line.role != "option")
    options = [line.text for line in story.lines if line.role == "option"]
    first_run = run = lab.ask("\n".join([*sentences, format_lettered_options(question, options)]))
    user = SimulatedUser(story.lines)
    for _ in range(MAX_ANSWER_COUNT):
        if run.plan.clarification:
            run = lab.clarify(run, user.select_answer(run.plan.scenario))
    return first_run, run


if __name__ == "__main__":
    app()
