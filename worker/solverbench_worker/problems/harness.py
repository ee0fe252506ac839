"""What an algorithm is given in place of a task: every evaluation is checked, counted and recorded."""

import math
import os
import threading
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from time import monotonic
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike

from solverbench_worker.problems.journal import Journal
from solverbench_worker.problems.populations import Populations
from solverbench_worker.problems.task import Task, violations
from solverbench_worker.problems.variables import BadProblem, Floats
from solverbench_worker.records import evaluation_log

MOST_IGNORED = 1000  # calls in a row that can evaluate nothing, before the run is ended from within one


class Stop(BaseException):
    """The algorithm's turn is over. Not an Exception, so that its own error handling lets it pass."""


@dataclass
class HarnessRun:
    """What the tasks of one run share."""

    journal: Journal
    budget: int | None = None  # for each task
    target: float | None = None  # a cost that ends the run
    frames: int = 0
    frame_points: int = 200
    together: bool = False  # the algorithm has all the tasks at once
    leave: Callable[[], None] = lambda: None  # ends the process
    problems: list["Problem"] = field(default_factory=list)
    start: float = field(default_factory=monotonic)
    ended: str | None = None  # "target" or "fault"
    ignored: int = 0
    pid: int = field(default_factory=os.getpid)
    lock: threading.RLock = field(default_factory=threading.RLock)

    def harness(self, tasks: Sequence[Task]) -> list["Problem"]:
        self.problems = [Problem(task, number, self) for number, task in enumerate(tasks)]
        return self.problems

    def close(self) -> None:
        with self.lock:
            for problem in self.problems:
                if problem._populations:
                    problem._populations.close()
            self.ended = self.ended or "closed"
            self.journal.close()


