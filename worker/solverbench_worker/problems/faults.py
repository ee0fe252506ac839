"""Describing a failure of the problem itself, which stops the campaign and counts against no algorithm."""

import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from solverbench_worker.problems.task import Task, violations
from solverbench_worker.problems.variables import BadProblem, Floats

MOST_POINTS, LONGEST_POINT, MOST_FRAMES = 5, 4000, 15
_OUR_FOLDER = str(Path(__file__).parents[1])


def summary(error: BaseException) -> str:
    return str(error) if isinstance(error, BadProblem) else f"{type(error).__name__}: {error}"


def of_factory(error: BaseException) -> str:
    return "\n".join([f"its factory failed: {summary(error)}", *_frames(error)])


def of_evaluation(error: BaseException, task: Task, points: Floats) -> str:
    return "\n".join([summary(error), *_points(task.variables.decoded(points)), *_frames(error)])


def first_without_value(task: Task, costs: Floats, constraints: Floats) -> int:
    """The row that `violations` refuses."""
    for row in range(len(costs)):
        try:
            violations(costs[[row]], task.as_inequalities(constraints[[row]]))
        except BadProblem:
            return row
    return 0


def _points(points: Sequence[Any] | Floats) -> list[str]:
    """With every digit, so that the failure can be repeated."""
    shown = [repr(one.tolist() if isinstance(one, np.ndarray) else one) for one in points[:MOST_POINTS]]
    title = (
        "  at the point:" if len(points) == 1 else f"  in a batch of {len(points):,} points, which begins:"
    )
    return [title, *(f"    {text[:LONGEST_POINT]}" for text in shown)]


def _frames(error: BaseException) -> list[str]:
    """Without our own, which would only be in the way."""
    frames = [
        one for one in traceback.extract_tb(error.__traceback__) if not one.filename.startswith(_OUR_FOLDER)
    ]
    lines = "".join(traceback.format_list(frames[-MOST_FRAMES:])).splitlines()
    return ["  traceback:", *(f"  {line}" for line in lines)] if lines else []
