"""solverbench.lock: what the requirements of a folder's campaigns were resolved to, so that they never drift."""

import fcntl
import os
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import tomli_w
from pydantic import BaseModel, ValidationError

from solverbench.errors import InputError

NAME = "solverbench.lock"
HEADER = (
    "# The versions that solverbench chose for `requires`. Keep this file with the campaigns beside it.\n"
    "# To choose afresh, delete an entry or the whole file.\n\n"
)


class Question(BaseModel):
    """All on which a resolution depends, besides the day."""

    requires: list[str]
    python: str  # major.minor
    machine: str
    wheels: dict[str, str] = {}


class Entry(Question):
    pinned: str


class Contents(BaseModel):
    environment: list[Entry] = []


def pinned(folder: Path, question: Question, resolve: Callable[[], str]) -> str:
    """The recorded answer, or else a new one, which is recorded."""
    path = folder / NAME
    with _turn_at(folder):
        contents = _read(path)
        for entry in contents.environment:
            if entry.model_dump(exclude={"pinned"}) == question.model_dump():
                return entry.pinned
        entry = Entry(**question.model_dump(), pinned=resolve())
        contents.environment.append(entry)
        _write(path, contents)
    return entry.pinned


@contextmanager
def _turn_at(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # NFS locks no folder. The file is still replaced whole
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _read(path: Path) -> Contents:
    try:
        return Contents.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except FileNotFoundError:
        return Contents()
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, ValidationError) as error:
        cause = "an entry is incomplete" if isinstance(error, ValidationError) else error
        raise InputError(
            f"{path} is damaged ({cause}); restore it, or delete it to choose versions afresh"
        ) from None


def _write(path: Path, contents: Contents) -> None:
    draft = path.with_name(f".{NAME}.{os.getpid()}")
    try:
        text = tomli_w.dumps(contents.model_dump(exclude_defaults=True), multiline_strings=True)
        draft.write_text(HEADER + text, encoding="utf-8")
        draft.replace(path)
    except OSError as error:
        raise InputError(f"the chosen versions cannot be written to {path}: {error.strerror}") from None
