"""Word and phone times as CTM files and Praat TextGrids."""

import re
from collections.abc import Iterable
from pathlib import Path

from praatio.textgrid import IntervalTier, Textgrid

from msdasr.recognition.alignment import Analysed, intervals
from msdasr.recognition.model import Model
from msdasr.storage import atomic, write_text

TIERS = ("words", "phones")
_UNFIT_FOR_A_NAME = re.compile(r'[<>:"/\\|?*%\x00-\x1f]')


def write_alignments(model: Model, clips: Iterable[Analysed], folder: Path) -> int:
    """Returns the number of clips. CTM times count from the clip's start, a TextGrid's from its audio file's."""
    lines: dict[str, dict[str, str]] = {tier: {} for tier in TIERS}
    for clip in clips:
        key, offset, grid = clip.utterance.id, clip.utterance.start, Textgrid()
        for tier, own in zip(TIERS, intervals(model, clip), strict=True):
            lines[tier][key] = "".join(f"{key} 1 {start:.3f} {end - start:.3f} {text}\n" for start, end, text in own)
            shifted = [(round(offset + start, 6), round(offset + end, 6), text) for start, end, text in own]
            grid.addTier(IntervalTier(tier, shifted, 0.0, offset + clip.seconds), reportingMode="silence")
        name = _UNFIT_FOR_A_NAME.sub(lambda sign: f"%{ord(sign[0]):02X}", key)
        with atomic(folder / f"{name}.TextGrid", durable=False) as scratch:
            grid.save(str(scratch), "long_textgrid", includeBlankSpaces=True)
    for tier, by_clip in lines.items():
        write_text(folder / f"{tier}.ctm", "".join(by_clip[key] for key in sorted(by_clip)))
    return len(lines["words"])
