"""ptrace(2) and seccomp(2), through ctypes."""

import ctypes
import errno
import os
import signal
import struct
from ctypes import addressof, c_long, c_ulong

from solverbench_worker.supervisor.tracing import calls

MACHINE = os.uname().machine
CONTINUE, LISTEN = 7, 0x4208
EVENT_EXIT, EVENT_SECCOMP, EVENT_STOP = 6, 7, 128
WAIT_FOR_THREADS_TOO = 0x40000000

_SEIZE, _GET_EVENT, _GET_REGISTERS, _SET_REGISTERS = 0x4206, 0x4201, 0x4204, 0x4205
_SET_OPTIONS, _TRACE_EXIT, _NT_PRSTATUS = 0x4200, 0x40, 1
_OPTIONS = 0x2 | 0x4 | 0x8 | 0x80 | 0x100000  # TRACEFORK, TRACEVFORK, TRACECLONE, TRACESECCOMP, EXITKILL
_SET_PDEATHSIG, _SET_NO_NEW_PRIVS, _SET_PTRACER = 1, 38, 0x59616D61
_SET_MODE_FILTER = 1
# Without it, kernels before 5.16 turn on defences against speculation that slow all computing.
_SPEC_ALLOW = 4
_PATH_MAX, _USUAL_PATH = 4096, 256

_libc = ctypes.CDLL(None, use_errno=True)
_libc.prctl.argtypes = (ctypes.c_int, c_ulong, c_ulong, c_ulong, c_ulong)
ptrace = _libc.ptrace  # whole numbers that fit an int, and ctypes' objects, need no declared types


def end_with_parent() -> None:
    _libc.prctl(_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)


def allow_tracer(pid: int) -> None:
    """Yama lets only ancestors trace, unless it is told. Without Yama this fails, harmlessly."""
    _libc.prctl(_SET_PTRACER, pid, 0, 0, 0)


def seize(thread: int) -> None:
    _check(ptrace(_SEIZE, thread, None, c_long(_OPTIONS)))


def stop_at_exit(thread: int, wanted: bool) -> None:
    ptrace(_SET_OPTIONS, thread, None, c_long(_OPTIONS | _TRACE_EXIT * wanted))


def install_filter() -> None:
    """For this thread, and all that it starts. Without a tracer, each call that it names would fail."""
    program = calls.filter_program(MACHINE)
    steps = ctypes.create_string_buffer(program)
    header = ctypes.create_string_buffer(struct.pack("HP", len(program) // 8, addressof(steps)))
    _check(_libc.prctl(_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
    seccomp = calls.ARCHITECTURES[MACHINE].seccomp
    _check(_libc.syscall(c_long(seccomp), c_long(_SET_MODE_FILTER), c_long(_SPEC_ALLOW), header))


class Stopped:
    """The thread that is stopped at a call. Its buffers serve every stop, since each costs the run time."""

    def __init__(self) -> None:
        self.pid = 0
        self._places = calls.ARCHITECTURES[MACHINE].arguments
        self._event = (c_ulong * 1)()
        self._registers = (c_ulong * 64)()
        self._register_vector = (c_ulong * 2)(addressof(self._registers), ctypes.sizeof(self._registers))
        self._text = ctypes.create_string_buffer(_PATH_MAX)
        self._here = (c_ulong * 2)(addressof(self._text), _PATH_MAX)
        self._there = (c_ulong * 2)()
        self._one, self._zero, self._set = c_ulong(1), c_ulong(0), c_ulong(_NT_PRSTATUS)

    def load(self, pid: int) -> int:
        """Fetch its registers, and return what the filter said."""
        self.pid = pid
        if ptrace(_GET_EVENT, pid, None, self._event):
            raise ProcessLookupError
        if self._event[0] != calls.FOREIGN and ptrace(_GET_REGISTERS, pid, self._set, self._register_vector):
            raise ProcessLookupError
        return self._event[0]

    def argument(self, index: int) -> int:
        return self._registers[self._places[index]]

    def set_argument(self, index: int, value: int) -> None:
        self._registers[self._places[index]] = value
        _check(ptrace(_SET_REGISTERS, self.pid, self._set, self._register_vector))

    def memory(self, address: int, size: int) -> bytes:
        """Fewer bytes where its memory ends. Raises PermissionError if the process hides it."""
        self._there[0], self._there[1] = address, size
        count = _libc.process_vm_readv(self.pid, self._here, self._one, self._there, self._one, self._zero)
        _check(count)
        return self._text[:count]  # type: ignore[return-value]

    def text(self, address: int) -> bytes:
        text, end, _ = self.memory(address, _USUAL_PATH).partition(b"\0")
        if not end:
            text, end, _ = self.memory(address, _PATH_MAX).partition(b"\0")
        if not end:
            raise OSError(errno.ENAMETOOLONG, os.strerror(errno.ENAMETOOLONG))
        return text


def _check(result: int) -> None:
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number))
