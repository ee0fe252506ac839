"""One slot's attempts: claim a cell, run it, commit the result. The same on a laptop and under Celery."""

import functools
import logging
import signal
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from solverbench.campaign.cells import Setup
from solverbench.campaign.plan import Algorithm, Plan
from solverbench.dispatch import disk_space, fitness
from solverbench.dispatch.admission import Admission, Verdict
from solverbench.dispatch.blame import Blame, is_sound
from solverbench.dispatch.granting import Granter, NoSeat
from solverbench.dispatch.jobs import Jobs
from solverbench.dispatch.slot_group import SlotGroup
from solverbench.dispatch.witness import Outdated, Witness
from solverbench.errors import CampaignDeleted
from solverbench.lifecycle import states
from solverbench.store import runs, too_large, workers
from solverbench.store.database import Database, Outage
from solverbench.store.leases import Leases, new_token
from solverbench.store.records import ClaimRecord, NewRun, RunOrigin
from solverbench_worker.errors import CampaignFault, JobEnding, SetupError, SlotError, ValidatorKilled
from solverbench_worker.machine.devices import Devices
from solverbench_worker.machine.scratch import disk_is_full
from solverbench_worker.reading.reader import is_outdated
from solverbench_worker.reading.result import Result
from solverbench_worker.records.job import Job
from solverbench_worker.slot.cancel import Cancel
from solverbench_worker.slot.slot import Slot

log = logging.getLogger(__name__)
T = TypeVar("T")
FIRST_PAUSE, LONGEST_PAUSE = 0.002, 0.5  # after passing on a cell, should the queue hold no other kind
SHUTDOWN_SIGNALS = (signal.SIGTERM, signal.SIGHUP, signal.SIGKILL)
SHUTDOWN_EXITS = {code for number in SHUTDOWN_SIGNALS for code in (-number, 128 + number)}
KILLED_EXITS = (-signal.SIGKILL, 128 + signal.SIGKILL)  # the second is a wrapping shell's
ENDING_PATIENCE = 5.0  # after a signal to the whole job, which is about to end this process too
KILLED = "its solver was killed from outside"
UNREAD = Result("no_result")


@dataclass(frozen=True)
class SlotTerms:
    """Where a slot works and on what terms."""

    worker_id: int
    hardware_class: str
    lease: float
    renew_every: float  # which is also how soon a cancelled cell is noticed
    max_attempts: int
    devices: Devices = field(default_factory=Devices)  # its worker's

    @property
    def connection_patience(self) -> float:
        """How long a sign of life may wait for the connection that slots share."""
        return min(self.lease / 6, workers.SILENCE / 3)


@dataclass
class CellAttempt:
    cell: int
    token: int
    cancel: threading.Event = field(default_factory=Cancel)
    algorithm: str | None = None  # whose set-up is in use; None while the validator's is
    unread: NewRun | None = None  # its run, should the reading fail


