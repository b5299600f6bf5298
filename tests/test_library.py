import csv
import io
import math
import zipfile

import pytest

from tests.helpers import HINT_STORY, SALLY_STORY, build_story_text
from tomdemo import gallery
from tomdemo.errors import RefusalError
from tomdemo.lab import Lab
from tomdemo.records.case import Case
from tomdemo.records.change import Change
from tomdemo.records.plan import PlannerSettings
from tomdemo.storage import archives
from tomdemo.storage.media import list_run_media, list_stored_media
from tomdemo.views.charts import build_axis, build_chart, build_labelled_axis, escape_label
from tomdemo.views.figures import format_csv, iterate_charts, tabulate_chart
from tomdemo.views.viewer import build_view

RATIONAL = PlannerSettings(policy="rational")


@pytest.fixture
def gallery_runs(lab):
    """The gallery's runs, by title."""
    return {lab.runs.get_listing(run.id).title: run for run in lab.restore(gallery.GALLERY_ARCHIVE)}


def test_gallery_answers_match_stored_runs(lab, gallery_runs):
    assert len(gallery.build_cards()) == 16
    for gallery_case in gallery.load_gallery_cases():
        run = gallery_runs[gallery_case.title]
        assert run.answer and (run.answer != gallery_case.answer) == gallery_case.missed
        assert gallery_case.picture is None or (gallery.GALLERY_DIRECTORY / gallery_case.picture).is_file()
        assert all((lab.media / name).is_file() for name in list_run_media(run))


def test_every_chart_has_values_and_figure(lab, gallery_runs):
    for run in gallery_runs.values():
        for number, chart in enumerate(
            (candidate for candidate in iterate_charts(build_view(run, str)) if candidate["figure"]["data"]), start=1
        ):
            assert len(chart["csv"].splitlines()) > 1
            assert chart["source"][:20] in lab.figure(run, number).layout.title.subtitle.text.replace("<br>", " ")
    run = gallery_runs[gallery.EXAMPLE_TITLE]
    table = lab.table(run)
    assert table[table.Step == table.Step.max()].Posterior.tolist() == pytest.approx(
        list(run.probabilities.values()), abs=1e-4
    )


def test_session_round_trips_between_installations(lab, gallery_runs, tmp_path):
    run_ids = [gallery_runs["At the microwave"].id, lab.ask(SALLY_STORY).id]
    session = lab.sessions.create("Talk", run_ids)
    lab.sessions.move("Talk", run_ids[1], -1)
    lab.sessions.set_note(run_ids[1], "Pause here", 3)
    lab.runs.rename(run_ids[1], "Opening")
    lab.export(lab.sessions.get(session.id), tmp_path / "talk.zip")
    destination_lab = Lab(tmp_path / "other")
    for _ in range(2):
        assert destination_lab.restore(tmp_path / "talk.zip") == [lab.runs.load(run) for run in run_ids[::-1]]
    assert destination_lab.sessions.list_sessions() == [lab.sessions.get("Talk")]
    assert [destination_lab.build_run_view(destination_lab.runs.load(run), str) for run in run_ids] == [
        lab.build_run_view(lab.runs.load(run), str) for run in run_ids
    ]
    assert {path.name for path in destination_lab.media.iterdir()} == set(
        list_stored_media(gallery_runs["At the microwave"])
    )
    assert [row.title for row in destination_lab.runs.list_runs(9, search="PAUSE open")] == ["Opening"]
    assert destination_lab.runs.list_runs(9, search="%_") == []


def test_invalid_archive_is_refused_without_changes(lab, gallery_runs, tmp_path, monkeypatch):
    run = gallery_runs["At the microwave"]
    destination_lab = Lab(tmp_path / "other")
    lab.export(run, tmp_path / "good.zip")
    with (
        zipfile.ZipFile(tmp_path / "good.zip") as valid_archive,
        zipfile.ZipFile(tmp_path / "bad.zip", "w") as invalid_archive,
    ):
        for name in valid_archive.namelist():
            invalid_archive.writestr(
                name, valid_archive.read(name).replace(run.video.clip.file.encode(), b"../tomdemo.sqlite")
            )
    (tmp_path / "cut.zip").write_bytes((tmp_path / "good.zip").read_bytes()[:999])
    for name in ("bad.zip", "cut.zip"):
        with pytest.raises(RefusalError, match="damaged"):
            destination_lab.restore(tmp_path / name)
    monkeypatch.setattr(archives, "MAX_TOTAL_BYTES", 1000)
    with pytest.raises(RefusalError, match="unpacks to more"):
        destination_lab.restore(tmp_path / "good.zip")
    assert (destination_lab.runs.list_runs(1), list(destination_lab.media.iterdir())) == ([], [])


def test_video_is_removed_with_last_referencing_run(lab):
    run = gallery.import_gallery_run(
        lab, next(card.run for card in gallery.build_cards() if card.title == "At the microwave")
    )
    duplicate = lab.save_run(run.model_copy(update={"id": "duplicate"}))
    session = lab.sessions.create("Both", [run.id, "duplicate"])
    lab.delete(run)
    assert lab.sessions.get(session.id).runs == ("duplicate",)
    assert all((lab.media / name).exists() for name in list_run_media(duplicate))
    lab.delete(duplicate)
    assert list(lab.media.iterdir()) == []


