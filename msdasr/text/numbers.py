"""The usual English ways to say what is written in digits, the most usual first."""

import re
from functools import lru_cache

MAX_DIGITS = 12  # of a number that is said as an amount

_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_MONEY = {  # the unit, its familiar name, and its hundredths
    "$": ("dollar", "bucks", ("cents",)),
    "£": ("pound", "quid", ("pence", "p")),
    "€": ("euro", "euro", ("cents",)),
}
_PARTS = {2: ("half",), 4: ("quarter", "fourth")}
_ON_THE_DIAL = {5: "five", 10: "ten", 15: "quarter", 20: "twenty", 25: "twenty five", 30: "half"}


@lru_cache(maxsize=1 << 12)
def in_words(number: int, *, ordinal: bool = False) -> str:
    """With the British "and" after hundreds."""
    from num2words import num2words

    return " ".join(re.findall("[a-z]+", num2words(number, ordinal=ordinal)))


def amount(number: int, *, ordinal: bool = False) -> list[str]:
    words = in_words(number, ordinal=ordinal)
    ways = [words.replace(" and ", " "), words]
    return ways + [f"a {way[4:]}" for way in ways if re.match("one (hundred|thousand|million)", way)]


def digit_by_digit(digits: str) -> list[str]:
    """As in a telephone number, whose groups are set apart by any other character."""
    spaced = re.sub("[^0-9]+", " ", digits)
    doubled = re.sub(r"([0-9])\1", r" double \1", spaced)
    tripled = re.sub(r"([0-9])\1", r" double \1", re.sub(r"([0-9])\1\1", r" triple \1", spaced))
    return [
        " ".join(way.translate({ord(str(at)): f" {name} " for at, name in enumerate((zero, *_DIGITS[1:]))}).split())
        for way in (spaced, doubled, tripled, re.sub("(?<=[1-9])00(?!0)", " hundred ", spaced))
        for zero in ("oh", "zero")
    ]


def whole(digits: str) -> list[str]:
    """As an amount, as a year or a room's number, and digit by digit."""
    if len(digits) > MAX_DIGITS:
        return digit_by_digit(digits)
    number = int(digits)
    if digits[0] == "0" and len(digits) > 1:
        return digit_by_digit(digits) + amount(number)[: len(digits) == 2]
    if len(digits) == 1:
        return [_DIGITS[number]] if number else ["zero", "oh", "nought"]
    pairs = [f"{in_words(number // 100)} {way}" for way in _second_pair(number % 100)] if 100 < number < 10_000 else []
    year = 1100 <= number < 2000 or 2010 <= number < 2100
    return (pairs + amount(number) if year else amount(number) + pairs) + digit_by_digit(digits)


def decimal(units: str, decimals: str) -> list[str]:
    zero = not units.strip("0")
    heads = ["", "zero ", "nought ", "oh "] if zero else [f"{way} " for way in whole(units)[:2]]
    ways = [f"{head}point {tail}" for tail in digit_by_digit(decimals)[:2] for head in heads]
    if decimals.rstrip("0") == "5":
        ways += ["half", "half a"] if zero else [f"{heads[0]}and a half"]
    if len(decimals) == 2 and not zero:  # also a price, or a time
        ways += [f"{heads[0]}{way}" for way in _second_pair(int(decimals)) if way != "hundred"]
    return ways


def fraction(units: str, above: int, below: int) -> list[str]:
    if not 0 < above < below <= 16:  # a date, a score, or 24/7
        head = f"{whole(units)[0]} " if units else ""
        return [f"{head}{in_words(above)} {by}{in_words(below)}" for by in ("", "over ", "out of ", "slash ")]
    parts = _PARTS.get(below, (in_words(below, ordinal=True),))
    counts = ("a", "one") if above == 1 else (in_words(above),)
    ways = [f"{count} {part}{'s' * (above > 1)}" for part in parts for count in counts]
    if units:
        return [f"{whole(units)[0]} and {way}" for way in ways]
    ways = [parts[0], *ways] if above == 1 else ways
    return [*ways, f"{in_words(above)} out of {in_words(below)}"]


def time_of_day(hour: int, minute: int, half: str) -> list[str]:
    """``half`` is "a", "p", or empty."""
    dial, following = in_words(hour % 12 or 12), in_words(hour % 12 + 1)
    hours = dict.fromkeys([dial, in_words(hour)])
    if minute:
        ways = [f"{name} {way}" for name in hours for way in _second_pair(minute)]
        if minute in _ON_THE_DIAL:
            ways += [f"{_ON_THE_DIAL[minute]} past {dial}"]
        elif 60 - minute in _ON_THE_DIAL:
            ways += [f"{_ON_THE_DIAL[60 - minute]} to {following}"]
        ways += [f"a {way}" for way in ways if way.startswith("quarter")] + [f"half {dial}"] * (minute == 30)
    else:
        ways = [f"{dial} o'clock", dial] + [f"{in_words(hour)} hundred"] * (hour > 12)
        ways += ["midnight" if half == "a" or hour % 24 == 0 else "noon"] * (hour % 12 == 0)
    if not half:
        return ways
    when = "in the morning" if half == "a" else "in the afternoon" if hour % 12 < 6 else "in the evening"
    stated = [dial] * (not minute) + ways
    return [f"{way} {half} m" for way in stated[:3]] + ways + [f"{way} {when}" for way in stated[:2]]


def money(sign: str, units: int, hundredths: int) -> list[str]:
    unit, familiar, small = _MONEY[sign]
    heads = [f"{way} {unit}{'s' * (units != 1)}" for way in amount(units)] + [f"a {unit}"] * (units == 1)
    if not hundredths:
        return [*heads, f"{amount(units)[0]} {familiar}"]
    change = [f"{in_words(hundredths)} {name}" for name in small]
    if not units:
        return change
    bare = _second_pair(hundredths)[0]
    return [f"{heads[0]} {bare}", f"{amount(units)[0]} {bare}"] + [
        f"{heads[0]} {joint}{way}" for way in change for joint in ("and ", "")
    ]


def _second_pair(number: int) -> list[str]:
    return [in_words(number)] if number > 9 else [f"oh {_DIGITS[number]}"] if number else ["hundred"]
