"""What the store takes and gives, in place of its rows. Times are seconds since the epoch, on the database's clock.

The records that are made once for every cell are named tuples, which are the cheapest to make.
"""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from solverbench_worker.reading.result import Result
    from solverbench_worker.records.execution import Execution

MIXED = "mixed"  # in place of the hardware class of a campaign that uses several
UNPLACED = ""  # in place of the class of such a campaign's cell, until it is given one


class CampaignState(StrEnum):
    """`lifecycle.states` says which may follow which."""

    ACTIVE = "active"
    PAUSED = "paused"
    CANCELLED = "cancelled"
    SUPERSEDED = "superseded"  # by an edited plan from the same file
    FAILED = "failed"
    DONE = "done"

    @property
    def is_unfinished(self) -> bool:
        return self in (CampaignState.ACTIVE, CampaignState.PAUSED)


class Phase(StrEnum):
    TUNING = "tuning"
    TEST = "test"


class CellState(StrEnum):
    PENDING = "pending"
    QUEUED = "queued"
    RUNNING = "running"
    HELD = "held"  # its run failed, on a worker that is not yet known to be sound
    DONE = "done"
    CANCELLED = "cancelled"  # withdrawn by a race


class WorkerState(StrEnum):
    ACTIVE = "active"
    FULL = "full"  # its disk is
    DRAINING = "draining"
    LEFT = "left"


@dataclass(frozen=True)
class CampaignRecord:
    id: int
    name: str
    origin: str  # a hash of the host and path that it came from
    plan_hash: str
    revision: int  # counts submissions of this plan
    state: CampaignState
    phase: Phase
    hardware_class: str | None  # None until a worker that suits it joins
    threads: int
    priority: int
    cells_to_come: int  # an upper estimate of those not yet made
    changes: list[str]  # why it is exploratory
    error: str | None
    verdict: str | None
    submitted_at: float
    touched_at: float  # when it was last submitted, resumed or retried
    finished_at: float | None
    needs: dict[str, dict[str, int]] | None = None  # by algorithm, of those that have any
    classes: list[str] | None = None  # those that a mixed campaign names; none for any
    class_wait: float | None = None  # seconds, for a class without workers
    cells_together: int | None = None  # those of one test instance

    @property
    def is_mixed(self) -> bool:
        return self.hardware_class == MIXED

    def takes(self, hardware_class: str, threads: int) -> bool:
        """Whether workers of this class, with this many threads a slot, are given its cells."""
        if not self.is_mixed:
            return hardware_class == self.hardware_class
        return threads == self.threads and (not self.classes or hardware_class in self.classes)


@dataclass(frozen=True)
class NewWorker:
    """What a worker says of itself when it joins."""

    name: str
    hardware_class: str
    slots: int
    threads: int
    oversubscribed: bool
    speed: float
    hardware: dict[str, Any]  # the machine's description, a JSON document
    has: dict[str, int] | None = field(default=None, kw_only=True)  # how many of each kind of device


@dataclass(frozen=True)
class WorkerRecord(NewWorker):
    id: int
    version: str
    state: WorkerState
    joined_at: float
    seen_at: float
    silent: float  # seconds since it was last heard of


@dataclass(frozen=True)
class SteppedAside:
    """A worker that gets no more of a campaign's cells of one algorithm, or of any."""

    campaign_id: int
    campaign: str
    worker_id: int
    worker: str
    algorithm: str | None  # None: any
    reason: str  # its first line stands alone


class OnlineClass(NamedTuple):
    """A hardware class, with the slots of its workers that are online."""

    hardware_class: str
    threads: int
    slots: int


class LeaderRecord(NamedTuple):
    """The copy of a service that is in charge, or last was."""

    name: str
    version: str
    trouble: str | None  # what it is waiting for
    alive: bool


class CellRecord(NamedTuple):
    id: int
    setup_id: int
    instance: int  # an index into the plan's instances
    seed: int
    position: int  # in the run order; in a race, the block
    cap: float | None
    status: str | None
    run_id: int | None


class ClaimRecord(NamedTuple):
    """A cell as the slot that has claimed it sees it."""

    id: int
    campaign_id: int
    setup_id: int
    instance: int
    seed: int
    key: bytes
    reading: bytes
    cap: float | None
    run_id: int | None  # an earlier run whose output only needs reading again
    revision: int  # of the campaign


class CellUnderWay(NamedTuple):
    """A queued or running cell, as the coordinator sees it."""

    id: int
    campaign_id: int
    state: CellState
    queued_at: float
    lease_until: float  # 0 if it has never been claimed
    faults: int
    hardware_class: str | None = None  # None: its campaign's


class HeldCells(NamedTuple):
    """One worker's held cells of one algorithm."""

    worker_id: int
    algorithm: str
    cells: int
    instances: int
    setups: int
    last: int  # a cell's id


class RunningCellRecord(NamedTuple):
    id: int
    campaign_id: int
    worker_id: int
    name: str  # of its setup
    instance: int
    seed: int
    attempts: int
    seconds: float


class EndedCell(NamedTuple):
    """A cell that is done, with what a user knows it by."""

    id: int
    run_id: int | None  # a lost cell has none
    name: str  # of its setup
    phase: Phase
    instance: int
    seed: int
    status: str
    objective: float | None
    detail: str | None
    ended: float | None


class RunRecord(NamedTuple):
    """A line of the run table: a cell that has ended, and its run. From `run` on, a cell without one has None."""

    id: int
    setup_id: int
    instance: int
    seed: int
    status: str
    used: bool
    key: bytes
    position: int
    cap: float | None
    run: int | None
    objective: float | None
    wall_time: float | None
    cpu_time: float | None
    peak_memory: int | None
    exit_code: int | None
    wait_time: float | None
    steal_time: float | None
    swapped: bool | None
    disturbed: bool | None
    answer: str | None
    detail: str | None  # or, with no run, the fault that lost the cell
    measures: str | None  # JSON, with Python's spelling of infinity
    code_hash: str | None
    git_commit: str | None
    worker_id: int | None
    hardware_class: str | None
    finished_at: float | None


class RunOrigin(NamedTuple):
    """Where, when and under what cap a solver ran. A run that is only read again keeps these."""

    cap: float | None
    git_commit: str | None
    worker_id: int
    finished_at: float | None = None  # None: when it is stored
    read_set_id: int | None = None


class StoredRun(NamedTuple):
    """A run as it is needed to read its output again."""

    origin: RunOrigin
    execution: "Execution"
    void: bool  # if it is a failure, that has not been shown to be the algorithm's own


class NewRun(NamedTuple):
    """What a slot stores for the cell that it has claimed."""

    claim: ClaimRecord
    code_hash: str
    origin: RunOrigin
    execution: "Execution"
    result: "Result"
    validator_read_set_id: int | None = None


class Tally(NamedTuple):
    states: dict[str, int]  # cells by state, with those done that were `reused`
    statuses: dict[str, int]  # cells that are done, by status, the commonest first


class Pace(NamedTuple):
    """Of a campaign's latest runs. With none, all four are 0."""

    runs: int
    first: float  # when the first began
    last: float  # when the last ended
    mean_time: float
