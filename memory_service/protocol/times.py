"""Times, as people and programs write them."""

import re
from datetime import UTC, datetime, timedelta

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECONDS_FROM = 1e11  # as seconds, that is in the year 5138
_EPOCH_TEXT = re.compile(r"0|-?[0-9]{9,15}(\.[0-9]+)?")  # fewer digits may be a year or a date
_RFC_3339 = re.compile(
    r"""([0-9]{4}-[0-9]{2}-[0-9]{2})
        (?: [T\ ] ([0-9]{2}:[0-9]{2} (?::[0-9]{2} (?:[.,][0-9]+)?)?)
            (?: \ ?(?:Z|UTC) | \ ?([-+\ ]) ([0-9]{2} (?::?[0-9]{2})?) )? )?""",
    re.VERBOSE | re.IGNORECASE,
)
_DAY_OR_MONTH_FIRST = re.compile(r"[0-9]{1,2}[/.-][0-9]{1,2}[/.-][0-9]{2,4}\b|[0-9]{1,8}$")
_FORMS = "write it as 2026-04-03, 2026-04-03T14:30:00Z or epoch seconds"


def read_time(value: object) -> datetime:
    """The instant in UTC. A `ValueError` completes the sentence "`field` …"."""
    try:
        return _read(value).astimezone(UTC)
    except OverflowError:
        raise ValueError(f"is out of range; {_FORMS}") from None


def _read(value: object) -> datetime:
    if isinstance(value, datetime):
        return value if value.tzinfo else value.replace(tzinfo=UTC)
    text = value.replace("\ufeff", "").strip() if isinstance(value, str) else ""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _from_epoch(value)
    if _EPOCH_TEXT.fullmatch(text):
        return _from_epoch(float(text))
    if match := _RFC_3339.fullmatch(text):
        day, clock, sign, offset = match.groups()
        # In a query string, an unescaped `+` arrives as a space.
        zone = f"{sign.replace(' ', '+')}{offset}" if offset else "+00:00"
        try:
            return datetime.fromisoformat(f"{day}T{clock or '00:00'}{zone}")
        except ValueError as error:
            raise ValueError(f"is not a real time ({error})") from None
    raise ValueError(f"is {'ambiguous' if _DAY_OR_MONTH_FIRST.match(text) else 'not a time'}; {_FORMS}")


def _from_epoch(number: float) -> datetime:
    return _EPOCH + (timedelta(milliseconds=number) if abs(number) >= _MILLISECONDS_FROM else timedelta(seconds=number))
