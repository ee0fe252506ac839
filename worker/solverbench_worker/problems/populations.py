"""The populations that an algorithm says it holds. It names the points, and the harness knows their values."""

import bisect
import struct
from array import array
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from solverbench_worker.problems.journal import Journal
from solverbench_worker.problems.variables import Floats
from solverbench_worker.records import evaluation_log

_KEY = struct.Struct("q")


class _Held(NamedTuple):
    state: Floats  # the first columns of a row
    points: Callable[[], Floats]
    evaluated: int  # how many points had been evaluated by then


class Populations:
    def __init__(self, journal: Journal, task: int, budget: int | None, frames: int, most: int) -> None:
        """At most `frames` populations are stored with their points, each thinned to `most`."""
        self._journal, self._task, self._most = journal, task, most
        self._checkpoints = evaluation_log.checkpoints(budget)
        # The last frame is the one at the end of the run.
        self._frames_due = np.linspace(1, budget or 1, frames)[:-1].tolist()
        self._filming, self._filmed = frames > 0, 0.0
        # For every evaluation, its point's hash and then its values. One array, which no SIGINT can misalign.
        self._known, self._width = array("d"), 1
        self._recent: deque[Floats] = deque(maxlen=most)  # rows with their points, since the last frame
        self._held: _Held | None = None

    def evaluated(self, rows: Floats, points: Floats) -> None:
        known = np.column_stack(
            [np.array(_keys(points), dtype=np.int64), rows[:, evaluation_log.VIOLATION :].view(np.int64)]
        )
        self._width = known.shape[1]
        self._known.frombytes(known.tobytes())
        if self._filming and self._held is None:
            self._recent.extend(np.hstack([rows, points]))
            if self._frames_due and rows[-1, evaluation_log.EVALUATIONS] >= self._frames_due[0]:
                self._film_recent()

    def evaluated_one(self, row: bytes, point: Floats) -> None:
        if self._filming:
            self.evaluated(np.frombuffer(row)[None], point[None])
            return
        known = _KEY.pack(hash((point + 0.0).tobytes())) + row[8 * evaluation_log.VIOLATION :]
        self._width = len(known) // 8
        self._known.frombytes(known)

    def hold(self, state: Floats, points: Callable[[], Floats]) -> None:
        count = state[evaluation_log.EVALUATIONS]
        if self._held is not None:
            before = self._held.state[evaluation_log.EVALUATIONS]
            if bisect.bisect_left(self._checkpoints, before) < bisect.bisect_left(self._checkpoints, count):
                self._store(self._held)
        self._held = _Held(state, points, len(self._known) // self._width)
        if self._frames_due and count >= self._frames_due[0]:
            self._film_held(self._held)

    def close(self) -> None:
        if self._held is not None:
            self._store(self._held)
            if self._filming:
                self._film_held(self._held)
        elif self._recent:
            self._film_recent()

    def _store(self, held: _Held) -> None:
        self._journal.add(evaluation_log.POPULATION, self._task, self._rows(held, held.points()))

    def _film_held(self, held: _Held) -> None:
        points = held.points()
        self._film(np.hstack([self._rows(held, points), points]))

    def _film_recent(self) -> None:
        rows = np.array(self._recent)
        rows[:, : evaluation_log.VIOLATION] = rows[-1, : evaluation_log.VIOLATION]
        self._recent.clear()
        self._film(rows)

    def _film(self, rows: Floats) -> None:
        count = rows[0, evaluation_log.EVALUATIONS]
        self._frames_due = [due for due in self._frames_due if due > count]
        if count > self._filmed:
            self._filmed = count
            chosen = np.linspace(0, len(rows) - 1, min(len(rows), self._most)).round().astype(int)
            self._journal.add(evaluation_log.FRAME, self._task, rows[chosen])

    def _rows(self, held: _Held, points: Floats) -> Floats:
        """Each point's latest values when it was held, or NaN for one that had not been evaluated."""
        table = np.frombuffer(self._known).reshape(-1, self._width)[: held.evaluated]
        known, values = table[:, 0].view(np.int64), table[:, 1:]
        wanted, inverse = np.unique(_keys(points), return_inverse=True)
        latest, end, reach = np.full(len(wanted), -1), len(known), 1024
        while end > 0 and (latest < 0).any():  # backwards, since most of a population is recent
            start = max(0, end - reach)
            places = np.minimum(np.searchsorted(wanted, known[start:end]), len(wanted) - 1)
            hits = np.flatnonzero(wanted[places] == known[start:end])
            np.maximum.at(latest, places[hits], start + hits)
            end, reach = start, 2 * reach
        found = np.where(latest[:, None] >= 0, values[latest], np.nan)[inverse]
        return np.hstack([np.tile(held.state, (len(points), 1)), found])


def _keys(points: Floats) -> list[int]:
    rows = np.ascontiguousarray(points + 0.0)  # -0.0 is 0.0
    return list(map(hash, rows.view(f"V{8 * rows.shape[1]}").ravel().tolist()))
