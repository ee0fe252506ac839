"""The record of a run on a problem: blocks of numbers, appended to a file so that they outlive a killed cell.

A row holds the columns below, then the task's costs (objectives, negated where they are maximised) and, in
some kinds of block, the point itself.
"""

import struct
from array import array
from collections.abc import Iterator
from typing import NamedTuple

MAGIC = b"SBF1"
# EVALUATIONS is the budget spent so far, and FEASIBLE is that times the share of feasible points.
EVALUATIONS, TIME, FEASIBLE, VIOLATION, COSTS = range(5)

# TRAIL: every evaluation that was the best, on the front or the least infeasible at its time, and some others.
# POPULATION: what the algorithm held, at CHECKPOINTS even steps through the budget and at the end.
# FRAME: a population with its points. BEST: the best point of one objective. FAULT: why the run is invalid.
# COUNTS: one row of `Counts`, where a pooled budget or partial evaluations keep the trail from giving them.
# PROBLEM_FAULT: how the problem itself failed. Such a run is never stored.
TRAIL, POPULATION, FRAME, BEST, FAULT = range(5)
COUNTS, PROBLEM_FAULT = 16, 17
CHECKPOINTS = 20

_HEAD = struct.Struct("<HHII")  # kind, task, width, bytes


class Block(NamedTuple):
    kind: int
    task: int
    width: int
    data: bytes  # doubles, row by row; for a fault, text

    def to_bytes(self) -> bytes:
        return head(self.kind, self.task, self.width, len(self.data)) + self.data


class Counts(NamedTuple):
    charged: float  # to the budget that the task draws on: by all the tasks, if it is pooled
    time: float
    spent: float  # by this task
    points: float  # that were evaluated in full
    feasible_points: float
    objective_values: float  # how many single values the algorithm was given
    constraint_values: float

    def to_block(self, task: int) -> Block:
        return Block(COUNTS, task, len(self), array("d", self).tobytes())


def head(kind: int, task: int, width: int, size: int) -> bytes:
    """What precedes a block's data, which are `size` bytes."""
    return _HEAD.pack(kind, task, width, size)


def is_record(content: bytes | None) -> bool:
    return content is not None and content.startswith(MAGIC)


def blocks(content: bytes) -> Iterator[Block]:
    """A last block that a kill cut short is left out."""
    start = len(MAGIC)
    while start + _HEAD.size <= len(content):
        kind, task, width, size = _HEAD.unpack_from(content, start)
        start += _HEAD.size + size
        if start <= len(content):
            yield Block(kind, task, width, content[start - size : start])


def joined(content: bytes) -> list[Block]:
    """One block for each kind and task. Of best points and counts the last is kept, and of faults the first."""
    parts: dict[tuple[int, int, int], list[bytes]] = {}
    for kind, task, width, data in blocks(content):
        parts.setdefault((kind, task, width), []).append(data)
    kept = {BEST: slice(-1, None), COUNTS: slice(-1, None), FAULT: slice(1)}
    return [Block(*key, b"".join(data[kept.get(key[0], slice(None))])) for key, data in parts.items()]


def timeless(content: bytes) -> list[Block]:
    """The record with every time set to 0, so that two runs can be compared."""
    found = []
    for block in joined(content):
        if block.width:
            values = array("d", block.data)
            values[TIME :: block.width] = array("d", bytes(len(block.data) // block.width))
            block = block._replace(data=values.tobytes())
        found.append(block)
    return found


def checkpoints(budget: int | None) -> list[int]:
    """The counts of evaluations at which the population and the share of feasible points are known."""
    if budget is None:
        return sorted({round(1.25**power) for power in range(20, 130)})
    return sorted({budget * step // CHECKPOINTS for step in range(1, CHECKPOINTS + 1)} - {0})
