"""Dates as people write them in files. What could mean two days is refused, never guessed.

A date may be spelled as in the API, or as `2026/03/25`, `25 March 2026`, `Mar 25, 2026 2:30 pm` or `25/03/2026`. A
row with `03/04/2026` is refused, and a document with it gets a warning and its file's time.
"""

import re
from datetime import datetime

from dateutil import parser

from memory_service.protocol.times import read_time

_MOST_CHARS = 80
_CJK_MARKS = str.maketrans("年月日", "-- ")
_BEFORE_OFFSET = re.compile(r"(?:GMT|UTC) ?(?=[-+])", re.IGNORECASE)  # dateutil would read GMT+2 as two hours behind


def read_date(value: object) -> datetime:
    """What the protocol reads, and more spellings. A `ValueError` completes the sentence "`field` …"."""
    try:
        return read_time(value)
    except ValueError:
        if isinstance(value, str) and (moment := _only_reading(" ".join(value.split()))):
            return read_time(moment)
        raise


def _only_reading(text: str) -> datetime | None:
    """dateutil guesses the order and fills in missing parts, so it is asked twice, with opposite assumptions."""
    if len(text) > _MOST_CHARS:
        return None
    text = _BEFORE_OFFSET.sub("", text).translate(_CJK_MARKS)
    one_day, another_day = datetime(2000, 1, 1), datetime(2004, 3, 3)  # noqa: DTZ001
    try:
        one = parser.parse(text, default=one_day, yearfirst=True, tzinfos=_offset)
        other = parser.parse(text, default=another_day, dayfirst=not text[:4].isdecimal(), tzinfos=_offset)
        return one if one == other else None
    except (ValueError, ArithmeticError) as error:
        if isinstance(error.__cause__, ValueError):  # dateutil read it, and the calendar has no such day or hour
            raise ValueError(f"is not a real time ({error.__cause__})") from None
        return None


def _offset(zone: str | None, seconds: int | None) -> int | None:
    if zone and seconds is None:
        raise ValueError(f"{zone} names several time zones")
    return seconds
