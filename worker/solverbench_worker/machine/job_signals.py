"""Knowing whether Slurm has signalled the job, before anything is made of how a program ended.

Slurm signals a job's processes one by one, in no fixed order. A solver may print its best solution and exit with 0
before the worker has had its own signal. So a process that blocks every signal stands by: what was sent to the job
stays pending there. It is read once the slurmstepd above us is at rest, and so not halfway through its list.
"""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from solverbench_worker.errors import JobEnding
from solverbench_worker.machine import slurm_job, topology

WARNINGS = (signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)  # that users choose with sbatch --signal
ENDINGS = (signal.SIGTERM, signal.SIGINT, signal.SIGQUIT, signal.SIGXCPU, *WARNINGS)
UNSEEN_WAIT = 0.1  # where slurmstepd is hidden from us, as by hidepid or a container
LONGEST_WAIT = 2.0


class JobSignals:
    """Outside a Slurm job, it does nothing."""

    def __init__(self) -> None:
        self._in_job = slurm_job.current() is not None
        self._stepd = _find_stepd() if self._in_job else None
        self._bystander: tuple[int, int] | None = None  # its id, and our end of its input

    @contextmanager
    def watching(self, errors_only: bool = False) -> Iterator[None]:
        """If the job has been signalled, raises JobEnding in place of the block's outcome or error, once."""
        if self._in_job and self._bystander is None:
            self._bystander = _start_bystander()
        try:
            yield
        except JobEnding:
            raise
        except Exception:
            self._check()
            raise
        if not errors_only:
            self._check()

    def close(self) -> None:
        if bystander := self._bystander:
            self._bystander = None
            os.close(bystander[1])
            with suppress(ProcessLookupError, ChildProcessError):
                os.kill(bystander[0], signal.SIGKILL)
                os.waitpid(bystander[0], 0)

    def _check(self) -> None:
        if self._bystander is None:
            return
        pid = self._bystander[0]
        self._await_stepd()
        lines = (line.split(maxsplit=1) for line in topology.setting(f"proc/{pid}/status").splitlines())
        status = dict(line for line in lines if len(line) == 2)
        pending = int(status.get("ShdPnd:", "0"), 16)
        sent = [number for number in ENDINGS if pending >> (number - 1) & 1]
        if sent or status.get("State:", "Z").startswith("Z"):
            self.close()  # the next block gets another
            raise JobEnding(f"Slurm has sent {(sent[0] if sent else signal.SIGKILL).name} to the job")

    def _await_stepd(self) -> None:
        if self._stepd is None:
            time.sleep(UNSEEN_WAIT)
            return
        deadline = time.monotonic() + LONGEST_WAIT
        while _is_at_work(self._stepd) and time.monotonic() < deadline:
            time.sleep(0.002)


def _start_bystander() -> tuple[int, int]:
    """It ends with its input, and so with us. In a session of its own, it gets no Ctrl-C."""
    reader, writer = os.pipe()
    try:
        actions = [(os.POSIX_SPAWN_DUP2, reader, 0), (os.POSIX_SPAWN_DUP2, reader, 1)]
        blocked = signal.valid_signals()
        return os.posix_spawnp(
            "cat", ["cat"], {}, file_actions=actions, setsigmask=blocked, setsid=True
        ), writer
    except OSError:
        os.close(writer)
        raise
    finally:
        os.close(reader)


def _find_stepd() -> int | None:
    pid = os.getppid()
    while pid > 1 and (stat := topology.setting(f"proc/{pid}/stat")):
        name, _, rest = stat.partition("(")[2].rpartition(") ")
        if name.startswith("slurmstepd"):
            return pid
        pid = int(rest.split()[1])
    return None


def _is_at_work(pid: int) -> bool:
    """Whether any of its threads runs, could run, or waits within the kernel."""
    with suppress(OSError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            if topology.setting(f"proc/{pid}/task/{thread}/stat").rpartition(") ")[2][:1] in ("R", "D"):
                return True
    return False
