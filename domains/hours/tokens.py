"""The words of plain opening hours: days, dates, ranges of times, and what joins them."""

import re
from collections.abc import Callable
from datetime import date
from enum import Enum, auto
from functools import cache
from typing import NamedTuple
from unicodedata import category, normalize

from .times import TIME, Time, read_time

WEEK = frozenset(range(7))
HOLIDAY = 7
"""Public holidays count as an eighth day of the week."""

LEAP_YEAR = 2024
YEAR = frozenset(range(366))
"""Dates are days of a leap year, counted from 0."""

_DAY_NAMES = (
    "m|mo|mon|monday", "tu|tue|tuesday", "we|wed|wednesday", "th|thu|thur|thursday",
    "f|fr|fri|friday", "sa|sat|saturday", "su|sun|sunday",
)  # fmt: skip
_MONTH_NAMES = (
    "jan|january", "feb|february", "mar|march", "apr|april", "may", "jun|june", "jul|july",
    "aug|august", "sep|sept|september", "oct|october", "nov|november", "dec|december",
)  # fmt: skip
_GROUPS_OF_DAYS = {
    r"daily|every ?day|all (?:days|week)|(?:7|seven) days(?: a week)?": WEEK,
    r"week ?days?": frozenset(range(5)),
    r"week ?ends?": frozenset({5, 6}),
    r"ph|(?:(?:public|bank|national) )?holidays?": frozenset({HOLIDAY}),
}

_TO = r" ?(?:-|to|till?|until|through|thru) ?"
_WEEKDAY = rf"(?:{'|'.join(_DAY_NAMES)})(?:'?s)?(?![a-z])"
_MONTH = rf"(?:{'|'.join(_MONTH_NAMES)})(?![a-z])"
_NUMBER = r"\d{1,2}(?:st|nd|rd|th)?(?![\da-z]|[:.]\d| ?(?:[ap]\.? ?m\b|noon|midnight))"
_DATE = rf"(?:{_MONTH} ?{_NUMBER}|{_NUMBER} (?:of )?{_MONTH})"
_ABBREVIATION = rf"\b(?![a-z]+days?\b|m\b)({_WEEKDAY}|{_MONTH})\."
"""The dot of "Mon." shortens a word, and ends no sentence."""


class Kind(Enum):
    DAYS = auto()
    DATES = auto()
    TIMES = auto()
    CLOSED = auto()
    EXCEPT = auto()
    COMMA = auto()
    AND = auto()
    STOP = auto()
    """A semicolon, a full stop or the end of a line."""
    BRACKET = auto()
    BRACKET_END = auto()
    END = auto()


class Token(NamedTuple):
    kind: Kind
    members: frozenset[int] = frozenset()
    """Of days and dates."""
    times: tuple[Time, ...] = ()
    """The two ends of a range."""


_SIGNS = {
    r"(?:closed?|off)(?: all day| for lunch)?\b": Kind.CLOSED,
    r"(?:except|excluding|but not)(?: for)?\b": Kind.EXCEPT,
    r",": Kind.COMMA,
    r"and\b|[&+/]": Kind.AND,
    r"[;|\n•]|\.(?!\d)": Kind.STOP,
    r"[(\[]": Kind.BRACKET,
    r"[)\]]": Kind.BRACKET_END,
}
_FILLERS = (
    r"[ :]|(?:opening hours|hours|on|in|every|only)\b",
    rf"-(?! ?(?:{_WEEKDAY}|{_MONTH}|{_DATE}))",
    # "From April" has no end, and "9am-5pm, open on holidays" is not about holidays alone.
    rf"from (?=(?:{_WEEKDAY}|{_DATE}|{_MONTH}|{TIME}){_TO})",
    rf"open\b(?=(?:(?!clos)[^;|])*?(?:{TIME}|daily|every ?day|the clock))",
    rf"(?:summer|winter|spring|autumn|fall|(?:high|low) season)(?=[ :(]+(?:{_MONTH}|{_DATE}))",
)
"""Words that add nothing where they stand."""


@cache
def _place_in(names: tuple[str, ...], word: str) -> int:
    return next(at for at, name in enumerate(names) if re.fullmatch(rf"(?:{name})(?:'?s)?", word))


def _cycle(first: int, last: int, length: int) -> frozenset[int]:
    """From one member of a week or year to another, round its end if need be."""
    return frozenset((first + step) % length for step in range((last - first) % length + 1))


