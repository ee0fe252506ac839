"""What the analysis knows of one task of a problem."""

from dataclasses import dataclass, field
from typing import Literal

from solverbench_analysis.study.json_records import OPTIONAL


@dataclass(frozen=True, kw_only=True)
class TaskRecord:
    """Every value is in its objective's own sign and unit."""

    name: str
    senses: tuple[Literal["minimize", "maximize"], ...]  # one for each objective
    constraints: int = 0
    optimum: float | None = None
    front: list[list[float]] | None = None  # the reference front
    source: str | None = None  # of the front: "problem", "union" or a file's name
    ideal: list[float] | None = None
    nadir: list[float] | None = None
    # In the objectives that are constant on the front.
    nadir_from_runs: bool | None = field(default=None, metadata=OPTIONAL)
    reference_point: list[float] | None = None
    optimum_at: list[float] | None = field(default=None, metadata=OPTIONAL)  # in the unit cube
    # It is only the best point that any run found.
    optimum_at_from_runs: bool | None = field(default=None, metadata=OPTIONAL)
    # Of ranks, with each task of its problem.
    correlations: list[float | None] | None = field(default=None, metadata=OPTIONAL)
    correlation_samples: int | None = field(default=None, metadata=OPTIONAL)
