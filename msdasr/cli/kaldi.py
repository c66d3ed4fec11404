"""``msdasr kaldi``: models, features, alignments and transforms, to and from Kaldi."""

import argparse
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from msdasr.cli.align import add_voice, model_from
from msdasr.cli.options import Commands, add_data, add_jobs, add_settings, settings_from
from msdasr.errors import MsdasrError, UnknownChoiceError
from msdasr.progress import log, progress

if TYPE_CHECKING:
    from msdasr.corpus.records import Utterance


def register(commands: Commands) -> None:
    actions = commands.add_parser("kaldi", help="move models and data to and from Kaldi").add_subparsers(
        title="actions", required=True, metavar="ACTION"
    )

    def action(name: str, run: Callable[[argparse.Namespace], None], what: str, output: str) -> argparse.ArgumentParser:
        parser = actions.add_parser(name, help=what, description=f"{what[0].upper()}{what[1:]}.")
        if output:
            parser.add_argument("-o", "--output", metavar=output, type=Path, required=True, help="what to write")
        parser.set_defaults(run=run)
        return parser

    parser = action("export", _export, "write a model as final.mdl, tree, final.mat and a lang directory", "DIR")
    add_voice(parser)
    parser.add_argument("--words", metavar="FILE", type=Path, help="the lexicon's words (default: all that it has)")

    parser = action("import", _import, "read a delta or LDA+MLLT model that Kaldi trained", "MODEL")
    parser.add_argument("folder", metavar="DIR", type=Path, help="holds final.mdl and tree, as exp/tri2 does")
    what = "the options of compute-mfcc-feats that the model was trained with, such as conf/mfcc.conf"
    parser.add_argument("--mfcc-config", metavar="FILE", type=Path, required=True, help=what)
    parser.add_argument("--phones", metavar="FILE", type=Path, help="the phone table (default: DIR/phones.txt)")
    what = "build in a speaker's fMLLR transform from an archive"
    parser.add_argument("--transform", metavar=("ARK", "SPEAKER"), nargs=2, help=what)
    add_settings(parser, "mini")

    add_data(action("data", _data, "write a data directory with 16-bit WAV files", "DIR"))
    for name, run, what in (
        ("transforms", _transforms, "each speaker's MLLR transform, in trans.ark"),
        ("align", _align, "the exported model's transition ids, in ali.ark"),
        ("features", _features, "a model's features, in feats.ark"),
    ):
        parser = action(name, run, f"write a data directory and {what}", "DIR")
        add_data(parser)
        add_voice(parser)
        add_jobs(parser, cluster=False)
    parser.add_argument("--projected", action="store_true", help="after splicing and final.mat, as the GMMs take them")

    parser = action("recognize", _recognize, "recognize one phrase in each matrix of a feature archive", "")
    parser.add_argument("archive", metavar="ARK", type=Path, help="normalized features, before deltas or splicing")
    parser.add_argument("--words", metavar="FILE", type=Path, required=True, help="one word or phrase a line")
    add_voice(parser)


def _export(args: argparse.Namespace) -> None:
    from msdasr.kaldi.export import export_model, export_phrases, listed_words
    from msdasr.profiles.profile import Profile
    from msdasr.text.phrases import read_phrases

    model = model_from(args)
    phrases = read_phrases(args.words) if args.words else []
    if args.profile and not args.words:
        read = (profile := Profile(args.profile)).reader
        phrases = list(dict.fromkeys(read(phrase)[0] for phrase in profile.manifest.phrases))
    words = {word for phrase in phrases for word in phrase.split()} or listed_words(model.lexicon)
    export_model(model, words, args.output)
    if phrases:
        export_phrases(model, phrases, args.output / "lang")
    log.info(f"Wrote {args.output}, with {len(words):,} words in {args.output / 'lang'}.")


def _import(args: argparse.Namespace) -> None:
    from msdasr.kaldi.archives import read_matrices
    from msdasr.kaldi.importing import import_model

    transform = None
    if args.transform:
        transforms = dict(read_matrices(Path(args.transform[0])))
        if (transform := transforms.get(args.transform[1])) is None:
            raise UnknownChoiceError("speaker", args.transform[1], transforms)
    settings = settings_from(args, args.conf or "mini")
    model = import_model(args.folder, args.mfcc_config, settings, phone_table=args.phones, transform=transform)
    model.save(args.output)
    gmms = model.hmm.acoustic.gmms
    log.info(f"Wrote {args.output}: {gmms.num_pdfs:,} tied states and {len(gmms.weights):,} Gaussians.")