class Runner:
    def __init__(
        self,
        db: Database,
        terms: SlotTerms,
        slot: Slot,
        jobs: Jobs,
        pass_on: Callable[[int], None] | None = None,
        group: SlotGroup | None = None,
    ) -> None:
        """`pass_on` puts a cell back in the queue, where there are other workers to take it.

        Without a `group`, the slot is one of its own.
        """
        self.pass_on, self._pause = pass_on, FIRST_PAUSE
        self.db, self.terms, self.slot, self.jobs = db, terms, slot, jobs
        self.leases = Leases(db, terms.worker_id, terms.hardware_class, terms.lease, terms.max_attempts)
        self.attempt: CellAttempt | None = None
        self.admission: Admission | None = None  # in a worker, whose time and memory may be limited
        self.stopping = threading.Event()
        self.group = group or SlotGroup(db, terms)
        self._plan, self._setup = self.group.plan, self.group.setup
        self._witness = functools.lru_cache(maxsize=8)(functools.partial(Witness, db, jobs, self._plan))
        self.blame = Blame(db, terms.worker_id, self._plan)
        self.shortages = disk_space.Shortages(jobs.cache.root)
        self.granter = Granter(db, slot, terms.devices, terms.worker_id, terms.lease)
        self.repeater = fitness.Repeater(db, self.granter, jobs, self.blame, self.stopping)
        self.group.add(self)
        threading.Thread(target=self.repeater.run_when_idle, args=(terms.renew_every,), daemon=True).start()

    @property
    def busy(self) -> bool:
        return bool(self.attempt or self.repeater.under_way)

    def warm_up(self) -> None:
        """Start the supervisor now, or the first cells of a campaign would all wait for that at once."""
        fitness.why_nothing_runs(self.slot, self.jobs)

    def run(self, cell: int) -> None:
        """A stale or repeated message claims nothing, and so does no harm."""
        with self.repeater.turn:
            self._admit(cell)
            if self.blame.holding:
                self.repeater.run_due()
            if self.granter.pause:
                self.granter.make_way(self.stopping)

    def _admit(self, cell: int) -> None:
        if self.admission is None:
            self._attempt(cell)
            return
        try:
            verdict = self._persist(self.admission.consider, cell)
            if verdict is Verdict.CLAIM:
                self._attempt(cell)
        finally:
            self.admission.release()
        if verdict is Verdict.PASS_ON:
            self._pass_on(cell)

    def _attempt(self, cell: int) -> None:
        attempt = CellAttempt(cell, new_token(self.group.number))
        if (claim := self._persist(self.leases.claim, cell, attempt.token)) is None:
            self._decline(cell)
            return
        self.attempt, self._pause = attempt, FIRST_PAUSE
        try:
            if self.admission:
                self._persist(self.admission.note_claim)
            with self.slot.job_signals.watching(errors_only=True):
                if self.stopping.is_set() or not self._persist(self._perform, claim, attempt):
                    self._persist(self.leases.hand_back, cell, attempt.token)
        except JobEnding:
            self._hand_back(attempt)
            self.stopping.wait(ENDING_PATIENCE)
        except CampaignDeleted:
            log.info("cell %d: its campaign has been deleted", cell)
        except (Outdated, NoSeat):
            self._persist(self.leases.hand_back, cell, attempt.token)
        except CampaignFault as error:
            self._persist(states.fail, self.db, claim.campaign_id, runs.storable(str(error)))
            self._hand_back(attempt)
        except SetupError as error:
            self._persist(self.blame.step_aside, claim.campaign_id, attempt.algorithm, str(error))
            self._hand_back(attempt)
        except Outage:
            raise
        except Exception as error:
            if isinstance(error, SlotError) and error.is_full_disk:
                if not self.db.is_postgres:
                    raise  # with no other machine to try, every cell would be lost in turn
                if self.shortages.is_lasting((claim.campaign_id, claim.instance), error):
                    self._leave_to_roomier(claim, attempt, error)
                else:
                    self._wait_for_disk(attempt, error)
                return
            if trouble := fitness.why_nothing_runs(self.slot, self.jobs):
                self._persist(self.blame.step_aside, claim.campaign_id, None, trouble)
                self._hand_back(attempt)
                return
            log.warning("cell %d: %s", cell, error, exc_info=not isinstance(error, SlotError))
            self._persist(
                self.leases.give_up, cell, attempt.token, runs.storable(str(error)[:500]) or "a fault"
            )
        finally:
            self.attempt = None

    def stop(self) -> None:
        """From any thread: end the running solver and hand its cell back."""
        self.stopping.set()
        if attempt := self.attempt:
            attempt.cancel.set()
        self.repeater.cancel.set()

    def _decline(self, cell: int) -> None:
        """Leave to other workers a cell that this one has stepped aside for."""
        if self.pass_on and self._persist(self.leases.decline, cell):
            self._pass_on(cell)

    def _pass_on(self, cell: int) -> None:
        if self.pass_on:
            self.pass_on(cell)
            self.stopping.wait(self._pause)
            self._pause = min(2 * self._pause, LONGEST_PAUSE)

    def _hand_back(self, attempt: CellAttempt) -> None:
        if attempt.unread:
            self._persist(self.leases.shelve, attempt.cell, attempt.token, attempt.unread)
        self._persist(self.leases.hand_back, attempt.cell, attempt.token)

    def _leave_to_roomier(self, claim: ClaimRecord, attempt: CellAttempt, error: SlotError) -> None:
        log.warning("campaign %d: %s; leaving that instance to other workers", claim.campaign_id, error)
        reason = runs.storable(str(error)) or "no room"
        self._persist(
            too_large.note, self.db, claim.campaign_id, self.terms.worker_id, claim.instance, reason
        )
        self._hand_back(attempt)

    def _wait_for_disk(self, attempt: CellAttempt, error: SlotError) -> None:
        """A full disk is not the cell's fault. Celery gives this slot no other cell until we return."""
        log.warning("%s; handing cell %d back and waiting for space", error, attempt.cell)
        self.attempt = None
        self._persist(self.leases.hand_back, attempt.cell, attempt.token)
        self.jobs.cache.make_room()
        until = time.monotonic() + self.terms.lease
        while time.monotonic() < until or disk_is_full(tempfile.gettempdir()):
            # Said each time, since another slot that has finished waiting unsays it.
            if not self._persist(workers.set_full, self.db, self.terms.worker_id, True):
                return
            time.sleep(self.terms.renew_every)
        self._persist(workers.set_full, self.db, self.terms.worker_id, False)

    def _perform(self, claim: ClaimRecord, attempt: CellAttempt) -> bool:
        """Returns whether it has dealt with the cell."""
        plan: Plan = self._plan(claim.campaign_id, claim.revision)
        setup: Setup | None = self._setup(claim.setup_id)
        if setup is None:
            return False
        code = plan.algorithms[setup.algorithm].code
        attempt.algorithm = setup.algorithm
        witness = self._witness(claim.campaign_id, claim.revision)
        with self.jobs.job(plan, setup, claim.instance, claim.seed, claim.cap) as job:
            earlier = runs.get(self.db, claim.run_id) if claim.run_id else None
            if earlier and not is_outdated(earlier.execution, job):
                unread = NewRun(claim, code.hash, earlier.origin, earlier.execution, UNREAD)
                if (run := self._read(plan, job, unread, attempt)) is None:
                    return False
                # A failure that nobody has shown to be the algorithm's own is made afresh.
                if not earlier.void or is_sound(plan, run.execution, run.result):
                    self._persist(self.leases.commit, attempt.cell, attempt.token, run)
                    return True
                attempt.algorithm = setup.algorithm
            if self.admission and not self.admission.has_time_for(job):
                return False
            run = self._execute(plan, plan.algorithms[setup.algorithm], job, claim, attempt.cancel)
            if attempt.cancel.is_set():
                return False
            reads = witness.of_run(code, plan.instances[claim.instance], run.execution)
            self._persist(witness.admit, reads)
            attempt.unread = run._replace(origin=run.origin._replace(read_set_id=reads.id))
            if (run := self._read(plan, job, attempt.unread, attempt)) is None:
                return False
        attempt.algorithm, attempt.unread = setup.algorithm, None
        if is_sound(plan, run.execution, run.result):
            self._persist(witness.bind, reads)
        self._persist(self._store, plan, setup.algorithm, run, attempt)
        return True

    def _execute(
        self, plan: Plan, algorithm: Algorithm, job: Job, claim: ClaimRecord, cancel: threading.Event
    ) -> NewRun:
        origin = RunOrigin(claim.cap, plan.git["commit"] if plan.git else None, self.terms.worker_id)
        began = time.monotonic()
        execution = self.granter.execute(job, algorithm.needs, claim.id, cancel)
        if self.group.suspension.missed_since(began):
            raise SlotError("its worker was suspended during the run, so the clocks mean nothing")
        if execution.ended == "exit" and execution.exit_code in SHUTDOWN_EXITS:
            # A batch system signals the solver along with us, and that is not the solver's crash.
            cancel.wait(1)
        return NewRun(claim, algorithm.code.hash, origin, execution, UNREAD)

    def _read(self, plan: Plan, job: Job, run: NewRun, attempt: CellAttempt) -> NewRun | None:
        """The run with its result. None if the attempt was cancelled."""
        if attempt.cancel.is_set():
            return None
        attempt.algorithm = None
        judge = functools.partial(self.jobs.judge, self.slot, plan, job, run.execution, attempt.cancel)
        try:
            result = self._persist(judge)
        except ValidatorKilled:
            if attempt.cancel.wait(1):  # as for a solver, the signal may be on its way to us
                return None
            result = self._persist(judge)
        if result.status == "cancelled":
            return None
        if plan.validator is None or (read_set := self.slot.validator_read_set) is None:
            return run._replace(result=result)
        witness = self._witness(run.claim.campaign_id, run.claim.revision)
        reads = witness.of_validation(plan.instances[run.claim.instance], read_set)
        self._persist(witness.admit, reads)
        self._persist(witness.bind, reads)
        return run._replace(result=result, validator_read_set_id=reads.id)

    def _store(self, plan: Plan, algorithm: str, run: NewRun, attempt: CellAttempt) -> None:
        """Commit a run that was made here, unless its failure may not be the algorithm's."""
        cell, token, campaign_id = attempt.cell, attempt.token, run.claim.campaign_id
        killed = run.execution.ended == "exit" and run.execution.exit_code in KILLED_EXITS
        if is_sound(plan, run.execution, run.result):
            self.blame.note_sound(campaign_id, algorithm)
        elif killed and self.leases.excuse_once(cell, token, KILLED):
            return
        elif self.blame.must_hold(campaign_id, algorithm, plan):
            self.leases.hold(cell, token, run)
            return
        self.leases.commit(cell, token, run)

    def _persist(self, action: Callable[..., T], *arguments: Any) -> T:
        """Wait out an outage of Postgres, so that it costs no finished run. SQLite's do not pass by themselves."""
        delay = 0.0
        while True:
            try:
                return action(*arguments)
            except Outage as error:
                if not delay and self.db.is_postgres:
                    log.warning("%s; trying again", error)
                delay = min(2 * delay or 0.1, self.terms.renew_every)
                if not self.db.is_postgres or self.stopping.wait(delay):
                    raise
