"""From a factory and its arguments to tasks."""

import importlib
import operator
import random
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from solverbench_worker.problems import catalogue
from solverbench_worker.problems.task import Task, read_task
from solverbench_worker.problems.variables import BadProblem

MAX_TASKS = 1000


def find(reference: str) -> Callable[..., Any]:
    module, _, name = reference.partition(":")
    try:
        return operator.attrgetter(name)(importlib.import_module(module))
    except AttributeError as error:
        if error.name not in name.split("."):
            raise
        raise BadProblem(f"{module} has no function {name!r}") from None


def seed_globals(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)


def make(factory: str, arguments: Mapping[str, Any]) -> Any:
    """What a factory draws from the global generators is the same in every run."""
    function = find(catalogue.factory_of(factory))
    seed_globals(0)
    return function(**arguments)


def tasks_of(made: Any) -> list[Task]:
    """A factory gives one task or a list of them, each a dict or a problem of pymoo or ioh; or an MTOP."""
    if _is_from(made, "ddmtolab"):
        made = _adapter("ddmtolab").as_task(made)
    entries = list(made) if isinstance(made, list | tuple) else [made]
    if not 1 <= len(entries) <= MAX_TASKS:
        raise BadProblem(f"the factory gave {len(entries)} tasks; give 1 to {MAX_TASKS:,}")
    tasks = []
    for number, entry in enumerate(entries, start=1):
        try:
            tasks.append(read_task(_table(entry), str(number)))
        except BadProblem as error:
            raise BadProblem(f"task {number}: " * (len(entries) > 1) + str(error)) from None
    if len({task.name for task in tasks}) < len(tasks):
        raise BadProblem("two tasks have the same name")
    return tasks


def _is_from(made: Any, library: str) -> bool:
    return any(base.__module__.partition(".")[0] == library for base in type(made).__mro__)


def _adapter(library: str) -> Any:
    return importlib.import_module(f"{__package__}.adapters.{library}_problems")


def _table(entry: Any) -> Mapping[str, Any]:
    if isinstance(entry, Mapping):
        return entry
    for library in ("pymoo", "ioh"):
        if _is_from(entry, library):
            return _adapter(library).as_task(entry)
    raise BadProblem(
        f"the factory gave a {type(entry).__name__}; give a dict with evaluate and bounds, "
        "a problem of pymoo or ioh, or a list of those"
    )
