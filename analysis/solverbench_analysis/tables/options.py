"""What a user can say about a table. Whatever is left out is found by its usual name."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from solverbench_analysis.protocol import Direction


@dataclass(frozen=True)
class TableOptions:
    """Each field is the option of `solverbench analyze` with the same name."""

    metric: str | None = None  # a column, an entry of the measure column, or a built-in metric
    direction: Direction | None = None  # of the table's values
    cutoff: float | None = None  # seconds

    sheet: str | None = None
    decimal: Literal[".", ","] | None = None
    algorithm: tuple[str, ...] = ()  # columns that together name the algorithm
    instance: tuple[str, ...] = ()
    seed_column: tuple[str, ...] = ()
    value: str | None = None  # the column that a built-in metric is worked out from
    measure_column: str | None = None  # says which measure a row holds
    status: str | None = None
    solved: tuple[str, ...] = ()  # the statuses that mean success
    feature: tuple[str, ...] = ()  # columns that describe the instance
    ignore: tuple[str, ...] = ()  # columns

    where: tuple[str, ...] = ()  # COLUMN=A,B or COLUMN!=A,B
    only: tuple[str, ...] = ()  # algorithms
    missing: Literal["failed", "not-run"] | None = None  # what an empty cell means
    repeats: bool = False  # rows with the same algorithm and instance are repeated runs
    verdict_in_name: bool = True  # BenchExec: a task's name gives the expected answer

    best_known: Path | None = None
    target: float | None = None  # for every instance
    targets: Path | None = None
    features: Path | None = None
    directions: Path | None = None
