"""What a program runs in, as a plan holds it: another Python, an environment made by uv, or a container."""

import re

from pydantic import BaseModel, ConfigDict

_WHEEL = re.compile(r"\./([^-]+)-([^-]+)-")


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Interpreter(_Record):
    """A Python that the user has. Its packages are known by what runs read of them."""

    written: str  # in the campaign file; only this decides an identity
    path: str  # which each worker must have too
    prefix: str
    version: str


class Environment(_Record):
    """Requirements, resolved. Only `pinned` and `wheels` decide an identity."""

    requires: tuple[str, ...]
    pinned: str  # a requirements file, with an exact version and the hashes of every package
    wheels: dict[str, str]  # the user's own, which are shipped: file name -> sha256
    python: str  # the version, which each worker must have too

    @property
    def versions(self) -> dict[str, str]:
        """By package. One that comes from a URL has that in place of a version."""
        found = {}
        for line in self.pinned.splitlines():
            line = line.removesuffix("\\").rstrip()
            if wheel := _WHEEL.search(line):
                found[wheel[1].lower().replace("_", "-")] = wheel[2]
            elif line[:1].isalnum():
                name, _, version = line.partition(" @ " if " @ " in line else "==")
                found[name] = version
        return found


class Image(_Record):
    """An Apptainer image. Only its hash decides an identity."""

    sha256: str
    name: str
    path: str | None  # where each worker has it; None if it is shipped
