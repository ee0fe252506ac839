"""Writing a run's record. Every evaluation is written at once, and those that tell nothing are dropped later."""

import os
from pathlib import Path

import numpy as np

from solverbench_worker.problems.variables import Floats
from solverbench_worker.records import evaluation_log
from solverbench_worker.records.evaluation_log import Block

try:
    import moocore
except ImportError:  # a program's own Python need have only NumPy
    moocore = None

MOST_UNSIFTED = 8_000_000  # bytes


class Journal:
    def __init__(self, path: Path, budget: int | None, limit: int = 64_000_000) -> None:
        """`limit` is the size that the file should stay below."""
        self.path, self._limit = path, limit
        self._checkpoints = evaluation_log.checkpoints(budget)
        self._file = -1
        self._replace(evaluation_log.MAGIC)

    def add(self, kind: int, task: int, rows: Floats) -> None:
        self.write(Block(kind, task, rows.shape[1], rows.tobytes()).to_bytes())

    def write(self, block: bytes) -> None:
        if os.write(self._file, block) < len(block):
            raise OSError(f"the disk of {self.path.parent} is full")
        self._size += len(block)
        if self._size > self._sift_at:
            self.sift()

    def fault(self, text: str, kind: int = evaluation_log.FAULT) -> None:
        # By its path, since a forked process may hold a file that has since been replaced.
        with self.path.open("ab") as file:
            file.write(Block(kind, 0, 0, text.encode(errors="replace")).to_bytes())

    def sift(self) -> None:
        blocks = [
            block._replace(data=self._telling(block).tobytes())
            if block.kind == evaluation_log.TRAIL
            else block
            for block in evaluation_log.joined(self.path.read_bytes())
        ]
        self._replace(evaluation_log.MAGIC + b"".join(block.to_bytes() for block in blocks))

    def close(self) -> None:
        self.sift()
        os.close(self._file)
        self._file = -1

    def _replace(self, content: bytes) -> None:
        fresh = self.path.with_suffix(".new")
        fresh.write_bytes(content)
        fresh.replace(self.path)
        old, self._file = self._file, os.open(self.path, os.O_WRONLY | os.O_APPEND)
        if old >= 0:
            os.close(old)
        self._size = len(content)
        room = self._limit - self._size
        self._sift_at = self._size + max(min(MOST_UNSIFTED, room // 2), self._limit // 50)

    def _telling(self, block: Block) -> Floats:
        """The rows from which the front and the least violation follow, after any number of evaluations."""
        rows = np.frombuffer(block.data).reshape(-1, block.width)
        violation = rows[:, evaluation_log.VIOLATION]
        keep = _records(violation)
        last_by_checkpoint = (
            np.searchsorted(rows[:, evaluation_log.EVALUATIONS], self._checkpoints, "right") - 1
        )
        keep[last_by_checkpoint] = True
        keep[[0, -1]] = True
        feasible = np.flatnonzero(violation == 0)
        costs = rows[feasible, evaluation_log.COSTS :]
        if costs.shape[1] == 1:
            keep[feasible[_records(costs[:, 0])]] = True
        elif len(feasible):
            keep[feasible[_unbeaten_so_far(costs)]] = True
        return rows[keep]


def _unbeaten_so_far(costs: Floats) -> np.ndarray:
    """Which points no earlier one equals or dominates."""
    if moocore is not None:  # with its turn as one more objective, a point is dominated only by earlier ones
        return moocore.is_nondominated(np.column_stack([costs, np.arange(len(costs))]))
    unbeaten, left = np.zeros(len(costs), dtype=bool), np.arange(len(costs))
    while len(left):
        first, left = left[0], left[1:]
        unbeaten[first] = True
        left = left[(costs[left] < costs[first]).any(axis=1)]
    return unbeaten


def _records(values: Floats) -> np.ndarray:
    return values < np.minimum.accumulate(np.append(np.inf, values))[:-1]
