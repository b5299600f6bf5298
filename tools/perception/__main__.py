"""`python -m tools.perception COMMAND`."""

from pathlib import Path
from string import ascii_lowercase
from tempfile import TemporaryDirectory

import numpy as np
import typer

from tomdemo.backends.image_matcher import EMBEDDINGS_PATH
from tomdemo.datasets.cases import read_cases
from tomdemo.datasets.labelled_videos import read_labelled_videos
from tomdemo.lab import Lab
from tomdemo.perception.perceiver import VideoPerceiver
from tomdemo.perception.reliability import RELIABILITY_PATH
from tomdemo.perception.vocabulary import load_vocabulary
from tomdemo.progress import ignore_progress
from tomdemo.records.case import Case
from tomdemo.records.video import Viewing
from tomdemo.world.frame_factors import compute_frame_features
from tools.perception.reliability import fit_reliability
from tools.perception.weights import cross_validate, fit_weights

app = typer.Typer()


@app.command("embeddings")
def save_embeddings() -> None:
    """Embed the vocabulary's descriptions."""
    with TemporaryDirectory() as home:
        matcher = Lab(home).models.get_image_matcher(ignore_progress)
        matcher.save_embeddings(load_vocabulary().list_descriptions(), EMBEDDINGS_PATH)


@app.command("reliability")
def save_reliability(files: list[Path]) -> None:
    """Fit the events' confidence to the labelled videos in `files`."""
    with TemporaryDirectory() as home:
        lab = Lab(home)
        perceiver = VideoPerceiver(lab.models, lab.media)
        detections = []
        for video in (video for file in files for video in read_labelled_videos(file)):
            scene = lab.sample_scene(Case(question="", video=video.video), Viewing())
            detections.append((video, perceiver.detect_events(scene, video.video, (), ignore_progress)))
    RELIABILITY_PATH.write_text(fit_reliability(detections).model_dump_json(indent=2) + "\n")


@app.command("weights")
def print_weights(files: list[Path]) -> None:
    """Print the weights for `FrameParameters`, and each file's leave-one-video-out score from the frames alone."""
    rows = [(file, case) for file in files for _, case in read_cases(file) if isinstance(case, Case)]
    rows.sort(key=lambda row: str(row[1].video))  # A video is then encoded once.
    examples = []
    with TemporaryDirectory() as home:
        lab = Lab(home)
        for _, case in rows:
            footage = lab.ask(case).plan.scenario.footage
            assert footage is not None
            examples.append((compute_frame_features(footage)[-1], ascii_lowercase.index(case.letter)))
    print("reply_weight, motion_weight, match_weight:", fit_weights(examples).round(2))
    predictions = cross_validate(examples, [str(case.video) for _, case in rows])
    for file in files:
        own = [
            (row, answer)
            for (path, _), row, (_, answer) in zip(rows, predictions, examples, strict=True)
            if path == file
        ]
        right_count = sum(row.argmax() == answer for row, answer in own)
        print(f"{file}: {right_count} of {len(own)}, log loss {-np.mean([row[answer] for row, answer in own]):.2f}")


if __name__ == "__main__":
    app()
