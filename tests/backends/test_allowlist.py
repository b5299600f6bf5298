"""A saved run alone never causes a request to a server, or the reading of a file, that it names."""

import json
from types import SimpleNamespace

import pytest

from tests.cli.cases import NARRATION
from tests.helpers import SALLY_STORY, ScriptedModels, build_story_text, run_mock_server, write_clip
from tomdemo.backends.endpoint import EndpointError
from tomdemo.errors import RefusalError
from tomdemo.lab import Lab
from tomdemo.records.change import Change
from tomdemo.records.plan import ModelChoice, PlannerSettings
from tomdemo.records.run import Run

REFUSAL_PATTERN = r"names the remote model .* `Lab\.allow_model`"
OTHER_STORY = Change(text=build_story_text(actions="She walks to the kitchen and opens the stove."))
VARIANTS = {
    "compare": ("unscored", lambda lab, run: lab.compare(run)),
    "revise": ("unscored", lambda lab, run: lab.revise(run, run.plan.settings.model_copy(update={"policy": "w2s"}))),
    "what-if": ("story", lambda lab, run: lab.what_if(run, OTHER_STORY)),
    "reader": ("story", lambda lab, run: lab.what_if(run, Change(text=f"Hi there. {SALLY_STORY}"))),
    "hypothesis": ("story", lambda lab, run: lab.add_hypothesis(run, "the mug")),
    "goals": ("story", lambda lab, run: lab.ask_all_goals(run)),
    "retell": ("story", lambda lab, run: lab.retell(run)),
    "question": ("narration", lambda lab, run: lab.ask_new_question(run, "What is C's goal?", ["tea", "soup"], True)),
    "case": ("report", lambda lab, run: lab.open_case(run, 0)),
}


@pytest.fixture(scope="module")
def sender(tmp_path_factory):
    """Someone's runs and their archives. They name a server that records each request and then rejects it."""
    requests = []
    lab = Lab(tmp_path_factory.mktemp("sender"))
    lab.models = ScriptedModels()
    cases_path = lab.home / "cases.jsonl"
    cases_path.write_text(json.dumps({"question": build_story_text(), "answer": "b"}))
    with run_mock_server(lambda body: 404, requests) as url:
        name = f"m@{url}"
        settings = PlannerSettings(policy="large", models=ModelChoice(large=name, reader=name))
        runs = {
            "story": lab.ask(build_story_text(), settings),
            "unscored": lab.ask(build_story_text(), settings.model_copy(update={"policy": "rational"})),
            "narration": lab.ask(NARRATION, settings),
            "report": lab.evaluate(cases_path, settings),
        }
        for kind, run in runs.items():
            lab.export(run, lab.home / f"{kind}.zip")
        yield SimpleNamespace(home=lab.home, name=name, requests=requests, runs=runs)


@pytest.fixture
def requests(sender, monkeypatch):
    monkeypatch.setenv("TOMDEMO_API_KEY", "shared")
    sender.requests.clear()
    return sender.requests


@pytest.mark.parametrize("variant", VARIANTS)
def test_variant_contacts_the_server_of_an_own_run_and_not_of_an_imported_one(home, sender, requests, variant):
    kind, derive_run = VARIANTS[variant]
    lab = Lab(home)
    (run,) = lab.restore(sender.home / f"{kind}.zip")
    with pytest.raises(RefusalError, match=REFUSAL_PATTERN):
        derive_run(lab, run)
    assert requests == []
    with pytest.raises(EndpointError, match="404"):
        derive_run(Lab(sender.home), run)
    assert [headers["Authorization"] for _, headers in requests] == ["Bearer shared"]


def test_imported_server_is_contacted_once_the_user_names_it(home, sender, requests):
    lab = Lab(home)
    (run,) = lab.restore(sender.home / "story.zip")
    revised = lab.revise(run, run.plan.settings.model_copy(update={"priors": (3, 1)}))
    with pytest.raises(RefusalError, match=REFUSAL_PATTERN):
        Lab(home).what_if(revised, OTHER_STORY)
    assert requests == []

    other_name = sender.name.replace("m@", "other@")
    with pytest.raises(EndpointError, match="request to other failed"):
        lab.revise(run, PlannerSettings(policy="large", models=ModelChoice(large=other_name)))
    lab.allow_model(sender.name)
    preset_lab = Lab(home)
    preset_lab.models.defaults["other_large"] = [sender.name]
    for allowed_lab in (lab, preset_lab):
        with pytest.raises(EndpointError, match="request to m failed"):
            allowed_lab.what_if(run, OTHER_STORY)


def test_imported_network_path_is_refused(home, sender, tmp_path):
    lab = Lab(home)
    record = sender.runs["unscored"].model_dump()
    record["result"]["settings"]["models"] = {"expert": f"/{tmp_path}"}
    run = Run.model_validate(record)
    with pytest.raises(RefusalError, match=REFUSAL_PATTERN):
        lab.what_if(run, OTHER_STORY)
    lab.allow_model(f"/{tmp_path}")
    assert lab.what_if(run, OTHER_STORY).parent == run.id


def test_video_that_a_record_names_is_not_read(lab, sender, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    record = sender.runs["narration"].model_dump()
    record["case"]["video"] = write_clip(tmp_path / "private.mp4", [(220, 20, 20)])
    run = Run.model_validate(record)
    assert str(run.case.video) == "private.mp4"
    assert lab.what_if(run, Change(text=NARRATION)).clip is None
    assert list(lab.media.iterdir()) == []
