"""Whether a stored read set still holds on this machine."""

from pathlib import Path
from typing import NamedTuple

from solverbench_worker.records.job import Program
from solverbench_worker.records.read_set import CHANGED, Entry, Kind, ReadSet, Root
from solverbench_worker.slot.observing import ignored, values
from solverbench_worker.slot.observing.places import Places


class Difference(NamedTuple):
    entry: Entry
    now: str  # the value that it has here; empty if nothing is there
    where: str  # its path on this machine; for a shipped file, the path from the campaign's folder

    @property
    def how(self) -> str:
        """Words that follow the path in a message."""
        kind, before = self.entry.kind, self.entry.value
        if before == CHANGED:
            return "changed while a run used it"
        if kind is Kind.LISTED:
            return "holds other files"
        if kind is Kind.MODULES:
            return "offers other Python modules"
        if not before:
            return "is new"
        if not self.now:
            return "is gone"
        return f"now leads to {self.now}" if kind in (Kind.LINK, Kind.FOUND_AT) else "changed"


class Checker:
    """Checks the read sets of one program. It looks at each file once, so make a new one to look again."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._places = Places(program)
        self._seen: dict[object, Difference | None] = {}

    def differences(self, read_set: ReadSet, instance: Path | None = None) -> list[Difference]:
        """Empty if it holds. A read set that was not observed has no entries: ask `unobserved` first."""
        if not read_set.depends_on_instance:
            instance = None
        places = Places(self._program, instance) if instance else self._places
        found = []
        for entry in read_set.entries:
            if entry.kind in (Kind.WRITTEN, Kind.IGNORED):
                continue
            key: tuple[object, ...] = (entry,)
            if entry.kind in (Kind.LISTED, Kind.MODULES, Kind.LINK, Kind.FOUND_AT):
                key += (instance, read_set.modules, read_set.written)
            elif entry.path.startswith((Root.BESIDE, Root.INSTANCE)):
                key += (places.real(entry.path),)
            if key not in self._seen:
                self._seen[key] = _difference(entry, read_set, places)
            if difference := self._seen[key]:
                found.append(difference)
        return found


def differences(read_set: ReadSet, program: Program, instance: Path | None = None) -> list[Difference]:
    """What has changed since the run that made the read set. For many read sets, use a Checker."""
    return Checker(program).differences(read_set, instance)


def _difference(entry: Entry, read_set: ReadSet, places: Places) -> Difference | None:
    now = values.current(entry.kind, entry.path, places, read_set.modules, read_set.written)
    if now == entry.value:
        return None
    if entry.root is Root.VARIABLE:
        variable, _, name = entry.path[1:].partition("/")
        path = values.resolve(variable, name, places) if name else None
    else:
        path = places.real(entry.path)
    if ignored.is_listed(places.program.ignore, entry.path, path):
        return None
    if "{$" in entry.path:
        path = None  # it would show the value of an inherited variable
    elif entry.root is Root.SHIPPED:
        path = entry.path.partition("/")[2] or "."
    return Difference(entry, now, path or entry.path)
