"""Dates as people write them in files. What could mean two days is refused, never guessed."""

import re
from datetime import datetime

from memory_service.protocol.times import read_time

_MONTHS = "january february march april may june july august september october november december".split()
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_NAME, _DAY, _YEAR = r"(?P<name>[a-z]{3,9})\.?", r"(?P<day>\d{1,2})(?:st|nd|rd|th|\.)?", r"(?P<year>\d{4})"
_DAYS = [
    re.compile(rf"{_WEEKDAY}{pattern}(?![0-9])(?P<rest>.*)", re.IGNORECASE | re.ASCII)
    for pattern in (
        rf"{_YEAR}[-/.年](?P<month>\d{{1,2}})[-/.月](?P<day>\d{{1,2}})日?",
        r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)",
        rf"{_NAME} {_DAY},? {_YEAR}",
        rf"{_DAY}[- ](?:of )?{_NAME},?[- ]{_YEAR}",
        rf"(?P<one>\d{{1,2}})[-/.](?P<other>\d{{1,2}})[-/.]{_YEAR}",
    )
]
_CLOCK = re.compile(
    r"(?:T|,? (?:at )?)(\d{1,2}):?(\d\d)(?::?(\d\d(?:[.,]\d+)?))? ?(?:([ap])\.?m\.?)? ?(?:GMT|UTC)?(.*)", re.IGNORECASE
)


def read_date(value: object) -> datetime:
    """What the protocol reads, and more spellings. A `ValueError` completes the sentence "`field` …"."""
    try:
        return read_time(value)
    except ValueError:
        if isinstance(value, str) and (respelled := _respelled(" ".join(value.split()))):
            return read_time(respelled)
        raise


def _respelled(text: str) -> str | None:
    found = next((found for pattern in _DAYS if (found := pattern.fullmatch(text))), None)
    if found is None or (month_and_day := _month_and_day(found.groupdict())) is None:
        return None
    day = "{}-{:02}-{:02}".format(found["year"], *month_and_day)
    if not found["rest"]:
        return day
    if (clock := _CLOCK.fullmatch(found["rest"])) is None:
        return None
    hour, minute, second, half, zone = clock.groups()
    hours = int(hour) % 12 + 12 * (half.lower() == "p") if half else int(hour)
    return f"{day}T{hours:02}:{minute}:{second or '00'}{zone}"


def _month_and_day(parts: dict[str, str]) -> tuple[int, int] | None:
    if "month" in parts:
        return int(parts["month"]), int(parts["day"])
    if "name" in parts:
        months = [number for number, name in enumerate(_MONTHS, 1) if name.startswith(parts["name"].lower())]
        return (months[0], int(parts["day"])) if months else None
    low, high = sorted((int(parts["one"]), int(parts["other"])))
    return (low, high) if high > 12 or low == high else None
