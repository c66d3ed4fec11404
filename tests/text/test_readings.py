import pytest
from hypothesis import given
from hypothesis import strategies as st
from num2words import num2words

from msdasr.text.lexicon import Lexicon
from msdasr.text.normalize import normalize
from msdasr.text.paste import columns
from msdasr.text.phrases import Phrase, Reader, Vocabulary
from msdasr.text.readings import MAX_READINGS, plain, readings


@pytest.mark.parametrize(
    ("text", "ways"),
    [
        ("Call 999", "call nine nine nine; call triple nine; call nine hundred and ninety nine"),
        ("911", "nine one one; nine eleven"),
        ("07700 900123", "oh seven seven oh oh nine oh oh one two three"),
        ("07700 900123", "oh double seven double oh nine double oh one two three"),
        ("07700 900123", "zero seven seven zero zero nine zero zero one two three"),
        ("1984", "nineteen eighty four; one nine eight four; one thousand nine hundred and eighty four"),
        ("2005", "two thousand and five; twenty oh five"),
        ("7:00", "seven o'clock; seven"),
        ("7.30pm", "seven thirty p m; half past seven; seven thirty"),
        ("At 6:45 a.m.", "at six forty five a m; at quarter to seven"),
        ("$5", "five dollars"),
        ("£5", "five pounds; five quid"),
        ("£2.50", "two pounds fifty; two fifty"),
        ("½ a cup", "half a cup"),
        ("½ cup", "half a cup; half cup"),
        ("1½", "one and a half"),
        ("24/7", "twenty four seven"),
        ("the 21st", "the twenty first"),
        ("the 80s", "the eighties"),
        ("IV", "i v"),
        ("MS", "m s; ms"),
        ("ALS", "a l s"),
        ("My ICU bed", "my i c u bed"),
        ("LED", "l e d; led"),
        ("Yes ✔️", "yes"),
        ("read [as in I can read]", "read"),
    ],
)  # fmt: skip
def test_each_usual_reading_is_accepted(text, ways):
    assert set(ways.split("; ")) <= set(readings(text))


@pytest.mark.parametrize(
    "pair", ["Give me .5 mg|Give me 5 mg", "Volume +|Volume -", "Set it to -5|Set it to 5", "Call [Mum]|Call [Dad]"]
)
def test_a_sign_or_a_bracket_makes_another_phrase(pair):
    one, other = pair.split("|")
    assert not set(readings(one)) & set(readings(other)) and plain(one) != plain(other)


@given(st.text(st.sampled_from("0159.,:/-$£½ %+#[]apmI\ufe0f"), max_size=14) | st.text(max_size=10))
def test_any_text_gives_a_few_readings_without_digits(text):
    ways = readings(text)
    assert len(ways) <= MAX_READINGS and all(way == normalize(way) != "" for way in ways)
    assert not (text.isascii() and "<" not in text and any(c.isdigit() for way in ways for c in way))


@given(st.integers(1, 10**9))
def test_a_number_is_read_as_num2words_writes_it(number):
    assert num2words(number).replace("-", " ").replace(",", "") in readings(f"{number:,}")


def test_other_languages_keep_their_digits():
    assert Reader(Lexicon.espeak("fr"))(Phrase("Chambre 12 ❤️")) == ("chambre 12",)


def test_no_reading_serves_two_phrases():
    phrases = [Phrase("Help me"), Phrase("HELP ME!!"), Phrase("A", ("loo", "wash")), Phrase("B", ("loo", "bath"))]
    words = Vocabulary(phrases, Reader(Lexicon.english()))
    assert words.readings == {"Help me": ["help me", "help m e"], "A": ["loo", "wash"], "B": ["bath"]}
    assert words.twins == {"Help me": ["HELP ME!!"]}


@pytest.mark.parametrize("mark", ["1. ", "12.\t", "2) ", "(3) ", "a) ", "•", "• ", "- ", "* ", "\uf0b7\t", "\t"])
def test_a_lists_marks_are_no_part_of_its_phrases(mark):
    assert columns(f"{mark}Water\r\n\r\nTea") == [[(1, "Water"), (3, "Tea")]]


@pytest.mark.parametrize("line", ["-5 degrees", "1.5 mg", ".5", "7.", "# 1 priority", '"Hi," she said', '"Hi"'])
def test_what_only_looks_like_a_mark_stays(line):
    assert columns(line) == [[(1, line)]]


def test_spreadsheet_columns_stay_apart():
    assert columns('Tea\t"with\r\n""milk"""\r\n\tnone\r\nWater\t\r\n') == [
        [(1, "Tea"), (4, "Water")],
        [(1, 'with "milk"'), (3, "none")],
    ]
