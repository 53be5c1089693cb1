"""The few protobuf messages of the ONNX format that a graph needs, with the field numbers of `onnx.proto`.

The `onnx` package would write them too, at the price of 24 MB in every install.
"""

import struct
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Attribute = int | float | list[int]

_IR_VERSION = 8
_DATA_TYPES = {"float32": 1, "int8": 3, "int64": 7}
_FLOAT, _INT, _INTS = 1, 2, 7


def model(graph: bytes, opsets: Mapping[str, int]) -> bytes:
    imports = [_message((1, domain), (2, version)) for domain, version in opsets.items()]
    return _message((1, _IR_VERSION), (7, graph), *_each(8, imports))


def graph(nodes: list[bytes], constants: list[bytes], inputs: list[bytes], outputs: list[bytes]) -> bytes:
    return _message(*_each(1, nodes), (2, "encoder"), *_each(5, constants), *_each(11, inputs), *_each(12, outputs))


def node(operator: str, domain: str, inputs: Sequence[str], output: str, attributes: Mapping[str, Attribute]) -> bytes:
    described = [_attribute(name, value) for name, value in attributes.items()]
    return _message(*_each(1, inputs), (2, output), (4, operator), *_each(5, described), (7, domain))


def tensor(name: str, values: NDArray[Any]) -> bytes:
    data = values.astype(values.dtype.newbyteorder("<"), copy=False).tobytes()
    return _message(*_each(1, values.shape), (2, _DATA_TYPES[values.dtype.name]), (8, name), (9, data))


def value_info(name: str, dtype: DTypeLike, shape: Sequence[int | str] = ()) -> bytes:
    """A dimension is a size or a name. Without any, the shape is left open."""
    dimensions = [_message((2 if isinstance(size, str) else 1, size)) for size in shape]
    shaped = [(2, _message(*_each(1, dimensions)))] if shape else []
    return _message((1, name), (2, _message((1, _message((1, _DATA_TYPES[np.dtype(dtype).name]), *shaped)))))


def _attribute(name: str, value: Attribute) -> bytes:
    if isinstance(value, list):
        return _message((1, name), *_each(8, value), (20, _INTS))
    return _message((1, name), *([(2, value), (20, _FLOAT)] if isinstance(value, float) else [(3, value), (20, _INT)]))


def _each(number: int, values: Iterable[int | str | bytes]) -> list[tuple[int, int | str | bytes]]:
    return [(number, value) for value in values]


def _message(*fields: tuple[int, int | float | str | bytes]) -> bytes:
    parts = []
    for number, value in fields:
        if isinstance(value, int):
            parts += [_varint(number << 3), _varint(value)]
        elif isinstance(value, float):
            parts += [_varint(number << 3 | 5), struct.pack("<f", value)]
        else:
            data = value.encode() if isinstance(value, str) else value
            parts += [_varint(number << 3 | 2), _varint(len(data)), data]
    return b"".join(parts)


def _varint(number: int) -> bytes:
    rest = number >> 7
    return bytes([number & 127 | 128]) + _varint(rest) if rest else bytes([number])
