"""Readings from /proc. A process may end at any moment, and then reads as empty."""

import os
from time import clock_gettime_ns

TICK = 1 / os.sysconf("SC_CLK_TCK")
_PAGE = os.sysconf("SC_PAGE_SIZE")
_FORKED_WITHOUT_EXEC = 0x40
_LISTS_CHILDREN = os.path.exists(f"/proc/self/task/{os.getpid()}/children")


def read(path: str) -> bytes:
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except OSError:
        return b""
    try:
        return b"".join(iter(lambda: os.read(descriptor, 16_384), b""))
    except OSError:
        return b""
    finally:
        os.close(descriptor)


class Process:
    """The fields of /proc/PID/stat that we use; see proc(5). Raises IndexError if it has gone."""

    def __init__(self, pid: int) -> None:
        fields = read(f"/proc/{pid}/stat").rpartition(b")")[2].split()
        self.pid = pid
        self.parent = int(fields[1])
        self.identity = (pid, fields[19])  # with its start time, since numbers are used again
        self.own_cpu = (int(fields[11]) + int(fields[12])) * TICK
        self.reaped_cpu = (int(fields[13]) + int(fields[14])) * TICK
        self.resident = int(fields[21]) * _PAGE
        self.threads = [pid] if fields[17] == b"1" else threads(pid)
        self._size = fields[20]
        self.forked = bool(int(fields[6]) & _FORKED_WITHOUT_EXEC)

    def borrows_memory_of(self, parent: "Process") -> bool:
        """Between vfork and exec, a child shows all of its parent's memory as its own."""
        return self.forked and (self._size, self.resident) == (parent._size, parent.resident)


def cpu_clocks(pids: list[int]) -> list[int] | None:
    """Nanoseconds that each process has run, at a hundredth of the cost of /proc. None if one has gone."""
    try:
        return [clock_gettime_ns(~pid << 3 | 2) for pid in pids]  # what clock_getcpuclockid(3) gives
    except OSError:
        return None


def has_other_root(pid: int) -> bool:
    try:
        return not os.path.samefile(f"/proc/{pid}/root", "/")
    except OSError:
        return False


def threads(pid: int) -> list[int]:
    try:
        return [int(name) for name in os.listdir(f"/proc/{pid}/task")]
    except OSError:
        return []


def children(pid: int, of_threads: list[int]) -> list[int]:
    if _LISTS_CHILDREN:
        return [int(word) for tid in of_threads for word in read(f"/proc/{pid}/task/{tid}/children").split()]
    # A kernel built without CONFIG_PROC_CHILDREN.
    stats = ((name, read(f"/proc/{name}/stat")) for name in os.listdir("/proc") if name.isdigit())
    return [int(name) for name, stat in stats if stat and int(stat.rpartition(b")")[2].split()[1]) == pid]


def size(pid: int, file: str, name: bytes) -> int | None:
    """Bytes, from a line such as `Pss:  12 kB`."""
    _, found, rest = read(f"/proc/{pid}/{file}").partition(b"\n" + name + b":")
    return int(rest.split(None, 1)[0]) * 1024 if found else None


def private_and_mapped(pid: int) -> tuple[int, int]:
    """Resident bytes that only a fork can share, and those of files and shared memory."""
    fields = read(f"/proc/{pid}/statm").split()
    return ((int(fields[1]) - int(fields[2])) * _PAGE, int(fields[2]) * _PAGE) if fields else (0, 0)


def run_delay(pid: int, tid: int) -> float:
    """Seconds that a thread has been ready to run without a core."""
    fields = read(f"/proc/{pid}/task/{tid}/schedstat").split()
    return int(fields[1]) / 1e9 if fields else 0.0


def busy_and_stolen(cpus: tuple[int, ...]) -> tuple[float, float]:
    """Seconds since boot that these CPUs spent on any work, and that a hypervisor took from them."""
    names = {b"cpu%d" % cpu for cpu in cpus}
    rows = [line.split() for line in read("/proc/stat").splitlines() if line.startswith(b"cpu")]
    rows = [row for row in rows if row[0] in names]
    busy = sum(int(row[column]) for row in rows for column in (1, 2, 3, 6, 7))
    return busy * TICK, sum(int(row[8]) for row in rows) * TICK


def has_swap() -> bool:
    return read("/proc/swaps").count(b"\n") > 1
