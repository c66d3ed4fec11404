import base64
import html
import re
from dataclasses import replace

import numpy as np
import pytest
from planted import in_room, syllables, vowel
from voices import said

from msdasr.assessment import features, speaker_report, write_features
from msdasr.assessment.recognition import recognizable, recognized
from msdasr.assessment.visits import by_visit
from msdasr.audio.samples import write_wav
from msdasr.corpus.read import read_corpus
from msdasr.corpus.table import write_table
from msdasr.errors import MsdasrError
from msdasr.models import load_models


@pytest.fixture(scope="module")
def recognizer():
    return load_models("mfcc").baseline


@pytest.fixture
def corpus(tmp_path):
    """Writes (samples, columns) pairs as a table of Ann's recordings."""

    def write(rows, name="ann"):
        cells = [{"path": f"{name}{n}.wav", "speaker": name, **columns} for n, (_, columns) in enumerate(rows)]
        for (samples, _), row in zip(rows, cells, strict=True):
            write_wav(tmp_path / row["path"], samples)
        write_table(tmp_path / f"{name}.tsv", list({column: 0 for row in cells for column in row}), cells)
        return tmp_path / f"{name}.tsv"

    return write


def row(page, label):
    cells = re.search(f"<td>{re.escape(label)}[^<]*</td>(.*?)</tr>", page, re.DOTALL)[1]
    return re.findall(r'class="number">(.*?)<', cells.replace("−", "-"))


def findings(page):
    """Each finding's text and value, by its title."""
    found = {}
    for part in page.split('<section class="appendix">')[0].split('<div class="finding">')[1:]:
        text = " ".join(html.unescape(re.sub("<[^>]+>", " ", part.split("<svg")[0])).split())
        found[re.search("<h2>([^:<]+)", part)[1]] = text, float(re.search('"value">(.*?)<', part)[1])
    return found


def test_measures_alone(clips, table):
    page = speaker_report([replace(clip, speaker='<b>x</b>"</style>') for clip in clips[:2]])
    assert "&lt;b&gt;x" in page and "<b>" not in page and page.count("</style>") == 1
    assert "no diagnosis" in page and "This speech is simulated" in page
    assert "Class." not in page and "Reference mean" not in page
    assert row(page, "F2, mean") == [f"{table.values[0, table.names.index('f2_mean_hz')]:.0f}"]


def test_a_model_gives_a_class_and_its_reference_group(clips, table, model):
    page = speaker_report(clips, speaker="simulated25", model=model)
    assert "<strong>apraxia</strong>" in page and "trained on simulated speech" in page
    peaks = table.values[:, table.names.index("loudness_peaks_per_s")]
    mean, std = peaks[:10].mean(), peaks[:10].std(ddof=1)
    expected = [peaks[-1], mean, std, (peaks[-1] - mean) / std]
    assert list(map(float, row(page, "Loudness peaks"))) == pytest.approx(expected, abs=0.05)


def test_a_decline_is_found_against_one_reference_speaker_and_the_last_visit(corpus, tmp_path):
    def visit(rate, hnr, **columns):
        sounds = {"ddk": syllables(rate, irregularity=3), "vowel": vowel(hnr=hnr, seconds=1.2)}
        return [(in_room(sound), {"task": task, **columns}) for task, sound in sounds.items()]

    ann = corpus([*visit(3, 10, date="2025-3-1", rating="40"), *visit(6, 25, date="2024/12/31", rating="90")])
    page = speaker_report(ann, reference=corpus(visit(6, 25), "bob"))
    found = findings(page)
    text, rate = found["Repeating syllables"]
    assert len(found) == 6 and rate == pytest.approx(3, rel=0.03)
    assert ": slower than the reference" in text and "1 reference speaker." in text
    assert "Slower than on 2024-12-31: −3.0" in text and "Less clear than on" in found["Clarity of the voice"][0]
    assert "40 (2025-03-01), after 90 (2024-12-31)" in page and row(page, "Listener&#39;s rating") == ["90", "40"]

    write_features(features(tmp_path / "bob.tsv", "voice"), tmp_path / "norms.tsv")
    text, _ = findings(speaker_report(ann, reference=tmp_path / "norms.tsv"))["Repeating syllables"]
    assert "perhaps slower than the reference" in text


