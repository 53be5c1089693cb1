"""The period that a query asks about: "in May", "last week", "before 2026-03-09", "between March and June"."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from memory_service.recall.dates import DAY, DAYS_IN, DOUBTFUL_MONTHS, PARTS, Mention, Span, count_in, mentions
from memory_service.recall.translation import GAP, in_english, pieces
from memory_service.recall.words import unaccented

_LOOKED_AT = 1_000  # a date far down a pasted log is not what the caller asks about
_FIRST, _LAST = datetime(1000, 1, 1, tzinfo=UTC), datetime(9000, 1, 1, tzinfo=UTC)
_NO_GRACE = timedelta(0)
_CODE = re.compile(r"""`[^`]*`|(["'])(?:today|yesterday)\1""", re.IGNORECASE)
_ANYTHING = frozenset(
    """
    happen happened happening went go going work worked working done make made get got up new news change changes
    changed anything everything something things stuff else show list tell give remind remember recall catch please
    summary summarise summarize recap overview progress activity session sessions accomplish accomplished achieve
    achieved finish finished complete completed ship shipped discuss discussed talk talked spend spent time busy team
    built fixed implement implemented tackle tackled exactly far earlier day whole morning afternoon evening
    aconteceu houve fiz fizemos feito mudou tudo resumo resuma trabalhamos trabalhei sessoes dia
    paso hice hicimos hecho todo resumen resume trabaje sesiones cambio
    """.split()
)


def _ends(words: str) -> re.Pattern[str]:
    """For a text that ends in these words, just before a mention."""
    return re.compile(rf"\b(?:{words.format(**PARTS)})(?: the| o| el)?(?: dia)?[ -]$")


_BEFORE_WORDS = "before|prior to|earlier than|older than|antes d(?:e|o|a|el)"
_AFTER_WORDS = "after|later than|newer than|depois d[eoa]|apos|despues del?"
_BEFORE = _ends(_BEFORE_WORDS)
_AFTER = _ends(_AFTER_WORDS)
_SINCE = _ends(f"since|starting(?: from| in| on)?|desde|a partir d(?:e|o|el)|on or after|not (?:{_BEFORE_WORDS})")
_UNTIL = _ends(f"until|till|up to|ate|hasta|on or before|not? (?:{_AFTER_WORDS})")
_NEXT_TO = _ends(f"(?:{{count}} )?(?:{{unit}}|weekend|{{weekday}}) (?:(?P<before>{_BEFORE_WORDS})|{_AFTER_WORDS})")
_WITHIN = _ends("in|during|throughout|last|this|early|late|mid|em|en|durante")
_ON = _ends("on|na|no|el")
_PART_OF = _ends("(?:as|end|start|beginning|middle|half|{unit}|{weekday}|weekend|spring|summer|autumn|fall|winter) of")
_BELONGING = _ends("of|from|de")  # also of a person or a number: "a note from Jan", "a limit of 2024"
_JOINING = "and|to|until|through|e|y|a|al|ate|hasta"
_OPENS_A_RANGE = _ends("between|from|entre|del?|desde")
_JOINS_A_RANGE = re.compile(rf" (?:{_JOINING})(?: the| o| el)? ")
_FROM_A_DAY = _ends(f"(?:between|from|entre|del?)(?: the| el)? {{day}} (?:{_JOINING})")


@dataclass(frozen=True)
class Period:
    """When a query asks about. A month without a year has a span for each recent year, the latest first."""

    spans: tuple[Span, ...]
    pieces: set[str]
    """Of the words that name it, and of those that were translated with them."""
    grace: timedelta
    """People report what happened a few days later."""
    is_a_date: bool
    """Whether its words mean the same whenever they are written, unlike "yesterday"."""

    @cached_property
    def _seconds(self) -> list[tuple[float, float, float]]:
        return [(start.timestamp(), end.timestamp(), (end + self.grace).timestamp()) for start, end in self.spans]

    def __str__(self) -> str:
        start, end = self.spans[0]
        if start == _FIRST:
            return f"before {end.date()}"
        if end == _LAST:
            return f"since {start.date()}"
        last = (end - DAY).date()
        return f"on {last}" if last == start.date() else f"from {start.date()} to {last}"

    def is_named_by(self, word: str) -> bool:
        return pieces(word) <= self.pieces

    def is_all_of(self, words: Iterable[str]) -> bool:
        """Whether a query of these words has no other subject, like "what happened yesterday?"."""
        return all(self.is_named_by(word) or word in _ANYTHING for word in words)

    def share(self, moment: float, in_grace: float) -> float:
        """1 for a time inside the period, in epoch seconds, and 0 for one outside it and its grace."""
        for start, end, last in self._seconds:
            if start <= moment < last:
                return 1.0 if moment < end else in_grace
        return 0.0


class _Reading(NamedTuple):
    """What the text from `start` on says, up to the end of a mention."""

    start: int
    spans: list[Span]
    grace: timedelta


def named_period(query: str, now: datetime) -> Period | None:
    """Days are those of the zone of `now`."""
    asked = " ".join(_CODE.sub(GAP, unaccented(query[:_LOOKED_AT])).replace("’", "'").split())
    written = in_english(asked)
    text = "".join(char.lower()[0] for char in written)  # which keeps every position
    found = mentions(written, now)
    readings = [(reading, second) for first, second in pairwise(found) if (reading := _range(text, first, second, now))]
    # The most exact mention speaks for the query: "last week, on 3 June".
    found.sort(key=lambda one: (not one.is_a_date, -len(one.found)))
    readings += [(reading, one) for one in found if (reading := _single(text, one, now))]
    for (start, spans, grace), last in readings:
        if forwards := tuple(span for span in spans if span[0] < span[1]):
            named = pieces(text[start : last.stop]) | (pieces(asked) - pieces(written))
            return Period(forwards, named, grace, last.is_a_date)
    return None


def _grace(mention: Mention) -> timedelta:
    return 3 * DAY if mention.is_a_date else DAY / 2


def _single(text: str, mention: Mention, now: datetime) -> _Reading | None:
    before, spans = text[: mention.start], mention.spans(now)
    grace = _grace(mention)
    if opening := _NEXT_TO.search(before):
        return _Reading(opening.start(), [_next_to(span, opening) for span in spans], grace)
    if "day" in mention.found and (opening := _FROM_A_DAY.search(before)):
        days = int(mention.found["day"]) - int(opening["day"])
        return _Reading(opening.start(), [(start - days * DAY, end) for start, end in spans], grace)
    start, end = spans[0]
    open_ended = {_SINCE: (start, _LAST), _UNTIL: (_FIRST, end), _BEFORE: (_FIRST, start), _AFTER: (end, _LAST)}
    for words, span in open_ended.items():
        if opening := words.search(before):
            return _Reading(opening.start(), [span], _NO_GRACE)
    opening = _WITHIN.search(before) or (None if mention.bare and mention.is_a_date else _ON.search(before))
    if not opening and "year" not in mention.found and mention.found.get("month") not in DOUBTFUL_MONTHS:
        opening = _BELONGING.search(before)
    if opening or not mention.bare or _PART_OF.search(before):
        return _Reading(opening.start() if opening else mention.start, spans, grace)
    return None


def _next_to(span: Span, opening: re.Match[str]) -> Span:
    """Of "two days before" only that day is meant, and of "two weeks before" both weeks."""
    found = {name: value for name, value in opening.groupdict().items() if value}
    unit = DAYS_IN.get(found.get("unit", ""), 7) * DAY
    far = count_in(found) * unit
    near = far - DAY if unit == DAY and found.get("count") != "few" else timedelta(0)
    return (span[0] - far, span[0] - near) if "before" in found else (span[1] + near, span[1] + far)


def _range(text: str, first: Mention, second: Mention, now: datetime) -> _Reading | None:
    """Such as "from March to May 2025" and "after March and before June"."""
    end = second.spans(now)[0]
    if first.is_a_date and "year" in first.found:
        end = min((span for span in second.spans(now) if span[1] > first.spans(now)[0][0]), default=end)
    # A date without a year is the last one before the end.
    as_of = end[0] if first.is_a_date else now
    if not (starts := first.spans(as_of)):
        return None
    opening = _OPENS_A_RANGE.search(text[: first.start])
    if opening and _JOINS_A_RANGE.fullmatch(text, first.stop, second.start):
        return _Reading(opening.start(), [(starts[0][0], end[1])], _grace(second))
    since, until = _single(text, first, as_of), _single(text, second, now)
    if since and until and since.spans[0][1] == _LAST and until.spans[0][0] == _FIRST:
        return _Reading(since.start, [(since.spans[0][0], until.spans[0][1])], _NO_GRACE)
    return None
