"""The candidates of a race that compete for the same places."""

from collections.abc import Sequence

import numpy as np

from solverbench_analysis.racing import rules
from solverbench_analysis.racing.settings import RaceSettings


class Heat:
    """Tests its members against each other. They are column numbers of the race's table of costs."""

    def __init__(self, members: Sequence[int], places: int, settings: RaceSettings) -> None:
        self._members = np.array(members)
        self._settings = settings
        self._wins = np.zeros((len(members),) * 2, np.int64) if settings.test == "safe" else None
        self.places = places
        self.live = list(members)  # best first

    @property
    def decided(self) -> bool:
        return len(self.live) <= self.places

    @property
    def leaders(self) -> list[int]:
        return self.live[: self.places]

    def remove(self, members: set[int]) -> None:
        self.live = [member for member in self.live if member not in members]

    def judge(self, costs: np.ndarray) -> rules.Decision | None:
        """Take in the newest row of `costs`, and say who should go. None if no test was due."""
        settings, live = self._settings, np.sort(self.live)
        live_costs = costs[:, live]
        order, _ = rules.standings(live_costs, settings.test)
        self.live = live[order].tolist()
        own = np.searchsorted(self._members, live)
        if self._wins is not None:
            self._wins[np.ix_(own, own)] += live_costs[-1][:, None] < live_costs[-1]
        if self.decided or len(costs) < settings.first_test:
            return None
        if self._wins is not None:
            decision = rules.safe(self._wins, own, order, self.places, settings.alpha)
        else:
            rule = rules.paired_t if settings.test == "t" else rules.friedman
            decision = rule(live_costs, order, self.places, settings.alpha)
        dropped = {int(live[column]): evidence for column, evidence in sorted(decision.dropped.items())}
        return rules.Decision(decision.test, decision.p_value, decision.threshold, dropped)
