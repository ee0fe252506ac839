"""One file of an instance, as a plan holds it."""

import re

from pydantic import BaseModel, ConfigDict

SUFFIX = re.compile(r"(\.[^\W\d]\w*)?\.[^.]+$")


def suffix_of(name: str) -> str:
    """By which a solver may choose its reader: ".mps", or ".mps.gz"."""
    found = SUFFIX.search(name, 1)
    return found[0] if found else ""


class Archive(BaseModel):
    """The compressed file that is unpacked for the runs."""

    model_config = ConfigDict(frozen=True)

    format: str  # its suffix, such as ".xz"
    sha256: str
    size: int


class InstanceFile(BaseModel):
    """Its name, hash and size are of what a run gets."""

    model_config = ConfigDict(frozen=True)

    path: str  # on the machine that submitted it
    name: str
    sha256: str
    size: int
    packed: Archive | None = None
    beside: bool = True  # in the folder of the instance's own file

    @property
    def stored(self) -> "Archive | InstanceFile":
        """What lies at its path, and is shipped."""
        return self.packed or self
