"""What an algorithm is given in place of a task: every evaluation is checked, counted and recorded."""

import math
import os
import struct
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from time import monotonic
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from solverbench_worker.problems import faults
from solverbench_worker.problems.budget import Account, Evaluations, accounts
from solverbench_worker.problems.journal import Journal
from solverbench_worker.problems.partial import PartlyKnown, Selection, selected
from solverbench_worker.problems.populations import Populations
from solverbench_worker.problems.recorder import Recorder
from solverbench_worker.problems.task import Task, violations
from solverbench_worker.problems.variables import BadProblem, Floats
from solverbench_worker.records import evaluation_log

MOST_IGNORED = 1000  # calls in a row that can evaluate nothing, before the run is ended from within one
LONGEST_WAIT = 0.1  # seconds, for which `evaluate_quickly` gathers evaluations before it writes them
_SPENT_AND_TIME = struct.Struct("2d")
_FLOAT = np.dtype(float)


class Stop(BaseException):
    """The algorithm's turn is over. Not an Exception, so that its own error handling lets it pass."""


@dataclass
class HarnessRun:
    """What the tasks of one run share."""

    journal: Journal
    budget: int | None = None  # for each task, or with `pooled` for all of them
    target: float | None = None  # a cost that ends the run
    frames: int = 0
    frame_points: int = 200
    together: bool = False  # the algorithm has all the tasks at once
    pooled: bool = False
    leave: Callable[[], None] = lambda: None  # ends the process
    problems: list["Problem"] = field(default_factory=list)
    now: Callable[[], float] = monotonic  # in a cell, the clock that leaves the tracer out
    start: float = field(default_factory=monotonic)  # by `now`
    ended: str | None = None  # "target" or "fault"
    ignored: int = 0
    write_by: float = 0.0  # when evaluations that wait are next written
    itemised: bool = False  # the record holds counts, since the trail does not give them
    pid: int = field(default_factory=os.getpid)
    lock: threading.RLock = field(default_factory=threading.RLock)

    def harness(self, tasks: Sequence[Task]) -> list["Problem"]:
        own = accounts(self.budget, len(tasks), self.pooled, self.together)
        self.problems = [Problem(task, number, self, own[number]) for number, task in enumerate(tasks)]
        return self.problems

    def elapsed(self) -> float:
        return self.now() - self.start

    def close(self) -> None:
        with self.lock:
            for problem in self.problems:
                problem._write_waiting()
                if problem._populations:
                    problem._populations.close()
            self.ended = self.ended or "closed"
            self.journal.close()


