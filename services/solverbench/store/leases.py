"""An attempt's hold on a cell. Every write is fenced by the attempt's token, so a cell gets one result."""

import functools
import secrets
from collections.abc import Sequence

import sqlalchemy as sa

from solverbench.store import aside, connections
from solverbench.store.database import Database, Prepared
from solverbench.store.records import CampaignState, CellState, ClaimRecord, NewRun
from solverbench.store.runs import columns
from solverbench.store.schema import campaigns, cells, runs
from solverbench_analysis.study.statuses import RunStatus

c = cells.c
CELL, TOKEN = sa.bindparam("cell", type_=sa.BigInteger), sa.bindparam("attempt", type_=sa.BigInteger)
RUNNING = c.state + "" == CellState.RUNNING  # as an expression, so that the planner goes by the id
OURS = sa.and_(c.id == CELL, c.token == TOKEN, RUNNING)
MOST_GROUPS = 1024
CLAIM_WIDTH = len(ClaimRecord._fields)  # Postgres returns one column more
RUN_FIELDS = [column for column in runs.c if column.name not in ("id", "void", "finished_at")]


def new_token(group: int) -> int:
    """Random, but for the number of the worker's group of slots, by which `release` knows that group's cells."""
    return secrets.randbits(52) * MOST_GROUPS + group


class Leases:
    """The statements are built once, since they run for every cell."""

    def __init__(
        self, db: Database, worker_id: int, hardware_class: str, seconds: float, max_attempts: int
    ) -> None:
        self.db, self.hardware_class, self.max_attempts = db, hardware_class, max_attempts
        campaign = campaigns.c
        wanted = sa.exists().where(
            campaign.id == c.campaign_id,
            campaign.state == CampaignState.ACTIVE,
            sa.func.coalesce(c.hardware_class, campaign.hardware_class) == hardware_class,
        )
        revision = sa.literal_column(
            "(SELECT revision FROM campaigns WHERE campaigns.id = cells.campaign_id)", sa.Integer
        )
        queued, barred = (c.state + "" == CellState.QUEUED) & wanted, aside.bars(worker_id)
        self._decline = sa.update(cells).where(c.id == CELL, queued, barred).values(queued_at=db.now)
        # The second case is our own claim, whose answer was lost in an outage.
        free = (queued & ~barred) | (RUNNING & (c.token == TOKEN))
        attempts = c.attempts + sa.case((RUNNING, 0), else_=1)
        claim = (
            sa.update(cells)
            .where(c.id == CELL, free)
            .values(state=CellState.RUNNING, token=TOKEN, worker_id=worker_id, attempts=attempts)
            .values(claimed_at=db.now, lease_until=db.now + seconds)
            .returning(c.id, c.campaign_id, c.setup_id, c.instance, c.seed, c.key, c.reading, c.cap, c.run_id)
            .returning(revision.label("revision"))
        )
        if db.is_postgres:
            # No slot waits for the disk to start a cell. A claim that a crash undoes fails its next renewal.
            claim = claim.returning(sa.literal_column("set_config('synchronous_commit', 'off', true)"))
        self._claim = Prepared(db, claim)
        fields = {column.name: sa.bindparam(f"run_{column.name}", type_=column.type) for column in RUN_FIELDS}
        # A run that was only read again keeps the time at which it ran.
        finished_at = sa.func.coalesce(sa.bindparam("run_finished_at", type_=sa.Double), db.now)
        finish = (
            sa.update(cells).where(OURS).values(state=CellState.DONE, status=fields["status"], run_id=c.id)
        )
        self._record = sa.insert(runs).values(id=CELL, finished_at=finished_at, **fields)
        finished = finish.returning(c.id).cte("finished")
        finish_and_record = sa.insert(runs).from_select(
            ["id", "finished_at", *fields], sa.select(finished.c.id, finished_at, *fields.values())
        )
        steps = [finish_and_record] if db.is_postgres else [finish, self._record]
        self._commit = [Prepared(db, step) for step in steps]

    def claim(self, cell: int, token: int) -> ClaimRecord | None:
        row = self._claim.row({"cell": cell, "attempt": token})
        return None if row is None else ClaimRecord._make(row[:CLAIM_WIDTH])

    def decline(self, cell: int) -> bool:
        """Whether the cell still waits, for a worker other than this one. If so, its time in the queue starts again."""
        return self.db.write(self._decline, {"cell": cell}) == 1

    def commit(self, cell: int, token: int, run: NewRun) -> None:
        """Store the result and end the cell, both or neither."""
        values = {"cell": cell, "attempt": token} | self._parameters(run)
        if self.db.is_postgres:
            self._commit[0].write(values)
            return
        finish, record = self._commit
        with self.db.transaction():
            if finish.write(values):
                record.write(values)

    def hold(self, cell: int, token: int, run: NewRun) -> None:
        """Store a failure that is not to count yet."""
        with self.db.transaction():
            holding = sa.update(cells).where(OURS).values(state=CellState.HELD, run_id=cell)
            if self.db.write(holding, {"cell": cell, "attempt": token}):
                self.db.write(self._record.values(void=True), self._parameters(run) | {"cell": cell})

    def excuse_once(self, cell: int, token: int, fault: str) -> bool:
        """Hand the cell back, unless this fault has struck it before. It uses up none of its attempts."""
        excusing = sa.update(cells).where(OURS, c.fault.is_distinct_from(fault))
        excusing = excusing.values(state=CellState.PENDING, fault=fault)
        return self.db.write(excusing, {"cell": cell, "attempt": token}) == 1

    def shelve(self, cell: int, token: int, run: NewRun) -> None:
        """Hand the cell back with a run that could not be read, so that mending the reader reruns no solver."""
        with self.db.transaction():
            shelved = sa.update(cells).where(OURS).values(state=CellState.PENDING, run_id=-cell)
            if self.db.write(shelved, {"cell": cell, "attempt": token}):
                unread = self._parameters(run) | {"run_reading": b""}
                self.db.write(sa.delete(runs).where(runs.c.id == -cell))
                self.db.write(self._record.values(void=True), unread | {"cell": -cell})

    def _parameters(self, run: NewRun) -> dict[str, object]:
        return {f"run_{name}": value for name, value in columns(run, self.hardware_class).items()}

    def hand_back(self, cell: int, token: int) -> None:
        self.db.write(
            sa.update(cells).where(OURS).values(state=CellState.PENDING), {"cell": cell, "attempt": token}
        )

    def give_up(self, cell: int, token: int, fault: str) -> None:
        self.db.write(_faulted(OURS, fault, self.max_attempts), {"cell": cell, "attempt": token})


