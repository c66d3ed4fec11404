from dataclasses import replace

import kaldiio
import numpy as np
import pytest
from numpy.testing import assert_allclose
from peer import lang
from peer.programs import parse_table
from peer.train import transcripts
from small_speech import WORDS, say, with_hmm

from msdasr.audio.samples import write_wav
from msdasr.corpus.loading import load
from msdasr.corpus.read import read_corpus
from msdasr.errors import MsdasrError
from msdasr.hmm.stats import accumulate
from msdasr.kaldi.export import export_model, listed_words
from msdasr.kaldi.mdl import read_mdl
from msdasr.recognition.enrollment import Take, enroll
from msdasr.recognition.phrases import PhraseDecoder
from msdasr.recognition.sequences import WORD_SHARE, SequenceDecoder
from msdasr.text.arpa import write_arpa
from msdasr.text.kneser_ney import estimate
from msdasr.text.lexicon import Lexicon


def kaldi_decodes(kaldi, exp, data, options):
    heard = kaldi.run(f"""
        splice-feats $(cat {exp}/splice_opts) scp:{data}/feats.scp ark:- | transform-feats {exp}/final.mat ark:- ark:- |
        gmm-decode-faster {options} {exp}/final.mdl {exp}/lang/HCLG.fst ark:- ark,t:-
    """)
    words = list(kaldi.table(f"{exp}/lang/words.txt"))
    return {key: " ".join(words[int(n)] for n in numbers.split()) for key, numbers in parse_table(heard).items()}


def test_kaldi_aligns_as_we_do(kaldi, exported):
    kaldi.write("text.int", [" ".join(row) for row in transcripts(kaldi, "tables", "export/lang").items()])
    kaldi.run("""
        gmm-align --acoustic-scale=1 --self-loop-scale=1 --transition-scale=1 --beam=1000 \\
            export/tree export/final.mdl export/lang/L.fst scp:tables/feats.scp ark:text.int ark:theirs.ark
    """)
    ours, theirs = (dict(kaldiio.load_ark(str(kaldi.home / name))) for name in ("tables/ali.ark", "theirs.ark"))
    assert len(ours) == 120
    assert np.mean([np.array_equal(ours[key], theirs[key]) for key in ours]) >= 0.98


def test_kaldi_decodes_words_with_a_speaker_model_as_we_do(kaldi, speech, msdasr_kaldi):
    clips = read_corpus(speech.folder / "words")
    takes = [Take(clip.id, clip.text, speech.model.analyse(load(clip))) for clip in clips]
    model = enroll(speech.model, takes[:20]).model
    # Ten of the words are missing, so that the two must also agree on their errors.
    export_model(model, [*WORDS[10:], "red", "read"], speech.folder / "speaker")
    lang.word_list_grammar(kaldi, "speaker/lang", WORDS[10:])
    lang.make_graph(kaldi, "speaker/lang", "speaker", self_loop_scale=1)
    assert msdasr_kaldi("features words -o words-tables --model model.msdasr") == 0
    theirs = kaldi_decodes(kaldi, "speaker", "words-tables", "--acoustic-scale=1 --beam=2000")
    decoding = replace(model.hmm.decoding, beam=2000, pause_cost=np.inf, restart_cost=np.inf, template_cost=np.inf)
    decoder = PhraseDecoder(with_hmm(model, decoding=decoding), WORDS[10:])
    assert np.mean([decoder.decode(take.clip).text == theirs[take.id] for take in takes]) >= 0.98


def test_kaldi_hears_pauses_and_restarts_as_we_do(kaldi, speech, msdasr_kaldi):
    phrases, rng = ["water", "water help", "morning", "more", "paper", "pay", "purr"], np.random.default_rng(0)
    kaldi.write("phrases.txt", phrases)
    said = {"paper": ["pay", "purr"], "morning": ["more", "morning"], "water help": ["water", "water help"]}
    for text, parts in said.items():
        write_wav(kaldi.home / f"halting/{text}.wav", np.concatenate([say(part, rng) for part in parts]))
    assert msdasr_kaldi("export -o listed --words phrases.txt --model model.msdasr") == 0
    assert msdasr_kaldi("features halting -o halting-tables --model model.msdasr") == 0
    kaldi.run("""
        cd listed; fstcomposecontext ilabels lang/phrases.fst | fstarcsort >CLG.fst
        make-h-transducer ilabels tree final.mdl | fsttablecompose - CLG.fst |
            add-self-loops --self-loop-scale=1 final.mdl >lang/HCLG.fst
    """)
    theirs = kaldi_decodes(kaldi, "listed", "halting-tables", "--acoustic-scale=1 --beam=2000")
    assert sorted(theirs.values()) == sorted(said)
    decoder = PhraseDecoder(speech.model, phrases)
    clips = read_corpus(kaldi.home / "halting")
    assert {clip.id: decoder.decode(speech.model.analyse(load(clip))).text for clip in clips} == theirs


