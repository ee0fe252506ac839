"""What COCO's suites hold, and the groups of their functions. Known here, since COCO exits on a wrong number."""

from typing import NamedTuple

MOST_INSTANCE = 100_000

_SMALL, _MIXED = (2, 3, 5, 10, 20, 40), (5, 10, 20, 40, 80, 160)
_FIFTEEN = tuple(range(1, 16))
# The last function of each group.
_BBOB_GROUPS = {
    5: "separable",
    9: "moderate",
    14: "ill-conditioned",
    19: "multimodal",
    24: "weakly structured",
}
_CONSTRAINED_GROUPS = {18: "separable", 42: "ill-conditioned", 54: "multimodal"}


class Suite(NamedTuple):
    functions: int  # numbered from 1
    dimensions: tuple[int, ...]
    instances: tuple[int, ...] = _FIFTEEN  # by default


SUITES = {
    "bbob": Suite(24, _SMALL, (*range(1, 6), *range(71, 81))),
    "bbob-boxed": Suite(24, _SMALL, (*range(1, 6), *range(101, 111))),
    "bbob-largescale": Suite(24, (20, 40, 80, 160, 320, 640)),
    "bbob-mixint": Suite(24, _MIXED),
    "bbob-constrained": Suite(54, _SMALL),
    "bbob-biobj": Suite(55, _SMALL),
    "bbob-biobj-ext": Suite(92, _SMALL),
    "bbob-biobj-mixint": Suite(92, _MIXED),
}
LEFT_OUT = {
    "bbob-noisy": "its noise does not follow the run's seed, and its runs are judged without the noise"
}


def group(*functions: int, constrained: bool = False) -> str:
    """Of one function, or of the two of BBOB that a bi-objective one combines."""
    groups = _CONSTRAINED_GROUPS if constrained else _BBOB_GROUPS
    return " + ".join(groups[min(last for last in groups if last >= number)] for number in sorted(functions))


def labels(function: int, instance: int, group: str | None) -> dict[str, str]:
    """A problem's features. They are words, since a number would be taken for a size that results grow with."""
    return {"function": f"f{function}", "instance": f"i{instance}"} | ({"group": group} if group else {})
