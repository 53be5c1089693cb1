"""JSON text in and out, without losing a digit and without trusting its size."""

import codecs
import json
import math
import re
from decimal import Decimal
from typing import Any, NoReturn

import msgspec

from memory_service.protocol import limits
from memory_service.protocol.errors import ServiceError

_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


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
    if _separators(body) > limits.BODY_VALUES and _separators(_STRING.sub(b"", body)) > limits.BODY_VALUES:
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


def _separators(body: bytes) -> int:
    return body.count(b",") + body.count(b"[") + body.count(b"{") if len(body) > limits.BODY_VALUES else 0
