"""Sparing Python's collector its passes over the libraries, whose objects are many and never become garbage."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

# With Python's own thresholds, importing pandas and SciPy causes several full passes. Young cycles still go soon.
_YOUNG, _MIDDLE, _FULL = 2000, 10, 101


def collect_less() -> None:
    """For a process of our own, from its start to its end."""
    gc.set_threshold(_YOUNG, _MIDDLE, _FULL)
    atexit.register(gc.freeze)  # or Python would make more full passes as it exits


@contextmanager
def few_full_passes() -> Iterator[None]:
    """For the import of a user's program, which then runs with Python's thresholds, or with those that it has set."""
    young, middle, full = gc.get_threshold()
    gc.set_threshold(young, middle, _FULL)
    try:
        yield
    finally:
        young, middle, present = gc.get_threshold()
        gc.set_threshold(young, middle, full if present == _FULL else present)
