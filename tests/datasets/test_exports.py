"""Each file in `exports/` has the same two events, in the format of one annotation tool."""

from pathlib import Path

import pytest

from tomdemo.datasets.subtitles import read_narration
from tomdemo.errors import RefusalError

EXPORTS_DIRECTORY = Path(__file__).parent / "exports"


@pytest.fixture
def read_edited(tmp_path):
    def read(name, *replacements):
        text = (EXPORTS_DIRECTORY / name).read_text(encoding="utf-8")
        for old, new in replacements:
            assert old in text
            text = text.replace(old, new)
        (tmp_path / name).write_text(text, encoding="utf-8")
        return read_narration(tmp_path / name)

    return read


@pytest.mark.parametrize("path", sorted(EXPORTS_DIRECTORY.iterdir()), ids=lambda path: path.name)
def test_export_is_read_on_the_video_clock(path):
    assert read_narration(path) == "0:01.500-0:03.000 C opens the fridge\n0:04.000-0:05.250 C takes the crème"


def test_unaligned_elan_time_slot_is_bounded_by_its_chain(read_edited):
    narration = read_edited("kitchen.eaf", (' TIME_VALUE="2500"', ""), ('REF1="ts3"', 'REF1="ts2"'))
    assert narration == "0:01.500-0:05.250 C opens the fridge\n0:01.500-0:05.250 C takes the crème"


def test_boris_point_events_are_not_paired(read_edited):
    narration = read_edited("kitchen.boris", ('"State event", "key": "o"', '"Point event", "key": "o"'))
    assert narration.splitlines()[:2] == ["0:01.500 C opens the fridge", "0:03.000 C opens the fridge"]


@pytest.mark.parametrize(
    ("name", "old", "new", "expected_message"),
    [
        ("kitchen.eaf", "?>", '?><!DOCTYPE a [<!ENTITY b "c">]>', "has a document type declaration"),
        ("kitchen.eaf", "</ANNOTATION_DOCUMENT>", "", "is not valid XML"),
        ("kitchen.eaf", "ANNOTATION_DOCUMENT", "html", "is not an ELAN file"),
        ("kitchen.eaf", '"milliseconds"', '"PAL-frames"', 'has TIME_UNITS "PAL-frames"'),
        ("kitchen.eaf", '"2500"', '"2.5"', 'has the time "2.5"'),
        ("kitchen.eaf", 'REF2="ts2"', 'REF2="ts9"', '"a1" of kitchen.eaf has no time'),
        ("kitchen.eaf", 'REF="a2"', 'REF="a3"', '"a3" of kitchen.eaf has no time'),
        ("kitchen.boris", '"events": []', '"events": [[1, "", "opens", ""]]', 'has 2 observations, such as "unused"'),
        ("kitchen.boris", "11.5", '"soon"', "not a valid BORIS project: observations one events item 1"),
        ("kitchen.boris", "11.5", "9", "the time 9 s, before the video starts at 10 s"),
        ("kitchen.boris", '"code": "opens"', '"code": "open"', '"opens" at 11.5 s, which is not in its ethogram'),
        ("kitchen.boris", "]]}}}", "", "not a valid BORIS project"),
        ("boris-8-tabular.csv", ",10.0,", ",ten,", 'Line 2 .* has the time offset "ten"'),
    ],
)
def test_invalid_export_is_refused(read_edited, name, old, new, expected_message):
    with pytest.raises(RefusalError, match=expected_message):
        read_edited(name, (old, new))
