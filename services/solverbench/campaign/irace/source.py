"""A scenario while it is imported: its checked settings, and the files and notes that come of them."""

import math
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from solverbench.campaign.irace.scenario import Statement, read_scenario
from solverbench.campaign.irace.settings import DEFAULTS, NOT_CARRIED
from solverbench.errors import InputError
from solverbench_analysis.spaces.inline import unknown

_KINDS = {str: "text in quotation marks", float: "a number of at least 0"}


@dataclass
class Imported:
    files: dict[Path, str] = field(default_factory=dict)  # the campaign file, and any that it needs
    notes: list[str] = field(default_factory=list)


class Scenario:
    """Hands out settings, and remembers which were never asked for."""

    def __init__(self, file: Path, folder: Path) -> None:
        self.file, self.folder, self.result = file, folder, Imported()
        self._statements = read_scenario(file)
        self._settings = {statement.name: statement for statement in self._statements}
        self._taken: set[str] = set()
        if not self._settings.keys() & DEFAULTS.keys():
            raise InputError(
                f"{file}: this is no irace scenario; expected settings like maxExperiments = 1000"
            )

    def get(self, name: str) -> Any:
        default, statement = DEFAULTS[name], self._settings.get(name)
        if statement is None or statement.is_code:
            return default
        self._taken.add(name)
        if statement.value in (None, ""):
            return default
        try:
            value = statement.value if isinstance(default, str) else float(statement.value)
        except ValueError:
            value = None
        if type(value) is not type(default) or (isinstance(value, float) and not 0 <= value < math.inf):
            raise self.error(name, f"{statement.value!r} is not {_KINDS[type(default)]}")
        return value

    def path(self, name: str) -> Path | None:
        return self.file.parent / os.path.expanduser(text) if (text := self.get(name)) else None

    def relative(self, path: Path) -> str:
        """A path as the campaign file gives it. One that is far from the scenario stays absolute."""
        near = not path.is_absolute() or path.is_relative_to(os.path.abspath(self.file.parent))
        return os.path.relpath(path, self.folder) if near else str(path)

    def error(self, name: str, cause: str) -> InputError:
        place = self._settings[name].place if name in self._settings else self.file
        return InputError(f"{place}: {name}: {cause}")

    def note(self, name: str, why: str) -> None:
        self._note(self._settings.get(name) or Statement(str(self.file), name), why)

    def _note(self, statement: Statement, why: str) -> None:
        text = statement.text.splitlines()[0][:80]
        self.result.notes.append(
            f"Not carried over, from {os.path.basename(statement.place)}: {text}: {why}."
        )

    def note_the_rest(self) -> None:
        for statement in self._statements:
            name = statement.name
            if statement.is_code:
                self._note(statement, "it is R code, which is never run")
            elif name in NOT_CARRIED:
                default, why = NOT_CARRIED[name]
                if statement.value not in (default, None, ""):
                    self._note(statement, why)
            elif name not in self._taken and name not in DEFAULTS:
                others = "\n".join(other.text for other in self._statements if other is not statement)
                if not re.search(rf"[^\w.\"'/]{re.escape(str(name))}\b", others):  # else a helper variable
                    self._note(
                        statement,
                        unknown("setting", str(name), [*DEFAULTS, *NOT_CARRIED]).split("; there")[0],
                    )
