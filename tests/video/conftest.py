import pytest

from tests.video.clips import write_video


@pytest.fixture
def media_directory(tmp_path):
    (tmp_path / "media").mkdir()
    return tmp_path / "media"


@pytest.fixture(scope="session")
def numbered_video(tmp_path_factory):
    """Six seconds of numbered frames."""
    return write_video(tmp_path_factory.mktemp("plain") / "plain.mp4", muxer={"movflags": "faststart"})
