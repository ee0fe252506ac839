"""The peak memory of a process tree, with pages that its processes share counted once."""

from time import monotonic, process_time

from solverbench_worker.supervisor import proc

_CLOSE_ENOUGH = 0.02
_SHARE = 0.02  # of one core, for exact readings
_SHARE_NEAR_THE_LIMIT = 0.2


class Memory:
    """The exact reading (PSS) walks every page table, on the solver's core. Cheap bounds mostly avoid it."""

    def __init__(self) -> None:
        self.peak = 0
        self.is_settled = True  # False while an exact reading is owed
        self._read_at = self._reading_cost = 0.0
        self._headroom = 0  # the sum of resident sizes less the exact size, at the last reading

    def sample(self, processes: list[proc.Process], limit: float | None) -> float:
        """Return the CPU time spent on an exact reading, if one was made."""
        self.is_settled = True
        at_most = sum(process.resident for process in processes)
        if at_most <= self.peak:
            return 0.0
        self.peak = max(self.peak, _at_least(processes))
        if at_most <= self.peak * (1 + _CLOSE_ENOUGH):
            return 0.0
        near = limit is not None and at_most - self._headroom > limit
        if monotonic() < self._read_at + self._reading_cost / (_SHARE_NEAR_THE_LIMIT if near else _SHARE):
            self.is_settled = False
            return 0.0
        before = process_time()
        if exact := _exactly(processes):
            self.peak, self._headroom = max(self.peak, exact), at_most - exact
        self._read_at, self._reading_cost = monotonic(), process_time() - before
        return self._reading_cost


def _at_least(processes: list[proc.Process]) -> int:
    largest = max(process.resident for process in processes)
    if len(processes) == 1:
        return largest
    # The first may be a Python cell: a fork, but of nothing else in the tree.
    separate = [process for process in processes if not process.forked or process is processes[0]]
    private, mapped = zip(*(proc.private_and_mapped(process.pid) for process in separate), strict=True)
    return max(largest, sum(private) + max(mapped))


def _exactly(processes: list[proc.Process]) -> int:
    by_pid = {process.pid: process for process in processes}
    total = sum(
        proc.size(process.pid, "smaps_rollup", b"Pss") or 0
        for process in processes
        if not (process.parent in by_pid and process.borrows_memory_of(by_pid[process.parent]))
    )
    # A process that ended meanwhile left its share to those read after it, so that was counted twice.
    ended = any(
        process.forked and process.resident and not any(proc.private_and_mapped(process.pid))
        for process in processes
    )
    return 0 if ended else total
