"""What people have put between `<private>` and `</private>`."""

from collections.abc import Iterator

from memory_service.capture.redact.values import Span, compiled

# Also as HTML and JSON escape it, since agents pass messages on in both.
_TAG = r"""(?xi)
    (?: < | &(?:amp;)?lt; | \\u003c ) [ ]{0,3}+ (?P<closing> \\?/ )? [ ]{0,3}+ private
    (?: (?:[ ]++[\w-]{1,40}+=(?:"[^"<>]{0,200}+"|'[^'<>]{0,200}+')){1,4}+ )?
    \s{0,3}+ \\? (?: > | &(?:amp;)?gt; | \\u003e )
"""


def find_private(text: str) -> Iterator[Span]:
    """Tags may be nested. One that is never closed reaches to the end, unless it is only named, as `<private>`."""
    tags = list(compiled(_TAG).finditer(text))
    last_closing = max((tag.start() for tag in tags if tag["closing"]), default=-1)
    depth = start = 0
    for tag in tags:
        if tag["closing"]:
            if depth == 1:
                yield start, tag.end(), "private"
            depth = max(depth - 1, 0)
        elif (
            tag.start() < last_closing
            or not text[tag.start() - 1 : tag.start()] == "`" == text[tag.end() : tag.end() + 1]
        ):
            start = start if depth else tag.start()
            depth += 1
    if depth:
        yield start, len(text), "private"
