import json

import pytest

from msdasr.cli import main
from msdasr.corpus.table import read_table


@pytest.fixture
def score(tmp_path, capsys):
    def run(*texts, flags=("--json",)):
        for number, text in enumerate(texts):
            (tmp_path / str(number)).write_bytes(text.encode())
        status = main(["score", *(str(tmp_path / str(number)) for number in range(len(texts))), *flags])
        return status, *capsys.readouterr()

    return run


def test_lines_are_joined_by_id(score):
    _, out, err = score("\ufeffu1 a\r\nu2\tb c\r\n\r\nu3   d\r\n", "u3 d\nu1 a\nu9 b c\n")
    assert [json.loads(out)[key] for key in ("wer", "errors", "words")] == [50, 2, 4]
    assert "u2" in err and "u9" in err


def test_two_systems(score):
    reference = "".join(f"u{number} yes\n" for number in range(5))
    assert json.loads(score(reference, reference, reference)[1])["mcnemar"]["p"] == 1
    result = json.loads(score(reference, reference, reference.replace(" yes", ""))[1])
    assert (result["wer"], result["second"]["wer"], result["mcnemar"]["p"]) == (0, 100, 0.0625)


def test_utterances_add_up_to_the_summary(score, tmp_path):
    _, out, _ = score("u1 a b\nu2 a\n", "u1 b c\nu2 x\n", flags=("--per-utt", str(tmp_path / "t.tsv")))
    rows = read_table(tmp_path / "t.tsv", ["utt"])
    sums = [sum(int(row[k]) for row in rows) for k in ("errors", "words", "insertions", "deletions", "substitutions")]
    assert out.startswith("%WER 100.00 [ {} / {}, {} ins, {} del, {} sub ]".format(*sums))


@pytest.mark.parametrize(("reference", "cause"), [("u1 a\nu1 b\n", "0:1"), ("u1\n", "no words"), ("", "no words")])
def test_unusable_references(score, reference, cause):
    status, out, err = score(reference, "u1 a\n")
    assert (status, out) == (1, "") and cause in err
