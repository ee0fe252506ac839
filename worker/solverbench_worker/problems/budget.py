"""How a run's evaluations are shared among its tasks, and what a part of an evaluation costs."""

import math
from dataclasses import dataclass
from fractions import Fraction

Evaluations = int | Fraction  # a fraction once only some functions of a point were asked for


@dataclass
class Account:
    """The evaluations that one task draws on, or that several share."""

    limit: int | None
    pace: int = 1  # how far the record's count of evaluations moves for each one spent here
    spent: Evaluations = 0

    def affordable(self, wanted: int, price: Evaluations) -> int:
        """How many of the wanted points can still be paid for."""
        return wanted if self.limit is None else min(wanted, (self.limit - self.spent) // price)

    @property
    def remaining(self) -> float:
        return math.inf if self.limit is None else math.floor(self.limit - self.spent)

    @property
    def clock(self) -> int:
        """Where the run stands on the axis of evaluations, which ends at the run's budget."""
        return math.ceil(self.spent * self.pace)


def accounts(budget: int | None, tasks: int, pooled: bool, together: bool) -> list[Account]:
    """One for each task. Solved in turn, tasks get equal shares of a pool, and are recorded as if they alternated."""
    if not pooled:
        return [Account(budget) for _ in range(tasks)]
    if together:
        return [Account(budget)] * tasks
    return [Account(budget and budget // tasks, pace=tasks) for _ in range(tasks)]
