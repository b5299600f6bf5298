import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from safetensors.torch import load, save_file

from tests.backbones import save_backbone
from tomdemo.errors import CancelledError, RefusalError
from tomdemo.lab import Lab
from tomdemo.records.case import Case
from tomdemo.records.steering import CARD_FILENAME, MODES
from tomdemo.records.video import Variant, VideoSettings, Viewing
from tomdemo.steering import intervention
from tomdemo.steering.attribution import compute_log_odds
from tomdemo.steering.calibration import TENSOR_FILENAME
from tomdemo.steering.gradients import compute_letter_gradients
from tomdemo.steering.occlusion import mask_region
from tomdemo.storage.media import list_run_media
from tomdemo.training.calibrator import UNFINISHED_DIRECTORY_NAME
from tomdemo.video.importing import import_video
from tomdemo.views.comparison import build_comparison_view
from tomdemo.views.video_findings import describe_controls
from tomdemo.views.video_formatting import explain_video_answer

QUESTION = "What is C's goal? (a) red (b) blue (c) green"


def copy_with(settings, **changes):
    return settings.model_copy(update=changes)


@pytest.fixture
def lab():
    return Lab()


@pytest.fixture
def run(lab, steered, colour_cases):
    return lab.ask_video(Case(question=QUESTION, video=colour_cases.with_name("0.mp4")), settings=steered)


def test_video_temperature_divides_the_logits_of_the_reported_answer_only(lab, run, steered, tmp_path):
    directory = shutil.copytree(steered.steering, tmp_path / "tempered")
    card = json.loads((directory / CARD_FILENAME).read_text())
    (directory / CARD_FILENAME).write_text(json.dumps(card | {"video_temperature": 2}))
    tempered = lab.resteer(run, copy_with(steered, steering=str(directory)))
    assert tempered.video.steered.probabilities == pytest.approx(run.probabilities)
    expected = (torch.tensor(list(run.probabilities.values())).log() / 2).softmax(0).tolist()
    assert list(tempered.probabilities.values()) == pytest.approx(expected, abs=1e-6)
    assert "calibrated to" in explain_video_answer(tempered.video)


@pytest.mark.parametrize("mode", MODES)
def test_steering_matches_baseline_only_at_alpha_zero(lab, run, steered, mode):
    zero_alpha = lab.resteer(run, copy_with(steered, mode=mode, alpha=0, parts="both"))
    assert zero_alpha.probabilities == run.video.unsteered
    answers = [
        lab.resteer(run, copy_with(steered, mode=mode, parts=parts)).probabilities
        for parts in ("both", "visual", "tom")
    ]
    assert len({tuple(answer.values()) for answer in [*answers, zero_alpha.probabilities]}) == 4


def test_resteer_encodes_one_token_and_matches_uncached_result(lab, run, steered):
    model = lab.models.get_video_model(steered.model, lambda *_: None)
    token_counts = []
    with model.decoder.layers[0].register_forward_pre_hook(lambda _, inputs: token_counts.append(inputs[0].shape[1])):
        cached_run = lab.resteer(run, copy_with(steered, alpha=-2, parts="tom"))
    assert token_counts == [1]
    assert Lab().resteer(lab.runs.load(run.id), copy_with(steered, alpha=-2, parts="tom")).result == cached_run.result


def test_head_ablation_matches_head_effects(lab, run, steered):
    silenced = lab.resteer(run, copy_with(steered, alpha=0, silenced=(1, 3)))
    scores = torch.tensor([list(run.video.unsteered.values()), list(silenced.probabilities.values())]).log()
    before, after = compute_log_odds(scores, int(scores[0].argmax()))
    assert (before - after).item() == pytest.approx(run.video.head_effects[1][3], abs=0.06)
    with_steering = lab.resteer(run, copy_with(steered, silenced=(1, 3))).video
    assert with_steering.steered.silenced_only == pytest.approx(silenced.probabilities, abs=1e-4)
    assert explain_video_answer(with_steering).startswith("Silencing head 1.3 takes")
    assert lab.resteer(run, copy_with(steered, only=(2, 1), parts="both")).video.steered.tom_heads == ((2, 1),)
    with pytest.raises(RefusalError, match=r"no head 9\.0"):
        lab.resteer(run, copy_with(steered, only=(9, 0)))


