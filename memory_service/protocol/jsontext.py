"""JSON text in and out, without losing a digit and without trusting its size."""

import codecs
import json
import math
from decimal import Decimal
from typing import Any, NoReturn

import msgspec

from memory_service.protocol import limits
from memory_service.protocol.errors import ServiceError

_STEP_BYTES = 64 * limits.KIB


def exact_number(text: str) -> float | Decimal:
    number = float(text)
    return number if math.isfinite(number) and Decimal(repr(number)) == Decimal(text) else Decimal(text)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON number")


_decoder = msgspec.json.Decoder(float_hook=exact_number)
encode = msgspec.json.Encoder(decimal_format="number").encode
encode_sorted = msgspec.json.Encoder(decimal_format="number", order="sorted").encode


def decode(data: bytes | str) -> Any:
    """Decode JSON that is known to be sound, such as our own."""
    try:
        return _decoder.decode(data)
    except (msgspec.DecodeError, UnicodeError):
        # msgspec refuses lone surrogates, which real hook payloads hold; capture repairs them.
        text = data if isinstance(data, str) else data.decode("utf-8", "surrogatepass")
        return json.loads(text, parse_float=exact_number, parse_constant=_refuse_constant)


def parse(body: bytes) -> Any:
    """Decode a caller's JSON, or say why it cannot be."""
    body = body.removeprefix(codecs.BOM_UTF8)
    if has_more_values(body, limits.BODY_VALUES):
        # Parsed, a few bytes of `[],` take twenty times the memory.
        raise ServiceError(413, "too_large", f"The body holds over {limits.BODY_VALUES:,} values; send it in parts.")
    try:
        return decode(body)
    except RecursionError:
        raise ServiceError(422, "invalid", f"The body is nested over {limits.JSON_DEPTH} deep; flatten it.") from None
    except UnicodeDecodeError as error:
        raise ServiceError(400, "unreadable", f"The body is not UTF-8 at byte {error.start}; send UTF-8.") from None
    except (ValueError, ArithmeticError) as error:
        why = error if isinstance(error, ValueError) else "a number is out of range"
        raise ServiceError(400, "unreadable", f"The body is not valid JSON: {why}.") from None


def has_more_values(body: bytes, most: int) -> bool:
    """Told without parsing, a step at a time, so that it takes little memory and other threads get their turns."""
    if len(body) <= most or _separators(body) <= most:
        return False
    plain = body.replace(b"\\\\", b"").replace(b'\\"', b"")  # each quote that is left opens or closes a string
    values = quotes = 0
    for start in range(0, len(plain), _STEP_BYTES):
        parts = plain[start : start + _STEP_BYTES].split(b'"')
        values += _separators(b"".join(parts[quotes % 2 :: 2]))
        quotes += len(parts) - 1
        if values > most:
            return True
    return False


def _separators(text: bytes) -> int:
    return text.count(b",") + text.count(b"[") + text.count(b"{")
