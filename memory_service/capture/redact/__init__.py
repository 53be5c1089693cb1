"""Replaces secrets, and what is marked as private, with `[REDACTED:<type>]`.

This runs on every field of every capture, and in the hook command. So it imports only what `re` already loads, and a
pattern is neither compiled nor run until the text holds one of its hints.

Time stays linear because each repeat is bounded, or succeeds once it has started, or stops where the next attempt
would begin. Keep to that when adding a rule.
"""

import re
from collections.abc import Callable, Iterator

from memory_service.capture.redact import assigned, commands, pairs, prose
from memory_service.capture.redact.private import find_private
from memory_service.capture.redact.shapes import SHAPES
from memory_service.capture.redact.values import LIKE_A_HASH, Span, has, is_no_word, looks_random, matches, stands_out

MARK = "[REDACTED:"
PRIVATE = f"{MARK}private]"

_MAX_PASSES = 4
_MOST_REPEATED = 20
_LEAST_REPEATED, _LONGEST_REPEATED = 4, 4_096
_NAME_CHARS, _MOST_NAMES = 128, 4_096

# Not a part of a path or of an id such as `req_…`.
_WORD_OF_AN_ERROR = r"(?P<name>[?&][\w.-]{1,40}+=)(?P<value>[\w%.~!-]++)|(?<![\w/\\.])\w++(?:[!@#$%&*]++\d*+!?)?"

_harmless: set[str] = set()  # sessions, sources, paths and keys of metadata come again in every record

# Shapes go before the rules of context, as they name the type more exactly.
_FINDERS: tuple[tuple[str, Callable[[str], Iterator[Span]]], ...] = (
    ("private", find_private),
    *((hint, rule.find) for rule in SHAPES for hint in rule.hints),
    *((hint, assigned.find_assigned) for hint in assigned.HINTS),
    *((hint, rule.find) for rule in (*commands.RULES, *pairs.RULES) for hint in rule.hints),
    *commands.FINDERS,
    *pairs.FINDERS,
    *((hint, prose.find_announced) for hint in prose.HINTS),
)


def _replace(text: str, spans: Iterator[Span], found: set[str], values: dict[str, str]) -> str:
    parts: list[str] = []
    position = 0
    for start, end, type_ in spans:
        parts += text[position:start], f"{MARK}{type_}]"
        found.add(type_)
        if type_ != "private" and len(values) < _MOST_REPEATED and _LEAST_REPEATED <= end - start <= _LONGEST_REPEATED:
            values.setdefault(text[start:end], type_)
        position = end
    return "".join(parts) + text[position:]


def redact(text: str) -> tuple[str, list[str]]:
    """Returns the text without its secrets, and the sorted types of those found."""
    if text in _harmless:
        return text, []
    found: set[str] = set()
    redacted = _redact(text, found, {})
    if not found and len(text) <= _NAME_CHARS:
        if len(_harmless) >= _MOST_NAMES:
            _harmless.clear()
        _harmless.add(text)
    return redacted, sorted(found)


def without_private(text: str, *, keep_lines: bool = False) -> str:
    """For a text that is about to be split or cut, which could part an opening tag from what it hides."""
    if "private" not in text.lower():
        return text
    parts: list[str] = []
    position = 0
    for start, end, _ in find_private(text):
        parts += text[position:start], PRIVATE, "\n" * (text.count("\n", start, end) if keep_lines else 0)
        position = end
    return "".join(parts) + text[position:]


def secrets_in(text: str) -> dict[str, str]:
    """The type of each, by its value."""
    values: dict[str, str] = {}
    _redact(text, set(), values)
    return values


def _redact(text: str, found: set[str], values: dict[str, str]) -> str:
    # A replacement can change how its neighbour reads, so go on until nothing changes.
    for _ in range(_MAX_PASSES):
        before, lowered = text, text.lower()
        for find in dict.fromkeys([find for hint, find in _FINDERS if hint in lowered]):
            text = _replace(text, find(text), found, values)
        text = without_repeats(text, {value: type_ for value, type_ in values.items() if _is_distinct(value)})
        if text == before:
            break
    return text


