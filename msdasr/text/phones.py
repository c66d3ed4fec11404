"""Phones: CMUdict's set, IPA, and which phone is nearest to another."""

import difflib
import math
import unicodedata
from collections.abc import Collection, Iterable


def _pairs(text: str) -> dict[str, str]:
    return dict(pair.split("=") for pair in text.split())


ARPABET = _pairs(
    "AA=ɑ AE=æ AH=ʌ AO=ɔ AW=aʊ AY=aɪ B=b CH=tʃ D=d DH=ð EH=ɛ ER=ɜ EY=eɪ F=f G=ɡ HH=h IH=ɪ IY=i JH=dʒ K=k L=l M=m N=n"
    " NG=ŋ OW=oʊ OY=ɔɪ P=p R=ɹ S=s SH=ʃ T=t TH=θ UH=ʊ UW=u V=v W=w Y=j Z=z ZH=ʒ"
)
# eSpeak NG's American English, where it is not plain IPA for a CMUdict phone.
_FROM_IPA = {ipa: (phone,) for phone, ipa in ARPABET.items()} | {
    ipa: tuple(phones.split("+"))
    for ipa, phones in _pairs("ə=AH ɐ=AH ɚ=ER ᵻ=IH ɾ=T ʔ=T n̩=AH+N l̩=AH+L r=R o=AO a=AE e=EY x=K ɬ=L g=G").items()
}

# Vowels by height, backness and rounding; consonants by place, manner and voicing.
_VOWEL_ROWS = ("iy ɨʉ ɯu", "ɪʏ ᵻᵿ -ʊ", "eø ɘɵ ɤo", "-- əɚ --", "ɛœ ɜɞ ʌɔ", "æ- ɐ- --", "aɶ -- ɑɒ")
_CONSONANT_ROWS = (
    "pb -- -- td -- ʈɖ cɟ kɡ qɢ ʔ-",
    "ɸβ fv θð sz ʃʒ ʂʐ çʝ xɣ χʁ hɦ",
    "-m -ɱ -- -n -- -ɳ -ɲ -ŋ -ɴ --",
    "-- -- -ɾ ɬl -r -ɭ -ʎ -ɫ -ʀ --",
    "ʍw -ʋ -- -ɹ -ɥ -ɻ -j -ɰ -- --",
)
_PLACES = {
    symbol: (kind, row * row_step, column * column_step, third * 0.9)
    for kind, rows, row_step, column_step in ((0.0, _VOWEL_ROWS, 0.6, 1.0), (6.0, _CONSONANT_ROWS, 2.0, 0.7))
    for row, line in enumerate(rows)
    for column, cell in enumerate(line.split())
    for third, symbol in enumerate(cell)
    if symbol != "-"
}
_PLACES |= {"g": _PLACES["ɡ"], "ɕ": _PLACES["ʃ"], "ʑ": _PLACES["ʒ"]}


def to_arpabet(ipa: Iterable[str]) -> tuple[str, ...]:
    """eSpeak NG's English phones as CMUdict's."""
    phones: list[str] = []
    for symbol in ipa:
        while symbol:
            size = 2 if symbol[:2] in _FROM_IPA else 1
            head, symbol = symbol[:size], symbol[size:]
            for phone in _FROM_IPA[head] if head in _FROM_IPA else (nearest(head, ARPABET),) if head in _PLACES else ():
                if not (phone == "R" and phones[-1:] in (["ER"], ["R"])):  # CMUdict writes no linking r
                    phones.append(phone)
    return tuple(phones)


def nearest(phone: str, choices: Collection[str]) -> str:
    """The choice that is articulated most like ``phone``, or in an unknown notation, spelled most like it."""
    own = _articulation(phone)

    def distance(choice: str) -> tuple[float, float, str]:
        other = _articulation(choice)
        apart = 2 * math.dist(own[0], other[0]) + math.dist(own[-1], other[-1]) if own and other else math.inf
        return apart, -difflib.SequenceMatcher(None, phone, choice).ratio(), choice

    return phone if phone in choices else min(choices, key=distance)


def _articulation(phone: str) -> list[tuple[float, ...]]:
    symbols = ARPABET.get(phone, phone.lower())
    symbols = "".join(s if s in _PLACES else unicodedata.normalize("NFD", s) for s in symbols)
    return [_PLACES[symbol] for symbol in symbols if symbol in _PLACES]
