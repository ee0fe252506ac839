"""Cancelling an attempt from another thread."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Cancel(threading.Event):
    """An event that tells the running attempt when it is set. A plain one must be polled, all through every run."""

    def __init__(self) -> None:
        super().__init__()
        self._telling = threading.Lock()
        self._tell: Callable[[], None] | None = None

    def set(self) -> None:
        super().set()
        with self._telling:
            tell, self._tell = self._tell, None
            if tell:
                tell()

    @contextmanager
    def calling(self, tell: Callable[[], None]) -> Iterator[None]:
        """Call `tell` once if the event is set before the block ends, and never after that."""
        self._tell = tell
        try:
            if self.is_set():
                self.set()
            yield
        finally:
            with self._telling:
                self._tell = None