def _weekdays(found: re.Match[str]) -> Token:
    first = _place_in(_DAY_NAMES, found[1])
    last = _place_in(_DAY_NAMES, found[2] or found[1])
    if found[2] and first == last:
        raise ValueError(f"has '{found[0].strip()}', which could be one day or all; write 'daily'")
    return Token(Kind.DAYS, _cycle(first, last, len(WEEK)))


def _day_of_year(month: int, day: int) -> int:
    try:
        return (date(LEAP_YEAR, month + 1, day) - date(LEAP_YEAR, 1, 1)).days
    except ValueError:
        raise ValueError("has a date that does not exist") from None


def _dates(found: re.Match[str]) -> Token:
    words = re.findall(rf"(?<![a-z]){_MONTH}", found[0])
    months = [_place_in(_MONTH_NAMES, word) for word in words]
    days = [int(number) for number in re.findall(r"\d+", found[0])]
    if days:
        first, last = _day_of_year(months[0], days[0]), _day_of_year(months[-1], days[-1])
    else:
        first, last = _day_of_year(months[0], 1), _day_of_year((months[-1] + 1) % 12, 1) - 1
    if len(months) == 1 and days and last < first:  # May 9-5
        raise ValueError(f"has '{found[0].strip()}', which could be dates or times; add am or pm")
    return Token(Kind.DATES, _cycle(first, last, len(YEAR)))


def _times(found: re.Match[str]) -> Token:
    return Token(Kind.TIMES, times=(read_time(found[1]), read_time(found[2])))


_WORDS = [
    (rf"{_DATE}{_TO}{_DATE}", _dates),
    (rf"{_MONTH}{_TO}{_MONTH}", _dates),
    (rf"{_MONTH} ?{_NUMBER}{_TO}{_NUMBER}|{_NUMBER}{_TO}{_NUMBER} {_MONTH}", _dates),
    (rf"{_DATE}(?!{_TO}\d)|{_MONTH}", _dates),
    (rf"({TIME}){_TO}({TIME})", _times),
    (rf"between ({TIME}) and ({TIME})", _times),
    (rf"({_WEEKDAY})(?:{_TO}({_WEEKDAY}))?", _weekdays),
]
_FIXED_WORDS = {
    r"(?:24 ?[/x] ?7|24[ -]?(?:hours?|hrs?|h)(?: a day)?|always open|a?round the clock)\b": Token(
        Kind.TIMES, times=(Time(0), Time(0))
    ),
    r"all year(?: round)?\b|year.round\b": Token(Kind.DATES, YEAR),
    **{rf"(?:{words})\b": Token(Kind.DAYS, days) for words, days in _GROUPS_OF_DAYS.items()},
    **{sign: Token(kind) for sign, kind in _SIGNS.items()},
}


def tidy(text: str) -> str:
    """The text with one kind of space, dash and line end, and no invisible marks."""
    text = "".join(c for c in normalize("NFKC", text) if category(c) != "Cf")
    text = re.sub(r"[‐-―−~]+|--+", "-", text).replace("’", "'")
    return "\n".join(" ".join(line.split()) for line in text.splitlines())


@cache
def _lexicon() -> list[tuple[re.Pattern[str], Callable[[re.Match[str]], Token | None]]]:
    """Compiled on first use, since most commands read no hours."""
    fixed = [(words, lambda _, token=token: token) for words, token in _FIXED_WORDS.items()]
    entries = [*_WORDS, *fixed, ("|".join(_FILLERS), lambda _: None)]
    return [(re.compile(rf"(?:{pattern})[ :]*"), read) for pattern, read in entries]


def _first_token(text: str) -> tuple[Token | None, int]:
    """The token that starts the text, or None for a word that adds nothing, and its length."""
    for pattern, read in _lexicon():
        found = pattern.match(text)
        if found:
            return read(found), found.end()
    raise ValueError(_not_understood(text))


def _not_understood(text: str) -> str:
    if re.match(r"summer|winter|spring|autumn|fall", text):
        return "names a season with no dates; give its months, as in Apr-Oct 9am-5pm"
    if re.match(rf"(?:from )?{TIME}(?:{_TO}(?:late|clos)| onwards|$)", text):
        return "has no closing time; give one, as in 6pm-2am"
    return (
        f"cannot be read from {text[:20].strip()!r} on; "
        "write OpenStreetMap's opening hours, or a form such as Mon-Fri 9am-5pm"
    )


def tokens_of(text: str) -> list[Token]:
    """Raises ValueError at a word that it does not know, since that word may matter."""
    rest = re.sub(_ABBREVIATION, r"\1 ", tidy(text).lower()).replace("  ", " ")
    tokens = []
    while rest:
        token, length = _first_token(rest)
        if token:
            tokens.append(token)
        rest = rest[length:]
    return tokens
