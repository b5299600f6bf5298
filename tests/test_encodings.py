import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tomdemo.errors import RefusalError
from tomdemo.files import read_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text", ["é", "café", "Ça a été créé, déjà", "“Où?” – Zoë, €5", "a;b\n" * 2000 + "Größe"], ids=range(5)
)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_text_is_decoded_with_lf_line_endings(tmp_path, text, encoding, newline):
    (tmp_path / "a.txt").write_text(f"{text}\n", encoding=encoding, newline=newline)
    assert read_text(tmp_path / "a.txt") == f"{text}\n"


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\r")), st.sampled_from(["a", "charset=cp1252 "]))
def test_valid_utf8_is_always_decoded_as_utf8(tmp_path_factory, text, prefix):
    path = tmp_path_factory.getbasetemp() / "utf8.txt"
    path.write_bytes((prefix + text).encode())
    assert read_text(path) == prefix + text


@pytest.mark.parametrize(
    "data",
    [b"PK\x03\x04\x14\x00\x00\x00", zlib.compress(bytes(range(256)) * 9), "Она открывает холодильник".encode("cp1251")],
    ids=["zip", "compressed", "cp1251"],
)
def test_binary_data_and_unsupported_encodings_are_refused(tmp_path, data):
    (tmp_path / "a.txt").write_bytes(data)
    with pytest.raises(RefusalError, match="not UTF-8"):
        read_text(tmp_path / "a.txt")
