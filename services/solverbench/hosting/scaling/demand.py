"""How many more jobs the waiting cells would fill, and why some cells would fill none."""

import functools
import logging
import math
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction

from solverbench.campaign.file.quantities import format_duration
from solverbench.campaign.plan import Plan
from solverbench.dispatch.admission import SLACK, seconds_needed
from solverbench.errors import CampaignDeleted
from solverbench.store import aside, backlog, campaigns, classes, leaders, lines, needs, plans, seats
from solverbench.store.backlog import BacklogCell
from solverbench.store.database import Database
from solverbench.store.records import CampaignRecord, CellState
from solverbench.store.room import AllocationRecord

log = logging.getLogger(__name__)

MOST_LOOKED_AT = 20_000  # of a campaign's cells, where the first are none that a job could take


@dataclass(frozen=True)
class JobShape:
    """What the next job is expected to give. None, or no class, is anything until a job has shown otherwise."""

    slots: int
    seconds: float | None = None
    memory: int | None = None
    classes: frozenset[str] = frozenset()

    def with_time_limit(self, seconds: float) -> "JobShape":
        """Of a job that is still pending, so that a cell which cannot fit need not wait in Slurm's queue."""
        return self if self.classes else replace(self, seconds=seconds)

    def with_worker(self, worker: AllocationRecord) -> "JobShape":
        """The best of all so far."""
        first = JobShape(worker.slots, worker.seconds, worker.memory, frozenset([worker.hardware_class]))
        if not self.classes:
            return first
        return JobShape(
            max(self.slots, first.slots),
            None if self.seconds is None or first.seconds is None else max(self.seconds, first.seconds),
            None if self.memory is None or first.memory is None else max(self.memory, first.memory),
            self.classes | first.classes,
        )


@dataclass(frozen=True)
class Demand:
    has_campaigns: bool = False  # that are active
    jobs: Mapping[int, int] = field(default_factory=dict)  # by threads a slot, the most urgent first
    unserved: dict[int, str] = field(default_factory=dict)  # by campaign


