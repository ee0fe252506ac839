"""Messages between a slot and its supervisor. Both run the same interpreter, so marshal is safe."""

import marshal
import os
from collections.abc import Mapping
from typing import Any

CANCEL = "cancel"
BOOLEAN_OBJECTIVE = "boolean objective"  # a measure that says that a function returned one


def write_all(descriptor: int, data: bytes) -> None:
    view = memoryview(data)
    while view:
        view = view[os.write(descriptor, view) :]


def send(descriptor: int, message: Any) -> None:
    body = marshal.dumps(message)
    write_all(descriptor, len(body).to_bytes(8) + body)


def receive(descriptor: int) -> Any:
    """Raises EOFError when the other side has gone."""
    return marshal.loads(_read(descriptor, int.from_bytes(_read(descriptor, 8))))


def _read(descriptor: int, size: int) -> bytearray:
    data = bytearray()
    while len(data) < size:
        if not (part := os.read(descriptor, min(size - len(data), 1 << 20))):
            raise EOFError
        data += part
    return data


def plain(value: Any) -> Any:
    """What JSON makes of arrays, NumPy's numbers, sets and other collections."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, bytes | bytearray) or not hasattr(value, "__iter__"):
        raise TypeError(f"a {type(value).__name__} cannot be stored; use numbers, text, lists and dicts")
    return list(value)
