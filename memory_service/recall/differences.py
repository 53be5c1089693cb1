"""The lines in which two texts differ."""

from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Literal

from memory_service.protocol.links import ChangedLine

_MOST_ALIGNED_LINES = 2_000  # aligning takes quadratic time at worst


def changed_lines(before: str, after: str) -> list[ChangedLine]:
    """In very long texts lines are matched wherever they stand, so one that only moved is not reported."""
    old, new = before.splitlines(), after.splitlines()
    if max(len(old), len(new)) > _MOST_ALIGNED_LINES:
        return [*_unmatched("removed", old, Counter(new)), *_unmatched("added", new, Counter(old))]
    changes = []
    for action, old_start, old_stop, new_start, new_stop in SequenceMatcher(None, old, new).get_opcodes():
        if action != "equal":
            changes += [ChangedLine("removed", n + 1, old[n]) for n in range(old_start, old_stop)]
            changes += [ChangedLine("added", n + 1, new[n]) for n in range(new_start, new_stop)]
    return changes


def _unmatched(change: Literal["removed", "added"], lines: list[str], others: Counter[str]) -> Iterator[ChangedLine]:
    for number, line in enumerate(lines, start=1):
        others[line] -= 1
        if others[line] < 0:
            yield ChangedLine(change, number, line)
