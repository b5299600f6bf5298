import json

import numpy as np
import pytest
import torch

from tests.helpers import build_story_text, parse_test_story
from tests.scenarios import solve_scenario
from tomdemo.backends.generation import generate_batch
from tomdemo.backends.language import LanguageModel
from tomdemo.backends.video_model import VideoModel
from tomdemo.errors import RefusalError
from tomdemo.inference.sequences import split_directions, write_sequence_transcripts
from tomdemo.lab import Lab
from tomdemo.perception.editing import Row
from tomdemo.perception.household import fuse_story, list_video_events
from tomdemo.perception.proximity import build_proximity_events
from tomdemo.records.case import Case
from tomdemo.records.plan import PlannerSettings
from tomdemo.world.free_text import build_sequence_factors

NARRATION = (
    "0:01 C fills a kettle\n0:04 C takes a mug\nWhat is C's goal? (a) To make tea. (b) To wash up. (c) To leave."
)


def test_free_text_scores_match_plain_forward_passes(tiny_model):
    model = LanguageModel.load(tiny_model, dtype=torch.float32)
    claims, steps = ["To rest.", "To read."], ["C sits.", "C yawns."]

    def score_directly(prompt, text):
        tokens = torch.tensor(model.tokenizer.encode(prompt + text), device=model.network.device)
        token_scores = model.network(tokens[None]).logits[0, :-1].log_softmax(1).gather(1, tokens[1:, None])
        return token_scores[len(model.tokenizer.encode(prompt)) - 1 :].sum().item()

    factors = build_sequence_factors(steps, claims, "goal")
    forward, backward = split_directions(model.score(write_sequence_transcripts(factors)), np.concatenate)[1]
    assert forward == pytest.approx(
        [score_directly(f"Goal: {c}\nActions: C sits.", " C yawns.") for c in claims], abs=2e-3
    )
    before, after = (
        [score_directly(" ".join([factors[0].opening, *steps[:n]]), f"\nC's goal: {c}") for c in claims] for n in (1, 2)
    )
    assert backward == pytest.approx(np.subtract(after, before), abs=4e-3)


@pytest.mark.parametrize(("task", "share"), [("goal", 4), ("belief", 16)])
def test_posterior_is_the_prior_times_the_redirected_scores(lab, task, share):
    run = lab.revise(lab.ask(NARRATION.replace("goal", task)), PlannerSettings(strength=0.5, priors=(3, 1, 1)))
    large, expert, naive = (
        np.sum([factor.scores[role] for factor in run.plan.problem.factors], axis=(0, 2)) / share
        for role in ("large", "expert", "naive")
    )
    weights = np.exp(large + (expert - naive) / 2) * (3, 1, 1)
    assert list(run.probabilities.values()) == pytest.approx([weight / sum(weights) for weight in weights])
    assert lab.models.calls == ["large", "expert", "naive"]
    assert lab.runs.load(run.id) == run


def test_correction_plans_again(lab):
    run = lab.correct(lab.ask(NARRATION), [Row(event=1, action="takes", object="a sponge", facts="Holding(mug)")])
    assert [factor.phrases for factor in run.plan.problem.factors] == [(" C takes a sponge.",)]
    with pytest.raises(RefusalError, match="0 steps"):
        lab.correct(run, [])


def test_prose_that_the_grammar_cannot_read_is_not_planned_as_a_narration(lab):
    run = lab.ask("Sally hides a marble. Anne moves it. Where will Sally look? (a) the basket (b) the box")
    assert run.plan.scenario.parser == "reader"


def test_premise_is_kept_and_a_negative_question_is_refused(lab):
    assert lab.ask(f"The tea has run out.\n{NARRATION}").plan.problem.factors[0].phrases == (" The tea has run out.",)
    with pytest.raises(RefusalError, match="without a negative"):
        lab.ask(NARRATION.replace("What is", "What is NOT"))


def test_closeness_fills_a_gap_and_never_overrules_the_text():
    near = {0: [], 1: ["kitchentable"], 2: ["fridge", "apple"], 3: ["fridge", "apple"], 9: ["stove", "mug"]}

    def fuse_fridge_contents(contents):
        parsed = parse_test_story(contents=contents)
        fused = fuse_story(parsed, build_proximity_events(near, 3, parsed))
        assert "stove" not in str([event.object for event in fused.timeline.events if "video" in event.sources])
        assert fuse_story(parsed, list_video_events(fused.timeline)).episode == fused.episode
        place = next(place for place in fused.episode.places if place.kind == "fridge")
        return [item.name for item in place.items], len(fused.timeline.conflicts)

    assert fuse_fridge_contents("The stove holds a pie.") == (["apple"], 0)
    assert fuse_fridge_contents("The fridge holds a pie.") == (["pie"], 1)
    assert fuse_fridge_contents("The stove holds an apple.") == ([], 0)


def test_eval_reports_closeness_beside_the_text(lab, tmp_path):
    row = {
        "question": build_story_text(contents="The stove holds a mug."),
        "answer": "b",
        "episode": 1,
        "question_type": 2.2,
        "end_time": 4,
    }
    (tmp_path / "set.json").write_text(json.dumps(row))
    (tmp_path / "closeness.json").write_text(json.dumps({"1": {"3": ["fridge", "apple"]}}))
    run = lab.evaluate(tmp_path / "set.json", PlannerSettings(policy="rational"), closeness=tmp_path / "closeness.json")
    summary = run.result.summaries["rational"]
    assert (summary.overall.right, summary.overall.total, summary.fused.right) == (0, 1, 1)


def test_batched_generation_matches_single_generation(tiny_backbone):
    model = VideoModel.load(tiny_backbone, dtype=torch.float32)
    prompts = [model.encode_question(model.empty_context, text) for text in ("abc", "xyz")]
    alone = [generate_batch(model, [prompt], 5)[0] for prompt in prompts]
    assert generate_batch(model, prompts, 5) == [
        (text, pytest.approx(confidence, abs=1e-4)) for text, confidence in alone
    ]
    assert [*model.generate_reply(prompts[0], 5)][-1].startswith(alone[0][0])


def test_planner_and_visiontom_share_one_encoding_of_the_frames(steered, colour_cases, lab):
    real = Lab()
    lab._video, video = real._video, colour_cases.with_name("0.mp4")
    model, encoded = real.models.get_video_model(steered.model, lambda *_: None), []
    with model.network.model.vision_model.register_forward_hook(lambda *_: encoded.append(1)):
        both = lab.ask_both(Case(question="0:00 C sits\nZebra? (a) walrus (b) yak", video=video), watching=steered)
    assert len(encoded) == 2
    assert lab.runs.load(both.result.rival.run).probabilities == both.result.rival.probabilities


def test_described_frames_are_scored_forward_only(lab):
    run = lab.ask(NARRATION)
    footage = run.plan.scenario.footage.model_copy(update={"perceiver": run.plan.scoring_models[0]})
    plan = solve_scenario(run.plan.scenario.model_copy(update={"footage": footage}), PlannerSettings(policy="large"))
    for factor, both in zip(plan.problem.factors, run.plan.problem.factors, strict=True):
        assert factor.scores["large"] == [[forward] for forward, _ in both.scores["large"]]
    view = lab.build_run_view(run.model_copy(update={"result": plan}), str)
    assert view["prompts"]["decisions"][1][0]["rows"] == ["forward"]