class Problem:
    """One task. All objectives are minimised: a maximised one arrives negated."""

    def __init__(self, task: Task, number: int, run: HarnessRun) -> None:
        self.name = task.name
        self.variables = task.variables
        self.lower, self.upper = task.variables.lower.copy(), task.variables.upper.copy()
        self.dimension = len(task.variables)
        self.n_objectives = len(task.senses)
        self.n_constraints = task.constraints + task.equalities
        self._task, self._number, self._run = task, number, run
        self._count, self._feasible, self._best = 0, 0, math.inf
        # With one objective and no constraints, no metric looks at the population.
        wanted = self.n_objectives > 1 or self.n_constraints or run.frames
        self._populations = (
            Populations(run.journal, number, run.budget, run.frames, run.frame_points) if wanted else None
        )

    @property
    def budget(self) -> int | None:
        return self._run.budget

    @property
    def evaluations(self) -> int:
        return self._count

    @property
    def remaining(self) -> float:
        return math.inf if self._run.budget is None else self._run.budget - self._count

    def __call__(self, points: ArrayLike) -> Any:
        """The objectives of a point, or of each row. With one objective, that is a number for each point."""
        costs = self.evaluate(points)[0]
        return costs[..., 0][()] if self.n_objectives == 1 else costs

    def evaluate(self, points: ArrayLike) -> tuple[Floats, Floats]:
        """The objectives and the constraints of a point, or of each row. A constraint holds at or below 0.

        The part of a batch that lies past the budget is not evaluated. That ends the algorithm's turn unless
        another of its tasks has evaluations left; then those rows are infinite.
        """
        run = self._run
        if os.getpid() != run.pid:
            run.journal.fault("it evaluated in another process, where nothing is counted; use threads")
            run.leave()
        with run.lock:
            if run.ended:
                self._stop()
            rows, single = self._as_rows(points)
            allowed = rows[: int(min(len(rows), self.remaining))]
            costs, constraints = self._measure(allowed)
            if len(allowed) < len(rows):
                others = run.together and any(problem.remaining for problem in run.problems)
                if not others or run.ignored >= MOST_IGNORED:
                    self._stop()
                run.ignored += 1
                cut = ((0, len(rows) - len(allowed)), (0, 0))
                costs, constraints = (np.pad(a, cut, constant_values=np.inf) for a in (costs, constraints))
        return (costs[0], constraints[0]) if single else (costs, constraints)

    def nearest(self, points: ArrayLike) -> Floats:
        """The points, brought within the bounds and rounded where a variable is discrete."""
        return self.variables.nearest(points)

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        """Points drawn uniformly."""
        return self.nearest(rng.uniform(*self.variables.relaxed(), (count, self.dimension)))

    def population(self, points: ArrayLike | Callable[[], ArrayLike]) -> None:
        """Say which of the evaluated points the algorithm now holds.

        Few populations are ever looked at, so a function that gives the points later saves gathering the rest.
        """
        with self._run.lock:
            if self._populations and self._count and not self._run.ended:
                state = np.array([self._count, monotonic() - self._run.start, self._feasible])
                if callable(points):
                    self._populations.hold(state, lambda: self._as_rows(points())[0])
                elif len(rows := self._as_rows(points)[0]):
                    self._populations.hold(state, lambda: rows)

    def __copy__(self) -> Self:
        return self  # a copy would have a budget of its own

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> NoReturn:
        raise TypeError("a problem cannot go to another process, where nothing is counted; use threads")

    def _as_rows(self, points: ArrayLike) -> tuple[Floats, bool]:
        try:
            array = np.array(points, dtype=float)
        except (TypeError, ValueError):
            self._fail(f"it gave {repr(points)[:80]} in place of numbers; a choice is given by its index")
        if array.shape == (0,):
            array = array.reshape(0, self.dimension)
        if array.ndim not in (1, 2) or array.shape[-1] != self.dimension:
            size = self.dimension
            self._fail(f"it gave the shape {array.shape} in place of points: ({size},) or (n, {size})")
        return array.reshape(-1, self.dimension), array.ndim == 1

    def _measure(self, points: Floats) -> tuple[Floats, Floats]:
        if not len(points):
            return np.empty((0, self.n_objectives)), np.empty((0, self.n_constraints))
        if fault := self.variables.fault(points):
            self._fail(f"it asked for a point where {fault}")
        try:
            costs, constraints = self._task.compute(points)
            violation = violations(costs, constraints)
        except BadProblem as error:
            self._fail(f"the problem is at fault: {error}")
        except Exception as error:
            traceback.print_exc()
            self._fail(f"the problem is at fault: {type(error).__name__}: {error}")
        self._record(points, costs, violation)
        return costs, constraints

    def _record(self, points: Floats, costs: Floats, violation: Floats) -> None:
        run, feasible = self._run, violation == 0
        rows = np.empty((len(points), evaluation_log.COSTS + self.n_objectives))
        rows[:, evaluation_log.EVALUATIONS] = np.arange(self._count + 1, self._count + len(points) + 1)
        rows[:, evaluation_log.TIME] = monotonic() - run.start
        rows[:, evaluation_log.FEASIBLE] = self._feasible + feasible.cumsum()
        rows[:, evaluation_log.VIOLATION] = violation
        rows[:, evaluation_log.COSTS :] = costs
        self._count, self._feasible, run.ignored = (
            self._count + len(rows),
            int(rows[-1, evaluation_log.FEASIBLE]),
            0,
        )
        run.journal.add(evaluation_log.TRAIL, self._number, rows)
        if self._populations:
            self._populations.evaluated(rows, points)
        if self.n_objectives == 1:
            values = np.where(feasible, costs[:, 0], np.inf)
            if values[best := values.argmin()] < self._best:
                self._best = values[best]
                run.journal.add(evaluation_log.BEST, self._number, np.append(rows[best], points[best])[None])
                if run.target is not None and self._best <= run.target:
                    run.ended = "target"
                    self._stop()

    def _fail(self, fault: str) -> NoReturn:
        run = self._run
        run.journal.fault(f"task {self.name}: " * (len(run.problems) > 1) + fault)
        run.ended = "fault"
        self._stop()

    def _stop(self) -> NoReturn:
        self._run.ignored += 1
        if self._run.ignored > MOST_IGNORED:
            self._run.leave()
        raise Stop
