"""Within a campaign, an algorithm's runs agree on every file that they share, unless runs write it."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from solverbench.campaign.plan import Plan
from solverbench.campaign.programs.launch import program_of
from solverbench.campaign.reads import Reads, located, real_path
from solverbench_worker.records.read_set import CHANGED, Entry, Kind, Root
from solverbench_worker.slot.observing.ignored import is_listed
from solverbench_worker.slot.observing.places import Places

# A file that runs only test for may come and go, as a lock does, and a folder's listing with it. See `unsteady`.
COMPARED_AS = {
    Kind.READ: Kind.READ,
    Kind.ABSENT: Kind.READ,
    Kind.FOUND: Kind.FOUND,
    Kind.FOUND_AT: Kind.FOUND_AT,
    Kind.LINK: Kind.LINK,
    Kind.VARIABLE: Kind.VARIABLE,
}


class Subject(NamedTuple):
    """What runs can agree on."""

    program: str
    path: str  # logical, but with the instance's folder and name filled in
    kind: Kind


class Conflict(NamedTuple):
    subject: Subject
    agreed: str
    found: str


class Agreement:
    """What the read sets that it has been given say, between them."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.values: dict[Subject, str] = {}
        self.written: set[str] = set()
        self.read: set[str] = set()
        self._instance_paths = {instance.sha256: instance.nominal_path for instance in plan.instances}
        self._places: dict[str, Places] = {}

    def add(self, reads: Reads, binding: bool = True) -> None:
        for subject, value in self.facts(reads) if binding else ():
            self.values.setdefault(subject, value)
        self.written |= self._paths(reads, Kind.WRITTEN)
        self.read |= self._found(reads)

    def leaked(self, reads: Reads) -> set[str]:
        """The files that carry state between this run and others."""
        written, read = self._paths(reads, Kind.WRITTEN), self._found(reads)
        return (read & (written | self.written)) | (written & self.read)

    def unsteady(self, of_one_program: Iterable[Reads]) -> set[str]:
        """The files that some of these runs found and others missed, and the folders that they listed differently."""
        seen: dict[tuple[str, bool], set[str]] = {}
        for reads in of_one_program:
            for entry in reads.read_set.entries:
                if self._may_come_and_go(entry) and (path := self._path(reads, entry)):
                    seen.setdefault((path, entry.kind is Kind.LISTED), set()).add(entry.value)
        return {path for (path, _), values in seen.items() if len(values) > 1} - self.written

    def conflicts(self, reads: Reads, agreed: Mapping[Subject, str] | None = None) -> list[Conflict]:
        """With `agreed`, or else with all that binds. Files that were read come before those that were missed."""
        agreed = self.values if agreed is None else agreed
        written = self.written | self._paths(reads, Kind.WRITTEN)
        found = []
        for subject, value in self.facts(reads):
            if subject.path not in written and (value == CHANGED or agreed.get(subject, value) != value):
                found.append(Conflict(subject, agreed.get(subject, ""), value))
        return sorted(found, key=lambda one: not (one.agreed and one.found))

    def has_news(self, reads: Reads) -> bool:
        """Whether it is its program's first, or read an installed file that no earlier run has."""
        news = [value for subject, value in self.facts(reads) if subject not in self.values]
        return any(news) or (bool(news) and all(subject.program != reads.program for subject in self.values))

    def facts(self, reads: Reads) -> Iterator[tuple[Subject, str]]:
        for entry in reads.read_set.entries:
            if entry.kind in COMPARED_AS and (path := self._path(reads, entry)):
                yield Subject(reads.program, path, COMPARED_AS[entry.kind]), entry.value

    def on_this_machine(self, subject: Subject) -> str:
        """The path for a message."""
        found = self._real(subject.program, subject.path) or subject.path
        return os.fsencode(found).decode(errors="replace")

    def _may_come_and_go(self, entry: Entry) -> bool:
        if entry.kind is Kind.LISTED:  # an instance that is sent or unpacked has a folder of its own
            return entry.root is not Root.BESIDE
        return entry.kind is Kind.ABSENT or (entry.kind is Kind.PRESENT and entry.value == "file")

    def _found(self, reads: Reads) -> set[str]:
        """A marker file tells a run something even if it is never opened."""
        return self._paths(reads, Kind.READ) | self._paths(reads, Kind.PRESENT)

    def _paths(self, reads: Reads, kind: Kind) -> set[str]:
        paths = (self._path(reads, entry) for entry in reads.read_set.entries if entry.kind is kind)
        return set(filter(None, paths))

    def _path(self, reads: Reads, entry: Entry) -> str | None:
        """None for what is ignored, and for shipped files, of which each run has a copy of its own."""
        if entry.path.startswith(Root.SHIPPED):
            return None
        path = located(entry.path, self._instance_paths[reads.instance]) if reads.instance else entry.path
        ignore = self.plan.programs[reads.program].ignore
        return None if ignore and is_listed(ignore, path, self._real(reads.program, path)) else path

    def _real(self, program: str, path: str) -> str | None:
        if program not in self._places:
            self._places[program] = Places(program_of(self.plan.programs[program], Path("/"), ""))
        return real_path(path, self._places[program]) if path else None
