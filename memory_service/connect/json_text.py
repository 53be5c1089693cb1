"""Changing a JSON file that a person keeps: its comments, its layout and the spelling of its values stay."""

import json
import re
from typing import Any, NamedTuple

_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_COMMENT = re.compile(rf"{_STRING}|(?P<blank>//[^\r\n]*+|/\*.*?\*/)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|(?P<blank>,)(?=\s*+[\]}}])")
_GAP = re.compile(r"[\s:]*")
_decode = json.JSONDecoder().raw_decode


class _Member(NamedTuple):
    """`before` is the space and the comments before it, and `after` those between it and its comma."""

    before: str
    name: str | None
    label: str
    value: Any
    start: int
    stop: int
    after: str


def parse(text: str) -> Any:
    """JSON, perhaps with comments and trailing commas. A `ValueError` names the line."""
    return json.loads(_blanked(_TRAILING_COMMA, _blanked(_COMMENT, text)))


def rewritten(text: str, value: Any) -> str:
    """The text with as little changed as makes it hold `value`."""
    result = _Editor(text).whole(value)
    if parse(result) != value:
        raise ValueError("its layout is too unusual to be changed safely")
    return result


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    """With spaces for what the pattern marks, so that every position stays."""
    return pattern.sub(lambda found: re.sub(r"[^\r\n]", " ", found[0]) if found["blank"] else found[0], text)


class _Editor:
    def __init__(self, text: str) -> None:
        self._text = text
        self._code = _blanked(_COMMENT, text)
        self._json = _blanked(_TRAILING_COMMA, self._code)
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._step = found[1] if (found := re.search(r'\n([ \t]+)"', self._code)) else "  "

    def whole(self, new: Any) -> str:
        start = self._after_gap(0)
        old, stop = _decode(self._json, start)
        return self._text[:start] + self._value(old, start, stop, new, 0) + self._text[stop:]

    def _value(self, old: Any, start: int, stop: int, new: Any, depth: int) -> str:
        if old == new:
            return self._text[start:stop]
        if type(old) is not type(new) or not isinstance(new, dict | list):
            return self._dumped(new, depth)
        members, ends_in_comma, tail = self._members(start, stop)
        pairs, added = _paired(members, new)
        parts, comments = [], ""
        for member, (is_kept, value) in zip(members, pairs, strict=True):
            before = self._after(comments, member.before)
            comments = "" if is_kept else (before + member.after).rstrip()
            if is_kept:
                body = self._value(member.value, member.start, member.stop, value, depth + 1)
                parts.append(before + member.label + body + member.after)
        tail = self._after(comments, tail)
        if added:
            comments, tail = tail.rstrip(), tail[len(tail.rstrip()) :] if members else self._line(depth)
            for label, value in added:
                parts.append(comments + self._line(depth + 1) + label + self._dumped(value, depth + 1))
                comments = ""
        inside = ",".join(parts) + "," * (ends_in_comma and bool(parts)) + tail
        return self._text[start] + (inside if inside.strip() else "") + self._text[stop - 1]

    def _members(self, start: int, stop: int) -> tuple[list[_Member], bool, str]:
        members, position, has_comma = [], start + 1, False
        while (first := self._after_gap(position)) < stop - 1:
            name, at = None, first
            if self._text[start] == "{":
                name, at = _decode(self._json, first)
                at = self._after_gap(at)
            value, end = _decode(self._json, at)
            comma = self._code.find(",", end, self._after_gap(end) + 1)
            has_comma = comma >= 0
            after = self._text[end:comma] if has_comma else ""
            members.append(_Member(self._text[position:first], name, self._text[first:at], value, at, end, after))
            position = comma + 1 if has_comma else end
        return members, has_comma, self._text[position : stop - 1]

    def _after(self, comments: str, space: str) -> str:
        """A comment may run to the end of its line."""
        needs_break = "//" in comments.rpartition("\n")[2] and not space.startswith(("\r", "\n"))
        return comments + self._newline * needs_break + space

    def _after_gap(self, position: int) -> int:
        gap = _GAP.match(self._json, position)
        return gap.end() if gap else position

    def _line(self, depth: int) -> str:
        return self._newline + self._step * depth

    def _dumped(self, value: Any, depth: int) -> str:
        return json.dumps(value, indent=self._step, ensure_ascii=False).replace("\n", self._line(depth))


def _paired(members: list[_Member], new: Any) -> tuple[list[tuple[bool, Any]], list[tuple[str, Any]]]:
    """Whether each member stays, and as what; and the members to add at the end, each with its label."""
    if isinstance(new, dict):
        names = [member.name for member in members]
        if len(set(names)) < len(names):
            twice = next(name for name in names if names.count(name) > 1)
            raise ValueError(f"it has the key {json.dumps(twice)} twice")
        added = [(f"{json.dumps(name)}: ", new[name]) for name in new if name not in names]
        return [(name in new, new.get(name)) for name in names], added
    pairs, left = [], list(new)
    for number, member in enumerate(members):
        stays = bool(left) and (left[0] == member.value or all(left[0] != one.value for one in members[number:]))
        pairs.append((stays, left.pop(0) if stays else None))
    return pairs, [("", value) for value in left]
