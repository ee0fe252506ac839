"""The clock of a run. It is the monotonic clock, but stands still while the tracer has the run's core."""

from time import clock_gettime, monotonic

_tracer_clock: int | None = None
_cores = 1


def leave_out(tracer: int, cores: int) -> None:
    """With several cores, the tracer takes only one of them from the run."""
    global _tracer_clock, _cores
    _tracer_clock, _cores = ~tracer << 3 | 2, cores  # what clock_getcpuclockid(3) gives


def left_out() -> float:
    return 0.0 if _tracer_clock is None else clock_gettime(_tracer_clock) / _cores


def now() -> float:
    return monotonic() - left_out()