def test_routed_correction_adds_logit_offsets_to_first_order(lab, run, steered):
    with lab._video._acquire_model(steered, lambda *_: None) as (cache, calibration):
        activations = cache.get_activations(run.video.scene, run.video.question, ["red", "blue", "green"], None)
    exact_fit = replace(calibration.fit, letters=compute_letter_gradients(activations, "abc"))
    steering = copy_with(run.video.steered.steering, parts="tom", heads=8)
    offsets = lab.resteer(run, copy_with(steered, heads=8)).video.steered.offsets
    assert list(offsets) == ["order", "probes", "likelihood"]
    expected = torch.tensor([list(term.values()) for term in offsets.values()]).sum(0)
    first_order = (exact_fit.letters * intervention.compute_correction(exact_fit, "goal", activations, steering)).sum(
        (1, 2)
    )
    assert (first_order - first_order.mean()).tolist() == pytest.approx(
        expected.tolist(), abs=0.1 * float(expected.abs().max())
    )


def test_controls_are_keyed_by_original_letters(lab, run, steered, colour_cases):
    for control in ("reordered", "shuffled", "reversed", "random"):
        run = lab.control(run, control)
    controls = run.video.controls
    video = colour_cases.with_name("0.mp4")
    rotated = lab.ask_video(
        Case(question="What is C's goal? (a) blue (b) green (c) red", video=video), settings=steered
    )
    assert controls["reordered"].steered == pytest.approx(
        dict(zip("bca", rotated.probabilities.values(), strict=True)), abs=1e-5
    )
    assert controls["shuffled"].unsteered != run.video.unsteered
    assert controls["reversed"] == controls["shuffled"]  # Two frames have one other order.
    assert controls["random"].steered != run.probabilities
    assert "by construction" in describe_controls(run.video)[-1]
    attack = lab.attack(run).video.attack
    assert attack.answers["attacked"].unsteered[attack.target] < attack.answers["clean"].unsteered[attack.target]
    assert all((lab.media / frame.file).exists() for frames in attack.frames.values() for frame in frames)


def test_control_verdict_is_relative_to_tested_effect(run):
    def describe_random_control(unsteered, steered, randomised):
        unsteered, steered, randomised = ({"a": value, "b": 1 - value} for value in (unsteered, steered, randomised))
        steering = copy_with(run.video.steered.steering, mode="paper")
        result = copy_with(
            run.video,
            unsteered=unsteered,
            steered=copy_with(run.video.steered, steering=steering, probabilities=steered),
            controls={"random": Variant(unsteered={}, steered=randomised)},
        )
        return describe_controls(result)[-1]

    assert "The direction matters" in describe_random_control(0.94, 0.99, 0.94)
    assert "hardly matters" in describe_random_control(0.2, 0.99, 0.85)
    assert "too small to test" in describe_random_control(0.7, 0.701, 0.7)


def test_occlusion_matches_answers_on_occluded_frames(lab, run, steered, colour_cases):
    result = lab.occlude(lab.occlude(run, "frames"), "regions").video
    last_frame_settings = copy_with(steered, viewing=Viewing(frames=1))
    last_frame_run = lab.ask_video(
        run.case.model_copy(update={"video": colour_cases.with_name("0.mp4")}), settings=last_frame_settings
    )
    assert result.occlusions["frames"][0].steered == pytest.approx(last_frame_run.probabilities, abs=1e-4)
    assert (len(result.occlusions["frames"]), len(result.occlusions["regions"])) == (2, 9)
    pixels = torch.arange(9, dtype=torch.uint8).reshape(1, 1, 3, 3)
    assert mask_region(pixels, 2).flatten().tolist() == [0, 1, 4, 3, 4, 5, 6, 7, 8]
    with pytest.raises(RefusalError, match="too few frames"):
        lab.occlude(last_frame_run, "frames")


def test_version_1_calibration_steers_without_one_pass_mode(lab, steered, tmp_path):
    directory = shutil.copytree(steered.steering, tmp_path / "old")
    card = json.loads((directory / CARD_FILENAME).read_text()) | {"version": 1}
    del card["chosen"]["one-pass"]
    (directory / CARD_FILENAME).write_text(json.dumps(card))
    tensors = load((directory / TENSOR_FILENAME).read_bytes())
    old_names = [name for name in tensors if not re.search("one_pass|answer_encoders|likelihood", name)]
    save_file({name: tensors[name] for name in old_names}, directory / TENSOR_FILENAME)
    settings = copy_with(steered, steering=str(directory))
    run = lab.ask_video(Case(question=f"C sits.\n{QUESTION}"), settings=settings)
    assert list(run.video.steered.offsets) == ["order", "probes"]
    with pytest.raises(RefusalError, match="version 1, which has no one-pass mode"):
        lab.resteer(run, copy_with(settings, mode="one-pass"))


def test_open_question_streams_and_matches_unsteered_text_at_alpha_zero(lab, steered):
    messages = []
    case = Case(question="C lifts a cup.\nWhat will C do next?")
    run = lab.ask_video(case, progress=lambda text, *_: messages.append(text), settings=copy_with(steered, alpha=0))
    assert (run.answer, run.video.steered.steering.mode, run.video.steered.text) == (None, "paper", run.video.text)
    assert sum(text.startswith("Steered: ") for text in messages) > 1
    assert run.video.text in build_comparison_view([run, run])["columns"][0]["explanation"]
    assert run.warnings == ["The calibration has no actions cases, so its goal heads are used."]


