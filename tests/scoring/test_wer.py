import random
import re
import subprocess

from hypothesis import given
from hypothesis import strategies as st

from msdasr.scoring.wer import Counts, count_errors, pool, score


def test_empty_texts():
    result = score({"a": "", "b": "", "c": "yes no"}, {"a": "", "b": "yes", "c": ""})
    assert list(result.utterances.values()) == [Counts(), Counts(insertions=1), Counts(2, deletions=2)]
    assert result.total.wer == 150
    assert pool([]) == Counts()


def test_both_sides_are_normalized():
    assert count_errors("call zorblat", "call <unk>").wer == 50
    assert count_errors("Don’t! TV,please 5 X-ray", "don't tv please five x-ray") == Counts(5)


WORDS = st.lists(st.sampled_from("abc"), max_size=7)


@given(WORDS, WORDS)
def test_errors_are_the_edit_distance(said, heard):
    row = list(range(len(heard) + 1))
    for word in said:
        above, row = row, [row[0] + 1]
        for j, other in enumerate(heard):
            row.append(min(above[j] + (word != other), above[j + 1] + 1, row[j] + 1))
    counts = count_errors(" ".join(said), " ".join(heard))
    assert counts.errors == row[-1]
    assert counts.insertions - counts.deletions == len(heard) - len(said)


def test_sclite_agrees(tmp_path, peers):
    rng, words = random.Random(0), [f"w{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
    references, hypotheses = {}, {}
    for number in range(300):
        said = rng.choices(words, k=rng.randint(1, 12))
        heard = [h for w in said for h in rng.choices([[w], [], ["other"], [w, "extra"]], [17, 1, 1, 1])[0]]
        references[f"s_{number}"], hypotheses[f"s_{number}"] = " ".join(said), " ".join(heard)
    for name, texts in (("ref", references), ("hyp", hypotheses)):
        (tmp_path / name).write_text("".join(f"{text} ({key})\n" for key, text in texts.items()))
    command = [peers / "sclite", "-r", "ref", "trn", "-h", "hyp", "trn", "-i", "rm", "-o", "pra", "stdout"]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    theirs = re.findall(r"id: \((\S+)\)\nScores: \(#C #S #D #I\) \d+ (\d+) (\d+) (\d+)", report)
    ours = score(references, hypotheses).utterances
    assert {key: sum(map(int, edits)) for key, *edits in theirs} == {key: c.errors for key, c in ours.items()}
