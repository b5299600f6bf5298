"""`tomdemo ask`."""

from pathlib import Path
from typing import Annotated, Literal, get_args

import typer
from typer import Argument, Option

from tomdemo.cli import options
from tomdemo.cli.answers import print_answer, print_json
from tomdemo.cli.terminal import print_error, report_progress
from tomdemo.datasets.cases import read_cases
from tomdemo.datasets.subtitles import read_narration
from tomdemo.errors import RefusalError
from tomdemo.lab import DEFAULT_SETTINGS, Lab
from tomdemo.lab.variants import COMPARED_POLICIES
from tomdemo.progress import Progress
from tomdemo.records.case import Case
from tomdemo.records.plan import ModelChoice
from tomdemo.records.run import Run
from tomdemo.records.video import DEFAULT_FRAME_COUNT, Control, VideoSettings, Viewing

STEERING_PARAMETERS = ("steering", "mode", "alpha", "heads", "parts", "only", "silence")


def ask_cases(
    invocation: typer.Context,
    file: Annotated[Path, Argument(help="A story (.txt, .md) or cases (.json, .jsonl, EgoToM's .csv).")],
    video: Annotated[Path | None, Option(help="The video that the question is about.")] = None,
    narration: Annotated[Path | None, Option(help="Timed narrations: subtitles, ELAN, BORIS or text.")] = None,
    videos: options.Videos = None,
    as_json: options.AsJson = False,
    method: options.Method = None,
    policy: options.PolicyName = None,
    grid_model: options.GridModel = "default",
    compare: options.Compare = False,
    strength: options.Strength = DEFAULT_SETTINGS.strength,
    drift: options.Drift = DEFAULT_SETTINGS.drift,
    steps: Annotated[
        bool, Option("--steps", help="Print each step's posterior and evidence.", **options.PLANNER_PANEL)
    ] = False,
    prior: Annotated[
        list[float] | None, Option(help="An option's prior weight. Give one for each.", **options.PLANNER_PANEL)
    ] = None,
    add: Annotated[
        list[str] | None, Option(help="Another option, in words. Repeatable.", **options.PLANNER_PANEL)
    ] = None,
    about: Annotated[
        Literal["goals", "places"] | None, Option(help="Ask about all of these.", **options.PLANNER_PANEL)
    ] = None,
    theme: options.Themes = None,
    large: options.Large = None,
    expert: options.Expert = None,
    solo: options.Solo = None,
    tuned_large: options.TunedLarge = None,
    open_expert: options.OpenExpert = None,
    choice_expert: options.ChoiceExpert = None,
    reader: options.Reader = None,
    perception: Annotated[
        bool, Option(help="Describe the video's frames, or use the text alone.", **options.PLANNER_PANEL)
    ] = True,
    perceiver: options.Perceiver = None,
    video_model: options.VideoModel = None,
    steering: options.Steering = None,
    mode: options.ModeName = "routed",
    alpha: options.Alpha = None,
    heads: options.Heads = None,
    parts: options.PartsName = None,
    task: options.TaskName = None,
    moment: options.Moment = None,
    context: options.Context = "all",
    frames: options.Frames = DEFAULT_FRAME_COUNT,
    only: Annotated[str | None, Option(help="Steer this head alone, such as 19.4.", **options.VIDEO_PANEL)] = None,
    silence: Annotated[str | None, Option(help="Zero this head.", **options.VIDEO_PANEL)] = None,
    controls: Annotated[bool, Option("--controls", help="Also run the controls.", **options.VIDEO_PANEL)] = False,
    attack: Annotated[bool, Option("--attack", help="Also attack the frames.", **options.VIDEO_PANEL)] = False,
) -> None:
    """Answer each case in a file, and save the runs."""
    models = ModelChoice(
        large=large,
        expert=expert,
        solo=solo,
        tuned_large=tuned_large,
        open_expert=open_expert,
        choice_expert=choice_expert,
        reader=reader,
    )
    given_settings = options.build_planner_settings(
        policy, grid_model, strength=strength, drift=drift, priors=tuple(prior) if prior else None, models=models
    )
    video_settings = VideoSettings(
        model=video_model,
        viewing=Viewing(moment=moment, context=context, frames=frames),
        task=task,
        steering=steering,
        mode=mode,
        alpha=alpha,
        heads=heads,
        parts=parts,
        only=options.parse_head(only),
        silenced=options.parse_head(silence),
        perception=perception,
        perceiver=perceiver,
    )
    themes = options.parse_themes(theme)
    entries = read_cases(file, videos)
    lab = Lab()
    narration_prefix = f"{read_narration(narration)}\n" if narration else ""

    # --compare runs both methods, so it takes VisionToM's steering options too.
    method = options.select_method(invocation, method, STEERING_PARAMETERS if compare else ())

    def run_visiontom(case: Case, progress: Progress) -> Run:
        run = lab.ask_video(case, progress=progress, settings=video_settings)
        for control in get_args(Control) if controls else ():
            if run.video.supports_control(control):
                run = lab.control(run, control, progress)
        return lab.attack(run, progress) if attack else run

    def run_planner(case: Case, progress: Progress) -> Run:
        """Return the last variant that the options ask for, or the first run that is declined."""
        if grid_model != "default" and not case.grid:
            raise RefusalError(f'--grid-model {grid_model} does not apply: the case has no "grid".')
        settings = given_settings.select_grid_policy() if case.grid else given_settings
        changes_options = bool(add or about)
        # The priors apply to the final options only.
        initial_settings = settings.model_copy(update={"priors": None}) if changes_options else settings
        if compare and not changes_options:  # VisionToM would answer the original options.
            run = lab.ask_both(case, initial_settings, video_settings, progress, also=["w2s"])
        else:
            run = lab.ask(case, initial_settings, ["w2s"] if compare else [], progress, None, video_settings)
        for option in add or ():
            if not run.declined:
                run = lab.add_hypothesis(run, option, progress)
        if about and not run.declined:
            run = (lab.ask_all_goals if about == "goals" else lab.ask_all_places)(run, progress)
        if run.declined:
            return run
        # A variant resets the settings that it does not use. Passing them again applies them, or refuses them by name.
        if compare or run.plan.settings != settings:
            run = lab.revise(run, settings, COMPARED_POLICIES if compare else (), progress)
        return lab.retell(run, themes, progress) if themes else run

    exit_code = 0
    for name, case in entries:
        try:
            if isinstance(case, RefusalError):
                raise case
            case = case.model_copy(update={"video": video or case.video, "question": narration_prefix + case.question})
            uses_visiontom = method == "visiontom" or (method is None and case.video)
            with report_progress() as progress:
                run = (run_visiontom if uses_visiontom else run_planner)(case, progress)
        except RefusalError as error:
            exit_code = 1
            print_error(f"{name}: {error}")
            if as_json:
                print_json(name, None, str(error))
            continue
        if run.declined:
            exit_code = 1
            print_error(f"{name}: {' '.join(run.declined)}")
        if as_json:
            print_json(name, run, with_steps=steps)
        else:
            print_answer(name, run, compare, steps)
    raise typer.Exit(exit_code)
