"""Durations and moments, as callers give them."""

import datetime
import re
import time

from solverbench.campaign.file import quantities
from solverbench.dispatch.stay import StayTerms
from solverbench.errors import InputError, argument

_TIME_OF_DAY = re.compile(r"([01]?\d|2[0-3]):([0-5]\d)")


def stay_terms(exit_when_idle: str | None, until: str | None, warning: str | None) -> StayTerms:
    return StayTerms(
        idle=None if exit_when_idle is None else duration_of("exit_when_idle", exit_when_idle),
        longest=None if until is None else seconds_until("until", until),
        warning=None if warning is None else duration_of("warning", warning),
    )


def duration_of(name: str, value: str | float) -> float:
    try:
        return quantities.duration(value)
    except ValueError as error:
        raise InputError(argument(name), str(error)) from None


def seconds_until(name: str, text: str) -> float:
    """From a duration, the next such time of day, or a date and time. Without a zone, it is this machine's.

    "2:00:00" is refused, since Slurm would read a duration and a clock a time.
    """
    now = datetime.datetime.now()
    if match := _TIME_OF_DAY.fullmatch(text.strip()):
        moment = now.replace(hour=int(match[1]), minute=int(match[2]), second=0, microsecond=0)
        moment += datetime.timedelta(days=moment <= now)
        return moment.timestamp() - time.time()
    try:
        return quantities.duration(text)
    except ValueError:
        pass
    try:
        seconds = datetime.datetime.fromisoformat(text.strip()).timestamp() - time.time()
    except ValueError:
        forms = 'a duration like "4h", a time of day like "18:30", or "2030-01-31T18:30"'
        raise InputError(argument(name), f"{quantities.shown(text)} is not a time; write {forms}") from None
    if seconds <= 0:
        raise InputError(argument(name), f"{quantities.shown(text)} has passed")
    return seconds