class Problem:
    """One task. All objectives are minimised: a maximised one arrives negated."""

    def __init__(self, task: Task, number: int, run: HarnessRun, account: Account) -> None:
        self.name = task.name
        self.variables = task.variables
        self.lower, self.upper = task.variables.lower.copy(), task.variables.upper.copy()
        self.start = None if task.start is None else task.start.copy()
        self.dimension = len(task.variables)
        self.n_objectives = len(task.senses)
        self.n_constraints = task.constraints + task.equalities
        self.n_equalities = task.equalities  # the last of the constraints
        self.pooled = run.pooled and run.together  # the budget is that of all the tasks
        self._task, self._run, self._account = task, run, account
        self._spent: Evaluations = 0
        self._objective_values, self._constraint_values = 0, 0
        self._partly_known: PartlyKnown | None = None
        # As rows, since broadcasting would double the cost of moving one point.
        self._lower_row, self._upper_row = task.variables.lower[None], task.variables.upper[None]
        self._waiting = bytearray()  # rows of the budget spent, the time, the costs and the point
        self._can_wait = task.is_plain and run.target is None
        # With one objective and no constraints, no metric looks at the population.
        wanted = self.n_objectives > 1 or self.n_constraints or run.frames
        self._populations = (
            Populations(run.journal, number, run.budget, run.frames, run.frame_points) if wanted else None
        )
        self._recorder = Recorder(run.journal, number, self.n_objectives, self._populations)

    @property
    def budget(self) -> int | None:
        return self._account.limit

    @property
    def evaluations(self) -> int:
        return math.ceil(self._spent)

    @property
    def remaining(self) -> float:
        return self._account.remaining

    def __call__(self, points: ArrayLike) -> Any:
        """The objectives of a point, or of each row. With one objective, that is a number for each point."""
        costs = self.evaluate(points)[0]
        return costs[..., 0][()] if self.n_objectives == 1 else costs

    def evaluate(
        self,
        points: ArrayLike,
        *,
        objectives: Selection = True,
        constraints: Selection = True,
        signed: bool = False,
        nearest: bool = False,
    ) -> tuple[Floats, Floats]:
        """The objectives and the constraints of a point, or of each row. A constraint holds at or below 0.

        `objectives` and `constraints` choose some by index, or none by False, at their share of an evaluation's
        cost. With `signed`, an equality arrives as its own value. With `nearest`, points move as by `nearest`.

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
            self._write_waiting()
            rows, single = self._as_rows(points)
            if nearest:
                rows = self.variables.nearest(rows)
            if objectives is True and constraints is True:
                costs, limits = self._evaluate_all(rows, signed, nearest)
            else:
                costs, limits = self._evaluate_some(rows, objectives, constraints, signed)
            if len(costs) < len(rows):
                costs, limits = self._past_the_budget(costs, limits, len(rows))
        return (costs[0], limits[0]) if single else (costs, limits)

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
            if self._populations:
                self._write_waiting()
            if self._populations and self._recorder.points and not self._run.ended:
                clock = self._account.clock
                state = np.array([clock, self._run.elapsed(), self._recorder.feasible_at(clock)])
                if callable(points):
                    self._populations.hold(state, lambda: self._as_rows(points())[0])
                elif len(rows := self._as_rows(points)[0]):
                    self._populations.hold(state, lambda: rows)

    def __copy__(self) -> "Problem":
        return self  # a copy would have a budget of its own

    def __deepcopy__(self, memo: object) -> "Problem":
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

    def evaluate_quickly(self, point: Floats) -> Floats | None:
        """For adapters of one thread that go point by point: the costs at the nearest point, both as one row.

        It is counted at once, and written with others a moment later. In anything but the plainest case this
        gives None and counts nothing, and `evaluate` is to be asked.
        """
        account, run = self._account, self._run
        if not self._can_wait or run.ended or account.limit is None or account.spent + 1 > account.limit:
            return None
        near = np.minimum(np.maximum(point, self._lower_row), self._upper_row)
        content = near.tobytes()
        try:
            costs = self._task.function(near)
            if costs.shape != (1, self.n_objectives) or costs.dtype is not _FLOAT:
                self._can_wait = False
                return None
        except Exception:
            self._can_wait = False
            return None
        if not math.isfinite(costs.item() if self.n_objectives == 1 else sum(costs.tolist()[0])):
            return None
        account.spent += 1
        self._spent += 1
        time = run.elapsed()
        self._waiting += _SPENT_AND_TIME.pack(account.spent, time) + costs.tobytes() + content
        if time > run.write_by:
            run.write_by = time + LONGEST_WAIT
            for problem in run.problems:
                problem._write_waiting()
        return costs

    def _write_waiting(self) -> None:
        if not self._waiting:
            return
        waiting, self._waiting = self._waiting, bytearray()
        rows = np.frombuffer(waiting).reshape(-1, 2 + self.n_objectives + self.dimension)
        clocks, times = np.ceil(rows[:, 0] * self._account.pace), rows[:, 1]
        costs, points = rows[:, 2 : -self.dimension], rows[:, -self.dimension :]
        self._objective_values += costs.size
        self._recorder.add(points, costs, np.zeros(len(rows)), clocks, times)
        self._after_recording(times[-1])
        if np.isnan(points).any():
            self._run.journal.fault(f"it asked for a point where {self.variables.fault(points)}")
            self._run.ended = "fault"

    def _evaluate_all(self, points: Floats, signed: bool, moved: bool) -> tuple[Floats, Floats]:
        account = self._account
        count = account.affordable(len(points), 1)
        if not count:
            return np.empty((0, self.n_objectives)), np.empty((0, self.n_constraints))
        points = points[:count]
        if not moved or math.isnan(np.vdot(points, points)):
            self._check(points)
        costs, raw, violation = self._compute(points)
        time = self._charge(count, count * self.n_objectives, count * self.n_constraints)
        if count == 1:
            self._recorder.add_one(points[0], costs[0].tolist(), float(violation[0]), account.clock, time)
        else:
            clocks = account.clock - account.pace * np.arange(count - 1.0, -1, -1)
            self._recorder.add(points, costs, violation, clocks, time)
        self._after_recording(time)
        return costs, raw if signed else self._task.as_inequalities(raw)

    def _evaluate_some(
        self, points: Floats, objectives: Selection, constraints: Selection, signed: bool
    ) -> tuple[Floats, Floats]:
        try:
            which_costs = selected(objectives, self.n_objectives, "objective")
            which_limits = selected(constraints, self.n_constraints, "constraint")
        except ValueError as error:
            self._fail(str(error))
        first, functions = self.n_objectives, self.n_objectives + self.n_constraints
        columns = [*which_costs, *(first + index for index in which_limits)]
        if not columns:
            return np.empty((len(points), 0)), np.empty((len(points), 0))
        price, account = Fraction(len(columns), functions), self._account
        points = points[: account.affordable(len(points), price)]
        if not (count := len(points)):
            return np.empty((0, len(which_costs))), np.empty((0, len(which_limits)))
        self._check(points)
        self._partly_known = self._partly_known or PartlyKnown(functions)
        rows, done = self._partly_known.reveal(
            points, columns, lambda new: np.column_stack(self._compute(new))
        )
        clocks = np.array([math.ceil((account.spent + price * (place + 1)) * account.pace) for place in done])
        time = self._charge(count * price, count * len(which_costs), count * len(which_limits))
        if done:
            self._recorder.add(points[done], rows[done, :first], rows[done, -1], clocks, time)
        self._after_recording(time)
        limits = rows[:, first:-1] if signed else self._task.as_inequalities(rows[:, first:-1])
        return rows[:, which_costs], limits[:, which_limits]

    def _past_the_budget(self, costs: Floats, limits: Floats, wanted: int) -> tuple[Floats, Floats]:
        run = self._run
        others = run.together and any(problem.remaining for problem in run.problems)
        if not others or run.ignored >= MOST_IGNORED:
            self._stop()
        run.ignored += 1
        cut = ((0, wanted - len(costs)), (0, 0))
        return np.pad(costs, cut, constant_values=np.inf), np.pad(limits, cut, constant_values=np.inf)

    def _check(self, points: Floats) -> None:
        if fault := self.variables.fault(points):
            self._fail(f"it asked for a point where {fault}")

    def _compute(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        """Costs, signed constraints and violations."""
        task = self._task
        done: list[Any] = []
        try:
            costs, raw = task.compute(points, done)
        except (Exception, SystemExit) as error:
            self._blame_problem(error, points if task.vectorised else points[len(done) :][:1])
        try:
            return costs, raw, violations(costs, task.as_inequalities(raw))
        except BadProblem as error:
            self._blame_problem(error, points[[faults.first_without_value(task, costs, raw)]])

    def _blame_problem(self, error: BaseException, points: Floats) -> NoReturn:
        """In the record, so that it is known whatever the algorithm then catches."""
        task = f"task {self.name}: " * (len(self._run.problems) > 1)
        account = task + faults.of_evaluation(error, self._task, points)
        self._run.journal.fault(account, evaluation_log.PROBLEM_FAULT)
        self._fail(f"the problem is at fault: {faults.summary(error)}")

    def _charge(self, price: Evaluations, objective_values: int, constraint_values: int) -> float:
        """Gives the time on the run's clock."""
        self._account.spent += price
        self._spent += price
        self._objective_values += objective_values
        self._constraint_values += constraint_values
        self._run.ignored = 0
        return self._run.elapsed()

    def _after_recording(self, time: float) -> None:
        run = self._run
        if run.itemised:
            self._record_counts(time)
        elif run.pooled or self._partly_known:
            run.itemised = True
            for problem in run.problems:
                problem._record_counts(time)
        if run.target is not None and self._recorder.best <= run.target:
            run.ended = "target"
            self._stop()

    def _record_counts(self, time: float) -> None:
        run, recorder = self._run, self._recorder
        in_turn = run.pooled and not run.together
        charged = sum(problem._spent for problem in run.problems) if in_turn else self._account.spent
        points = (recorder.points, recorder.feasible)
        values = (self._objective_values, self._constraint_values)
        recorder.add_counts(
            evaluation_log.Counts(math.ceil(charged), time, self.evaluations, *points, *values)
        )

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
