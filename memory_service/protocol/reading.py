"""Strict reading of a request, the same over HTTP and MCP: nothing unknown is dropped, nothing is coerced."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from difflib import get_close_matches
from enum import Enum
from functools import cache
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from memory_service.protocol import jsontext, limits
from memory_service.protocol.base import Request
from memory_service.protocol.errors import ServiceError, invalid
from memory_service.protocol.times import read_bound, read_time

T = TypeVar("T", bound=Request)

BOUNDS = ("since", "until")

_FLAGS = {"true": True, "1": True, "false": False, "0": False}
_INTEGER = re.compile(r"-?[0-9]{1,18}")
_PLAIN_NAME = re.compile(r"[\w .-]{1,40}", re.ASCII)
_IN_PLAIN_WORDS = (
    (r"Expected `str` of length >= 1", "is blank; send some text"),
    (r"Expected `str` of length <= (\d+)", r"is over \1 characters; shorten it"),
    (r"Expected `array` of length <= (\d+)", r"has over \1 items; send fewer"),
    (r"Expected `int` <= (\d+)", r"must be at most \1"),
    (r"Expected `int` >= (\d+)", r"must be at least \1"),
    (r"Invalid UUID", "is not an id; give the whole id of a memory, a UUID"),
)


@dataclass(frozen=True)
class _Field:
    name: str
    required: bool
    null_is_absent: bool
    shape: inspect.Type
    convert: Callable[[Any], Any]


def read(request: type[T], data: object) -> T:
    """Read parsed JSON as a request."""
    if not isinstance(data, Mapping):
        raise ServiceError(422, "invalid", "The input must be a JSON object of named fields.")
    fields = _fields(request)
    values = {}
    for name, value in data.items():
        field = fields.get(name)
        if field is None:
            raise unknown_name(name, fields)
        if value is not None or not field.null_is_absent:
            if isinstance(field.shape, inspect.ListType):
                require_few(name, value, field.shape.max_length or limits.LIST_ITEMS)
            try:
                values[name] = field.convert(value)
            except ValueError as error:
                raise invalid(name, str(error)) from None
    for field in fields.values():
        if field.required and field.name not in values:
            raise invalid(field.name, "is required", "missing_field")
    return request(**values)


def from_query(request: type[Request], pairs: Iterable[tuple[str, str]]) -> dict[str, Any]:
    """Turn query parameters into the JSON that a body would hold, for `read`."""
    fields = _fields(request)
    data: dict[str, Any] = {}
    for name, text in pairs:
        if name not in fields:
            raise unknown_name(name, fields)
        match fields[name].shape:
            case inspect.ListType():
                data.setdefault(name, []).extend(split_list(text))
            case _ if name in data:
                raise invalid(name, "is given twice; give it once")
            case inspect.StructType() | inspect.DictType():
                data[name] = jsontext.parse(text.encode(errors="replace"))
            case inspect.BoolType():
                data[name] = _FLAGS.get(text.lower(), text)
            case inspect.IntType() if _INTEGER.fullmatch(text):
                data[name] = int(text)
            case _:
                data[name] = text
    return data


def require_few(name: str, items: object, most: int = limits.LIST_ITEMS) -> None:
    """Refuse a list, or a string that stands for one, by its length alone."""
    count = items.count(",") + 1 if isinstance(items, str) else len(items) if isinstance(items, list) else 0
    if count > most:
        raise invalid(name, f"has over {most} items; send fewer")


def split_list(text: str) -> list[str]:
    """The items of one string that holds a JSON list, or that has commas."""
    if text.lstrip().startswith("["):
        try:
            return [str(item) for item in msgspec.json.decode(text, type=list[str | int])]
        except ValueError:
            pass
    return [item for item in text.split(",") if item.strip()]


def unknown_name(name: str, known: Iterable[str]) -> ServiceError:
    names = list(known)
    shown = f"`{name}`" if _PLAIN_NAME.fullmatch(name) else "A name in the input"
    if nearest := get_close_matches(name[:64].lower(), names, n=1, cutoff=0.5):
        return ServiceError(
            422, "unknown_field", f"{shown} is not known here; did you mean `{nearest[0]}`?", suggestions=nearest
        )
    fix = f"use {', '.join(names)}" if names else "leave it out"
    return ServiceError(422, "unknown_field", f"{shown} is not known here; {fix}.")


@cache
def _fields(request: type[Request]) -> dict[str, _Field]:
    fields = {}
    for field in msgspec.structs.fields(request):
        shape = main_type(inspect.type_info(field.type))
        null_is_absent = field.default is not msgspec.UNSET and not isinstance(shape, inspect.AnyType)
        convert = read_bound if field.name in BOUNDS else _converter(field.type, shape)
        fields[field.name] = _Field(field.name, field.required, null_is_absent, shape, convert)
    return fields


def main_type(info: inspect.Type) -> inspect.Type:
    """The main type of a field, without its annotations and its `None`."""
    if isinstance(info, inspect.Metadata):
        return main_type(info.type)
    if isinstance(info, inspect.UnionType):
        options = [main_type(option) for option in info.types if not isinstance(option, inspect.NoneType)]
        return next((option for option in options if isinstance(option, inspect.ListType)), options[0])
    return info


def _converter(annotation: Any, shape: inspect.Type) -> Callable[[Any], Any]:
    match shape:
        case inspect.DateTimeType():
            return read_time
        case inspect.StructType(cls=inner) if issubclass(inner, Request):
            return lambda value: read(inner, value)
        case inspect.EnumType(cls=choices):
            return lambda value: _choice(choices, value)
        case inspect.ListType(item_type=inspect.EnumType(cls=choices)):
            return lambda value: _choices(choices, value)
    # As a field of its own struct, the type is analysed once and not at each call.
    holder = msgspec.defstruct("Holder", [("value", annotation)], array_like=True)

    def convert(value: Any) -> Any:
        try:
            return msgspec.structs.astuple(msgspec.convert([value], holder, builtin_types=(datetime,)))[0]
        except msgspec.ValidationError as error:
            raise ValueError(_explained(str(error).partition(" - at `")[0])) from None
        except UnicodeError:
            raise ValueError("is not valid: it holds a lone surrogate") from None

    return convert


def _explained(why: str) -> str:
    """msgspec says what it expected; the caller also needs the fix."""
    for pattern, words in _IN_PLAIN_WORDS:
        if match := re.fullmatch(pattern, why):
            return match.expand(words)
    return f"is not valid: {why[0].lower()}{why[1:]}"


def _choice(choices: type[Enum], value: object) -> Enum:
    try:
        return choices(value if isinstance(value, str) else None)
    except ValueError:
        raise ValueError(f"must be one of {', '.join(member.value for member in choices)}") from None


def _choices(choices: type[Enum], value: object) -> list[Enum]:
    items = split_list(value) if isinstance(value, str) else value
    if not isinstance(items, list):
        raise ValueError("must be a list")
    return list(dict.fromkeys(_choice(choices, item) for item in items))
