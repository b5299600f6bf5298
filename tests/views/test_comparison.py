"""The alignment of compared runs' steps, and their names."""

from itertools import product

import pytest

from tests.grids import CORNER, build_grid
from tests.helpers import SALLY_STORY, build_story_text
from tests.scenarios import RATIONAL
from tomdemo import gallery
from tomdemo.records.case import Case
from tomdemo.records.change import Change
from tomdemo.records.parameters import GRID_MODELS, ModelParameters, SearchParameters
from tomdemo.records.plan import PlannerSettings
from tomdemo.views.comparison import build_comparison_view
from tomdemo.views.step_alignment import StepKey, align_steps


def list_names(*runs, titles=()):
    return [column["name"] for column in build_comparison_view(runs, titles)["columns"]]


def parse_keys(text):
    """The first letter of each word is its verb."""
    return [StepKey(word, word[0]) for word in text.split()]


@pytest.mark.parametrize(
    ("texts", "expected_rows"),
    [
        (["a b c", "a c"], [[0, 0], [1, None], [2, 1]]),
        (["a c", "a b c", "b c d"], [[0, 0, None], [None, 1, 0], [1, 2, 1], [None, None, 2]]),
        (["a1 b1 c1", "a2 c2"], [[0, 0], [1, None], [2, 1]]),
        (["a1 a2", "a2"], [[0, None], [1, 0]]),
        (["a", "b", ""], [[0, None, None], [None, 0, None]]),
    ],
)
def test_steps_align_by_label_then_by_verb(texts, expected_rows):
    assert align_steps([parse_keys(text) for text in texts]) == expected_rows


def test_alignment_has_each_step_once_and_in_order():
    sequences = [parse_keys(text) for text in ("", "a1 a1 b1", "b1 a1 a2", "c1 b2 a1 b1")]
    for compared in product(sequences, repeat=3):
        rows = align_steps(compared)
        for index, sequence in enumerate(compared):
            assert [row[index] for row in rows if row[index] is not None] == list(range(len(sequence)))


def test_dropped_event_leaves_a_gap_that_keeps_the_previous_step(lab):
    run = lab.ask(SALLY_STORY)
    view = build_comparison_view([run, lab.what_if(run, Change(drop=2))])
    assert [[cell["step"] for cell in step["cells"]] for step in view["steps"][:4]] == [[0, 0], [1, 1], [2, 1], [3, 2]]
    first_gap = next(step for step in view["steps"] if not step["isShared"])
    assert [cell["label"] for cell in first_gap["cells"]] == ["Sally left", None]
    assert [step["cells"][1]["changes"] for step in view["steps"][2:4]] == [["", ""], ["−100", "+100"]]


def test_story_variants_are_named_by_their_change(lab):
    run = lab.ask(SALLY_STORY)
    dropped = lab.what_if(run, Change(drop=2))
    assert list_names(dropped, run) == ["What if “Sally left” never happened", "Original"]
    variants = {
        "What if the marble was in the basket": lab.what_if(run, Change(move=("marble", "basket"))),
        "What if the marble was on the table": lab.what_if(run, Change(move=("marble", "table"))),
        "What if Sally missed “Anne moved the marble to the box”": lab.what_if(run, Change(hide=(3, "Sally"))),
        "What if: without “Sally arrived”": lab.what_if(run, Change(text=SALLY_STORY.replace(" Sally arrived.", ""))),
        "Edited: “Anne moved the marble to the bag” instead": lab.reread(run, {2: "put anne, marble, bag"}),
        "Another question": lab.what_if(run, Change(text=SALLY_STORY.replace("will Sally", "will Anne"))),
        "Unchanged": lab.ask(SALLY_STORY),
    }
    assert [list_names(run, variant)[1] for variant in variants.values()] == list(variants)
    assert list_names(run, run) == ["Original (1)", "Original (2)"]
    assert list_names(run, lab.ask(build_story_text()), titles=["Marble", "Pie"]) == ["Marble", "Pie"]


def test_settings_name_every_run_that_has_them(lab):
    run = lab.ask(build_story_text())
    rational, strong = (
        lab.revise(run, PlannerSettings(**change)) for change in ({"policy": "rational"}, {"strength": 2})
    )
    assert list_names(run, rational) == ["Policy: Weak-to-strong", "Policy: Rational, no language model"]
    assert list_names(run, strong) == ["Redirection strength: 1", "Redirection strength: 2"]
    retold = lab.runs.load(lab.retell(run, ["andersen"]).plan.retellings["andersen"].run)
    assert list_names(run, retold) == ["Theme: as written", "Theme: andersen"]
    cells = [cell for step in build_comparison_view([run, retold])["steps"] for cell in step["cells"]]
    assert all(cell["label"] for cell in cells)


def test_only_settings_that_had_an_effect_name_a_run(lab):
    tracked = lab.ask(SALLY_STORY)
    assert list_names(tracked, lab.revise(tracked, RATIONAL)) == ["Original", "Unchanged"]
    search = lab.ask(build_story_text(), RATIONAL)
    parameters = ModelParameters(search=SearchParameters(lapse=0.2))
    revised = lab.revise(search, PlannerSettings(policy="rational", parameters=parameters))
    assert list_names(search, revised) == ["Lapse: 0.01", "Lapse: 0.2"]


def test_grid_variants_are_named_by_their_change(lab):
    run = lab.ask(Case(grid=build_grid()))
    lesion = PlannerSettings(parameters=ModelParameters(grid=GRID_MODELS["no-cost"]))
    variants = {
        "What if spot B held curry": lab.what_if(run, Change(move=("curry", "B"))),
        "What if the path ended before step 3": lab.what_if(run, Change(drop=3)),
        "What if “The agent pauses” never happened": lab.what_if(run, Change(drop=4)),
        "Another map": lab.ask(Case(grid=build_grid(rows=["#.....B", *CORNER["rows"][1:]]))),
        "Grid model: no-cost": lab.revise(run, lesion),
    }
    assert [list_names(run, variant)[1] for variant in variants.values()] == list(variants)


def test_video_answers_are_named_by_their_steering():
    run = gallery.load_example_run(gallery.VIDEO_EXAMPLE_TITLE)

    def replace_steered(steered):
        return run.model_copy(update={"result": run.video.model_copy(update={"steered": steered})})

    steered = run.video.steered
    negated = steered.model_copy(update={"steering": steered.steering.model_copy(update={"alpha": -2.0})})
    assert list_names(run, replace_steered(negated))[1] == "Steering strength α: -2"
    assert list_names(run, replace_steered(None)) == ["Steering: Routed", "Steering: none"]
