import re
from dataclasses import replace

import numpy as np
import pytest

from msdasr.assessment import speaker_report
from msdasr.assessment.recognition import Decoding, Recognition, phone_confusions
from msdasr.assessment.sessions import sessions
from msdasr.corpus.read import read_corpus
from msdasr.errors import MsdasrError
from msdasr.models import load_models
from msdasr.text.lexicon import Lexicon

LEXICON = Lexicon("file", {"bat": (("B", "AE", "T"),), "pat": (("P", "AE", "T"),), "at": (("AE", "T"),)})


def row(page, label):
    cells = re.search(f"<td>{label}</td>(.*?)</tr>", page, re.DOTALL)[1]
    return re.findall(r'class="number">(.*?)<', cells.replace("−", "-"))


def test_measures_alone(clips, table):
    page = speaker_report([replace(clip, speaker="<b>x</b>") for clip in clips[:2]])
    assert "&lt;b&gt;x" in page and "<b>" not in page
    assert "no diagnosis" in page and "This speech is simulated" in page
    assert "<h2>Class" not in page and "Reference mean" not in page
    assert row(page, "F2, mean") == [f"{table.values[0, table.names.index('f2_mean_hz')]:.0f}"]


def test_a_model_gives_a_class_and_its_reference_group(clips, table, model):
    page = speaker_report(clips, speaker="simulated25", model=model)
    assert "<strong>apraxia</strong>" in page and "trained on simulated speech" in page
    peaks = table.values[:, table.names.index("loudness_peaks_per_s")]
    mean, std = peaks[:10].mean(), peaks[:10].std(ddof=1)
    expected = [peaks[-1], mean, std, (peaks[-1] - mean) / std]
    assert list(map(float, row(page, "Loudness peaks"))) == pytest.approx(expected, abs=0.05)


def test_sessions_recognition_and_a_reference_without_the_speaker(clips, monkeypatch):
    own = [replace(clips[0], text="bat", date="2025-3-1"), replace(clips[1], text="pat", date="2024/12/31")]
    decodings = {clip.id: Decoding("pat", np.arange(9.0)) for clip in own}
    monkeypatch.setattr("msdasr.assessment.report.recognize", lambda *_: Recognition(decodings, LEXICON, ""))
    page = speaker_report(own, reference=clips[:8], recognizer=True)
    assert "Against 3 simulated reference speakers" in page and "Prompts differ" in page
    assert "<strong>50.0%</strong>" in page and "<td>B</td><td>P</td>" in page
    assert page.index("2024-12-31") < page.index("2025-03-01")
    assert list(map(float, row(page, "Word accuracy"))) == [100, 0, -100]


def test_phone_confusions_count_substitutions_and_deletions(clips):
    own = [replace(clip, text="bat") for clip in clips[:4]]
    heard = {clip.id: Decoding(text, np.zeros(0)) for clip, text in zip(own, ["pat", "at", "pat", "bat"], strict=True)}
    assert phone_confusions(Recognition(heard, LEXICON, ""), own) == [("B", "P", 2, 4), ("B", "–", 1, 4)]


@pytest.mark.parametrize("date", ["01/02/2024", "2024-13-01", "2024111", ""])
def test_an_unclear_date_is_refused(clips, date):
    with pytest.raises(MsdasrError, match="year, month and day"):
        sessions([replace(clips[0], date="2024-01-01"), replace(clips[1], date=date)])


def test_undated_sessions_are_in_natural_order(clips):
    assert list(sessions([replace(clips[0], session="s10"), replace(clips[1], session="s9")])) == ["s9", "s10"]


def test_the_speaker_must_be_clear(clips):
    with pytest.raises(MsdasrError, match="--speaker: simulated01"):
        speaker_report(clips)


def test_the_shipped_recognizer_scores_true_prompts_above_wrong_ones(real_data):
    data = read_corpus(real_data / "librispeech" / "train-clean-5")
    first, second = [clip for clip in data if clip.speaker == data[0].speaker][:2]
    swapped = [replace(first, text=second.text), replace(second, text=first.text)]
    right, wrong = (speaker_report(own, recognizer=load_models("mfcc").baseline) for own in ([first, second], swapped))
    accuracy = [float(re.search(r"accuracy is <strong>(.*?)%", page.replace("−", "-"))[1]) for page in (right, wrong)]
    assert accuracy[0] > 60 and accuracy[1] < 20
    assert np.isfinite(float(row(right, "Log-likelihood, kurtosis")[0]))
