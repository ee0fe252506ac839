"""What the analysis knows of one task of a problem."""

from dataclasses import dataclass
from typing import Literal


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
    nadir_from_runs: bool | None = None  # in the objectives that are constant on the front
    reference_point: list[float] | None = None
    optimum_at: list[float] | None = None  # in the unit cube
    optimum_at_from_runs: bool | None = None  # it is only the best point that any run found
    correlations: list[float | None] | None = None  # of ranks, with each task of its problem
    correlation_samples: int | None = None
