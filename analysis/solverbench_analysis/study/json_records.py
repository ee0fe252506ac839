"""Records as the JSON that stores, bundles and report.json hold.

A record is a frozen dataclass whose fields are the JSON's keys, in order. A new field needs a default, so
that what was stored without it still opens. With `field(default=None, metadata=OPTIONAL)`, the key is
also left out of the JSON while the value is None.
"""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar

OPTIONAL = {"optional": True}

T = TypeVar("T")
_SCALARS = frozenset({str, int, float, bool, type(None)})


def to_json(value: Any) -> Any:
    """A record, or a list or a mapping of records, as plain lists and dictionaries."""
    if isinstance(value, list | tuple):
        return [item if type(item) in _SCALARS else to_json(item) for item in value]
    if isinstance(value, Mapping):
        return {key: to_json(item) for key, item in value.items()}
    if not is_dataclass(value):
        return value
    document = {}
    for field in fields(value):
        item = getattr(value, field.name)
        if item is not None or not field.metadata.get("optional"):
            document[field.name] = item if type(item) in _SCALARS else to_json(item)
    return document


def from_json(kind: type[T], document: object) -> T:
    """Raises a ValueError that names each key which is missing or has the wrong type."""
    from pydantic import TypeAdapter  # only here, so that `solverbench status` starts without it

    return TypeAdapter(kind).validate_python(document)


def from_own_json(kind: type[T], document: Mapping[str, Any], **nested: Any) -> T:
    """Quickly and with no check of types, for what we wrote ourselves. The caller makes `nested` records."""
    known = kind.__dataclass_fields__  # type: ignore[attr-defined]
    return kind(**({key: value for key, value in document.items() if key in known} | nested))
