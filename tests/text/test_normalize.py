import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from msdasr.errors import MsdasrError
from msdasr.text.normalize import normalize
from msdasr.text.phrases import MAX_PHRASES, read_phrases


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("Don’t", "don't"),
        ("X‑Ray, well-known", "x-ray well-known"),
        ("yes,please", "yes please"),
        ("'TV' -- 5.", "tv 5"),
        ("wait—now... 3.5", "wait now 3.5"),
        ("call <UNK>.", "call <unk>"),
        ("read [as in I can read]", "read"),
        ("ＹＥＳ\u00a0no\u200b", "yes no"),
        (unicodedata.normalize("NFD", "L’Été 사과"), "l'été 사과"),
        ("नमस्ते।", "नमस्ते"),
    ],
)
def test_normalize(typed, expected):
    assert normalize(typed) == expected


@settings(max_examples=500)
@given(st.text() | st.text("aZ5'-.,:<>[] _’é"))
def test_normalizing_twice_changes_nothing(text):
    assert normalize(normalize(text)) == normalize(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_word_lists_as_editors_save_them(tmp_path, encoding, newline):
    (tmp_path / "w").write_text("# mine\nCafé \n\n  Call  Mum!\ncafé", encoding, newline=newline)
    assert read_phrases(tmp_path / "w") == ["café", "call mum"]


def test_word_lists_that_cannot_serve(tmp_path):
    (tmp_path / "w").write_bytes("yes\ncafé\n".encode("cp1252"))
    with pytest.raises(MsdasrError, match=r"w:2.*UTF-8"):
        read_phrases(tmp_path / "w")
    many = "\n".join(f"w{number}" for number in range(MAX_PHRASES))
    (tmp_path / "w").write_text(many)
    assert len(read_phrases(tmp_path / "w")) == MAX_PHRASES
    for text, cause in [(many + "\nmore", "50,000"), ("a " * 300, "500 characters"), ("\n...\n", "no words")]:
        (tmp_path / "w").write_text(text)
        with pytest.raises(MsdasrError, match=cause):
            read_phrases(tmp_path / "w")
