"""Messages between a slot and its supervisor. They may run different Pythons, and send only plain values."""

import marshal
import os
from collections.abc import Mapping
from typing import Any

_FORMAT = 4  # of marshal: every Python since 3.4 reads it
CANCEL = "cancel"
BOOLEAN_OBJECTIVE = "boolean objective"  # a measure that says that a function returned one


def write_all(descriptor: int, data: bytes) -> None:
    view = memoryview(data)
    while view:
        view = view[os.write(descriptor, view) :]


def send(descriptor: int, message: Any) -> None:
    body = marshal.dumps(message, _FORMAT)
    write_all(descriptor, len(body).to_bytes(8, "big") + body)


def receive(descriptor: int) -> Any:
    """Raises EOFError when the other side has gone."""
    return marshal.loads(_read(descriptor, int.from_bytes(_read(descriptor, 8), "big")))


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
