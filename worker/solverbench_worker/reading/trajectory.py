"""The improvements of an anytime run."""

import math

from solverbench_worker.records.job import Sense

Point = tuple[float, int | None, float]  # time, evaluations, objective

TOLERANCE = 1e-6
MEASURES = ("time_to_best", "time_to_target", "evaluations_to_best", "evaluations_to_target")


def better(new: float, old: float, sense: Sense | None) -> bool:
    """Without a sense, a later value replaces an earlier one."""
    return new != old if sense is None else new < old if sense == "minimize" else new > old


def agree(claimed: float, actual: float) -> bool:
    """Equal, apart from rounding in arithmetic or in print (to six digits, or to two decimals or more)."""
    if claimed == actual or not (math.isfinite(claimed) and math.isfinite(actual)):
        return claimed == actual
    if claimed == float(f"{actual:.6g}"):
        return True
    if float(claimed).is_integer() and float(actual).is_integer() and abs(actual) < 2**53:
        return False
    rounded = (round(actual, decimals) for decimals in range(2, 10))
    return math.isclose(claimed, actual, rel_tol=TOLERANCE, abs_tol=1e-9) or claimed in rounded


def ending_at(points: list[Point], last: Point, sense: Sense | None) -> list[Point]:
    """The trajectory once its true end is known: better claims go, and a rounded one gives its time."""
    value = last[2]
    kept = [point for point in points if point[2] == value or better(value, point[2], sense)]
    first = next((point for point in points if point[2] == value), None)
    first = first or next((point for point in reversed(points) if agree(point[2], value)), last)
    earlier = [point for point in kept if point[2] != value and point is not first and point[0] <= first[0]]
    return [*earlier, (first[0], first[1], value)]


def measures(points: list[Point], target: float | None, sense: Sense | None) -> dict[str, float]:
    """Time and evaluations to the best value, and to the target if it was reached."""
    if not points:
        return {}
    marks = {"best": points[-1]}
    if target is not None and sense is not None:
        reached = (point for point in points if not better(target, point[2], sense))
        if point := next(reached, None):
            marks["target"] = point
    times = {f"time_to_{name}": time for name, (time, _, _) in marks.items()}
    return times | {f"evaluations_to_{name}": float(n) for name, (_, n, _) in marks.items() if n is not None}
