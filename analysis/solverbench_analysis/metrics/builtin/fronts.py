"""Indicators: metrics of the points that a run found on a problem with several objectives or constraints."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal

from solverbench_analysis.metrics.metric import Metric
from solverbench_analysis.protocol import Protocol

if TYPE_CHECKING:
    from solverbench_analysis.metrics.fronts.reference import FoundFront

MOST_EXACT_OBJECTIVES = 5  # of a hypervolume


@dataclass(frozen=True)
class Indicator(Metric, ABC):
    """Measured once into a column of the run table, and then compared like any other column."""

    abbreviation: str = ""  # as papers write it, in lower case

    needs: ClassVar[Literal["front", "reference_point", "scale", "constraints"]] = "front"
    stepwise: ClassVar[bool] = False  # known only at the checkpoints of the budget

    @abstractmethod
    def measure(self, found: FoundFront) -> float:
        """The value of one run on one task. It is asked for only when what it `needs` is there."""

    def mixes_scales(self, protocol: Protocol) -> bool:
        return not protocol.normalise

    def work_per_point(self, objectives: int, reference_points: int) -> int:
        """About how many arithmetic operations each point of a run adds."""
        return reference_points * objectives if self.needs == "front" else 0

    def accuracy_sentence(self, objectives: int) -> str:
        return ""


class Hypervolume(Indicator):
    needs = "reference_point"

    def measure(self, found: FoundFront) -> float:
        return found.hypervolume()

    def work_per_point(self, objectives: int, reference_points: int) -> int:
        return 100_000 if objectives > 4 else 0

    def accuracy_sentence(self, objectives: int) -> str:
        if objectives <= MOST_EXACT_OBJECTIVES:
            return ""
        return (
            f"With more than {MOST_EXACT_OBJECTIVES} objectives,"
            " the hypervolume is a quasi-Monte Carlo estimate."
        )


class Igd(Indicator):
    def measure(self, found: FoundFront) -> float:
        return found.igd()


class IgdPlus(Indicator):
    def measure(self, found: FoundFront) -> float:
        return found.igd_plus()


class Gd(Indicator):
    def measure(self, found: FoundFront) -> float:
        return found.gd()


@dataclass(frozen=True)
class AveragedHausdorff(Indicator):
    p: int = 1

    def measure(self, found: FoundFront) -> float:
        return found.averaged_hausdorff(self.p)


class Epsilon(Indicator):
    def measure(self, found: FoundFront) -> float:
        return found.epsilon()


class Spacing(Indicator):
    needs = "scale"

    def measure(self, found: FoundFront) -> float:
        return found.spacing()


class Spread(Indicator):
    def measure(self, found: FoundFront) -> float:
        return found.spread()


class FeasibleRate(Indicator):
    needs = "constraints"
    stepwise = True

    def measure(self, found: FoundFront) -> float:
        return found.history.feasible_rate(found.evaluations, found.time)

    def mixes_scales(self, protocol: Protocol) -> bool:
        return False


class ConstraintViolation(Indicator):
    needs = "constraints"

    def measure(self, found: FoundFront) -> float:
        return found.history.least_violation(found.evaluations, found.time)

    def mixes_scales(self, protocol: Protocol) -> bool:
        return True


METRICS = (
    Hypervolume("hypervolume", "hypervolume", direction="maximize", abbreviation="hv"),
    Igd("igd", "IGD"),
    IgdPlus("igd_plus", "IGD+", abbreviation="igdp"),
    Gd("gd", "GD"),
    AveragedHausdorff("averaged_hausdorff", "averaged Hausdorff distance", abbreviation="deltap"),
    AveragedHausdorff("averaged_hausdorff_2", "averaged Hausdorff distance with p = 2", p=2),
    Epsilon("epsilon", "additive epsilon"),
    Spacing("spacing", "spacing"),
    Spread("spread", "spread"),
    FeasibleRate("feasible_rate", "feasible rate", direction="maximize"),
    ConstraintViolation("constraint_violation", "constraint violation", abbreviation="cv"),
)
