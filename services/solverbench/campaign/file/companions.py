"""From instances.with to the further files of each instance."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from solverbench.errors import InputError
from solverbench_worker.records.job import PLACEHOLDERS
from solverbench_worker.slot import validation

FILLED_IN = (
    *PLACEHOLDERS, *validation.ARGUMENTS, "report", "build", "config_id", "instance_id", "bound", "extras",
)  # fmt: skip
EXTENSION = re.compile(r"(?<=.)(\.[A-Za-z]\w{0,7})?(\.(gz|bz2|xz|lzma|zst))?$")
_PLACEHOLDER = re.compile(r"\{(\w*)\}")


def stem_of(path: Path) -> str:
    """The name without its suffix and that of a compression."""
    return EXTENSION.sub("", path.name, count=1)


class Companions:
    """Each has a name, and patterns of which the first that gives a file counts."""

    def __init__(self, patterns: Mapping[str, Sequence[str]], folder: Path) -> None:
        self._patterns, self._folder = dict(sorted(patterns.items())), folder
        for name, its_patterns in self._patterns.items():
            if not name.isidentifier() or name in FILLED_IN:
                raise InputError(
                    f'instances.with: "{name}" cannot stand for a file; use letters, digits and _, '
                    "and no name that solverbench fills in"
                )
            used = {word for pattern in its_patterns for word in _PLACEHOLDER.findall(pattern)}
            if unknown := used - {"dir", "stem"}:
                raise InputError(f"instances.with.{name}: {{{min(unknown)}}} is neither {{dir}} nor {{stem}}")

    def of(self, instance: Path) -> dict[str, Path]:
        found = {}
        for name in self._patterns:
            if (path := self._first(name, instance)) is None:
                tried = " or ".join(os.path.relpath(one, self._folder) for one in self._paths(name, instance))
                raise InputError(
                    f"instances.with.{name}: {os.path.relpath(instance, self._folder)} has none; "
                    f"there is no file {tried}"
                )
            found[name] = path
        return found

    def among(self, files: Sequence[Path]) -> set[Path | None]:
        """The companions of any of the files. A glob that matches them does not make them instances."""
        return {self._first(name, file) for name in self._patterns for file in files}

    def _first(self, name: str, instance: Path) -> Path | None:
        return next((path for path in self._paths(name, instance) if os.path.isfile(path)), None)

    def _paths(self, name: str, instance: Path) -> list[Path]:
        values = {"dir": str(instance.parent), "stem": stem_of(instance)}
        filled = (_PLACEHOLDER.sub(lambda word: values[word[1]], one) for one in self._patterns[name])
        return [Path(os.path.abspath(self._folder / os.path.expanduser(text))) for text in filled]
