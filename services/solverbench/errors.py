"""Errors that reach the user as a message, without a traceback."""

import re
from collections.abc import Callable

_ARGUMENT = re.compile("\u27e6(\\w+)\u27e7")


def argument(name: str) -> str:
    """An argument of the API, for use in an error's place or message.

    Python callers read `name`, and the command line spells the option that stands for it.
    """
    return f"\u27e6{name}\u27e7"


class SolverbenchError(Exception):
    """Something went wrong that the user can act on. Exit status 1."""

    def __str__(self) -> str:
        return self.spelled(lambda name: f"`{name}`")

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self)!r})"

    def spelled(self, spell: Callable[[str], str]) -> str:
        """The text, with each argument that it names written as `spell` has it."""
        return _ARGUMENT.sub(lambda found: spell(found[1]), ": ".join(map(str, self.args)))


class InputError(SolverbenchError):
    """A file or an argument is wrong. The text gives the place, the value and the way out. Exit status 2.

    Raise it as `InputError(place, message)`, or as `InputError(message)` when no one place is at fault.
    """

    @property
    def place(self) -> str | None:
        """The name of the argument, or the file and key, that is wrong."""
        return _ARGUMENT.sub(r"\1", str(self.args[0])) if len(self.args) > 1 else None

    @property
    def message(self) -> str:
        """What is wrong there, and the way out."""
        return _ARGUMENT.sub(r"`\1`", str(self.args[-1]))


class BuildError(SolverbenchError):
    """An algorithm does not build. The text ends with the last lines of the log."""

    def __init__(self, message: str, algorithm: str = "") -> None:
        super().__init__(message)
        self.algorithm = algorithm


class CampaignDeleted(InputError):
    """The campaign is no longer in the store."""
