"""Signals that end a process as Ctrl-C does, with its clean-up, whatever it is doing when they arrive."""

import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

REPEAT_AFTER = 0.05


class Interrupt(KeyboardInterrupt):
    """Python would exit with SIGINT after a plain one had passed through an `exec`, even if it was then caught."""


def interrupt_on(*signals: int) -> None:
    """Have them raise Interrupt. Only the main thread gets signals, so in another this does nothing."""
    if threading.current_thread() is threading.main_thread():
        sys.unraisablehook = _repeat_if_dropped
        for number in signals:
            signal.signal(number, _interrupt)


@contextmanager
def held_back(signals: Iterable[int]) -> Iterator[None]:
    """They arrive at the end of the block. A process that is forked in it must unblock them itself."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, ())
    try:
        signal.pthread_sigmask(signal.SIG_BLOCK, signals)
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextmanager
def unwrapped() -> Iterator[None]:
    """Python 3.11 turns an interrupt into a RuntimeError, if it lands while a class is being defined."""
    try:
        yield
    except RuntimeError as error:
        if isinstance(error.__cause__, KeyboardInterrupt):
            raise error.__cause__ from None
        raise


def _interrupt(number: int, _frame: object) -> None:
    raise Interrupt(number)


def _repeat_if_dropped(dropped: "sys.UnraisableHookArgs") -> None:
    """Python drops what is raised in a finaliser or a weak reference's callback, of which each import has one."""
    if not isinstance(dropped.exc_value, Interrupt):
        sys.__unraisablehook__(dropped)
        return
    # From another thread, since a signal sent from here would be handled, and dropped, here.
    target = threading.main_thread().ident, *dropped.exc_value.args
    timer = threading.Timer(REPEAT_AFTER, signal.pthread_kill, target)
    timer.daemon = True
    timer.start()
