"""Whether a run shows that its algorithm was set up properly: it gave a result, or spent a limit computing.

A missing library or an expired licence ends in a crash or no result, and a licence server that does not answer
in a limit spent waiting. None of them shows how good the algorithm is.
"""

import math
from collections.abc import Collection, Mapping
from typing import Any, Protocol

from solverbench_analysis.study.statuses import RunStatus

ALWAYS_SOUND = (RunStatus.OK, RunStatus.INVALID, RunStatus.MEMOUT)  # a wrong solution is a result too
SOUND_IF_BUSY = (RunStatus.TIMEOUT, RunStatus.CAPPED)
SOMETIMES_SOUND = (*SOUND_IF_BUSY, RunStatus.NO_RESULT)  # a search may find no feasible point, or no proof
BUSY_SHARE = 0.25  # of the time that other work left to it; polling a server takes a few percent


class Clocks(Protocol):
    """A run's seconds."""

    @property
    def wall_time(self) -> float | None: ...
    @property
    def cpu_time(self) -> float | None: ...
    @property
    def wait_time(self) -> float | None: ...
    @property
    def steal_time(self) -> float | None: ...


def is_sound(status: str, clocks: Clocks, found: Mapping[str, Any], required: Collection[str] = ()) -> bool:
    """`found` holds the run's objective and measures, and `required` names those that the metric needs."""
    if status not in SOMETIMES_SOUND:
        return status in ALWAYS_SOUND
    if _number(found.get("evaluations")) or _given(found.get("objective")):
        return True
    if status == RunStatus.NO_RESULT:
        return False
    if any(_given(found.get(name)) for name in required):
        return True
    own_time = _number(clocks.wall_time) - _number(clocks.wait_time) - _number(clocks.steal_time)
    return _number(clocks.cpu_time) >= BUSY_SHARE * own_time


def _given(value: float | None) -> bool:
    return value is not None and not math.isnan(value)


def _number(value: float | None) -> float:
    return value if value is not None and _given(value) else 0.0
