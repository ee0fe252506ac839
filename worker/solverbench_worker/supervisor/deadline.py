"""The guardian's side of a run's deadline, after which its seats go to another run."""

import ctypes
import math
import os
import signal
import struct
import time

MESSAGE = struct.Struct("d")
_LOOK_MS = 500
_SIGEV_SIGNAL, _TIMER_ABSTIME, _SIGEVENT_BYTES = 0, 1, 64


def now() -> float:
    """Unlike the monotonic clock, this goes on while the machine sleeps."""
    return time.clock_gettime(time.CLOCK_BOOTTIME)


class DeadlineKeeper:
    """At the deadline the kernel sends us SIGCONT, so that we can end the run even if we were stopped with it."""

    def __init__(self, link: int) -> None:
        self.link, self._at = link, math.inf
        self._library: ctypes.CDLL | None = None
        self._timer = ctypes.c_void_p()

    def has_passed(self) -> bool:
        return now() >= self._at

    def patience(self, usual: int | None) -> float | None:
        """How many milliseconds to wait at a time. The clock of poll stands still while the machine sleeps."""
        return usual if self._at == math.inf else min(_LOOK_MS, max(0.0, 1000 * (self._at - now())))

    def read(self) -> bool:
        """Take the next deadline, and answer once it is in force. Returns False if the slot has gone."""
        try:
            if not (message := os.read(self.link, MESSAGE.size)):
                return False
            (self._at,) = MESSAGE.unpack(message)
            self._wake_at(self._at)
            os.write(self.link, b".")
        except OSError:
            return False
        return True

    def _wake_at(self, moment: float) -> None:
        if self._library is None:
            self._library = ctypes.CDLL("librt.so.1")  # which musl, too, takes for its own
            event = ctypes.create_string_buffer(
                struct.pack("Pii", 0, signal.SIGCONT, _SIGEV_SIGNAL), _SIGEVENT_BYTES
            )
            if self._library.timer_create(time.CLOCK_BOOTTIME, event, ctypes.byref(self._timer)):
                raise OSError("no timer can be made")
        seconds, nanoseconds = (0, 0) if moment == math.inf else divmod(math.ceil(moment * 1e9), 10**9)
        setting = struct.pack("4l", 0, 0, seconds, nanoseconds)
        self._library.timer_settime(self._timer, _TIMER_ABSTIME, setting, None)
