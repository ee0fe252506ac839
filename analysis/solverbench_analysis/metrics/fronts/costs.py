"""Objectives as costs, and the part of a reference front that counts. A campaign file is checked with these."""

from collections.abc import Sequence

import moocore
import numpy as np
from numpy.typing import NDArray

from solverbench_analysis.study.task_record import TaskRecord

Floats = NDArray[np.floating]


def signs(senses: Sequence[str]) -> Floats:
    """Objectives times these are costs, and the other way round."""
    return np.array([-1.0 if sense == "maximize" else 1.0 for sense in senses])


def non_dominated(costs: Floats) -> Floats:
    """Each point once."""
    if len(costs) < 2:
        return costs
    return costs.min(axis=0, keepdims=True) if costs.shape[1] == 1 else moocore.filter_dominated(costs)


def front_and_ends(task: TaskRecord) -> tuple[Floats, Floats, Floats]:
    """The reference front without dominated or repeated rows, the ideal and the nadir. What is unknown is NaN."""
    sign = signs(task.senses)
    rows = sign * np.array(task.front or [], dtype=float).reshape(-1, len(sign))
    front = non_dominated(np.unique(rows, axis=0))  # sorted, since the order breaks ties in the spread
    known = front if len(front) else np.full((1, len(sign)), np.nan)
    ideal = sign * task.ideal if task.ideal else known.min(axis=0)
    nadir = sign * task.nadir if task.nadir else known.max(axis=0)
    return front, ideal, nadir


def is_flat(ideal: Floats, nadir: Floats) -> NDArray[np.bool_]:
    """Whether each objective has one value on the whole front, but for rounding, and so gets no scale from it."""
    return nadir - ideal <= 1e-12 * np.fmax(abs(ideal), abs(nadir))
