"""Finding out whether this worker is fit for its cells, by runs whose outcome is known and which are not stored."""

import logging
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from solverbench.dispatch.blame import Blame, Repeat, is_sound
from solverbench.dispatch.granting import Granter, NoSeat
from solverbench.dispatch.jobs import Jobs
from solverbench.errors import CampaignDeleted
from solverbench.lifecycle import evidence, states
from solverbench.store import campaigns, cells, runs
from solverbench.store.database import Database, Outage
from solverbench.store.records import CampaignState, RunRecord
from solverbench_worker.errors import CampaignFault, SetupError, SlotError
from solverbench_worker.records.job import Job, Limits, Program
from solverbench_worker.slot.slot import Slot

log = logging.getLogger(__name__)


def why_nothing_runs(slot: Slot, jobs: Jobs) -> str | None:
    """None if the slot can run a program that does nothing."""
    try:
        jobs.cache.check()
        with tempfile.TemporaryDirectory() as empty:
            slot.execute(Job(Program(Path(empty), command=("true",)), Path(empty), 0, Limits(time=60)))
    except (SetupError, SlotError, OSError) as error:
        return str(error)
    return None


class Repeater:
    """Settles a worker's held failures where no further cell will, by repeating a run that is known to be sound."""

    def __init__(
        self, db: Database, granter: Granter, jobs: Jobs, blame: Blame, stopping: threading.Event
    ) -> None:
        self.db, self.granter, self.jobs, self.blame, self.stopping = db, granter, jobs, blame, stopping
        self.turn = threading.Lock()  # held by whoever uses the slot
        self.cancel = threading.Event()
        self.under_way: Repeat | None = None

    def run_when_idle(self, every: float) -> None:
        """The sound run that it waits for may come from another worker, long after the slot's last cell."""
        while not self.stopping.wait(every):
            if self.blame.holding:
                with self.turn:
                    self.run_due()

    def run_due(self) -> None:
        """For the holder of the turn. What an outage cuts short, or finds no seat, is due again."""
        with suppress(Outage, CampaignDeleted):
            for repeat in self.blame.repeats_due():
                self.cancel, self.under_way = threading.Event(), repeat
                try:
                    with suppress(NoSeat):
                        self._settle(repeat)
                finally:
                    self.under_way = None

    def cancel_if_unwanted(self, db: Database) -> None:
        if repeat := self.under_way:
            with suppress(CampaignDeleted):
                if campaigns.get(db, repeat.campaign_id).state == CampaignState.ACTIVE:
                    return
            self.cancel.set()

    def _settle(self, repeat: Repeat) -> None:
        campaign_id, algorithm = repeat.campaign_id, repeat.algorithm
        for run in repeat.runs:
            try:
                reason = None if self.stopping.is_set() else self._why_it_fails(repeat, run)
            except CampaignFault as error:
                states.fail(self.db, campaign_id, runs.storable(str(error)) or "a fault")
                return
            if self.cancel.is_set() or self.stopping.is_set():
                return
            if reason is None:
                self.blame.note_sound(campaign_id, algorithm)
                return
        with self.db.transaction():
            self.blame.take_back_failures(campaign_id, algorithm, repeat.plan)
            self.blame.step_aside(campaign_id, algorithm, f"a run that was sound before fails here; {reason}")

    def _why_it_fails(self, repeat: Repeat, run: RunRecord) -> str | None:
        plan, cap = repeat.plan, run.cap if run.status == "capped" else None
        if (setup := cells.get_setup(self.db, run.setup_id)) is None:
            raise CampaignDeleted(f"campaign {repeat.campaign_id} has been deleted")
        where = f"{setup.name} on {plan.instances[run.instance].name}, seed {run.seed}"
        try:
            with self.jobs.job(plan, setup, run.instance, run.seed, cap) as job:
                execution = self.granter.execute(
                    job, plan.algorithms[setup.algorithm].needs, None, self.cancel
                )
                result = self.jobs.judge(self.granter.slot, plan, job, execution, self.cancel)
        except (CampaignFault, NoSeat, Outage):
            raise
        except Exception as error:
            if not isinstance(error, SetupError | SlotError):
                log.exception("%s could not be repeated", where)
            return f"{where}: {error}"
        if is_sound(plan, execution, result):
            return None
        return evidence.of_run(where, result.status, result.detail, execution)
