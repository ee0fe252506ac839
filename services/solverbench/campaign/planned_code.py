"""A program as a plan holds it: its command, its files and what it is built from."""

from functools import cached_property

from solverbench.campaign import identity
from solverbench.campaign.frozen import Frozen
from solverbench.campaign.runtimes import Environment, Image, Interpreter


class ShippedFile(Frozen):
    sha256: str
    executable: bool


class Known(Frozen):
    """What 0.1.0 took a program to consist of, besides its shipped files."""

    programs: dict[str, str] = {}
    packages: dict[str, str] = {}
    outside: dict[str, str] = {}  # a data file by absolute path -> sha256

    def joined(self, other: "Known") -> "Known":
        return Known(**{name: theirs | getattr(self, name) for name, theirs in other})


class Build(Frozen):
    """A source and the script that builds it. Only those two decide its identity."""

    archive: str  # the sha256 of a tar file of the checkout, which is shipped
    script: str
    seconds: float
    commit: str | None  # of a working tree, its HEAD
    subject: str
    uncommitted: tuple[str, ...]
    range: str | None = None  # the algorithm whose range of commits this is part of
    place: int = 0  # in that range, from the oldest

    @property
    def title(self) -> str:
        return "the working tree" if self.uncommitted or not self.commit else f"commit {self.commit[:12]}"

    @property
    def file_name(self) -> str:
        return f"source-{self.archive[:12]}.tar"


class Code(Frozen):
    """What runs: an algorithm or the validator."""

    command: tuple[str, ...] | None
    python: (
        str | None
    )  # module:function, or with from_library a public name: "pymoo:nsga2", or "pymoo" as a factory
    from_library: bool = False
    env: dict[str, str]
    inherit_env: tuple[str, ...]
    files: dict[str, ShippedFile]  # by path within the program's folder
    programs: dict[str, str]  # a name on PATH or an absolute path -> sha256
    packages: dict[str, str]  # of a function: top-level module -> version, which workers must have too
    suggested: tuple[str, ...] = ()  # the files that the campaign does not name, and that decide no identity
    kept: dict[str, str] = {}  # a named file or program -> the earlier sha256 that its identity keeps
    build: Build | None = None
    relative_program: str | None = None  # as written, if that is an environment's interpreter
    interpreter: Interpreter | None = None
    environment: Environment | None = None
    container: Image | None = None
    stdin: str | None = None
    observe: bool = True
    ignore: tuple[str, ...] = ()
    known: Known | None = None  # if 0.1.0 stored it
    harness: dict[str, int] = {}  # the versions of the harness and the adapters that take part in its runs
    stored_hash: str | None = None  # what an earlier release, which stored it, called it

    @property
    def hash(self) -> str:
        """What runs and reports call it."""
        return self.stored_hash or self.identity

    @cached_property
    def identity(self) -> str:
        return identity.of_code(self)

    @property
    def program_id(self) -> str:
        """What read sets know it by."""
        return self.identity[:16]

    @cached_property
    def shipment(self) -> str:
        """A hash that covers the suggested files too."""
        return identity.of_shipment(self)

    @property
    def words(self) -> tuple[str, ...]:
        """All in which a placeholder may stand."""
        return (*(self.command or ()), *filter(None, [self.stdin]))

    @property
    def has_own_python(self) -> bool:
        return bool(self.interpreter or self.environment)

    @property
    def archives(self) -> dict[str, str]:
        """What is shipped apart from its folder: a source to build, wheels, an image. Names, by sha256."""
        found = {self.build.archive: self.build.file_name} if self.build else {}
        if self.environment:
            found |= {digest: name for name, digest in self.environment.wheels.items()}
        if self.container and self.container.path is None:
            found[self.container.sha256] = self.container.name
        return found

    @property
    def named_files(self) -> dict[str, ShippedFile]:
        suggested = set(self.suggested)
        return {name: file for name, file in self.files.items() if name not in suggested}

    @property
    def library(self) -> str | None:
        return self.python if self.from_library else None
