"""The border of the API: checking what callers give, and raising only our own errors."""

import math
import numbers
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import solverbench_analysis.errors
from solverbench.api.file_names import not_utf8
from solverbench.dispatch import interrupts
from solverbench.errors import InputError, SolverbenchError, argument
from solverbench_worker.errors import JobEnding, SetupError, SlotError, TooFewCores

if TYPE_CHECKING:
    from solverbench_worker.machine.cores import Reservation

PathLike: TypeAlias = str | os.PathLike[str]
MOST_SLOTS = 4096


@contextmanager
def own_errors() -> Iterator[None]:
    """Turn the errors of the worker, the analysis and the file system into ours. Also a decorator."""
    try:
        with interrupts.unwrapped():
            yield
    except (solverbench_analysis.errors.InputError, SetupError) as error:
        raise InputError(str(error)) from None
    except UnicodeEncodeError as error:
        if sys.getfilesystemencoding() == "utf-8":
            raise
        raise InputError(not_utf8(error.object)) from None
    except BrokenPipeError:
        raise  # whoever reads the progress has gone, which is no fault of the campaign
    except (SlotError, JobEnding, OSError) as error:
        raise SolverbenchError(str(error)) from error


def path_of(name: str, value: PathLike) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise InputError(argument(name), f"{value!r:.80} is not a path")
    return Path(value).expanduser()


def whole_number(name: str, value: object, least: int, most: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
        span = f"of at least {least}" if most == math.inf else f"from {least} to {most}"
        raise InputError(argument(name), f"{value!r:.80} is not a whole number {span}")
    return int(value)


def reserve_cores(slots: int | None, threads: int, oversubscribe: bool) -> "Reservation":
    from solverbench_worker.machine.cores import claim_cores

    if slots is not None:
        slots = whole_number("slots", slots, 1, MOST_SLOTS)
    try:
        return claim_cores(slots, threads, oversubscribe)
    except TooFewCores as error:
        raise InputError(
            f"{error}, or pass {argument('oversubscribe')} to share cores, which makes times unreliable"
        ) from None


def file_name(campaign_name: str) -> str:
    return re.sub(r"[^\w.-]+", "-", campaign_name).strip(".-") or "campaign"


def report_folder(out: PathLike | bool | None, campaign_name: str) -> Path | None:
    """Made now, so that a bad path is refused before the runs and not after them. True is NAME-results."""
    if out is None or out is False:
        return None
    folder = Path(f"{file_name(campaign_name)}-results") if out is True else path_of("out", out)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(argument("out"), f"{folder}: {error.strerror}") from None
    return folder


def patterns_of(name: str, given: PathLike | Iterable[PathLike]) -> tuple[str, ...]:
    """Files or globs. A relative one matches at any depth, unless it climbs out of the current folder."""
    paths = [given] if isinstance(given, str | os.PathLike) or not isinstance(given, Iterable) else given
    texts = [str(path_of(name, path)) for path in paths]
    return tuple(os.path.abspath(text) if text.startswith("..") else text for text in texts)