class DemandCounter:
    def __init__(
        self, db: Database, job_name: str, has: Mapping[str, int], shape: Callable[[int], JobShape]
    ) -> None:
        """`shape` gives that of a job whose slots have so many threads."""
        self.db, self.job_name, self.has, self.shape = db, job_name, has, shape
        self._plan = functools.lru_cache(maxsize=32)(lambda campaign_id, _: plans.load(db, campaign_id))
        self._said: dict[int, str] = {}

    def count(self, most_jobs: int) -> Demand:
        """A free slot takes a cell at once, so those that wait need new ones."""
        active = sorted(campaigns.active(self.db), key=lambda campaign: -campaign.priority)
        coordinator = leaders.current_leaders(self.db).get("coordinator")
        if not active or not coordinator or not coordinator.alive or coordinator.trouble:
            return Demand(bool(active))
        pools = seats.sizes(self.db)
        used = needs.usage(self.db, lines.under_way(self.db), pools) if pools else Counter()
        free = Counter({name: size - used[None, name] for name, size in pools.items()})
        shares: dict[int, Fraction] = {}
        unserved = {}
        for campaign in active:
            try:
                share, why = self._of_campaign(campaign, free, most_jobs)
            except CampaignDeleted:
                continue
            shares[campaign.threads] = shares.get(campaign.threads, 0) + share
            if why:
                unserved[campaign.id] = why
                if self._said.get(campaign.id) != why:
                    log.warning("%s: %s", campaign.name, why)
        self._said = unserved
        jobs = {threads: min(math.ceil(share), most_jobs) for threads, share in shares.items() if share}
        return Demand(True, jobs, unserved)

    def _of_campaign(
        self, campaign: CampaignRecord, free: Counter[str], most_jobs: int
    ) -> tuple[Fraction, str | None]:
        """The jobs that it would fill, and the first reason why a cell would not. Its cells take seats of `free`."""
        shape = self.shape(campaign.threads)
        fit = Fit(self, campaign, self._plan(campaign.id, campaign.revision), shape, set(free))
        for most in (2 * most_jobs * shape.slots, MOST_LOOKED_AT):
            cells = backlog.waiting(self.db, campaign.id, most)
            share, why, left = Fraction(0), None, free.copy()
            for cell, count in Counter(cells).items():
                if obstacle := fit.obstacle(cell):
                    why = why or obstacle
                    continue
                if cell.state != CellState.QUEUED:  # whose seats are set aside already
                    seats_each = fit.seats(cell)
                    count = min([count, *(max(0, left[name]) // each for name, each in seats_each.items())])
                    left.subtract({name: count * each for name, each in seats_each.items()})
                share += count * fit.share_of_job(cell)
            if share >= most_jobs or len(cells) < most or most >= MOST_LOOKED_AT:
                break
        free.clear()
        free.update(left)
        if campaign.hardware_class is None and not cells:  # a race makes its first cells once it has a class
            share = Fraction(1, shape.slots)
        return share, why


class Fit:
    """One campaign's cells, against one shape of job."""

    def __init__(
        self, counter: DemandCounter, campaign: CampaignRecord, plan: Plan, shape: JobShape, pools: set[str]
    ) -> None:
        db = counter.db
        self.campaign, self.plan, self.shape, self.has, self.pools = campaign, plan, shape, counter.has, pools
        self.barred = backlog.beyond_jobs(db, counter.job_name, aside.of_campaign(db, campaign.id))
        # Their instances move to another class, as soon as one has a worker.
        standings = classes.standings(db, campaign, 1) if campaign.is_mixed else []
        self.given_up = {one.name for one in standings if (one.absent_for or 0) > (campaign.class_wait or 0)}

    def seats(self, cell: BacklogCell) -> dict[str, int]:
        return {name: count for name, count in self._needs(cell).items() if name in self.pools}

    def share_of_job(self, cell: BacklogCell) -> Fraction:
        """By what a job runs out of first: slots, memory or a device."""
        at_once = [
            self.shape.slots,
            *(self.has[name] // count for name, count in self._devices(cell).items()),
        ]
        memory = self.plan.limits_of(self.plan.instances[cell.instance], cell.algorithm).memory
        if memory and self.shape.memory is not None:
            at_once.append(self.shape.memory // memory)
        return Fraction(1, min(at_once))

    def obstacle(self, cell: BacklogCell) -> str | None:
        """Why a new job could not take the cell, with the way out."""
        if cause := self._of_class(cell) or self._of_algorithm(cell) or self._of_limits(cell):
            return f"No job is started for {cause}."
        return None

    def _of_class(self, cell: BacklogCell) -> str | None:
        campaign, ours = self.campaign, self.shape.classes
        if not ours or campaign.hardware_class is None:
            return None
        if cell.hardware_class and cell.hardware_class not in self.given_up:
            wanted = None if cell.hardware_class in ours else cell.hardware_class
        elif any(campaign.takes(name, campaign.threads) for name in ours):
            wanted = None
        else:
            wanted = " or ".join(campaign.classes or [campaign.hardware_class])
        return wanted and (
            f"cells of the hardware class {wanted}, since the jobs so far got {', '.join(sorted(ours))}; "
            "start scale again with a --constraint or --partition of that class"
        )

    def _of_algorithm(self, cell: BacklogCell) -> str | None:
        for name, count in self._devices(cell).items():
            if self.has.get(name, 0) < count:
                return (
                    f"{cell.algorithm}, which needs {name} = {count}; if a job has that, give scale "
                    f"--has {name}={count}, and if it is a licence, declare its pool"
                )
        if stepped := self.barred.get(cell.algorithm) or self.barred.get(None):
            cause = stepped.reason.splitlines()[0].rstrip(".")
            return f"{cell.algorithm}, which {stepped.worker} cannot run: {cause}; mend that, and resume the campaign"
        return None

    def _of_limits(self, cell: BacklogCell) -> str | None:
        instance, shape = self.plan.instances[cell.instance], self.shape
        limits, where = self.plan.limits_of(instance, cell.algorithm), f"{cell.algorithm} on {instance.name}"
        by_limit = seconds_needed(limits, cell.cap) or 0.0
        if shape.seconds is not None and max(by_limit, cell.needs_seconds or 0.0) > shape.seconds - SLACK:
            gives = f"a job leaves {format_duration(max(0.0, shape.seconds))} for cells"
            if (cell.needs_seconds or 0.0) > by_limit:
                return f"{where}, which a job's end has cut short, and {gives}; give sbatch a longer --time"
            return f"{where}, which may take {format_duration(by_limit)}, and {gives}; give sbatch a longer --time"
        if shape.memory is not None and (limits.memory or 0) > shape.memory:
            return (
                f"{where}, which may take {(limits.memory or 0) / 1e9:.2f} GB, and a job leaves "
                f"{shape.memory / 1e9:.2f} GB for cells; give sbatch a larger --mem"
            )
        return None

    def _needs(self, cell: BacklogCell) -> Mapping[str, int]:
        return (self.campaign.needs or {}).get(cell.algorithm, {})

    def _devices(self, cell: BacklogCell) -> dict[str, int]:
        return {name: count for name, count in self._needs(cell).items() if name not in self.pools}
