"""pymoo's problems."""

import ast
import inspect
from typing import Any

import numpy as np
from pymoo.core import variable
from pymoo.problems import get_problem

from solverbench_worker.problems.adapters.pymoo_fronts import NotHere, front, offline
from solverbench_worker.problems.adapters.pymoo_optima import CORRECTED
from solverbench_worker.problems.variables import BadProblem, UnknownName


def problem(name: str, **arguments: Any) -> Any:
    try:
        with offline():
            made = get_problem(name, **arguments)
    except NotHere:
        raise BadProblem(f"pymoo downloads the data of {name}; make it in a factory of your own") from None
    except Exception as error:
        if name not in (known := _names()) and not name.startswith("bbob-"):
            raise UnknownName(f'pymoo has no problem "{name}"', name, known) from None
        raise BadProblem(f'pymoo cannot make "{name}": {error}') from None
    if unused := [key for key in arguments if key in made.data]:
        raise BadProblem(f'pymoo\'s {name} has no argument "{unused[0]}"')
    return made


def _names() -> list[str]:
    """`get_problem` keeps them in a table of its own."""
    nodes = ast.walk(ast.parse(inspect.getsource(get_problem)))
    return [ast.literal_eval(key) for node in nodes if isinstance(node, ast.Dict) for key in node.keys if key]


def labels(made: Any, arguments: dict[str, Any]) -> dict[str, str]:
    return {}


def identity(made: Any, arguments: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    parameters = inspect.signature(type(made)).parameters
    defaults = {name: one.default for name, one in parameters.items() if isinstance(one.default, int | float)}
    title = arguments["name"].lower()
    return title, defaults | arguments | {"name": title, "n_var": made.n_var, "n_obj": made.n_obj}


def as_task(made: Any) -> dict[str, Any]:
    names = list(getattr(made, "vars", None) or ())

    def evaluate(points: Any) -> Any:
        if names:
            points = np.array([dict(zip(names, point, strict=True)) for point in points.tolist()])
        elif made.vtype is bool:
            points = points.astype(bool)
        values = made.evaluate(points, return_as_dictionary=True)
        constraints = [values[key] for key in "GH" if key in values]
        return (values["F"], np.hstack(constraints)) if constraints else values["F"]

    task = {
        "evaluate": evaluate,
        "vectorised": True,
        "variables": [_named(made.vars[name]) for name in names] or _plain(made),
        "objectives": made.n_obj,
        "constraints": made.n_ieq_constr,
        "equalities": made.n_eq_constr,
    }
    if made.n_obj > 1:
        return task | {"front": lambda: front(made)}
    return task | {"optimum": lambda: _optimum(made)}


def _optimum(made: Any) -> float | None:
    if type(made) in CORRECTED:
        return CORRECTED[type(made)](made)
    return None if (best := front(made)) is None else best.min()


def _plain(made: Any) -> list[dict[str, Any]]:
    if made.vtype is bool:
        return [{"type": "binary"}] * made.n_var
    if not made.has_bounds():
        raise BadProblem("the pymoo problem has no bounds; give it xl and xu")
    kind = "integer" if made.vtype is int else "float"
    return [{"type": kind, "bounds": bounds} for bounds in zip(made.xl, made.xu, strict=True)]


def _named(one: Any) -> dict[str, Any]:
    if isinstance(one, variable.Choice):
        return {"type": "categorical", "values": list(one.options)}
    if isinstance(one, variable.Binary):
        return {"type": "binary"}
    return {"type": "integer" if isinstance(one, variable.Integer) else "float", "bounds": one.bounds}
