"""Periods that a query names, in English, Portuguese or Spanish: "in May", "last week", "ontem", "2026-03-09"."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property

from memory_service.recall.words import TOKEN, unaccented

Span = tuple[datetime, datetime]

_DAY = timedelta(days=1)
_LOOKED_AT = 1_000  # a date far down a pasted log is not what the caller asks about
_YEARS_BACK = 10


def _numbered(*lines: str) -> dict[str, int]:
    return {name: number for number, line in enumerate(lines, start=1) for name in line.split()}


_MONTHS = _numbered(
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
_WEEKDAYS = _numbered(
    "monday segunda-feira lunes",
    "tuesday terca-feira martes",
    "wednesday quarta-feira miercoles",
    "thursday quinta-feira jueves",
    "friday sexta-feira viernes",
    "saturday sabado",
    "sunday domingo",
)
_COUNTS = _numbered("a one um uma un una", "two dois duas dos", "three tres", "four quatro cuatro", "five cinco")
_DAYS_IN = {
    **dict.fromkeys(["day", "days", "dia", "dias"], 1),
    **dict.fromkeys(["week", "weeks", "semana", "semanas"], 7),
    **dict.fromkeys(["month", "months", "mes", "meses"], 30),
    **dict.fromkeys(["year", "years", "ano", "anos"], 365),
}
_DAYS_BACK = {
    **dict.fromkeys(["day before yesterday", "anteontem", "anteayer"], 2),
    **dict.fromkeys(["yesterday", "last night", "ontem", "ayer", "anoche"], 1),
    **dict.fromkeys(["today", "this morning", "hoje", "hoy"], 0),
}
_ANYTHING = frozenset(
    """
    happen happened went go going work worked working done new news changed anything everything show list tell summary
    aconteceu houve fiz fizemos feito mudou tudo resumo paso hice hicimos hecho todo resumen
    """.split()
)
_PARTS = {
    "day": r"(?P<day>[0-3]?[0-9])(?:st|nd|rd|th|o)?",
    "month": f"(?P<month>{'|'.join(_MONTHS)})",
    "year": r"(?P<year>(?:19|20)[0-9]{2})",
    "of": r"(?:,? | of | de | del |,)",
    "unit": f"(?P<unit>{'|'.join(_DAYS_IN)})",
    "count": f"(?P<count>[0-9]{{1,3}}|{'|'.join(_COUNTS)})",
    "within": "(?:in|during|of|last|this|early|late|mid|em|en|durante|de)[ -]",
}


@dataclass(frozen=True)
class Period:
    """When a query asks about. A month without a year has a span for each recent year, the latest first."""

    spans: tuple[Span, ...]
    words: frozenset[str]
    grace: timedelta
    """People report what happened a few days later, and their days do not start at midnight UTC."""

    @cached_property
    def _seconds(self) -> list[tuple[float, float, float]]:
        return [(start.timestamp(), end.timestamp(), (end + self.grace).timestamp()) for start, end in self.spans]

    def is_all_of(self, words: Iterable[str]) -> bool:
        """Whether a query of these words has no other subject, like "what happened yesterday?"."""
        return all(word in self.words or word in _ANYTHING for word in words)

    def share(self, moment: float, in_grace: float) -> float:
        """1 for a time inside the period, in epoch seconds, and 0 for one outside it and its grace."""
        for start, end, last in self._seconds:
            if start <= moment < last:
                return 1.0 if moment < end else in_grace
        return 0.0


def _month_start(year: int, month: int) -> datetime:
    return datetime(year + (month - 1) // 12, (month - 1) % 12 + 1, 1, tzinfo=UTC)


def _dated(found: dict[str, str], today: datetime) -> Iterator[Span]:
    years = [int(found["year"])] if "year" in found else range(today.year, today.year - _YEARS_BACK, -1)
    month = _MONTHS.get(found.get("month", "")) or int(found.get("month", 0))
    for year in years:
        if "day" in found:
            try:
                start = datetime(year, month, int(found["day"]), tzinfo=UTC)
            except ValueError:
                continue
            span = start, start + _DAY
        else:
            span = _month_start(year, month or 1), _month_start(year, (month or 12) + 1)
        if "year" in found or span[0] <= today:
            yield span


def _calendar(unit: str, today: datetime, back: int) -> Iterator[Span]:
    match _DAYS_IN[unit]:
        case 365:
            yield _month_start(today.year - back, 1), _month_start(today.year - back + 1, 1)
        case 30:
            yield _month_start(today.year, today.month - back), _month_start(today.year, today.month - back + 1)
        case days:
            start = today - (today.weekday() % days + days * back) * _DAY
            yield start, start + days * _DAY


def _count(found: dict[str, str]) -> int:
    count = found.get("count", "1")
    return _COUNTS.get(count) or int(count)


def _rolling(found: dict[str, str], today: datetime) -> Iterator[Span]:
    yield today - _count(found) * _DAYS_IN[found["unit"]] * _DAY, today + _DAY


def _ago(found: dict[str, str], today: datetime) -> Iterator[Span]:
    days = _DAYS_IN[found["unit"]]
    start = today - (_count(found) * days + days // 2) * _DAY
    yield start, start + days * _DAY


def _named_day(found: dict[str, str], today: datetime) -> Iterator[Span]:
    name = found["name"]
    back = _DAYS_BACK[name] if name in _DAYS_BACK else (today.isoweekday() - _WEEKDAYS[name]) % 7 or 7
    yield today - back * _DAY, today - (back - 1) * _DAY


def _last(found: dict[str, str], today: datetime) -> Iterator[Span]:
    return _calendar(found["unit"], today, 1)


def _this(found: dict[str, str], today: datetime) -> Iterator[Span]:
    return _calendar(found["unit"], today, 0)


# The first that matches wins, so the more exact forms come first.
_FORMS: list[tuple[re.Pattern[str], Callable[[dict[str, str], datetime], Iterator[Span]]]] = [
    (re.compile(rf"(?<![\w./-])(?:{form.format(**_PARTS)})(?![\w/-])"), spans)
    for form, spans in [
        ("{year}-(?P<month>0[1-9]|1[0-2])(?:-{day})?", _dated),
        ("{day}{of}{month}{of}{year}", _dated),
        ("{month} {day}{of}{year}", _dated),
        ("{month}{of}{year}", _dated),
        ("(?:on|the|em|el|dia) {day}{of}{month}", _dated),
        ("(?:on|of) {month} {day}", _dated),
        ("{within}{month}", _dated),
        ("{within}{year}", _dated),
        ("(?:last|past|ultim[oa]s) {count} {unit}", _rolling),
        ("(?:past|in the last|ultim[oa]) {unit}", _rolling),
        ("{count} {unit} (?:ago|atras)", _ago),
        ("(?:ha|faz|hace) {count} {unit}", _ago),
        (f"(?P<name>{'|'.join(_DAYS_BACK)})", _named_day),
        (f"(?:on|last|na|no|el) (?P<name>{'|'.join(_WEEKDAYS)})", _named_day),
        ("(?:last|previous) {unit}", _last),
        ("{unit} (?:passad[oa]|pasad[oa])", _last),
        ("(?:this|n?est[ae]|ness[ae]) {unit}", _this),
    ]
]


def named_period(query: str, now: datetime) -> Period | None:
    text = " ".join(unaccented(query[:_LOOKED_AT]).lower().split())
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    for form, spans_of in _FORMS:
        if match := form.search(text):
            found = {name: value for name, value in match.groupdict().items() if value}
            if spans := tuple(spans_of(found, today)):
                words = frozenset([*TOKEN.findall(match[0]), *re.findall(r"\w+", match[0])])
                return Period(spans, words, 3 * _DAY if spans_of is _dated else _DAY / 2)
    return None
