"""``msdasr lm``."""

import argparse
from pathlib import Path

from msdasr.cli.options import Commands


def register(commands: Commands) -> None:
    parser = commands.add_parser("lm", help="estimate an n-gram model for 'recognize --lm'")
    parser.add_argument("data", metavar="DATA", type=Path, nargs="*", help="corpora whose transcripts are counted")
    parser.add_argument("--text", metavar="FILE", type=Path, action="append", default=[], help="one sentence a line")
    parser.add_argument("-o", "--output", metavar="ARPA", type=Path, required=True, help="ending .gz compresses it")
    parser.add_argument("--order", type=int, choices=range(1, 7), default=3, metavar="N", help="1 to 6 (default: 3)")
    parser.add_argument("--words", metavar="FILE", type=Path, help="more words, which no sentence need hold")
    parser.add_argument("--exclude", metavar="DATA", type=Path, help="leave out the sentences of this test corpus")
    parser.set_defaults(run=run, refuse=parser.error)


def run(args: argparse.Namespace) -> None:
    from msdasr.corpus.read import read_corpus
    from msdasr.errors import MsdasrError
    from msdasr.progress import log
    from msdasr.text.arpa import write_arpa
    from msdasr.text.files import numbered_lines, read_text
    from msdasr.text.kneser_ney import estimate
    from msdasr.text.normalize import normalize
    from msdasr.text.phrases import read_phrases

    def transcripts(path: Path) -> list[str]:
        # No audio is opened, so no pipe runs.
        return [utterance.text for utterance in read_corpus(path, need={"text"}, allow_pipes=True)]

    if not args.data and not args.text:
        args.refuse("give DATA, or sentences with --text")
    texts = [text for path in args.data for text in transcripts(path)]
    texts += [normalize(line) for path in args.text for _, line in numbered_lines(read_text(path))]
    excluded = set(transcripts(args.exclude)) if args.exclude else set()
    sentences = [text.split() for text in texts if text and text not in excluded]
    if not sentences:
        raise MsdasrError("There is no sentence to count. Give text with words in it, outside the excluded corpus.")
    extra = [word for phrase in read_phrases(args.words) for word in phrase.split()] if args.words else []
    model = estimate(sentences, args.order, extra)
    write_arpa(args.output, model)
    sizes = ", ".join(f"{len(table.grams):,} {order}-grams" for order, table in enumerate(model.tables, 1))
    log.info(f"Wrote {args.output} from {len(sentences):,} sentences: {sizes}.")
