"""One attempt from start to end: its clocks, its limits, and stopping it."""

import math
import os
import select
import signal
from time import process_time
from typing import Any, Protocol

from solverbench_worker.records import wire
from solverbench_worker.supervisor import clock, proc
from solverbench_worker.supervisor.capture import Capture
from solverbench_worker.supervisor.tracing.handle import Tracer
from solverbench_worker.supervisor.tree import Tree

SAMPLE_SECONDS = (0.01, 0.05)  # at first, and later on
SAMPLING_SHARE = 0.01  # of one core; a large tree is sampled less often
IDLE_SHARE, IDLE_SECONDS = 0.1, 0.25  # a tree that hardly runs cannot grow fast, and is sampled less often
ASLEEP_SECONDS = 1.0  # the longest pause, once a tree has not run at all for four times as long
LONGEST_UNSAMPLED = 30.0  # for a tree that sleeps, in case the kernel's list of children missed one


class Started:
    """A running program, as an attempt sees it."""

    pid: int  # its key in `Tree.reaped`
    channel: int | None = None  # where reports arrive, besides the output
    size = 0  # of the reports that are held
    start: float  # on the run's clock
    cpu_before = 0.0  # used by its first process before the start

    def read(self) -> bool:
        """Take what has arrived on the channel, and say whether there was any."""
        return False

    def goal(self, stdout: bytearray, stderr: bytearray) -> str | None:
        """ "target" or "evaluations", if new output shows that the program is to be stopped."""
        return None

    def finish(self) -> tuple[str, float, float, float] | None:
        """If it stopped its own clocks: why, when, its CPU time, and how long it may take to exit."""
        return None

    def facts(self) -> dict[str, Any]:
        return {}


class Launcher(Protocol):
    def launch(self, request: dict[str, Any]) -> tuple[Started, Tree]: ...


