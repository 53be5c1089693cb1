"""The days, months and years that a text mentions in English, Portuguese or Spanish, told from look-alikes.

All times are in the zone of `now`, so a day runs from the caller's midnight to the next.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from memory_service.recall.languages import STOP_WORDS

Span = tuple[datetime, datetime]

DAY = timedelta(days=1)

_YEARS_BACK = 10
_OLDEST_BARE_YEAR = 2001  # "after 2000" counts something


def _numbered(*lines: str) -> dict[str, int]:
    return {name: number for number, line in enumerate(lines, start=1) for name in line.split()}


MONTHS = _numbered(
    "january jan janeiro enero",
    "february feb fevereiro febrero",
    "march mar marco marzo",
    "april apr abril",
    "may maio mayo",
    "june jun junho junio",
    "july jul julho julio",
    "august aug agosto",
    "september sept sep setembro septiembre",
    "october oct outubro octubre",
    "november nov novembro noviembre",
    "december dec dezembro diciembre",
)
DOUBTFUL_MONTHS = frozenset({"marco", "julio", "sept", *(name for name in MONTHS if len(name) == 3)})
"""These are also a verb, a person or a short name in code."""

WEEKDAYS = _numbered(
    "monday segunda-feira lunes",
    "tuesday terca-feira martes",
    "wednesday quarta-feira miercoles",
    "thursday quinta-feira jueves",
    "friday sexta-feira viernes",
    "saturday sabado",
    "sunday domingo",
)
DAYS_IN = {
    **dict.fromkeys(["day", "days", "dia", "dias"], 1),
    **dict.fromkeys(["week", "weeks", "semana", "semanas"], 7),
    **dict.fromkeys(["month", "months", "mes", "meses"], 30),
    **dict.fromkeys(["year", "years", "ano", "anos"], 365),
}
_COUNTS = _numbered(
    "a one um uma un una",
    "two couple dois duas dos",
    "three few tres",
    "four quatro cuatro",
    "five cinco",
    "six seis",
    "seven sete siete",
    "eight oito ocho",
    "nine nove nueve",
    "ten dez diez",
)
DAYS_BACK = {
    **dict.fromkeys(["day before yesterday", "anteontem", "anteayer"], 2),
    **dict.fromkeys(["yesterday", "last night", "ontem", "ayer", "anoche"], 1),
    **dict.fromkeys(["today", "this morning", "this afternoon", "hoje", "hoy"], 0),
}
PARTS = {
    "day": r"(?P<day>[0-3]?[0-9])(?:st|nd|rd|th|o)?",
    "month": f"(?P<month>{'|'.join(MONTHS)})",
    "year": r"(?P<year>(?:19|20)[0-9]{2})",
    "of": r"(?:,? | of | de | del |,)",
    "unit": f"(?P<unit>{'|'.join(DAYS_IN)})",
    "count": f"(?P<count>[0-9]{{1,3}}|{'|'.join(_COUNTS)})(?:(?<=couple) of)?",
    "weekday": f"(?P<name>{'|'.join(WEEKDAYS)})",
}

# What follows a date in a sentence. After "may" the verb comes another verb, and after a quantity what it counts.
_AFTER_A_DATE = frozenset().union(*STOP_WORDS.values(), ["before", "after", "until", "through", "ate", "hasta"]) - {
    *"be been have do also just all both each very so then s d m t".split()
}
_NEXT_WORD = re.compile(r" ?([\w%]+)|'(s)\b")
_OF_SOMETHING = re.compile(r" (?:of (?!work\b)|(?:d[eoa]s?|del|before|after) )", re.IGNORECASE)
_DETERMINER = re.compile(r"(?:\b(?:the|a|an|its|their|his|her|each|every|cada)|'s) $", re.IGNORECASE)
_AS_A_VALUE = re.compile(r"\b(?:version|versao|every|each|cada):? $|= ?$", re.IGNORECASE)

Found = dict[str, str]
Reader = Callable[[Found, datetime], Iterator[Span]]


@dataclass(frozen=True)
class Mention:
    """Where a text may name a time. A `bare` one, such as "June" or "2024", does so only after a word like "in"."""

    start: int
    stop: int
    found: Found
    reader: Reader
    bare: bool

    @property
    def is_a_date(self) -> bool:
        return self.reader is _dated

    def spans(self, now: datetime) -> list[Span]:
        """Without a year, one for each recent year, the latest first."""
        return list(self.reader(self.found, now))


def count_in(found: Found) -> int:
    count = found.get("count", "1")
    return _COUNTS.get(count) or int(count)


def _midnight(now: datetime) -> datetime:
    return now.replace(hour=0, minute=0, second=0, microsecond=0)


def _month_start(now: datetime, year: int, month: int) -> datetime:
    return datetime(year + (month - 1) // 12, (month - 1) % 12 + 1, 1, tzinfo=now.tzinfo)


def _dated(found: Found, now: datetime) -> Iterator[Span]:
    years = [int(found["year"])] if "year" in found else range(now.year, now.year - _YEARS_BACK, -1)
    month = MONTHS.get(found.get("month", "")) or int(found.get("month", 0))
    for year in years:
        if "day" in found:
            try:
                start = datetime(year, month, int(found["day"]), tzinfo=now.tzinfo)
            except ValueError:
                continue
            span = start, start + DAY
        else:
            span = _month_start(now, year, month or 1), _month_start(now, year, (month or 12) + 1)
        if "year" in found or span[0] <= now:
            yield span


def _calendar(unit: str, now: datetime, back: int) -> Iterator[Span]:
    match DAYS_IN[unit]:
        case 365:
            yield _month_start(now, now.year - back, 1), _month_start(now, now.year - back + 1, 1)
        case 30:
            yield _month_start(now, now.year, now.month - back), _month_start(now, now.year, now.month - back + 1)
        case 7:
            start = _midnight(now) - (now.weekday() + 7 * back) * DAY
            yield start, start + 7 * DAY


def _rolling(found: Found, now: datetime) -> Iterator[Span]:
    yield _midnight(now) - count_in(found) * DAYS_IN[found["unit"]] * DAY, _midnight(now) + DAY


def _hours(found: Found, now: datetime) -> Iterator[Span]:
    yield now - timedelta(hours=count_in(found)), _midnight(now) + DAY


def _ago(found: Found, now: datetime) -> Iterator[Span]:
    days = DAYS_IN[found["unit"]]
    start = _midnight(now) - (count_in(found) * days + days // 2) * DAY
    yield start, start + days * DAY


def _named_day(found: Found, now: datetime) -> Iterator[Span]:
    name = found["name"]
    back = DAYS_BACK[name] if name in DAYS_BACK else (now.isoweekday() - WEEKDAYS[name]) % 7 or 7
    start = _midnight(now) - back * DAY
    yield start, start + DAY


def _weekend(_: Found, now: datetime) -> Iterator[Span]:
    monday = _midnight(now) - now.weekday() * DAY
    yield monday - 2 * DAY, monday


def _last(found: Found, now: datetime) -> Iterator[Span]:
    return _calendar(found["unit"], now, 1)


def _this(found: Found, now: datetime) -> Iterator[Span]:
    return _calendar(found["unit"], now, 0)


# Of two forms that overlap, the first wins. None is part of a path, a name in code, a call or a longer number.
_FORMS: list[tuple[re.Pattern[str], Reader, bool]] = [
    (
        re.compile(
            rf"(?<![\w./$@#:])(?<!(?<!mid)-)(?:{form.format(**PARTS)})(?![\w/(=-]|[.,:][0-9]|\.\w)", re.I | re.A
        ),
        reader,
        bare,
    )
    for form, reader, bare in [
        ("{year}-(?P<month>0[1-9]|1[0-2])(?:-{day})?", _dated, False),
        ("{year}/(?P<month>0?[1-9]|1[0-2])/{day}", _dated, False),
        (r"{day}\.(?P<month>0?[1-9]|1[0-2])\.{year}", _dated, False),
        # Countries disagree on which comes first, so only a day that cannot be a month is read.
        (r"(?=1[3-9]|[23]\d){day}/(?P<month>0?[1-9]|1[0-2])/{year}", _dated, False),
        (r"(?P<month>0?[1-9]|1[0-2])/(?=1[3-9]|[23]\d){day}/{year}", _dated, False),
        ("{day}{of}{month}{of}{year}", _dated, False),
        ("{month} {day}{of}{year}", _dated, False),
        ("{month}{of}{year}", _dated, False),
        ("{day}(?: | of | de ){month}", _dated, False),
        ("{month} (?:the )?{day}", _dated, False),
        ("{month}", _dated, True),
        ("{year}", _dated, True),
        ("(?:last|past|ultim[oa]s) {count} {unit}", _rolling, False),
        ("(?:past|(?:in|over|during|within|for|from) the last|ultim[oa]) {unit}", _rolling, False),
        ("(?:last|past|ultimas?) (?:{count} )?(?:hour|hora)s?", _hours, False),
        ("{count} {unit} (?:ago|atras)", _ago, False),
        ("(?:ha|faz|hace) {count} {unit}", _ago, False),
        (f"(?P<name>{'|'.join(DAYS_BACK)})(?!'s date)", _named_day, False),
        ("(?:last|past|over the) weekend", _weekend, False),
        ("last {weekday}", _named_day, False),
        ("{weekday}", _named_day, True),
        ("(?:last|previous) {unit}", _last, False),
        ("{unit} (?:passad[oa]|pasad[oa])", _last, False),
        ("(?:this|n?est[ae]|ness[ae]) {unit}", _this, False),
    ]
]


def mentions(text: str, now: datetime) -> list[Mention]:
    """In the order of the text, which has no accents and single spaces."""
    taken: list[Mention] = []
    for form, reader, bare in _FORMS:
        for match in form.finditer(text):
            found = {name: value.casefold() for name, value in match.groupdict().items() if value}
            if all(one.stop <= match.start() or match.end() <= one.start for one in taken):
                taken.append(Mention(*match.span(), found, reader, bare))
    return sorted((one for one in taken if _is_meant(one, text, now) and one.spans(now)), key=lambda one: one.start)


def _is_meant(mention: Mention, text: str, now: datetime) -> bool:
    before, words, after = text[: mention.start], text[mention.start : mention.stop], text[mention.stop :]
    if _AS_A_VALUE.search(before):
        return False
    if not mention.is_a_date:
        # "The last day of the cycle" and "the previous month's total" are counted from something else than today.
        counts_back = words.lower().startswith(("last", "previous"))
        if counts_back and mention.reader not in (_rolling, _hours) and _DETERMINER.search(before):
            return False
        return not (re.search("last|previous|ultim", words.lower()) and _OF_SOMETHING.match(after))
    following = _NEXT_WORD.match(after)
    word = following[1] or following[2] if following else ""
    stands_alone = not word or word.lower() in _AFTER_A_DATE or word.istitle()
    month = mention.found.get("month")
    if month is None:
        return stands_alone and _OLDEST_BARE_YEAR <= int(mention.found["year"]) <= now.year
    if month == "may":
        return stands_alone or ("May" in words and (bool(before) or not words.startswith("May")))
    return stands_alone or not mention.bare or month not in DOUBTFUL_MONTHS
