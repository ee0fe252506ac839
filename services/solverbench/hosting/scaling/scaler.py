"""Keeping as many jobs in Slurm as the waiting cells need.

Slurm's own list is the only record of the jobs, which are known by their name. So a scaler that is killed at any
moment, even within sbatch, finds them all again.
"""

import dataclasses
import logging
import time
from collections import Counter, deque
from collections.abc import Callable, Mapping
from contextlib import suppress

from solverbench.dispatch.stay import usable_seconds
from solverbench.hosting.leadership import Leadership, Step
from solverbench.hosting.scaling import endings
from solverbench.hosting.scaling.demand import Demand, DemandCounter, JobShape
from solverbench.hosting.scaling.job_script import JobTerms, threads_of
from solverbench.hosting.scaling.slurm import Job, Slurm, SlurmError
from solverbench.settings.cluster_file import Cluster
from solverbench.store import leases, room, runs, scalers, seats, workers
from solverbench.store.database import Database, Outage
from solverbench.store.records import WorkerState
from solverbench.store.room import AllocationRecord
from solverbench.store.waiting import await_database

log = logging.getLogger(__name__)

LONGEST_PAUSE = 10.0  # between looks; sites ask that squeue is not run much more often
SUBMITTING = 10.0  # seconds of one look
Workers = Mapping[str, AllocationRecord]  # by job


def run_scaler(db: Database, cluster: Cluster, name: str, terms: JobTerms, max_jobs: int) -> None:
    """Until interrupted. A second copy of the same name stands by."""
    job_name = await_database(db, lambda db: scalers.register(db, name))
    terms = dataclasses.replace(terms, folder=terms.folder / job_name)
    leadership = Leadership(db, cluster, f"scaler {name}")
    scaler, look_at = Scaler(db, cluster, name, Slurm(job_name), terms, max_jobs, leadership.fence), 0.0
    log.info("its jobs are named %s, and their logs are in %s", job_name, terms.folder)

    def step() -> bool:
        nonlocal look_at
        if time.monotonic() > look_at:
            scaler.look()
            look_at = time.monotonic() + min(LONGEST_PAUSE, terms.idle / 5)
        return False

    def begin() -> Step:
        scaler.in_step = False  # another copy may have been at work
        return step

    try:
        leadership.hold(begin)
    finally:
        with suppress(Outage):
            if look_at:
                scalers.note_stopped(db, name)
        if scaler.live:
            log.info("its jobs go on until they are idle; to end them now: scancel --name=%s", job_name)


