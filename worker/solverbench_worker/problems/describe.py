"""Making each problem once before any run, to check it and learn its shape. A program, since it runs users' code.

It reads a JSON list of requests from the first file named, and writes a line of JSON for each to the second.
"""

import contextlib
import inspect
import json
import math
import sys
import traceback
from pathlib import Path
from typing import Any

import numpy as np

from solverbench_worker.machine import garbage
from solverbench_worker.problems import catalogue, factories, similarity
from solverbench_worker.problems.task import Task, read_point, violations
from solverbench_worker.problems.variables import BadProblem, UnknownName
from solverbench_worker.records.wire import plain


def describe(request: dict[str, Any]) -> dict[str, Any]:
    """A request has factory, arguments, probe, a number of samples for `similarity`, and `fronts`.

    That has a function or None for each task's name, or for "*".
    """
    factory, arguments = catalogue.factory_of(request["factory"]), request["arguments"]
    complete = with_defaults(factories.find(factory), arguments)
    made = factories.make(factory, arguments)
    tasks, described = factories.tasks_of(made), []
    for task in tasks:
        try:
            if request["probe"]:
                _probe(task)
            described.append(_task(task, request["fronts"], arguments))
        except BadProblem as error:
            raise BadProblem(f"task {task.name}: " * (len(tasks) > 1) + str(error)) from None
    samples = request.get("similarity")
    if samples and 1 < len(tasks) <= similarity.MOST_TASKS:
        for one, row in zip(described, similarity.correlations(tasks, samples), strict=True):
            one |= {"correlations": row, "correlation_samples": samples}
    adapter = sys.modules[factory.partition(":")[0]]
    if adapter.__package__ == f"{__package__}.adapters":
        title, complete = adapter.identity(made, arguments)
        labels = adapter.labels(made, arguments)
        return {"title": title, "arguments": complete, "tasks": described, "labels": labels}
    return {"title": None, "arguments": complete, "tasks": described, "labels": {}}


def with_defaults(function: Any, arguments: dict[str, Any]) -> dict[str, Any]:
    """So that a problem is the same whether or not a default is spelt out."""
    signature = inspect.signature(function)
    try:
        signature.bind(**arguments)
    except TypeError as error:
        raise BadProblem(f"{function.__name__}({', '.join(signature.parameters)}): {error}") from None
    defaults = {name: one.default for name, one in signature.parameters.items()}
    return {
        name: value for name, value in defaults.items() if isinstance(value, str | int | float)
    } | arguments


def _probe(task: Task) -> None:
    """A batch whose size matches no other, so that rows cannot pass for columns."""
    sizes = {len(task.variables), len(task.senses), task.constraints + task.equalities}
    count = min({2, 3, 4, 5} - sizes) if task.vectorised else 1
    drawn = np.random.default_rng(0).uniform(*task.variables.relaxed(), (count, len(task.variables)))
    costs, signed = task.compute(task.variables.nearest(drawn))
    violations(costs, task.as_inequalities(signed))


def _task(task: Task, fronts: dict[str, str | None], arguments: dict[str, Any]) -> dict[str, Any]:
    front = task.front
    if task.name in fronts or "*" in fronts:
        reference = fronts.get(task.name, fronts.get("*"))
        front = reference and _call(factories.find(reference), arguments | {"task": task.name})
    front = front() if callable(front) else front
    optimum = task.optimum() if callable(task.optimum) else task.optimum
    try:
        front = None if front is None else np.asarray(front, dtype=float).tolist()
    except (TypeError, ValueError):
        raise BadProblem("front: it is not an array of numbers") from None
    if optimum is not None and (len(task.senses) > 1 or not math.isfinite(optimum := float(optimum))):
        raise BadProblem("optimum: give a finite number for one objective, and a front for several")
    variables = [
        {"type": one.type}
        | ({"values": list(one.values)} if one.values else {"bounds": [one.lower, one.upper]})
        for one in task.variables
    ]
    return {
        "name": task.name,
        "senses": task.senses,
        "constraints": task.constraints + task.equalities,
        "equalities": task.equalities or None,
        "variables": variables,
        "front": front,
        "optimum": optimum,
        "optimum_at": _in_unit_cube(task),
    } | {key: _end(key, point) for key, point in task.ends.items()}


def _in_unit_cube(task: Task) -> list[float] | None:
    given = task.optimum_at() if callable(task.optimum_at) else task.optimum_at
    if (point := read_point(given, task.variables, "optimum_at")) is None:
        return None
    lower, upper = task.variables.lower, task.variables.upper
    return ((point - lower) / np.where(upper > lower, upper - lower, 1)).tolist()


def _end(key: str, point: Any) -> list[float]:
    with contextlib.suppress(TypeError, ValueError):
        if np.isfinite(values := np.array(point, dtype=float).ravel()).all():
            return values.tolist()
    raise BadProblem(f"{key}: give a finite number for each objective")


def _call(function: Any, offered: dict[str, Any]) -> Any:
    names = inspect.signature(function).parameters
    if (front := function(**{name: value for name, value in offered.items() if name in names})) is None:
        raise BadProblem(f"front: {function.__name__} returned nothing")
    return front


def _fault(error: BaseException) -> str:
    if isinstance(error, BadProblem):
        return str(error)
    frames = [Path(one.filename).name + f", line {one.lineno}: " for one in traceback.extract_tb(error.__traceback__)
              if Path(one.filename).parent.is_relative_to(Path.cwd()) and "site-packages" not in one.filename
              and not one.filename.startswith(str(Path(__file__).parent))]  # fmt: skip
    return f"{''.join(frames[-1:])}{type(error).__name__}: {error}"


def _as_data(value: Any) -> Any:
    """A categorical variable's values may be any objects."""
    return plain(value) if hasattr(value, "tolist") else getattr(value, "__name__", type(value).__name__)


def main(requests: str, answers: str) -> None:
    sys.path.insert(0, str(Path.cwd()))
    with open(answers, "w", buffering=1) as file:
        for request in json.loads(Path(requests).read_text()):
            try:
                answer = describe(request)
            except ModuleNotFoundError as error:
                answer = {"fault": _fault(error), "missing": error.name}
            except UnknownName as error:
                answer = {"fault": str(error), "unknown": error.name, "choices": error.choices}
            except Exception as error:
                answer = {"fault": _fault(error)}
            file.write(json.dumps(answer, default=_as_data) + "\n")
            if "fault" in answer:
                return


if __name__ == "__main__":
    garbage.collect_less()
    main(*sys.argv[1:])
