"""D2MTOLab's algorithms. Each of their names is a function of this module."""

import contextlib
import importlib
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from types import ModuleType
from typing import Any

import numpy as np
from ddmtolab.Methods.mtop import MTOP

from solverbench_worker.problems import ddmtolab_catalogue, factories
from solverbench_worker.problems.adapters.signatures import names_of, with_signature
from solverbench_worker.problems.adapters.unseeded import seeded_generators
from solverbench_worker.problems.harness import Problem, Stop
from solverbench_worker.problems.variables import Floats

_FIXED = ("max_nfes", "save_data", "save_path", "name", "disable_tqdm")
RECENT_CALLS = 200
_NO_LIMITS = np.empty((1, 0))


class _Harnessed(MTOP):
    """Filled by hand, since `add_task` evaluates a point. No task may use more than `most` evaluations."""

    def __init__(self, problems: Sequence[Problem], most: int) -> None:
        super().__init__()
        self._problems, self._most = problems, most
        self._recent: list[deque[tuple[Floats, Floats]]] = [deque(maxlen=RECENT_CALLS) for _ in problems]
        self._quick = most == problems[0].budget  # the harness alone then knows when a task must stop
        self._cut_off = [False] * len(problems)
        for problem in problems:
            self.tasks.append({"n_objectives": problem.n_objectives, "n_constraints": problem.n_constraints})
            self.dims.append(problem.dimension)
            self.bounds.append(tuple(bound[None] for bound in problem.variables.relaxed()))

    def evaluate_task(
        self, task_idx: int, X: Floats, eval_objectives: Any = True, eval_constraints: Any = True
    ) -> tuple[Floats, Floats]:
        problem, points = self._problems[task_idx], X if X.ndim == 2 else X[None]
        whole = eval_objectives is True and eval_constraints is True
        if (
            whole
            and self._quick
            and len(points) == 1
            and (found := problem.evaluate_quickly(points)) is not None
        ):
            self._recent[task_idx].append((found, _NO_LIMITS))
            return found, np.zeros((1, 1))
        room = self._room(problem)
        values = problem.evaluate(
            points[:room], objectives=eval_objectives, constraints=eval_constraints, nearest=True
        )
        if room:
            self._recent[task_idx].append(values)
        costs, limits = values if len(points) <= room else self._filled(task_idx, values, len(points))
        if not problem.n_constraints and eval_constraints is not False:
            limits = np.zeros((len(points), 1))
        return costs, limits

    def _room(self, problem: Problem) -> int:
        return min(int(problem.remaining), self._most - problem.evaluations)

    def _filled(self, task: int, values: tuple[Floats, Floats], rows: int) -> tuple[Floats, Floats]:
        """Points past a task's budget get its worst recent values, since the algorithms cannot take infinity."""
        if not any(map(self._room, self._problems)):
            raise Stop
        self._cut_off[task] = True
        filled = []
        for own, recent in zip(values, zip(*self._recent[task], strict=True), strict=True):
            filled.append(np.vstack([own, np.tile(np.vstack(recent).max(axis=0), (rows - len(own), 1))]))
        return filled[0], filled[1]

    def hold(self, task: int, unit_points: Floats) -> None:
        problem, (lower, upper) = self._problems[task], self.bounds[task]
        if not self._cut_off[task]:  # or it may hold points that were never evaluated
            problem.population(
                lambda: problem.nearest(unit_points[:, : problem.dimension] * (upper - lower) + lower)
            )


@contextlib.contextmanager
def _telling_populations(module: ModuleType, wrapped: _Harnessed) -> Iterator[None]:
    """An algorithm has a list of populations for each task in `all_decs`, and extends them by `append_history`."""
    start, extend = module.init_history, module.append_history
    told: dict[int, int] = {}

    def tell(histories: Sequence[list[Floats]]) -> None:
        for task, history in enumerate(histories):
            if told.get(task, 0) != len(history):
                told[task] = len(history)
                wrapped.hold(task, history[-1])

    def init_history(*arguments: Any, **options: Any) -> Any:
        made = start(*arguments, **options)
        tell(made[0])
        return made

    def append_history(*pairs: Any) -> Any:
        made = extend(*pairs)
        # It may be given one task's list, and only the caller knows whose that is.
        caller = sys._getframe(1)
        if caller.f_code.co_name == "optimize":
            tell(caller.f_locals.get("all_decs", ()))
        return made

    vars(module).update(init_history=init_history, append_history=append_history)
    try:
        yield
    finally:
        vars(module).update(init_history=start, append_history=extend)


@contextlib.contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seeds every generator that the library draws from."""
    factories.seed_globals(seed)
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)
    with seeded_generators(seed):
        yield


def kind_of(name: str) -> Any:
    folder = ddmtolab_catalogue.modules()[name].parent.name
    return getattr(importlib.import_module(f"ddmtolab.Algorithms.{folder}.{name}"), name)


def __getattr__(name: str) -> Callable[..., None]:
    if name not in ddmtolab_catalogue.modules():
        raise AttributeError(name)
    kind = kind_of(name)
    module, transfers = (
        sys.modules[kind.__module__],
        kind.algorithm_information["knowledge_transfer"] == "True",
    )

    def solve(tasks: list[Problem], seed: int, **params: Any) -> None:
        budget = tasks[0].budget
        assert budget is not None
        share = budget // len(tasks) if tasks[0].pooled else budget
        wrapped = _Harnessed(tasks, most=budget if transfers else share)
        has_population = ddmtolab_catalogue.has_population(name)
        with (
            seeded(seed),
            _telling_populations(module, wrapped) if has_population else contextlib.nullcontext(),
        ):
            kind(wrapped, max_nfes=share, save_data=False, disable_tqdm=True, **params).optimize()

    return with_signature(solve, names_of(kind), _FIXED, takes="tasks")
