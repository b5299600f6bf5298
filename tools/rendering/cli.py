"""The commands of `python -m tools.rendering`."""

from pathlib import Path
from typing import Annotated

import typer

from tools.rendering.cases import Example, write_cases
from tools.rendering.examples import EXAMPLES, VIDEO_DIRECTORY
from tools.rendering.parts import Part
from tools.rendering.renderer import FAST_QUALITY, FULL_QUALITY, render_episode
from tools.rendering.searches import generate_searches

app = typer.Typer(add_completion=False)


@app.callback(invoke_without_command=True)
def rebuild_bundled_videos(context: typer.Context) -> None:
    """Without a command, rebuild the bundled videos and their cases."""
    if context.invoked_subcommand:
        return
    for example in EXAMPLES:
        render_episode(example.episode, VIDEO_DIRECTORY / example.video, example.staging, FULL_QUALITY)
        print(VIDEO_DIRECTORY / example.video)
    write_cases(EXAMPLES, VIDEO_DIRECTORY)


@app.command("searches")
def render_searches(
    output_directory: Annotated[Path, typer.Option("--out", file_okay=False, help="A directory with no cases.jsonl.")],
    part: Annotated[Part, typer.Option(help="The parts share no item, colour or furniture order.")] = Part.DEVELOPMENT,
    count: Annotated[int, typer.Option(min=1, help="The number of videos.")] = 20,
    seed: int = 1,
) -> None:
    """Render random searches, and write their goal and belief questions to cases.jsonl after each video."""
    if (output_directory / "cases.jsonl").exists():
        raise typer.BadParameter(f"{output_directory / 'cases.jsonl'} already exists.", param_hint="--out")
    output_directory.mkdir(parents=True, exist_ok=True)
    rendered: list[Example] = []
    for examples in generate_searches(part, count, seed):
        first = examples[0]
        render_episode(first.episode, output_directory / first.video, first.staging, FAST_QUALITY)
        rendered += examples
        write_cases(rendered, output_directory)
        print(output_directory / first.video)
