"""Making a payload's text fit to keep, in the database or in the spool."""

import re

from memory_service.capture.redact import redact, without_private

_ESCAPES = r"\x1b(?:\[[0-?]{0,32}[ -/]{0,4}[@-~]|\][^\x07\x1b]{0,256}(?:\x07|\x1b\\)|\([A-Z])"
# Not `git@host:path`, which is an address of a repository.
_EMAIL = r"(?<![\w.+%-])(?!git@)[\w.+%-]{1,64}+@(?:[A-Za-z0-9-]{1,63}+\.){1,8}[A-Za-z]{2,24}+(?![\w-]|:[\w/~])"
_MARGIN = 8_000


def kept(text: str, most: int) -> str:
    """Without our own context and without secrets, and then cut: a secret that is cut first is no longer known."""
    text = without_private(without_echo(text))
    whole = len(text)
    if whole <= most + 2 * _MARGIN:
        text = redact(text)[0]
        if len(text) <= most:
            return text
        head = tail = text
    else:
        # The broken line at each rough cut is dropped, so that no half of a secret is left.
        head, tail = text[: most // 2 + _MARGIN], text[-(most // 2 + _MARGIN) :]
        head = redact(head[: _last_break(head)])[0]
        tail = redact(tail[len(tail) - _last_break(tail[::-1]) :])[0]
    head, tail = head[: most // 2], tail[-(most // 2) :]
    return f"{head}\n[… cut from {whole:,} characters …]\n{tail}"


def output(text: str, most: int) -> str:
    """What a program or a tool said: also without terminal codes and e-mail addresses."""
    text = kept(plain(text), most).strip()
    return re.sub(_EMAIL, "[e-mail]", text) if "@" in text else text


def one_line(text: str, most: int) -> str:
    line = " ".join(output(text, 2 * most + 1_000).split())
    return line if len(line) <= most else f"{line[:most]}…"


def plain(text: str) -> str:
    return (re.sub(_ESCAPES, "", text) if "\x1b" in text else text).replace("\r\n", "\n").replace("\r", "\n")


def without_echo(text: str) -> str:
    if "memory-context" not in text:
        return text
    from memory_service.capture.clean import remove_context_blocks

    return remove_context_blocks(text)


def _last_break(text: str) -> int:
    """Where the last line starts, or failing that the last word, or else a margin before the end."""
    start = len(text) - _MARGIN // 2
    return next((found for mark in "\n " if (found := text.rfind(mark, start)) >= 0), start)
