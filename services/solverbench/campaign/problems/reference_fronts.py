"""What each task's fronts are measured against, as the campaign file gives it. Changing it reruns nothing."""

import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from solverbench.campaign.file import spec
from solverbench.campaign.file.text import at, read_text
from solverbench.campaign.planned_instance import Instance, PlannedTask
from solverbench.campaign.programs.code import FUNCTION
from solverbench.errors import InputError
from solverbench_analysis.metrics.fronts.names import UNION
from solverbench_analysis.wording import suggestion
from solverbench_worker.reading.returned_front import table_rows

MAX_FRONT_VALUES = 1_000_000


def functions(table: spec.ReferenceFrontSection) -> dict[str, str | None]:
    """The fronts that replace a problem's own, by task or "*": the function that gives one, or else None."""
    given = (
        table.front if isinstance(table.front, dict) else {} if table.front is None else {"*": table.front}
    )
    return {
        task: one if isinstance(one, str) and FUNCTION.fullmatch(one) else None for task, one in given.items()
    }


def with_tasks(
    instances: tuple[Instance, ...], table: spec.InstancesSection, folder: Path
) -> tuple[Instance, ...]:
    """Instance files have a task when their solutions are fronts."""
    if table.objectives is None:
        for key in spec.ReferenceFrontSection.model_fields:
            if getattr(table, key) is not None:
                raise InputError(f"instances.{key}: this needs instances.objectives, as in objectives = 2")
        return instances
    if any(functions(table).values()):
        raise InputError("instances.front: for instance files, give a file or an array")
    task = {"name": "1", "senses": table.objectives, "constraints": 0}
    found = []
    for one in instances:
        with at(f"instances ({one.name})"):
            tasks = tasks_of(table, [task], {"name": one.name}, folder)
        found.append(one.model_copy(update={"tasks": tasks}))
    return tuple(found)


def tasks_of(
    table: spec.ReferenceFrontSection,
    described: Sequence[Mapping[str, Any]],
    fields: Mapping[str, Any],
    folder: Path,
) -> tuple[PlannedTask, ...]:
    names = [task["name"] for task in described]
    for key in spec.ReferenceFrontSection.model_fields:
        for name in given if isinstance(given := getattr(table, key), dict) else ():
            if name not in names:
                raise InputError(f'{key}: "{name}" is not a task; {suggestion(name, names)}')
    return tuple(_task(table, task, {**fields, "task": task["name"]}, folder) for task in described)


def _task(
    table: spec.ReferenceFrontSection, task: Mapping[str, Any], fields: Mapping[str, Any], folder: Path
) -> PlannedTask:
    own = {
        key: given.get(task["name"]) if isinstance(given := getattr(table, key), dict) else given
        for key in spec.ReferenceFrontSection.model_fields
    }
    given, count = own.pop("front"), len(task["senses"])
    own = {key: task.get(key) if point is None else point for key, point in own.items()}
    front, source = task.get("front"), "problem"
    with at("front"):
        if given == UNION:
            front = None
        elif isinstance(given, list):
            front, source = given, "array"
        elif given and FUNCTION.fullmatch(given):
            source = f"function {given}"
        elif given:
            name = re.sub(r"\{(\w+)\}", lambda match: str(fields.get(match[1], match[0])), given)
            front, source = _read(folder / name), f"file {name}"
        if front is not None:
            with at(source):
                _check_front(front, count)
    for key, point in own.items():
        if point is not None and len(point) != count:
            raise InputError(f"{key}: it has {len(point)} values, for {count} objective(s)")
    _check_order(own, front, task["senses"])
    return PlannedTask.model_validate({**task, **own, "front": front, "source": source if front else None})


def _read(path: Path) -> Any:
    if path.suffix.lower() != ".npy":
        if re.match(r",?0,1(,2)?(,3)?[\d,]*\s*\n[^\n]*\.", text := read_text(path)):
            raise InputError(
                f"{path}: line 1 may be a point or pandas's numbering of the columns; "
                "delete it, or write the point with decimals, as in 0.0,1.0"
            )
        try:
            return table_rows(text)
        except ValueError as error:
            raise InputError(f"{path}: {error}") from None
    import numpy as np

    try:
        array = np.load(path, mmap_mode="r", allow_pickle=False)
        if array.size > MAX_FRONT_VALUES:
            raise InputError(f"{path}: it has more values than the limit of {MAX_FRONT_VALUES:,}")
        return array.astype(float, casting="same_kind").tolist()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (ValueError, TypeError, AttributeError, EOFError):
        raise InputError(f"{path}: this is not an array of numbers from numpy.save") from None


def _check_front(front: Any, objectives: int) -> None:
    if objectives == 1:
        raise InputError("a task with one objective has an optimum, not a front")
    if not isinstance(front, list) or not front:
        raise InputError("it holds no point")
    if len(front) * objectives > MAX_FRONT_VALUES:
        raise InputError(f"it has more values than the limit of {MAX_FRONT_VALUES:,}")
    for number, point in enumerate(front, start=1):
        size = len(point) if isinstance(point, list) else 1
        if size != objectives:
            raise InputError(f"point {number} has {size} value(s), and the task has {objectives} objectives")
        if not all(isinstance(value, int | float) and math.isfinite(value) for value in point):
            raise InputError(f"point {number} holds something other than finite numbers")


def _check_order(own: Mapping[str, Any], front: Any, senses: Sequence[str]) -> None:
    """A nadir or a reference point on the wrong side would turn the scale over, or make every volume 0."""
    for place, sense in enumerate(senses):
        sign = -1 if sense == "maximize" else 1
        costs = [sign * point[place] for point in front or ()]
        ends = {"ideal": min(costs, default=math.nan), "nadir": max(costs, default=math.nan)}
        ends |= {key: sign * point[place] for key, point in own.items() if point}
        for key in ("nadir", "reference_point"):
            stated = own[key] or (key == "nadir" and own["ideal"])
            if stated and ends[key] <= ends["ideal"]:
                raise InputError(
                    f"{key}: objective {place + 1} is to {sense}, so {sign * ends[key]:g} "
                    f"must be worse than the ideal, {sign * ends['ideal']:g}"
                )
