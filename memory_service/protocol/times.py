"""Times, as people and programs write them."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECONDS_FROM = 1e11  # as seconds, that is in the year 5138
_EPOCH_TEXT = re.compile(r"0|-?[0-9]{9,15}(\.[0-9]+)?")  # fewer digits may be a year or a date
_RFC_3339 = re.compile(
    r"""([0-9]{4}-[0-9]{2}-[0-9]{2})
        (?: [T\ ] ([0-9]{2}:[0-9]{2} (?::[0-9]{2} (?:[.,][0-9]+)?)?)
            (?: \ ?(Z|UTC) | \ ?([-+\ ]) ([0-9]{2} (?::?[0-9]{2})?) )? )?""",
    re.VERBOSE | re.IGNORECASE,
)
_DAY_OR_MONTH_FIRST = re.compile(r"[0-9]{1,2}[/.-][0-9]{1,2}[/.-][0-9]{2,4}\b|[0-9]{1,8}$")
_FORMS = "write it as 2026-04-03, 2026-04-03T14:30:00Z or epoch seconds"
_HOURS_IN = {"min": 1 / 60, "h": 1, "d": 24, "w": 7 * 24, "mo": 30 * 24, "y": 365 * 24}
_AGE = re.compile(rf"([0-9]{{1,5}}) ?({'|'.join(_HOURS_IN)})", re.IGNORECASE | re.ASCII)
_OFFSET = re.compile(r"(?:UTC|GMT)?([-+])([01]?[0-9])(?::?([0-5][0-9]))?")


def read_bound(value: object, zone: tzinfo = UTC) -> datetime:
    """For `since` and `until`, which also take an age: `7d` is seven days ago."""
    if isinstance(value, str) and (age := _AGE.fullmatch(value.strip())):
        with suppress(OverflowError):
            return datetime.now(UTC) - timedelta(hours=int(age[1]) * _HOURS_IN[age[2].lower()])
    try:
        return read_time(value, zone)
    except ValueError as error:
        raise ValueError(f"{error}, or give an age such as 30min, 36h, 7d, 8w, 3mo or 1y") from None


@lru_cache(maxsize=256)
def read_zone(text: str) -> tzinfo:
    """An IANA name or an offset; of several with commas, the first that is known here."""
    for name in map(str.strip, text.split(",", 3)):
        if name in ("Z", "UTC"):
            return UTC
        if offset := _OFFSET.fullmatch(name):
            sign, hours, minutes = offset.groups("0")
            return timezone(timedelta(hours=int(sign + hours), minutes=int(sign + minutes)))
        with suppress(KeyError, ValueError, OSError):
            return ZoneInfo(name)
    raise ValueError("is not a time zone; give a name such as Europe/Lisbon, or an offset such as -03:00")


def read_time(value: object, zone: tzinfo = UTC) -> datetime:
    """The instant in UTC. `zone` is for a time that names none. A `ValueError` completes the sentence "`field` …"."""
    try:
        moment = _read(value)
        return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)
    except OverflowError:
        raise ValueError(f"is out of range; {_FORMS}") from None


def seen_from(zone: tzinfo, moment: datetime) -> datetime:
    """At the very ends of the calendar, where a zone may have no such day, it stays as it is."""
    with suppress(OverflowError):
        return moment.astimezone(zone)
    return moment


def _read(value: object) -> datetime:
    if isinstance(value, datetime):
        return value
    text = value.replace("\ufeff", "").strip() if isinstance(value, str) else ""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _from_epoch(value)
    if _EPOCH_TEXT.fullmatch(text):
        return _from_epoch(float(text))
    if match := _RFC_3339.fullmatch(text):
        day, clock, utc, sign, offset = match.groups()
        # In a query string, an unescaped `+` arrives as a space.
        zone = f"{sign.replace(' ', '+')}{offset}" if offset else "Z" if utc else ""
        try:
            return datetime.fromisoformat(f"{day}T{clock or '00:00'}{zone}")
        except ValueError as error:
            raise ValueError(f"is not a real time ({error})") from None
    raise ValueError(f"is {'ambiguous' if _DAY_OR_MONTH_FIRST.match(text) else 'not a time'}; {_FORMS}")


def _from_epoch(number: float) -> datetime:
    return _EPOCH + (timedelta(milliseconds=number) if abs(number) >= _MILLISECONDS_FROM else timedelta(seconds=number))
