"""Calling the user's function, inside the forked cell. Only the call itself is on the clock."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from solverbench_worker.records.wire import BOOLEAN_OBJECTIVE
from solverbench_worker.supervisor.reporter import Reporter


def call(function: Callable[..., Any], names: list[str], request: dict[str, Any], reporter: Reporter) -> None:
    if request["problem"]:
        from solverbench_worker.supervisor.problem_call import (
            solve,  # it needs NumPy, which other cells may not
        )

        return solve(function, names, request, reporter)
    arguments = request["arguments"]
    for name in request["paths"]:
        arguments[name] = Path(arguments[name])
    if "report" in names:
        arguments["report"] = reporter.report
    if request["validating"] and "solution" in arguments:
        arguments["solution"] = _load_solution(*arguments["solution"])
    reporter.start(request["limits"])
    try:
        value = function(**arguments)
    except BaseException as error:
        if request["validating"]:  # its classes decide whether this is a rejection or a bug
            reporter.report(answer=" ".join(kind.__name__ for kind in type(error).__mro__))
        raise
    finally:
        reporter.stop_clocks("exit")
    fields = _verdict(value) if request["validating"] else _fields(value)
    objective, evaluations = fields.pop("objective", None), fields.pop("evaluations", None)
    if _is_boolean(objective) and not request["validating"]:  # False would be the best of all costs
        objective, fields[BOOLEAN_OBJECTIVE] = None, 1.0
    reporter.returned(
        None if objective is None else float(objective),
        fields.pop("solution", None),
        None if evaluations is None else int(evaluations),
        fields,
    )


def _fields(value: Any) -> dict[str, Any]:
    if value is None or isinstance(value, float | int) or hasattr(value, "__float__"):
        return {"objective": value}
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"the function returned a {type(value).__name__}; return a number, a dict or None")


def _verdict(value: Any) -> dict[str, Any]:
    """A validator's value. True and False are no objectives, whether they are Python's or NumPy's."""
    if value is None or _is_boolean(value):
        return {"feasible": bool(value)}
    try:
        return {"feasible": True} | _fields(value)
    except TypeError:
        raise NotImplementedError(f"it returned a {type(value).__name__}, not a number or a bool") from None


def _is_boolean(value: Any) -> bool:
    return type(value).__name__ in ("bool", "bool_")


def _load_solution(path: str, is_json: bool) -> Any:
    text = Path(path).read_text(encoding="utf-8", errors="replace")
    return json.loads(text) if is_json else text
