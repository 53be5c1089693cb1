"""Making text safe to store: repair, removal of our own echo, and redaction, each with its warning."""

import re
from typing import Any

from memory_service.capture.redact import redact, redact_json
from memory_service.protocol import jsontext, limits
from memory_service.protocol.base import Notice
from memory_service.protocol.context import OPENING_LINE, WRAPPER
from memory_service.protocol.errors import invalid, too_large

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_LT, _GT = r"(?:<|&(?:amp;)?lt;|\\u003c)", r"(?:>|&(?:amp;)?gt;|\\u003e)"
_OPENING = rf"{_LT}{WRAPPER}{_GT}(?:[\s>]|\\[nr]){{0,16}}{re.escape(OPENING_LINE)}"
_CONTEXT_BLOCK = re.compile(
    rf"{_OPENING}(?P<body>.*?)(?:(?P<closing>{_LT}/{WRAPPER}{_GT})|(?={_OPENING})|\Z)", re.DOTALL
)
_ENTRY = re.compile(r"\[[0-9a-f-]{36}\] \w++, .*+(?:\n[ >].*+)*+")


def repair(text: str) -> str:
    """PostgreSQL can store neither NUL nor half a surrogate pair."""
    return _UNSTORABLE.sub("\ufffd", text)


def remove_context_blocks(text: str) -> str:
    return _CONTEXT_BLOCK.sub(_after_the_block, text) if OPENING_LINE in text else text


def _after_the_block(block: re.Match[str]) -> str:
    """A block that was cut off is still our own output, but what follows its last entry is the caller's."""
    if block["closing"]:
        return ""
    return block["body"][max((entry.end() for entry in _ENTRY.finditer(block["body"])), default=0) :]


class Cleaner:
    """Cleans the fields of one request, and gathers the warnings."""

    def __init__(self) -> None:
        self.warnings: list[Notice] = []

    def warn(self, code: str, message: str) -> None:
        if (notice := Notice(code, message)) not in self.warnings:
            self.warnings.append(notice)

    def repaired(self, field: str, text: str) -> str:
        mended = repair(text)
        if mended != text:
            self.warn("text_repaired", f"NUL or a lone surrogate in `{field}` became U+FFFD.")
        return mended

    def text(self, field: str, text: str) -> str:
        """Free text: a secret in it is replaced."""
        text = self.repaired(field, text)
        if (without_echo := remove_context_blocks(text)) != text:
            self.warn("context_removed", f"A block of recalled context was removed from `{field}`.")
        text, secrets = redact(without_echo)
        self.warn_of_secrets(field, secrets)
        return text

    def optional_text(self, field: str, text: str | None) -> str | None:
        return self.text(field, text or "").strip() or None

    def exact(self, field: str, text: str | None) -> str:
        """An identity: replacing a secret would make it another one, so it is refused."""
        if not text:
            return ""
        text = self.repaired(field, text)
        refuse_secrets(field, redact(text)[1])
        return text

    def content(self, text: str) -> str:
        if len(text) > limits.CONTENT_BYTES or len(text.encode(errors="surrogatepass")) > limits.CONTENT_BYTES:
            raise too_large("content", limits.CONTENT_BYTES, "capture it in parts")
        cleaned = self.text("content", text)
        if cleaned.strip():
            return cleaned
        if text.strip():
            raise invalid("content", "holds nothing but recalled context; capture what is new", "only_context")
        raise invalid("content", "is blank; send the text to remember")

    def metadata(self, metadata: dict[str, Any] | None, max_bytes: int = limits.METADATA_BYTES) -> dict[str, Any]:
        if not metadata:
            return {}
        redacted, secrets = redact_json(self.json("metadata", metadata, max_bytes))
        self.warn_of_secrets("metadata", secrets)
        assert isinstance(redacted, dict)
        return redacted

    def json(self, field: str, value: Any, max_bytes: int) -> Any:
        """Any JSON value, repaired and within its limits."""
        refusal = too_large(field, max_bytes, "put long text in a memory's content")
        if _has_more_values(value, max_bytes):  # each takes a byte, and counting them is far quicker than repair
            raise refusal
        value = self._repaired_json(field, value, limits.JSON_DEPTH)
        if len(jsontext.encode(value)) > max_bytes:
            raise refusal
        return value

    def _repaired_json(self, field: str, value: Any, depth_left: int) -> Any:
        if isinstance(value, str):
            return self.repaired(field, value)
        if not isinstance(value, dict | list):
            return value
        if depth_left == 0:
            raise invalid(field, f"is nested over {limits.JSON_DEPTH} deep; flatten it")
        if isinstance(value, list):
            return [self._repaired_json(field, item, depth_left - 1) for item in value]
        mended = {self.repaired(field, k): self._repaired_json(field, v, depth_left - 1) for k, v in value.items()}
        if len(mended) < len(value):
            raise invalid(field, "has keys that differ only in NUL or lone surrogates; rename one")
        return mended

    def warn_of_secrets(self, field: str, secrets: list[str]) -> None:
        if secrets:
            self.warn("secret_redacted", f"A secret in `{field}` was redacted ({', '.join(secrets)}).")


def _has_more_values(value: Any, most: int) -> bool:
    values = [value]
    for one in values:
        if isinstance(one, dict | list):
            values += one.values() if isinstance(one, dict) else one
            if len(values) > most:
                return True
    return False


def refuse_secrets(field: str, secrets: list[str]) -> None:
    if secrets:
        why = f"holds a secret ({', '.join(secrets)}) and must stay exact; name where the secret is kept instead"
        raise invalid(field, why + ", as in ${NAME}", "secret_refused")