def test_calibration_is_refused_for_different_weights_of_same_shape(lab, steered, tmp_path):
    other_backbone = save_backbone("smolvlm", tmp_path / "other", seed=1)
    case = Case(question=f"C sits.\n{QUESTION}")
    with pytest.raises(RefusalError, match="whose weights differ"):
        lab.ask_video(case, other_backbone, settings=steered)
    assert "unsteered" in lab.ask_video(case, other_backbone).warnings[0]


def test_resumed_calibration_is_identical_and_overwrites_no_files(lab, colour_cases, quick, steered, tmp_path):
    def interrupt(message, *_):
        if message.startswith("Attacking video 3"):
            raise CancelledError

    output_directory = tmp_path / "out"
    with pytest.raises(CancelledError):
        lab.calibrate([colour_cases], output_directory, quick, progress=interrupt)
    expected_mtimes = {
        file: file.stat().st_mtime_ns for file in (output_directory / UNFINISHED_DIRECTORY_NAME).iterdir()
    }
    observed_mtimes = {}
    card = Lab().calibrate(
        [colour_cases],
        output_directory,
        quick,
        progress=lambda *_: observed_mtimes.update({file: file.stat().st_mtime_ns for file in expected_mtimes}),
    )
    assert (len(expected_mtimes), observed_mtimes) == (18 + 2, expected_mtimes)
    assert (card.validation_cases, card.attack.cases) == (6, 6)
    assert {file.name: file.read_bytes() for file in output_directory.iterdir()} == {
        file.name: file.read_bytes() for file in Path(steered.steering).iterdir()
    }
    with pytest.raises(RefusalError, match="not an empty directory"):
        lab.calibrate([colour_cases], output_directory, quick)


def test_text_only_calibration_has_tom_heads_and_no_visual_heads(lab, colour_cases, quick, tmp_path):
    rows = [*colour_cases.read_text().splitlines()[8:], json.dumps({"id": "blank", "question": QUESTION})]
    (tmp_path / "narrations.jsonl").write_text("\n".join(rows))
    card = lab.calibrate([tmp_path / "narrations.jsonl"], tmp_path / "out", quick)
    assert (card.attack, card.skipped) == (None, ('blank: It has no "answer".',))
    settings = VideoSettings(model=quick.model, steering=str(tmp_path / "out"), parts="both")
    result = lab.ask_video(Case(question=QUESTION, video=colour_cases.with_name("0.mp4")), settings=settings).video
    assert result.steered.tom_heads
    assert not result.steered.visual_heads


def test_unreferenced_media_is_removed_unless_a_job_is_running(steered, colour_cases):
    lab = Lab()
    run = lab.ask_video(Case(question="Why? (a) red (b) blue", video=colour_cases.with_name("0.mp4")), settings=steered)
    before = set(lab.media.iterdir())
    import_video(colour_cases.with_name("1.mp4"), lab.media)
    all_files = set(lab.media.iterdir())
    lab.remove_abandoned_media(3600)
    with lab.job_registry("A calibration"):
        lab.remove_abandoned_media(-1)
    assert set(lab.media.iterdir()) == all_files > before
    lab.remove_abandoned_media(-1)
    assert set(lab.media.iterdir()) == before
    lab.delete(run)
    assert not list(lab.media.iterdir())


def test_answer_is_reported_before_head_effects_are_computed(steered, colour_cases):
    messages = []
    case = Case(question="Why? (a) red (b) blue", video=colour_cases.with_name("0.mp4"))
    run = Lab().ask_video(case, None, lambda message, *_: messages.append(message), steered)
    assert messages[-1] == f"The answer is ({run.answer}). Silencing each attention head in turn"


def test_repeated_question_recreates_media_of_deleted_run(lab, run, steered, colour_cases):
    lab.delete(run)
    repeated_run = lab.ask_video(Case(question=QUESTION, video=colour_cases.with_name("0.mp4")), settings=steered)
    assert [name for name in list_run_media(repeated_run) if not (lab.media / name).exists()] == []


def test_media_deletion_is_deferred_during_jobs_and_skips_unmanaged_files(lab, run):
    (lab.media / "unmanaged.mp4").write_bytes(b"existing")
    with lab.job_registry("Another question about it"):
        lab.delete(run)
        assert (lab.media / run.video.clip.file).exists()
    assert [path.name for path in lab.media.iterdir()] == ["unmanaged.mp4"]
    lab.remove_abandoned_media(-1)
    assert [path.name for path in lab.media.iterdir()] == ["unmanaged.mp4"]
