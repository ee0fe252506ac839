"""What the tuning benchmarks tune: a space, and the cost of a run."""

import statistics
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from solverbench_analysis.spaces.space import Space

Params = Mapping[str, Any]
TUNING_INSTANCES = 50
PAR = 10


class Target:
    """Instances are numbered, and those from TUNING_INSTANCES on are unseen. Costs repeat exactly.

    A target with a `cutoff` is tuned for run time. Its cost is a count of effort, or PAR times the cutoff.
    """

    table: dict[str, Any]
    cutoff: float | None = None
    test_instances = 150

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.log: list[tuple[Params, int, float]] = []  # each run's configuration, instance and cost

    @cached_property
    def space(self) -> Space:
        return Space.from_table(self.table, type(self).__name__)

    def measure(self, params: Params, instance: int, seed: int) -> float:
        raise NotImplementedError

    def run(self, params: Params, instance: int, seed: int) -> float:
        cost = self.measure(params, instance, seed)
        if self.cutoff is not None and cost >= self.cutoff:
            cost = PAR * self.cutoff
        self.log.append((params, instance, cost))
        return cost

    def score(self, params: Params) -> float:
        """The mean cost on unseen instances."""
        unseen = range(TUNING_INSTANCES, TUNING_INSTANCES + self.test_instances)
        return statistics.fmean(self.run(params, instance, instance) for instance in unseen)

    def file(self, name: str, text: Callable[[], str]) -> str:
        """The path of an instance, which `text()` gives the first time."""
        path = self.folder / name
        if not path.exists():
            path.write_text(text())
        return str(path)


def choice(default: Any, *others: Any, when: str | None = None) -> dict[str, Any]:
    return {"categorical": [default, *others], "default": default} | ({"when": when} if when else {})


def switch(default: str = "on", when: str | None = None) -> dict[str, Any]:
    return choice(default, "off" if default == "on" else "on", when=when)


def number(
    low: float, default: float, high: float, log: bool = False, when: str | None = None
) -> dict[str, Any]:
    """An integer if all three values are."""
    kind = "integer" if all(isinstance(value, int) for value in (low, default, high)) else "real"
    return {kind: [low, high], "default": default, "log": log} | ({"when": when} if when else {})
