"""Running the two sides in pairs. Nothing is reused: a stored time would bring the machine's drift with it."""

import itertools
import random
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from solverbench.api.revisions.sides import BASE, SIDES
from solverbench.campaign.cells import make_setup
from solverbench.campaign.plan import Plan
from solverbench.dispatch.cache import FileCache
from solverbench.dispatch.jobs import Jobs
from solverbench.errors import SolverbenchError
from solverbench_worker.machine.cores import Reservation
from solverbench_worker.machine.devices import Devices
from solverbench_worker.reading.result import Result
from solverbench_worker.records.execution import Execution
from solverbench_worker.records.read_set import CHANGED, Root
from solverbench_worker.slot.grant import Grant
from solverbench_worker.slot.slot import Slot


class Unit(NamedTuple):
    instance: int
    seed: int
    order: tuple[str, ...]  # of the sides


@dataclass(frozen=True)
class SideRun:
    side: str
    unit: Unit
    execution: Execution
    result: Result


def units(plan: Plan) -> Iterator[Unit]:
    """Round after round of all instances, in a seeded order and each round with the next seed."""
    rng, instances = random.Random(plan.seed), plan.indices("test")
    for seed in itertools.count(1):
        rng.shuffle(instances)
        for instance in instances:
            yield Unit(instance, seed, tuple(rng.sample(SIDES, len(SIDES))))


class PairedRuns:
    """Each slot runs both sides of a unit, one straight after the other."""

    def __init__(self, plan: Plan, most: int) -> None:
        self.plan = plan
        self.changed = threading.Event()  # a pair or a slot has ended
        self.finished = False  # every slot has
        self._setups = {side: make_setup(plan, plan.variants(side)[0], side) for side in SIDES}
        self._units = enumerate(itertools.islice(units(plan), most))
        self._lock, self._cancel = threading.Lock(), threading.Event()
        self._pairs: dict[int, dict[str, SideRun]] = {}
        self._files: dict[object, str] = {}
        self._taken = self._working = 0
        self._error: BaseException | None = None

    @contextmanager
    def running(self, cores: Reservation, cache: FileCache) -> Iterator[None]:
        threads = [
            threading.Thread(
                target=self._work, args=(cpus, Jobs(cache, True, cpus), cores.devices), daemon=True
            )
            for cpus in cores.slots
        ]
        self._working = len(threads)
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            self._cancel.set()
            for thread in threads:
                thread.join()

    def take(self) -> list[dict[str, SideRun]]:
        """The pairs that continue the unbroken prefix, by side."""
        if self._error:
            raise self._error
        taken = []
        while self._taken in self._pairs:
            taken.append(self._pairs.pop(self._taken))
            self._taken += 1
        return taken

    def _work(self, cpus: tuple[int, ...], jobs: Jobs, devices: Devices) -> None:
        try:
            with Slot(cpus, hides_gpus=bool(devices.gpus)) as slot:
                self._run_pairs(slot, jobs, devices)
        except BaseException as error:
            self._error = self._error or error
            self._cancel.set()
        finally:
            with self._lock:
                self._working -= 1
                self.finished = not self._working
            self.changed.set()

    def _run_pairs(self, slot: Slot, jobs: Jobs, devices: Devices) -> None:
        """A slot keeps its seats and GPUs to the end, so both sides have the same. One that gets none stays idle."""
        needs = self.plan.algorithms[BASE].needs
        with ExitStack() as stack:
            with self._lock:  # or two slots might each take half of what one needs
                gpus = stack.enter_context(devices.lend(needs or {}))
            grant = Grant(gpus or ()) if needs else None
            while gpus is not None and not self._cancel.is_set() and (numbered := self._next()):
                number, unit = numbered
                pair = {side: self._run(slot, jobs, side, unit, grant) for side in unit.order}
                if not self._cancel.is_set():
                    self._pairs[number] = pair
                    self.changed.set()

    def _next(self) -> tuple[int, Unit] | None:
        with self._lock:
            return next(self._units, None)

    def _run(self, slot: Slot, jobs: Jobs, side: str, unit: Unit, grant: Grant | None) -> SideRun:
        with jobs.job(self.plan, self._setups[side], unit.instance, unit.seed) as job:
            execution = slot.execute(job, self._cancel, grant)
            if execution.ended == "exit" and execution.exit_code == -signal.SIGKILL:
                execution = slot.execute(job, self._cancel, grant)  # the machine's doing, until it repeats
            self._check_unchanged(side, unit, execution)
            return SideRun(side, unit, execution, jobs.judge(slot, self.plan, job, execution, self._cancel))

    def _check_unchanged(self, side: str, unit: Unit, execution: Execution) -> None:
        for path, digest in execution.read_set.files.items() if execution.read_set else ():
            instance = unit.instance if path.startswith((Root.BESIDE, Root.INSTANCE)) else None
            first = self._files.setdefault((side, instance, path), digest)
            if digest == CHANGED or digest != first:
                raise SolverbenchError(
                    f"{path}, which the {side} side reads, changed during the comparison; start it again, "
                    "or list the file under `ignore` if it cannot change a result"
                )
