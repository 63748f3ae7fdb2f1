from dataclasses import replace

import pytest

from manyvoices.core.questions import Question
from manyvoices.qa.citations import citations, survive
from manyvoices.qa.language import identify


def cited(text):
    return [(text[one.start : one.end], *one.content) for one in citations(text)]


@pytest.mark.parametrize(
    ("spelling", "ends"),
    [
        ("[12.30, 15.80]", ("12.30", "15.80")),
        ("[12.300-15.800]", ("12.300", "15.800")),
        ("(12.300 - 15.800)", ("12.300", "15.800")),
        ("(12-15s)", ("12", "15")),
        ("\uff0812.30-15.80\uff09", ("12.30", "15.80")),
        ("12.30 - 15.80", ("12.30", "15.80")),
        ("12.3-15.8s", ("12.3", "15.8")),
        ("12.300", ("12.300",)),
        ("12.3s", ("12.3",)),
        ("(12.30s)", ("12.30",)),
        ("12秒", ("12",)),
        ("2:05", ("2:05",)),
    ],
)
@pytest.mark.parametrize("place", ["Why, at {}, a laugh?", "話者は{}で", "{}에서", "وقفہ {} پر"])
def test_each_spelling_of_a_time_is_found_whole(spelling, ends, place):
    assert cited(place.format(spelling)) == [(spelling, *ends)]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("between 12.30 and 15.80.", ["12.30", "15.80"]),
        ("entre 12.30s e 15.80s", ["12.30s", "15.80s"]),
        ("12.30秒から15.80秒", ["12.30秒", "15.80秒"]),
        ("at 1.5, 2.5, 3.5", ["1.5", "2.5", "3.5"]),
        ("(1.5, 2.5, 3.5)", ["1.5", "2.5", "3.5"]),
        ("O1 has 3 sisters, and O2 2 sons", []),
        ("O1's and O2's view of the speakers' aims isn't clear", []),
        ("He says 'it's 2.5 euros' at 3.5", ["'it's 2.5 euros'", "3.5"]),
        ('"oui" « non » „ja“ 「はい」 “sí”', ['"oui"', "« non »", "„ja“", "「はい」", "“sí”"]),
        ("화자가 '글쎄요'라고 한 이유", ["'글쎄요'"]),
        ("話者が'そうですね'と言った", ["'そうですね'"]),
    ],
)
def test_what_is_cited(text, found):
    assert [one[0] for one in cited(text)] == found


@pytest.mark.parametrize(
    ("stem", "options", "kept"),
    [
        ("¿Por qué dice «well then» de 3.50 a 7 segundos?", ("A los 9.1 s", "Nunca"), True),
        ("¿Por qué dice «pues bien» en [3.50, 7]?", ("A los 9.1 s", "Nunca"), False),
        ("¿Por qué dice «well then» en [3,50, 7]?", ("A los 9.1 s", "Nunca"), False),
        ("¿Por qué dice «well then» en [3.50, 7]?", ("Nunca", "A los 9.1 s"), False),
        ("¿Por qué dice «well then» en [3.50, 7]?", ("A los 9.1 s", "A los 2.2 s"), False),
        ("¿Por qué dice «well then» en [3.50, 7]?", ("A los 9.1 s",), False),
    ],
)
def test_survival(stem, options, kept):
    before = Question("r", "1", "Why say “well then” in [3.50, 7]?", ("At 9.1 s", "Never"))
    assert survive(before, replace(before, stem=stem, options=options)) is kept


def test_quoted_speech_does_not_decide_the_language():
    quote = "昨日は友達と一緒に映画を見に行きましたが、あまり面白くなかったです"
    assert identify(Question("r", "1", f"Who says 「{quote}」?", ("The man", "The woman"))) == "en"
    assert identify(Question("r", "1", f"Who says {quote}?", ("The man", "The woman"))) == "ja"
