"""Faults that are not the solver's, and so never become a run's status."""

import errno


class SetupError(Exception):
    """What was asked cannot be done on this machine, and trying again will not help."""


class CampaignFault(SetupError):
    """The campaign itself is broken, as by a bug in its validator, so no other machine would do better."""


class ValidatorKilled(CampaignFault):
    """By a signal that a batch system or the kernel may have sent. It is the validator's fault if it happens again."""


class BuildFailed(SetupError):
    """A program could not be built. The text ends with the last lines of the log."""


class TooFewCores(SetupError):
    """There are not enough free cores for the slots, unless they may share."""


class JobEnding(Exception):
    """The batch system has signalled all of the job's processes, so how a program ended says nothing about it."""


class SlotError(Exception):
    """The slot failed during an attempt (a killed supervisor, a full disk). The cell may be tried again."""

    @property
    def is_full_disk(self) -> bool:
        cause = self.__cause__ or self.__context__
        return isinstance(cause, OSError) and cause.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
