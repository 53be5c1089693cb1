"""Events that will never reach the service. Each loss is a line in a file, from which everyone is told."""

import os
import time

from memory_service.local.address import home, hook_log

FULL = "the spool was full"
UNFIT = "they were damaged or refused"


def note(events: int, cause: str) -> None:
    os.makedirs(os.path.dirname(_ledger()), mode=0o700, exist_ok=True)
    with open(_ledger(), "a", encoding="utf-8") as file:
        file.write(f"{time.time():.0f} {events} {cause}\n")
    with open(hook_log(), "a", encoding="utf-8") as file:
        file.write(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {_sentence({cause: events})}\n")


def lately(seconds: float) -> str:
    """A sentence on what was lost in that time, or nothing."""
    return _summary(_read(_ledger()), since=time.time() - seconds)


def news_for(reader: str) -> str:
    """The same, on what this reader has not been told yet."""
    ledger, bookmark = _read(_ledger()), f"{_ledger()}.{reader}"
    news = ledger.removeprefix(_read(bookmark))
    if news:
        try:
            with open(bookmark, "w", encoding="utf-8") as file:
                file.write(ledger)
        except OSError:
            pass  # then it is told again
    return _summary(news, since=0)


def _summary(lines: str, since: float) -> str:
    lost: dict[str, int] = {}
    for line in lines.splitlines():
        match line.split(" ", 2):
            case [at, events, cause] if at.isdecimal() and events.isdecimal() and int(at) >= since:
                lost[cause] = lost.get(cause, 0) + int(events)
    return _sentence(lost) if lost else ""


def _sentence(lost: dict[str, int]) -> str:
    causes = ", and ".join(f"{events:,} because {cause}" for cause, events in lost.items())
    return f"Events were dropped before memory-service could store them: {causes}."


def _ledger() -> str:
    return os.path.join(home(), "logs", "losses")


def _read(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read()
    except OSError:
        return ""
