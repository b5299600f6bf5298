import io

import av
import pytest
from PIL import Image
from PIL.PdfParser import PdfParser

from tests.helpers import SALLY_STORY
from tomdemo.errors import RefusalError
from tomdemo.slide_export import MAX_SLIDE_COUNT, write_slides

COLOURS = [(0, 114, 178), (213, 94, 0)]


def encode_slide(colour=COLOURS[0], size=(64, 36), image_format="PNG"):
    file = io.BytesIO()
    Image.new("RGB", size, colour).save(file, image_format)
    return file


def test_pdf_has_a_widescreen_page_for_each_slide(tmp_path):
    write_slides([encode_slide() for _ in range(45)], [], tmp_path / "talk.pdf")
    with PdfParser(tmp_path / "talk.pdf") as document:
        sizes = [document.read_indirect(page)[b"MediaBox"][2:] for page in document.pages]
    assert sizes == [pytest.approx([960, 540])] * 45


def test_replay_displays_each_slide_for_its_duration(tmp_path):
    for name in ("replay.mp4", "replay.gif"):
        write_slides([encode_slide(colour) for colour in COLOURS], [1, 2], tmp_path / name)
        with av.open(tmp_path / name) as container:
            assert container.duration == pytest.approx(3 * av.time_base)
            pixels = {frame.time: frame.to_image().getpixel((9, 9)) for frame in container.decode(video=0)}
        assert [pixels[0], pixels[1]] == [pytest.approx(colour, abs=4) for colour in COLOURS]


@pytest.mark.parametrize(
    ("files", "durations", "name", "message"),
    [
        ([], [], "a.pdf", "not 0"),
        ([encode_slide()] * (MAX_SLIDE_COUNT + 1), [], "a.pdf", "not 501"),
        ([encode_slide(image_format="JPEG")], [], "a.pdf", "Slide 1 is not a PNG"),
        ([encode_slide(size=(2000, 2))], [], "a.pdf", "Slide 1 is 2000×2"),
        ([encode_slide(), encode_slide(size=(32, 18))], [1, 1], "a.mp4", "Slide 2 is 32×18"),
        ([encode_slide()], [float("nan")], "a.gif", "needs a duration"),
        ([encode_slide()], [], "a.zip", "not as .zip"),
    ],
)
def test_invalid_slides_are_refused(tmp_path, files, durations, name, message):
    with pytest.raises(RefusalError, match=message):
        write_slides(files, durations, tmp_path / name)


def test_lab_export_names_where_slides_are_saved(lab, tmp_path):
    with pytest.raises(RefusalError, match="tomdemo serve"):
        lab.export(lab.ask(SALLY_STORY), tmp_path / "talk.pdf")