class Attempt:
    def __init__(
        self,
        request: dict[str, Any],
        launcher: Launcher,
        output: tuple[Capture, Capture],
        slot: int,
        wakeup: int,
        tracer: Tracer | None,
    ) -> None:
        self.limits, self.cpus, self.told = request["limits"], request["cpus"], request["told"]
        self.contained = "contained" in request
        self.stdout, self.stderr = output
        self.slot, self.wakeup = slot, wakeup
        self.ended: str | None = None
        self.stopped_at: float | None = None
        self.interrupt_at = self.kill_at = math.inf
        self.baseline: tuple[float, float, float] | None = None
        self._sampled_at, self._longest_pause = 0.0, math.inf  # the second is what the CPU limit allows
        self.tracer = tracer
        if tracer:
            tracer.share_cores(self.cpus)
            tracer.begin(request["instance"])
        self.program, self.tree = launcher.launch(request)
        self.sample_at = self.program.start + SAMPLE_SECONDS[0]

    def run(self) -> dict[str, Any]:
        end = self._watch()
        self.tree.kill()
        while self.stdout.read(end, 0.0) | self.stderr.read(end, 0.0) | self.program.read():
            pass
        facts = self._facts(end)
        self.stdout.reset()
        self.stderr.reset()
        return facts

    def _watch(self) -> float:
        """Return the moment at which the program ended, or at which it must be killed."""
        program = self.program
        captures = {capture.reader: capture for capture in (self.stdout, self.stderr)}
        poll = select.poll()
        link = self.tree.awaited.link if self.tree.awaited else None
        for descriptor in (self.slot, self.wakeup, link, *captures, program.channel):
            if descriptor is not None:
                poll.register(descriptor, select.POLLIN)
        while True:
            due = min(self.sample_at, self.interrupt_at, self.kill_at, self._deadline())
            ready = poll.poll(max(0.0, due - clock.now()) * 1000) or self._wait_while_asleep(poll)
            now = clock.now()
            for descriptor, _ in ready:
                if descriptor in (self.wakeup, link):
                    if descriptor == self.wakeup:
                        os.read(descriptor, 4096)
                    left = self.tree.reap()
                    # After SIGINT, a wrapper may go at once while its solver still prints the result.
                    if program.pid in self.tree.reaped and not (left and self.stopped_at is not None):
                        return now
                elif descriptor == self.slot:
                    wire.receive(self.slot)
                    self._abort("cancelled", now)
                elif descriptor == program.channel:
                    program.read()
                else:
                    captures[descriptor].read(now, now - program.start)
                    if not self.ended and (goal := program.goal(self.stdout.data, self.stderr.data)):
                        self._stop(goal, now)
            self._enforce(now)
            if now >= self.kill_at:
                return now

    def _wait_while_asleep(self, poll: Any) -> list[tuple[int, int]]:
        """Look at the tree's CPU clocks in place of sampling it. Returns what is ready, if that ends the wait."""
        limit = min(self.interrupt_at, self.kill_at, self._deadline(), self._sampled_at + LONGEST_UNSAMPLED)
        while self.tree.is_asleep():
            now = clock.now()
            asleep = now - self._sampled_at
            pause = min(asleep, max(IDLE_SECONDS, asleep / 4), ASLEEP_SECONDS, self._longest_pause)
            if now + pause >= limit:
                break
            if ready := poll.poll(max(pause, 0.001) * 1000):
                return ready
        return []

    def _deadline(self) -> float:
        if self.ended or self.limits["time"] is None:
            return math.inf
        return self.program.start + self.limits["time"]

    def _enforce(self, now: float) -> None:
        if not self.ended and (finish := self.program.finish()):
            self.ended, at, _, allowance = finish
            self.kill_at = at + allowance
        if now >= self._deadline():
            self._stop(self.limits["time_ends"], now)
        if now >= self.sample_at:
            self._sample(now)
        if self._flooded():
            self._abort("output", now)
        if self.tracer and self.tracer.ends_run():
            self.kill_at = now
        if now >= self.interrupt_at:
            self.interrupt_at = math.inf
            if not self.program.finish():
                self.tree.send(signal.SIGINT, self.contained)

    def _sample(self, now: float) -> None:
        if self.baseline is None:  # not at the start: on a large machine, it costs more than a tiny cell
            self.baseline = (*proc.busy_and_stolen(self.cpus), process_time())
        cost = self.tree.sample(self.limits["memory"])
        pause = min(max(SAMPLE_SECONDS[0], (now - self.program.start) / 10), SAMPLE_SECONDS[1])
        pause = max(pause, min(0.5, cost / SAMPLING_SHARE))
        elapsed = now - self.program.start
        if self.tree.cpu_time - self.program.cpu_before < IDLE_SHARE * elapsed and elapsed > 0.05:
            pause = max(pause, min(elapsed, IDLE_SECONDS))
        if (memory := self.limits["memory"]) is not None and self.tree.memory.peak > memory:
            self._abort("memory", now)
        self._longest_pause = math.inf
        if (cpu_time := self.limits["cpu_time"]) is not None and not self.ended:
            left = cpu_time - (self.tree.cpu_time - self.program.cpu_before)
            if left <= 0:
                self._stop(self.limits["cpu_time_ends"], now)
            self._longest_pause = max(0.005, left / len(self.cpus))
        self._sampled_at, self.sample_at = now, now + min(pause, self._longest_pause)

    def _stop(self, reason: str, now: float) -> None:
        """SIGINT, on which many solvers print what they have, and SIGKILL after the grace period."""
        grace, delay = self.limits["grace"], 0.0
        if self.told and reason in ("time", "cpu_time"):
            # It may be stopping by its own clock, and SIGINT would destroy the result on its way.
            delay = grace / 2
        self.ended, self.stopped_at = reason, now
        self.interrupt_at, self.kill_at = now + delay, now + grace

    def _abort(self, reason: str, now: float) -> None:
        if self.stopped_at is None or reason == "cancelled":
            self.ended, self.stopped_at = reason, self.stopped_at or now
        self.kill_at = now

    def _flooded(self) -> bool:
        return len(self.stdout.data) + len(self.stderr.data) + self.program.size > self.limits["output"]

    def _facts(self, end: float) -> dict[str, Any]:
        program, tree = self.program, self.tree
        exit_code, first_cpu = tree.reaped[program.pid]
        all_cpu = max(tree.reaped_cpu, tree.cpu_time)
        cpu_time = max(0.0, all_cpu - program.cpu_before)
        ended = self.ended or "exit"
        if finish := program.finish():
            ended, end = self.ended or finish[0], finish[1]
            if not math.isnan(finish[2]):  # unknown if one of its children stopped the clocks
                cpu_time = all_cpu - first_cpu + finish[2]
        wall_time = duration = max(0.0, end - program.start)
        stopped_at = None if self.stopped_at is None else max(0.0, self.stopped_at - program.start)
        if stopped_at is not None and ended in ("target", "evaluations"):
            # How long it takes to obey our signal is no part of solving.
            wall_time, cpu_time = stopped_at, min(cpu_time, stopped_at * len(self.cpus))
        if ended in ("exit", "target", "evaluations"):
            ended = self._limit_passed(wall_time, cpu_time) or ended
        flooded = self._flooded()
        if flooded and ended != "cancelled":
            ended = "output"
        traced, left_on_the_clock = self.tracer.cost() if self.tracer else (0.0, 0.0)
        waited, stolen = self._interference(all_cpu, traced * len(self.cpus))
        return program.facts() | {
            "ended": ended,
            "exit_code": exit_code,
            "wall_time": wall_time,
            "cpu_time": cpu_time,
            "peak_memory": tree.memory.peak,
            "wait_time": min(waited + left_on_the_clock, wall_time),
            "tracing_time": traced,
            "seen": self.tracer and self.tracer.seen(),
            "steal_time": stolen,
            "swapped": tree.swapped,
            "stopped_at": stopped_at,
            "stdout": self.stdout.facts(program.start, duration, flooded),
            "stderr": self.stderr.facts(program.start, duration, flooded),
        }

    def _limit_passed(self, wall_time: float, cpu_time: float) -> str | None:
        """A run that passed a limit and ended before we looked gets the same verdict as one we stopped."""
        limits = self.limits
        for name, used in (("memory", self.tree.memory.peak), ("time", wall_time), ("cpu_time", cpu_time)):
            if limits[name] is not None and used > limits[name]:
                return limits.get(f"{name}_ends", name)
        return None

    def _interference(self, cpu_time: float, tracer_cpu: float) -> tuple[float, float]:
        """Seconds spent waiting for a core, and stolen by a hypervisor, each per core."""
        waited, stolen = max(0.0, sum(self.tree.run_delays.values()) - tracer_cpu), 0.0
        if self.baseline is not None:
            now = (*proc.busy_and_stolen(self.cpus), process_time())
            busy, stolen, ours = (new - old for new, old in zip(now, self.baseline, strict=True))
            # A solver's processes also wait for each other. Only what others used can have disturbed it.
            waited = min(waited, max(0.0, busy - cpu_time - ours - tracer_cpu))
        return waited / len(self.cpus), stolen / len(self.cpus)