def _data_directory(args: argparse.Namespace, *need: str, wav: bool = False) -> tuple[list[Utterance], dict[str, str]]:
    """Writes it, and returns the utterances with Kaldi's id for each."""
    from msdasr.corpus.kaldi_dir import write_kaldi_dir
    from msdasr.corpus.read import read_corpus

    if (args.output / "wav.scp").resolve() in ((args.data / "wav.scp").resolve(), args.data.resolve()):
        raise MsdasrError(f"{args.output} is DATA itself, whose files would be replaced. Give -o another folder.")
    utterances = read_corpus(args.data, need=need, allow_pipes=args.allow_pipes)
    return utterances, write_kaldi_dir(utterances, args.output, wav_folder=args.output / "wav" if wav else None)


def _data(args: argparse.Namespace) -> None:
    log.info(f"Wrote {args.output}, with {len(_data_directory(args, wav=True)[0])} clips.")


def _features(args: argparse.Namespace) -> None:
    from msdasr.kaldi import archives, tables
    from msdasr.parallel import workers
    from msdasr.recognition.alignment import analyse_corpus

    model, (utterances, keys) = model_from(args), _data_directory(args)
    with workers(args.nj) as mapper:
        rows = tables.features(
            model, analyse_corpus(model, utterances, mapper, align=False), keys, projected=args.projected
        )
        archives.write_archive(args.output / "feats.ark", rows)


def _align(args: argparse.Namespace) -> None:
    from msdasr.kaldi import archives, tables
    from msdasr.parallel import workers
    from msdasr.recognition.alignment import analyse_corpus

    model, (utterances, keys) = model_from(args), _data_directory(args, "text")
    with workers(args.nj) as mapper:
        rows = tables.alignments(model, analyse_corpus(model, utterances, mapper, align=True), keys)
        archives.write_archive(args.output / "ali.ark", rows)


def _transforms(args: argparse.Namespace) -> None:
    from itertools import groupby

    from msdasr.kaldi import archives, tables
    from msdasr.parallel import workers
    from msdasr.recognition.alignment import analyse_corpus
    from msdasr.text.files import read_keyed

    model, (utterances, keys) = model_from(args), _data_directory(args, "text", "speaker")
    speakers = read_keyed(args.output / "utt2spk", [])
    with workers(args.nj) as mapper:
        clips = analyse_corpus(model, sorted(utterances, key=lambda clip: keys[clip.id]), mapper, align=True)
        by_speaker = groupby(clips, lambda clip: speakers[keys[clip.utterance.id]].value)
        rows = ((speaker, tables.mean_transform(model, own)) for speaker, own in by_speaker)
        archives.write_archive(args.output / "trans.ark", rows)


def _recognize(args: argparse.Namespace) -> None:
    import numpy as np

    from msdasr.features.front_end import Clip
    from msdasr.kaldi.archives import read_matrices
    from msdasr.recognition.phrases import PhraseDecoder
    from msdasr.text.phrases import read_phrases

    model = model_from(args)
    hmm = replace(model.hmm, decoding=replace(model.hmm.decoding, channel_prior=np.inf))  # 'features' corrected them
    stream = (hmm, *(scorer for scorer in model.scorers if scorer.entry.stream == hmm.entry.name))
    decoder = PhraseDecoder(replace(model, scorers=stream), read_phrases(args.words))
    dim = len(hmm.projection.matrix) // (2 * hmm.projection.context + 1)
    for key, frames in progress(read_matrices(args.archive), "Recognizing"):
        if len(frames) and (frames.shape[1] != dim or not np.isfinite(frames).all()):
            raise MsdasrError(f"{args.archive}: '{key}' should have {dim} finite values a frame, before any deltas.")
        print(f"{key} {decoder.decode(Clip({hmm.front_end.name: frames} if len(frames) else {})).text}".rstrip())
