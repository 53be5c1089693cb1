"""JSON for the hook, by the standard library's own scanner. Importing `json` takes as long as starting Python."""

import _json


class _Rules:
    strict = False
    object_hook = object_pairs_hook = None
    parse_int = int
    parse_float = parse_constant = float


def object_in(data: bytes) -> dict[str, object] | None:
    """The JSON object that the bytes hold, if they hold one. Bytes that are not UTF-8 become U+FFFD."""
    text = data.decode("utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8", "replace")
    try:
        value, _ = _json.make_scanner(_Rules)(text.lstrip("\ufeff \t\r\n"), 0)  # type: ignore[arg-type]
    except (ValueError, StopIteration, RecursionError, SystemError):
        return None
    return value if isinstance(value, dict) else None


def text_of(value: object) -> str:
    """For strings, and objects and lists of them."""
    if isinstance(value, list):
        return "[" + ", ".join(map(text_of, value)) + "]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{text_of(name)}: {text_of(item)}" for name, item in value.items()) + "}"
    return _json.encode_basestring_ascii(str(value))
