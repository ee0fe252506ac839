"""What a user can say about a table: its layout, and what its values mean."""

import io
import shlex
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, fields
from pathlib import Path
from typing import Literal

from solverbench_analysis.errors import InputError
from solverbench_analysis.protocol import Direction
from solverbench_analysis.tables.layout import Layout


@dataclass(frozen=True)
class TableOptions(Layout):
    """Each field, those of `Layout` included, is the option of `solverbench analyze` with the same name."""

    metric: str | None = None  # a column, an entry of the measure column, or a built-in metric
    direction: Direction | None = None  # of the table's values
    cutoff: float | None = None  # seconds
    _: KW_ONLY
    par: float | None = None  # None: the k of a name like PAR2, or else the protocol's
    time_unit: Literal["ns", "us", "ms", "s", "min", "h"] | None = None  # None: the heading's, or seconds

    encoding: str | None = None  # of text files: NAME for all, FILE=NAME for one; several with commas
    decimal: Literal[".", ","] | None = None
    value: str | None = None  # the column that a built-in metric is worked out from
    solved: tuple[str, ...] = ()  # the statuses that mean success
    failed: tuple[str, ...] = ()  # what stands in place of a value for a failed run

    only: tuple[str, ...] = ()  # algorithms
    missing: Literal["failed", "not-run"] | None = None  # what an empty cell means
    repeats: bool = False  # rows with the same algorithm and instance are repeated runs
    verdict_in_name: bool = True  # BenchExec: a task's name gives the expected answer

    best_known: Path | None = None
    target: float | None = None  # for every instance
    targets: Path | None = None
    features: Path | None = None
    directions: Path | None = None

    def encoding_of(self, path: Path) -> str:
        entries = (entry.strip().rpartition("=") for entry in (self.encoding or "").split(","))
        names = {Path(file).name: name for file, _, name in entries}
        name = names.get(Path(path).name) or names.get("") or "UTF-8"
        try:
            io.TextIOWrapper(io.BytesIO(), name)
        except LookupError:
            raise InputError(f'--encoding: "{name}" is not an encoding, such as cp1252 or utf-16') from None
        return name

    def command_line(self) -> str:
        """The options that say the same, quoted for a shell."""
        words = []
        for field in fields(self):
            value, flag = getattr(self, field.name), field.name.replace("_", "-")
            if value == field.default:
                continue
            if field.name == "direction":
                words.append(f"--{value}")
            elif isinstance(value, bool):
                words.append(f"--{flag}" if value else f"--no-{flag}")
            else:
                for entry in dict.fromkeys(value) if isinstance(value, tuple | list) else [value]:
                    words += [f"--{flag}", f"{entry:.15g}" if isinstance(entry, float) else str(entry)]
        return shlex.join(words)


class LayoutNeeded(InputError):
    """The table fits several layouts, or one that leaves something unexplained. `choices` holds each."""

    def __init__(self, message: str, choices: Sequence[TableOptions] = ()) -> None:
        super().__init__(message)
        self.choices = tuple(choices)