def test_csv_escapes_formulas():
    rows = list(csv.reader(io.StringIO(format_csv([{"a": "=1+1", "b": -0.5, "c": " @x", "d": 'say "hi",\nthen'}]))))
    assert rows[1] == ["'=1+1", "-0.5", "' @x", 'say "hi",\nthen']


def test_svg_and_methods_exports_name_models(lab, gallery_runs, tmp_path):
    run = gallery_runs[gallery.EXAMPLE_TITLE]
    for name in ("chart.SVG", "methods.txt"):
        lab.export(run, tmp_path / name)
    assert "SmolLM2-360M" in (tmp_path / "chart.SVG").read_text()
    assert all(model.revision in (tmp_path / "methods.txt").read_text() for model in run.plan.scoring_models)
    with pytest.raises(RefusalError, match="This run has 1, "):
        lab.export(run, tmp_path / "chart.csv", 0)


def test_what_if_links_parent_and_changes_the_answer(lab):
    run = lab.ask(SALLY_STORY)
    dropped = lab.what_if(run, Change(drop=2))
    assert (dropped.parent, dropped.answer) == (run.id, "b")
    assert lab.what_if(dropped, Change(hide=(2, "Sally"))).answer == "a"
    assert lab.what_if(dropped, Change(move=("marble", "basket"))).answer == "a"


def test_household_what_if_moves_item_and_drops_step(lab, gallery_runs):
    run = lab.revise(gallery_runs[gallery.EXAMPLE_TITLE], RATIONAL)
    moved = lab.what_if(run, Change(move=("cupcake", "third cabinet")))
    assert moved.probabilities["a"] == pytest.approx(moved.probabilities["b"])
    unopened = lab.what_if(run, Change(drop=6))
    assert len(unopened.plan.problem.factors) == len(run.plan.problem.factors) - 2
    assert unopened.probabilities["a"] > 10 * run.probabilities["a"]


def compare_ratings(lab, tmp_path, rows, header="case,option,step,participant,rating"):
    (tmp_path / "people.csv").write_text("\n".join([header, *rows]))
    return lab.against_people(tmp_path / "people.csv")


def test_ratings_equal_to_posterior_have_unit_correlation(lab, tmp_path):
    texts = [
        build_story_text(),
        SALLY_STORY,
        HINT_STORY.format("desk"),
        HINT_STORY.format("bin"),
        build_story_text(actions="She opens the wardrobe."),
    ]
    runs = [lab.ask(Case(id=f"Case {index}", question=text)) for index, text in enumerate(texts)]
    rows = [
        f"{run.case.id},{'ab'[index]},{step},p{participant},{100 * math.exp(value)}"
        for run in runs
        for step, row in enumerate(run.result.inference.log_posterior)
        for index, value in enumerate(row)
        for participant in range(4)
    ]
    agreement_run = compare_ratings(lab, tmp_path, [*rows, "Nowhere,a,1,p1,5"])
    correlation = agreement_run.result.correlations["w2s"]
    assert (correlation.r, *correlation.interval, agreement_run.result.noise_ceiling) == pytest.approx((1, 1, 1, 1))
    assert agreement_run.result.correlations["rational"].r < 0.99
    assert "Nowhere" in agreement_run.warnings[0]
    assert len(build_view(lab.runs.load(agreement_run.id), str)["overlays"]) == 5
    localised_rows = [row.replace(",", ";").replace(".", ",").upper() for row in rows]
    localised_run = compare_ratings(
        lab, tmp_path, ["", *localised_rows, ";;;;"], "Study 1\nCASE; Option;Step;Participant;Rating"
    )
    assert localised_run.result.correlations["w2s"].r == pytest.approx(correlation.r)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("case,z,,,1", "no option"),
        ("case,a,99,,1", "no step 99"),
        ("case,a,,,high", "Line 2"),
        ("other,a,,,1", "No saved run"),
    ],
)
def test_invalid_ratings_are_refused(lab, tmp_path, row, message):
    lab.ask(SALLY_STORY)
    with pytest.raises(RefusalError, match=message):
        compare_ratings(lab, tmp_path, [row])


def test_ratings_match_renamed_case_and_exclude_variant(lab, tmp_path):
    run = lab.ask(Case(id="c1", question=SALLY_STORY))
    lab.runs.rename(run.id, "Opening")
    lab.what_if(run, Change(drop=2))
    agreement_run = compare_ratings(lab, tmp_path, ["C1,a,1,p1,50", "C1,a,4,p1,90", "c1,b,4,p1,10"])
    assert [case.run for case in agreement_run.result.cases.values()] == [run.id]


def test_archive_includes_linked_runs(lab, tmp_path):
    run = lab.retell(lab.ask(build_story_text()), ["space"])
    destination_lab = Lab(tmp_path / "other")
    lab.export(lab.sessions.create("One", [run.id]), tmp_path / "one.zip")
    destination_lab.restore(tmp_path / "one.zip")
    assert destination_lab.sessions.get("One").runs == (run.id,)
    assert destination_lab.runs.load(run.links[0]).probabilities == run.plan.retellings["space"].probabilities
    assert destination_lab.build_run_view(run, str)["parent"] is None


def test_table_has_full_text_of_truncated_label(lab):
    label = escape_label("<a> very long label", 9)
    chart = build_chart(
        "", "", "", [{"name": label, "y": [0.5]}], build_labelled_axis("Kind", [label]), build_axis("Share")
    )
    assert label == "&lt;a&gt; very…"
    assert tabulate_chart(chart) == [{"Series": "<a> very long label", "Kind": "<a> very long label", "Share": 0.5}]
