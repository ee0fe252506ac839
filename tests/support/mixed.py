"""A cluster of several hardware classes that is stepped by hand: the real store, coordinator, referee and slots."""

import functools
from collections import defaultdict
from contextlib import ExitStack

import sqlalchemy as sa

from solverbench.campaign.file.load import load_campaign
from solverbench.dispatch.cache import FileCache
from solverbench.dispatch.coordinator import Coordinator
from solverbench.dispatch.jobs import Jobs
from solverbench.dispatch.queues import of_worker
from solverbench.dispatch.runner import Runner, SlotTerms
from solverbench.lifecycle import submission
from solverbench.referee.referee import Referee
from solverbench.results.study import load_study
from solverbench.store import campaigns, files, plans, schema, workers
from solverbench_worker.machine import topology
from solverbench_worker.machine.devices import Devices
from solverbench_worker.slot.slot import Slot
from support.cluster import enrol

OLD, NEW = "old-1t", "new-1t"
CPUS = (topology.usable_cores()[0].cpu,)


class ClassQueues:
    def __init__(self):
        self.messages = defaultdict(list)

    def publish(self, hardware_class, ids):
        self.messages[hardware_class] += ids

    def depth(self, hardware_class):
        return len(self.messages[hardware_class])


class MixedCluster(ExitStack):
    def __init__(self, db, folder, slot=None):
        """All the workers take turns on one slot, which saves starting a supervisor for each."""
        super().__init__()
        self.slot = slot or self.enter_context(Slot(CPUS))
        self.db, self.folder, self.queues, self.runners = db, folder, ClassQueues(), {}
        self.restart()

    def restart(self):
        self.coordinator = Coordinator(self.db, self.queues, lease=600, grace=0, max_attempts=2)
        self.referee = Referee(self.db)

    def join(self, name, slots=1, has=None):
        worker_id, devices = enrol(self.db, name, slots, name=name), Devices(has)
        self.callback(devices.close)
        self.db.write(schema.workers.update().where(schema.workers.c.id == worker_id).values(has=has))
        terms = SlotTerms(worker_id, name, 600, 600, max_attempts=2, devices=devices)
        jobs = Jobs(FileCache(self.folder / name, functools.partial(files.download, self.db)), False, CPUS)
        self.runners[name] = Runner(self.db, terms, self.slot, jobs)
        self.callback(self.runners[name].stop)
        return terms.worker_id

    def leave(self, name):
        workers.set_state(self.db, self.runners.pop(name).terms.worker_id, "left")

    def submit(self, project, wanted=None):
        """As from the workers' own machine, so that none need be asked about its files."""
        campaign = load_campaign(project.save())
        chosen = submission.choose_class(self.db, campaign.plan, wanted)
        files.upload(self.db, {one.sha256: project.folder / one.path for one in campaign.plan.instances})
        return submission.submit(self.db, campaign, chosen, ship_instances=False)

    def judge(self):
        """The referee's step. Returns the campaigns that are complete."""
        for runner in self.runners.values():
            workers.heartbeat(self.db, runner.terms.worker_id)
        for kept in self.referee.refereed.values():
            if kept.moves:
                kept.moves.look_at = 0
        active = campaigns.active(self.db)
        return [one.id for one in active if self.referee.advance(one, len(self.runners) or 1)]

    def step(self, **cells):
        """One round, in which each class runs one cell, or as many as are given for it."""
        complete = self.judge()
        self.coordinator.step()
        for name, runner in self.runners.items():
            served = [self.queues.messages[one] for one in of_worker(runner.terms.worker_id, name, True)]
            waiting = next(filter(None, served), [])
            for _ in range(min(cells.get(name.removesuffix("-1t"), 1), len(waiting))):
                runner.run(waiting.pop(0))
        return complete

    def finish(self, campaign_id, **cells):
        """Returns its run table."""
        for _ in range(150):
            if campaign_id in self.step(**cells):
                self.referee.conclude(campaign_id)
                return self.study(campaign_id).runs
        raise AssertionError(f"it did not finish: {campaigns.get(self.db, campaign_id)}")

    def study(self, campaign_id):
        return load_study(self.db, campaigns.get(self.db, campaign_id), plans.load(self.db, campaign_id))

    def cells(self, campaign_id):
        mine = sa.select(schema.cells).where(schema.cells.c.campaign_id == campaign_id)
        return self.db.rows(mine.order_by(schema.cells.c.position))

    def let_pass(self, seconds):
        """As if those who have left had left that much earlier."""
        w, k = schema.workers.c, schema.campaigns.c
        self.db.write(schema.workers.update().where(w.state == "left").values(seen_at=w.seen_at - seconds))
        self.db.write(schema.campaigns.update().values(touched_at=k.touched_at - seconds))
        self.step(old=0, new=0)
        for kept in self.referee.refereed.values():
            kept.moves.missed_since = {
                name: since - seconds for name, since in kept.moves.missed_since.items()
            }


def classes_of(runs, phase="test"):
    """The class of each test instance or block, which must be one."""
    counted = runs[(runs["phase"] == phase) & (runs["used"] | (phase == "tuning")) & runs["hardware"].notna()]
    unit = ["instance"] if phase == "test" else ["instance", "seed"]
    found = counted.groupby(unit, observed=True)["hardware"].agg(
        lambda names: " and ".join(sorted(set(names)))
    )
    assert set(found) <= {OLD, NEW}, found
    return found.to_dict()