def _is_distinct(secret: str) -> bool:
    """Whether the same characters elsewhere in the text can only be the secret again."""
    return stands_out(secret) or (len(secret) >= 12 and is_no_word(secret))


def without_repeats(text: str, secrets: dict[str, str]) -> str:
    """A secret may be repeated without the name or flag by which it was known. A word counts only where it is whole."""
    for value in sorted(
        (one for one in secrets if one in text and one not in f"{MARK}{secrets[one]}]"), key=len, reverse=True
    ):
        pattern = rf"(?<![A-Za-z]){value}(?![A-Za-z])" if value.isalpha() else re.escape(value)
        text = re.sub(pattern, f"{MARK}{secrets[value]}]", text)
    return text


def without_odd_words(error: str) -> str:
    """An error quotes the value that a program choked on, or the address that it called, and gives no secret a name."""

    def plain(word: re.Match[str]) -> str:
        value = word["value"] or word[0]
        may_be_a_key = word["name"] and len(value) >= 16 and (stands_out(value) or matches(LIKE_A_HASH, value))
        return f"{word['name'] or ''}{MARK}secret]" if may_be_a_key or looks_random(value) else word[0]

    return re.sub(_WORD_OF_AN_ERROR, plain, error)


def redact_json(value: object) -> tuple[object, list[str]]:
    """Like `redact`, through nested dicts and lists: keys, strings, and whole strings under a key such as `password`.

    The argument is not changed. Keys that redact alike are numbered, so that no entry is lost.
    """
    found: set[str] = set()
    top: list[object] = []
    # A stack, not recursion: the depth is the sender's choice.
    pending: list[tuple[object, object, object]] = [([value], top, None)]

    def copy(item: object, key: object) -> object:
        if isinstance(item, str):
            return _redact_string(item, key, found)
        if type(item) is int and item > 999 and isinstance(key, str) and has(r"(?i)(?:password|passcode|\bpin)$", key):
            return _redact_string(str(item), key, found)
        if isinstance(item, dict | list):
            empty: object = {} if isinstance(item, dict) else []
            pending.append((item, empty, key))
            return empty
        return item

    while pending:
        source, target, key = pending.pop()
        if isinstance(source, dict) and isinstance(target, dict):
            for name, item in zip(_redact_keys(list(source), found), source.values(), strict=True):
                target[name] = copy(item, _name_of_value(source, key) if name in ("value", "Value") else name)
        elif isinstance(source, list) and isinstance(target, list):
            flags = (one if isinstance(one, str) and matches(r"--[\w-]+", one) else key for one in (None, *source))
            target.extend(copy(item, flag) for item, flag in zip(source, flags, strict=False))
    return top[0], sorted(found)


def _name_of_value(fields: dict[object, object], key: object) -> object:
    """In `{"name": "DB_PASSWORD", "value": …}`, the name of the value is another field."""
    return next((fields[one] for one in ("name", "Name", "key", "Key") if one in fields), key)


def _redact_string(value: str, key: object, found: set[str]) -> str:
    text, types = redact(value)
    found.update(types)
    if not isinstance(key, str):
        return text
    # The scheme of an authorization header is no secret, and helps whoever reads the record.
    scheme = re.match(r"[A-Za-z][\w-]{0,20} ", text) if key.lower().endswith("authorization") else None
    start = scheme.end() if scheme else 0
    if (type_ := assigned.type_under(key, text[start:])) is None:
        return text
    found.add(type_)
    return f"{text[:start]}{MARK}{type_}]"


def _redact_keys(keys: list[object], found: set[str]) -> Iterator[object]:
    taken = set(keys)
    last_number: dict[str, int] = {}
    for key in keys:
        stem = _redact_string(key, None, found) if isinstance(key, str) else None
        if stem is None or stem == key:
            yield key
            continue
        name = stem
        while name in taken:
            last_number[stem] = last_number.get(stem, 1) + 1
            name = f"{stem} ({last_number[stem]})"
        taken.add(name)
        yield name