def test_kaldi_decodes_with_an_ngram_model_as_we_do(kaldi, speech, exported, msdasr_kaldi):
    known = set(WORDS[5:])
    texts = [[word for word in text.split() if word in known] for text in kaldi.table("train/text").values()]
    write_arpa(speech.folder / "lm.arpa", estimate(texts))
    lang.ngram_grammar(kaldi, "export/lang", "lm.arpa")
    lang.make_graph(kaldi, "export/lang", "export", self_loop_scale=1)
    assert msdasr_kaldi("features sentences -o sentence-tables --model model.msdasr") == 0
    theirs = kaldi_decodes(kaldi, "export", "sentence-tables", "--acoustic-scale=1 --beam=1000")
    decoding = replace(
        speech.model.hmm.decoding, beam=1000 / WORD_SHARE, max_active=10**6, lm_weight=1.0, word_cost=0.0
    )
    model = with_hmm(speech.model, decoding=decoding)
    decoder = SequenceDecoder.from_arpa(model, speech.folder / "lm.arpa")
    clips = read_corpus(speech.folder / "sentences")
    assert {clip.id: decoder.decode(model.analyse(load(clip))).text for clip in clips} == theirs
    assert any(theirs[clip.id] != clip.text for clip in clips)


def test_kaldi_rewrites_our_files_byte_for_byte(kaldi, exported):
    kaldi.run("copy-tree export/tree tree.copy; copy-transition-model --binary=true export/final.mdl transitions.copy")
    assert (kaldi.home / "tree.copy").read_bytes() == (exported / "tree").read_bytes()
    assert (exported / "final.mdl").read_bytes().startswith((kaldi.home / "transitions.copy").read_bytes())


def test_kaldi_applies_a_speakers_transform(kaldi, speech, exported, msdasr_kaldi):
    assert msdasr_kaldi("transforms train -o transforms --model model.msdasr") == 0
    places = kaldi.table("transforms/trans.scp")
    assert list(places) == ["m1", "m2", "m4"]
    kaldi.run(f"""
        gmm-transform-means {places["m2"]} export/final.mdl m2.mdl
        ali-to-pdf export/final.mdl ark:tables/ali.ark ark:pdfs.ark
    """)
    frames, pdfs = (dict(kaldiio.load_ark(str(kaldi.home / name))) for name in ("tables/feats.ark", "pdfs.ark"))

    def gain(speaker):
        own, states = (np.concatenate([t[key] for key in pdfs if key.startswith(speaker)]) for t in (frames, pdfs))
        states = np.where(speech.model.hmm.acoustic.silent_pdfs[states], -1, states)
        before, after = speech.model.hmm.acoustic.gmms, read_mdl(kaldi.home / "m2.mdl")[1]
        return accumulate(after, own, states).log_likelihood - accumulate(before, own, states).log_likelihood

    assert gain("m2") > 0 > gain("m1")


def test_kaldi_reads_our_data_directory(kaldi, msdasr_kaldi):
    assert msdasr_kaldi("data sentences -o converted") == 0
    seconds = parse_table(kaldi.run("wav-to-duration scp:converted/wav.scp ark,t:-"))
    for clip in read_corpus(kaldi.home / "sentences"):
        assert_allclose(float(seconds[clip.id]), len(load(clip)) / 16000, atol=1e-3)


def test_we_recognize_from_kaldis_compressed_features(kaldi, msdasr_kaldi, capsys):
    assert msdasr_kaldi("features words -o raw --model model.msdasr") == 0
    kaldi.run("copy-feats --compress=true scp:raw/feats.scp ark:packed.ark")
    assert msdasr_kaldi("recognize packed.ark --words words.txt --model model.msdasr") == 0
    heard = parse_table(capsys.readouterr().out)
    assert np.mean([heard[key] == text for key, text in kaldi.table("raw/text").items()]) > 0.9


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("features words -o words", "is DATA itself"),
        ("recognize tables/feats.ark --words words.txt", "13 finite values"),
        ("recognize tables/ali.ark --words words.txt", "not a binary archive of matrices"),
        ("recognize words.txt --words words.txt", "not a binary archive of matrices"),
    ],
)
def test_refusals(exported, msdasr_kaldi, capsys, command, message):
    assert msdasr_kaldi(f"{command} --model model.msdasr") == 1
    assert message in capsys.readouterr().err


def test_a_lexicon_without_entries_needs_a_word_list():
    with pytest.raises(MsdasrError, match="--words"):
        listed_words(Lexicon.espeak("ko"))
