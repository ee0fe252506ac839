"""The runs that have been asked for and the results that have come back."""

import math

from solverbench_analysis.racing.settings import Observation, Request, Variant


def _reach(cap: float | None) -> float:
    return math.inf if cap is None else cap


class Ledger:
    """Hides from a race when a result arrived and under which cap it was run."""

    def __init__(self) -> None:
        self._asked: dict[tuple[str, int], Request] = {}
        self._told: dict[tuple[str, int], tuple[Observation, float]] = {}

    def __len__(self) -> int:
        return len(self._asked)

    def requests(self) -> list[Request]:
        return list(self._asked.values())

    def tell(self, request: Request, observation: Observation) -> None:
        key = request.variant.name, request.block
        reach = _reach(request.cap) if observation.capped else math.inf
        if key not in self._told or reach > self._told[key][1]:
            self._told[key] = observation, reach
        if key in self._asked and reach >= _reach(self._asked[key].cap):
            del self._asked[key]

    def outcome(self, variant: Variant, block: int, cap: float | None = None) -> Observation | None:
        """What a run under this cap gives, if known. A capped run never answers for a longer one."""
        observation, reach = self._told.get((variant.name, block), (None, 0.0))
        if observation is None or reach < _reach(cap):
            return None
        if cap is not None and (observation.capped or not observation.cost <= cap):
            broken = observation.broken and observation.cpu_time <= cap
            return Observation(cap, min(observation.cpu_time, cap), capped=True, broken=broken)
        return observation

    def need(self, variant: Variant, block: int, cap: float | None = None) -> Observation | None:
        """The outcome, or None after making sure that a run which will give it is asked for."""
        key = variant.name, block
        outcome = self.outcome(variant, block, cap)
        if outcome is not None:
            self._asked.pop(key, None)
        elif key not in self._asked or _reach(self._asked[key].cap) < _reach(cap):
            self._asked[key] = Request(variant, block, cap)
        return outcome

    def anticipate(self, variant: Variant, block: int, cap: float | None = None) -> None:
        """Ask for a run ahead of its block, unless it has been asked for or told under any cap."""
        key = variant.name, block
        if key not in self._told:
            self._asked.setdefault(key, Request(variant, block, cap))

    def withdraw(self, names: set[str]) -> None:
        if names:
            self._asked = {key: request for key, request in self._asked.items() if key[0] not in names}
