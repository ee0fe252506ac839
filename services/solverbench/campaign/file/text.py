"""Reading a campaign file, and saying where it is wrong."""

import re
import tomllib
import typing
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from solverbench.campaign.file.quantities import shown
from solverbench.campaign.file.spec import CampaignFile
from solverbench.errors import InputError
from solverbench_analysis.errors import InputError as AnalysisInputError
from solverbench_analysis.wording import suggestion
from solverbench_worker.errors import SetupError

MAX_BYTES = 10_000_000
EXPECTED = {
    "string_type": "text in quotes",
    "int_type": "a whole number",
    "float_type": "a number",
    "bool_type": "true or false",
    "list_type": "a list",
    "dict_type": "a table",
    "model_type": "a table",
}


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: the file is larger than the limit of {MAX_BYTES // 10**6} MB")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: byte {error.start} is not UTF-8; save the file as UTF-8") from None


def parse(text: str, path: Path) -> CampaignFile:
    try:
        return CampaignFile.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: this is not valid TOML: {error}{_line_of(error, text)}") from None
    except ValidationError as error:
        # A misspelt key is also a missing one, and the spelling is the more useful to hear of.
        faults = [fault for fault in error.errors() if fault["type"] == "extra_forbidden"] or error.errors()
        messages: dict[str, str] = {}
        for fault in faults:
            messages.setdefault(_place(fault["loc"]), _cause(fault))
        raise InputError("\n".join(f"{path}: {key}: {cause}" for key, cause in messages.items())) from None


@contextmanager
def at(place: object) -> Iterator[None]:
    """Put a file or a key in front of any complaint about input."""
    try:
        yield
    except (InputError, AnalysisInputError, SetupError) as error:
        raise InputError(f"{place}: {error}") from None


def _line_of(error: tomllib.TOMLDecodeError, text: str) -> str:
    match = re.search(r"at line (\d+)", str(error))
    return "\n    " + text.split("\n")[int(match[1]) - 1].strip()[:200] if match else ""


def _place(location: Sequence[str | int]) -> str:
    # Pydantic also names the branch of a union that it tried, which is not in the file.
    branch = re.compile(r"str|globs|\[key\]|(list|dict)\[.*")
    return ".".join(key for key in location if isinstance(key, str) and not branch.fullmatch(key))


def _cause(fault: ErrorDetails) -> str:
    kind, value = fault["type"], shown(fault["input"])
    if kind == "extra_forbidden":
        return _unknown_key(fault["loc"])
    if kind == "missing":
        return "this table is required"
    if kind == "value_error":
        return str(fault["ctx"]["error"])
    if kind == "literal_error":
        choices = re.findall(r"'([^']+)'", fault["ctx"]["expected"])
        return f"{value} is not a choice; {suggestion(str(fault['input']), choices)}"
    if kind in EXPECTED:
        return f"{value} is not {EXPECTED[kind]}"
    return f"{value} is not allowed: {fault['msg'].replace('Input', 'it', 1)}"


def _unknown_key(location: Sequence[str | int]) -> str:
    table: type[BaseModel] = CampaignFile
    for part in location[:-1]:
        if isinstance(part, str) and part in table.model_fields:
            table = next(_tables(table.model_fields[part].annotation), table)
    key = str(location[-1])
    if key in CampaignFile.model_fields:
        return "this key belongs at the top of the file, above the first [table]"
    homes = [
        f"[{name}{'.NAME' if name in ('algorithms', 'problems') else ''}]"
        for name, field in CampaignFile.model_fields.items()
        if name != "validator" and any(key in keys_of(home) for home in _tables(field.annotation))
    ]
    if homes:
        return f"this key belongs under {' or '.join(sorted(homes))}"
    return f"unknown key; {suggestion(key, keys_of(table))}"


def keys_of(table: type[BaseModel]) -> list[str]:
    """As they are written in a file."""
    return [field.alias or name for name, field in table.model_fields.items()]


def _tables(annotation: object) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and not typing.get_args(annotation) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from _tables(argument)