_HELD = (
    c.id.in_(sa.bindparam("ids", expanding=True))
    & c.token.in_(sa.bindparam("tokens", expanding=True))
    & RUNNING
)


@functools.lru_cache(maxsize=4)
def _renewal(now: sa.ColumnElement[float], seconds: float) -> sa.Executable:
    unlocked = sa.select(c.id).where(_HELD).with_for_update(key_share=True, skip_locked=True).correlate(None)
    return sa.update(cells).where(c.id.in_(unlocked)).values(lease_until=now + seconds).returning(c.token)


def renew(db: Database, attempts: Sequence[tuple[int, int]], seconds: float) -> set[int]:
    """Extend the leases of these cells and tokens. Returns the tokens that still hold their cells.

    A cell that someone has locked is left for next time, so that it holds up no other and makes no deadlock.
    """
    if not attempts:
        return set()
    held = {"ids": [cell for cell, _ in attempts], "tokens": [token for _, token in attempts]}
    kept = set(db.scalars(_renewal(db.now, seconds), held))
    if len(kept) < len(attempts):
        kept.update(db.scalars(sa.select(c.token).where(_HELD), held))
    return kept


def reap(db: Database, max_attempts: int, margin: float = 0.0) -> int:
    """Take back the cells whose leases have run out, and with them those of the same worker that are about to."""
    gone = sa.select(c.worker_id).where(c.state == CellState.RUNNING, c.lease_until < db.now).correlate(None)
    silent = (c.state == CellState.RUNNING) & c.worker_id.in_(gone) & (c.lease_until < db.now + margin)
    if connections.are_used_up(db):  # which is no fault of a cell
        return db.write(sa.update(cells).where(silent).values(state=CellState.PENDING))
    return _requeue_or_lose(db, silent, "its worker stopped answering", max_attempts)


def release(
    db: Database, worker_id: int, fault: str | None, max_attempts: int, group: int | None = None
) -> None:
    """Take back a worker's cells at once, or one group's: it is leaving or, with a fault, the group has died."""
    its = (c.state == CellState.RUNNING) & (c.worker_id == worker_id)
    if group is not None:
        its &= c.token % MOST_GROUPS == group
    if fault:
        _requeue_or_lose(db, its, fault, max_attempts)
    else:
        db.write(sa.update(cells).where(its).values(state=CellState.PENDING))


def _requeue_or_lose(db: Database, chosen: sa.ColumnElement[bool], fault: str, max_attempts: int) -> int:
    """Share out the blame among cells that died together, so that one which kills workers takes no other with it.

    A cell is lost only if it has died more often than any beside it. Those that tie on their last attempt
    become suspects, and are queued one at a time.
    """
    with db.transaction():
        dead = db.rows(sa.select(c.id, c.worker_id, c.faults).where(chosen).order_by(c.id).with_for_update())
        for worker_id in {cell.worker_id for cell in dead}:
            together = [cell for cell in dead if cell.worker_id == worker_id]
            most = max(cell.faults for cell in together)
            worst = [cell.id for cell in together if cell.faults == most]
            back = (
                sa.update(cells)
                .where(c.id.in_([cell.id for cell in together]), RUNNING)
                .values(state=CellState.PENDING)
            )
            if most >= max_attempts or (most + 1 == max_attempts and len(worst) == 1):
                db.write(_faulted(c.id.in_(worst), fault, max_attempts))
                db.write(back)
            else:
                db.write(back.values(faults=c.faults + 1, fault=fault))
    return len(dead)


def _faulted(chosen: sa.ColumnElement[bool], fault: str, max_attempts: int) -> sa.Update:
    last = c.faults + 1 >= max_attempts
    return (
        sa.update(cells)
        .where(chosen)
        .values(faults=c.faults + 1, fault=fault, run_id=sa.case((~last, c.run_id)))
        .values(
            state=sa.case((last, CellState.DONE), else_=CellState.PENDING),
            status=sa.case((last, RunStatus.LOST)),
        )
    )