def test_another_microphone_is_not_shown_as_a_change_of_voice(corpus):
    rows = [(in_room(vowel(hnr=hnr)), {"task": "vowel", "session": n, "mic": n}) for n, hnr in enumerate((25, 10), 1)]
    text, _ = findings(speaker_report(corpus(rows)))["Clarity of the voice"]
    assert "Not compared with session 1: the microphone differs" in text


def test_formants_that_lose_f1_are_withheld(real_data):
    own = [clip for clip in read_corpus(real_data / "torgo") if clip.speaker == "M05" and len(clip.words) == 1]
    page = speaker_report([clip for n in "12" for clip in [c for c in own if c.session == n][:20]])
    first, second = row(page, "F1, mean")
    assert first == "withheld" and 300 < float(second) < 500 and "F1 cannot be found" in page


def test_many_visits_are_all_shown_a_few_across(corpus):
    rows = [(in_room(syllables(7 - n / 2, 9)), {"task": "ddk", "session": n}) for n in range(1, 9)]
    page = speaker_report(corpus(rows))
    assert "The trend over 8 visits: slower, from 6.5" in findings(page)["Repeating syllables"][0]
    heads = [re.findall(r"session (\d)", head) for head in re.findall("<thead>.*?</thead>", page)]
    assert [*filter(None, heads)] == [[*"1234"], [*"5678"]]
    plot = base64.b64decode(re.search(r'each visit" src="[^,]+,([^"]+)', page)[1]).decode()
    line = next(path for path in re.findall(r'<path d="([^"]+)"[^>]*stroke: #0072b2; stroke-width: 1.5', plot))
    _, before, _, after = map(float, re.findall(r"[\d.]+", line))
    assert after > before  # lower on the page


def test_ups_and_downs_are_no_trend(corpus):
    rates = enumerate([5, 4, 6, 4.5, 5.5, 4.2])
    rows = [(in_room(syllables(rate, 9)), {"task": "ddk", "session": n}) for n, rate in rates]
    assert "trend" not in findings(speaker_report(corpus(rows)))["Repeating syllables"][0]


def test_a_lone_files_name_is_not_its_prompt(tmp_path, recognizer):
    write_wav(tmp_path / "ann.wav", said("open the window"))
    page = speaker_report(tmp_path / "ann.wav", recognizer=recognizer)
    assert "Speech report: ann" in page and "need the prompts" in page
    assert "words/min" not in page and "Word accuracy" not in page


def test_words_recognized_is_a_share_of_the_prompt(recognizer):
    assert recognized(recognizer, "no", "yes yes yes yes") == [False]
    assert recognized(recognizer, "write to me", "Oh, right 2 us now.") == [True, True, False]


def test_long_visits_are_sampled_evenly(clips):
    found = recognizable({clip: np.zeros(16000) for clip in clips}, seconds=5)
    assert list(found) == sorted(clips, key=lambda clip: clip.text)[::10]


@pytest.mark.parametrize("date", ["01/02/2024", "2024-13-01", "2024111", ""])
def test_an_unclear_date_is_refused(clips, date):
    with pytest.raises(MsdasrError, match="year, month and day"):
        by_visit([replace(clips[0], date="2024-01-01"), replace(clips[1], date=date)])


def test_undated_sessions_are_in_natural_order(clips):
    own = [replace(clips[0], session="s10"), replace(clips[1], session="s9")]
    assert list(by_visit(own)) == ["session s9", "session s10"]


def test_the_speaker_must_be_clear(clips):
    with pytest.raises(MsdasrError, match="--speaker: simulated01"):
        speaker_report(clips)


def test_the_shipped_recognizer_scores_true_prompts_above_wrong_ones(real_data, recognizer):
    data = read_corpus(real_data / "librispeech" / "train-clean-5")
    first, second = [clip for clip in data if clip.speaker == data[0].speaker][:2]
    swapped = [replace(first, text=second.text), replace(second, text=first.text)]
    pages = [speaker_report(own, recognizer=recognizer) for own in ([first, second], swapped)]
    right, wrong = map(findings, pages)
    assert right["Word accuracy"][1] > 60 and 0 <= wrong["Word accuracy"][1] < 25
    assert right["Consonants correct, estimated"][1] > wrong["Consonants correct, estimated"][1] + 25
    assert np.isfinite(float(row(pages[0], "Log-likelihood, kurtosis")[0]))
