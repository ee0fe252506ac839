"""What a run is lent: its GPUs, and seats of a pool until a deadline."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from solverbench_worker.supervisor.deadline import now


class Deadline:
    """When a run must be gone, on the clock of `now`. Its guardian sees to that, also if this process cannot."""

    def __init__(self, at: float) -> None:
        self._at = at
        self._lock = threading.Lock()
        self._tell: Callable[[float], None] | None = None

    @property
    def has_passed(self) -> bool:
        return now() >= self._at

    def move(self, at: float) -> None:
        """From any thread. One that has passed stays so."""
        with self._lock:
            if not self.has_passed:
                self._at = at
                if self._tell:
                    self._tell(at)

    @contextmanager
    def kept_by(self, tell: Callable[[float], None]) -> Iterator[None]:
        with self._lock:
            self._tell = tell
            tell(self._at)
        try:
            yield
        finally:
            with self._lock:
                self._tell = None
                tell(math.inf)


@dataclass(frozen=True)
class Grant:
    gpus: tuple[str, ...] = ()  # their labels
    deadline: Deadline | None = None