class Scaler:
    def __init__(
        self,
        db: Database,
        cluster: Cluster,
        name: str,
        slurm: Slurm,
        terms: JobTerms,
        max_jobs: int,
        fence: Callable[[], None] = lambda: None,
    ) -> None:
        """`fence` raises if another copy has taken over."""
        self.db, self.cluster, self.name, self.slurm, self.terms = db, cluster, name, slurm, terms
        self.max_jobs, self.fence = max_jobs, fence
        self.live: dict[str, Job] = {}
        self.in_step = False  # whether `live` is known to hold all that Slurm has
        self.backoff = endings.Backoff()
        self._shapes: dict[int, JobShape] = {}  # by threads
        self._counter = DemandCounter(db, slurm.job_name, terms.has, self._shape)
        self._recent: deque[tuple[float, Mapping[int, int]]] = deque()  # when, and the jobs wanted by threads
        self._cancelled: set[str] = set()
        self._worked: set[str] = set()
        self._trouble: str | None = None  # with squeue or scancel

    def look(self) -> None:
        demand = self._counter.count(self.max_jobs)
        if self.live or demand.jobs or not self.in_step:
            try:
                demand = self._adjust(demand)
                self._trouble = None
            except SlurmError as error:
                if str(error) != self._trouble:
                    log.warning("%s", error)
                self._trouble = str(error)
        if not demand.has_campaigns:
            self.backoff.clear()
        self._report(demand)

    def _adjust(self, demand: Demand) -> Demand:
        """Returns the demand as it is after what the jobs have shown."""
        listed = {job.id: job for job in self.slurm.jobs()}
        # Slurm forgets a job a few minutes after its end.
        forgotten = {key: dataclasses.replace(job, state="COMPLETED") for key, job in self.live.items()}
        jobs = forgotten | listed
        found = room.of_jobs(self.db, self.slurm.job_name, list(jobs))
        self._take_back_cells(listed, found)
        if self._learn(jobs, found):
            demand = self._counter.count(self.max_jobs)
        self._judge(jobs, found, demand)
        self.live = {key: job for key, job in listed.items() if not job.has_ended}
        self.in_step = True
        self._cancelled &= self.live.keys()
        self._worked &= self.live.keys()
        fewest, most = self._steadily_wanted(demand)
        if not self._let_go(found, most):
            self._submit(fewest)
        return demand

    def _shape(self, threads: int) -> JobShape:
        return self._shapes.get(threads) or JobShape(self.terms.slots(threads))

    def _is_on_todays_terms(self, job: Job) -> bool:
        threads = threads_of(job.script)
        return threads is not None and job.script == self.terms.script_path(threads)

    def _learn(self, jobs: Mapping[str, Job], found: Workers) -> bool:
        """What a job gets depends on the site's defaults, so it is taken from those so far. Says if that is news."""
        before = dict(self._shapes)
        for job in filter(self._is_on_todays_terms, jobs.values()):
            threads = threads_of(job.script) or 1
            if worker := found.get(job.id):
                self._shapes[threads] = self._shape(threads).with_worker(worker)
            elif job.is_pending:
                seconds = usable_seconds(job.time_limit, self.terms.warning)
                self._shapes[threads] = self._shape(threads).with_time_limit(seconds)
        return self._shapes != before

    def _take_back_cells(self, jobs: Mapping[str, Job], found: Workers) -> None:
        """Of a worker that Slurm killed before it could hand them back."""
        for key, worker in found.items():
            job = jobs.get(key)
            if job is None or worker.state == WorkerState.LEFT:
                continue
            if job.state in endings.TAKEN_AWAY or job.has_ended:
                fault = None if job.state in endings.TAKEN_AWAY else f"its worker's job ended as {job.state}"
                leases.release(self.db, worker.worker_id, fault, self.cluster.max_attempts)
            if job.has_ended and job.state != "NODE_FAIL":  # where its solvers may live on
                seats.release_worker(self.db, worker.worker_id)
            if job.has_ended:
                workers.set_state(self.db, worker.worker_id, WorkerState.LEFT)

    def _judge(self, jobs: Mapping[str, Job], found: Workers, demand: Demand) -> None:
        reasons = []
        for key, job in jobs.items():
            worker = found.get(key)
            worked = worker is not None and worker.working
            if not job.has_ended:
                if worked and key not in self._worked:
                    self._worked.add(key)
                    self.backoff.clear()
            elif key in self.live and key not in self._cancelled:
                log.info("job %s has ended as %s", key, job.state)
                if reason := endings.why_in_vain(job, worker):
                    reasons.append(reason)
                elif worked:
                    self.backoff.clear()
        if reasons and demand.jobs:
            self.backoff.fail(self.cluster.redact(reasons[-1]))

    def _steadily_wanted(self, demand: Demand) -> tuple[Counter[int], Counter[int]]:
        """By threads, the jobs to start and the jobs to keep.

        A cell waits a moment even for a free slot, and a race has none waiting between its steps.
        """
        now = time.monotonic()
        fewest = Counter(demand.jobs)
        if self.live:
            fewest &= Counter(self._recent[-1][1] if self._recent else {})
        self._recent.append((now, demand.jobs))
        while self._recent[0][0] < now - (self.terms.idle / 3 if demand.has_campaigns else 0):
            self._recent.popleft()
        most: Counter[int] = Counter()
        for _, jobs in self._recent:
            most |= Counter(jobs)
        return fewest, most

    def _coming(self, threads: int | None = None) -> list[Job]:
        """The jobs that have not yet taken a cell. Those that Slurm has started are first."""
        past = self._worked | self._cancelled
        jobs = [job for key, job in self.live.items() if key not in past and job.state != "COMPLETING"]
        chosen = [job for job in jobs if threads in (None, threads_of(job.script))]
        return sorted(chosen, key=lambda job: job.is_pending)

    def _let_go(self, found: Workers, most: Mapping[int, int]) -> bool:
        """Says if it cancelled any. A worker that has taken a cell leaves by itself, unless there are too many."""
        working = [key for key in self.live if key in self._worked]
        for key in working[self.max_jobs :]:
            workers.set_state(self.db, found[key].worker_id, WorkerState.DRAINING)
        room_left, places = self.max_jobs - len(working), Counter(most)
        surplus = []
        for job in self._coming():
            threads = threads_of(job.script) or 1
            outdated = job.is_pending and not self._is_on_todays_terms(job)
            if outdated or places[threads] <= 0 or room_left <= 0:
                surplus.append(job)
            else:
                places[threads] -= 1
                room_left -= 1
        if surplus:
            self.fence()
            log.info("cancelling what is not needed: job %s", ", ".join(job.id for job in surplus))
            self.slurm.cancel(surplus)
            # One that was pending may have started meanwhile, and is then found at the next look.
            self._cancelled |= {job.id for job in surplus if not job.is_pending}
            self.live = {
                key: job for key, job in self.live.items() if not (job in surplus and job.is_pending)
            }
            self.in_step = False
        return bool(surplus)

    def _submit(self, wanted: Mapping[int, int]) -> None:
        """After a failure, one job at a time, until one takes a cell."""
        until = time.monotonic() + SUBMITTING
        for threads, count in wanted.items():
            for _ in range(count - len(self._coming(threads))):
                holding_back = self.backoff.reason and (self.backoff.seconds_left or self._coming())
                if holding_back or len(self.live) >= self.max_jobs or time.monotonic() > until:
                    return
                self._submit_one(threads)

    def _submit_one(self, threads: int) -> None:
        self.fence()
        try:
            script = self.terms.write_script(threads)
            key = self.slurm.submit(script, self.terms.sbatch_options)
        except (SlurmError, OSError) as error:
            self.in_step = False
            self.backoff.fail(self.cluster.redact(f"a job was refused: {error}"))
            return
        log.info("submitted job %s", key)
        self.live[key] = Job(key, "PENDING", float("inf"), "None", script)
        self.terms.trim_logs({job.log for job in self.live.values()})

    def _report(self, demand: Demand) -> None:
        pending = [job for job in self.live.values() if job.is_pending]
        reasons = Counter(job.reason for job in pending if job.reason != "None")
        news = scalers.ScalerReport(
            max_jobs=self.max_jobs,
            pending=len(pending),
            running=len(self.live) - len(pending),
            queue_reason=max(reasons, key=reasons.__getitem__, default=None),
            trouble=runs.storable(self._trouble or self.backoff.reason),
            retry_at=self.db.time() + wait if (wait := self.backoff.seconds_left) else None,
            unserved=demand.unserved,
        )
        scalers.report(self.db, self.name, news)
