"""Looking on this machine at whether stored read sets still hold."""

import json
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from solverbench.campaign.plan import Plan
from solverbench.campaign.planned_code import ShippedFile
from solverbench.campaign.planned_instance import Instance
from solverbench.campaign.programs.launch import program_of
from solverbench.campaign.programs.naming import relative_path
from solverbench.campaign.reads import Reads, real_path
from solverbench_worker.machine import file_hashes
from solverbench_worker.records.job import Program
from solverbench_worker.records.read_set import STEM, Entry, Kind, Root
from solverbench_worker.slot.observing.check import Checker
from solverbench_worker.slot.observing.places import Places

# A laptop may submit to a cluster that has another system. There, the workers need only agree with each other.
SYSTEM = ("/bin/", "/sbin/", "/lib", "/etc/", "/usr/bin/", "/usr/sbin/", "/usr/lib", "/usr/share/")
CONTENT = (Kind.READ, Kind.FOUND, Kind.ABSENT)

FolderOf = Callable[[Mapping[str, ShippedFile]], AbstractContextManager[Path]]


class Change(NamedTuple):
    """Why a read set does not hold."""

    where: str  # a path on the machine that looked, one from the campaign's folder, or a $VARIABLE
    how: str  # words that follow it
    entry: Entry | None = None  # None: it is about no entry of the read set
    now: str = ""  # the entry's value

    def __str__(self) -> str:
        return f"{self.where} {self.how}".encode(errors="replace").decode()


Findings = dict[int, list[Change]]  # by the id of a read set. One that holds is left out


def findings_to_text(findings: Findings) -> str:
    return json.dumps(findings)


def findings_from_text(text: str) -> Findings:
    def change(where: str, how: str, entry: list[str] | None, now: str) -> Change:
        return Change(where, how, Entry(entry[0], Kind(entry[1]), entry[2]) if entry else None, now)

    return {int(key): [change(*fields) for fields in found] for key, found in json.loads(text).items()}


def links_to(sources: Mapping[str, Path]) -> FolderOf:
    """Shipped folders made of links, for the machine that has the campaign's own files."""

    @contextmanager
    def folder(files: Mapping[str, ShippedFile]) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="solverbench-") as root:
            for name, file in files.items():
                if file.sha256 in sources:
                    Path(root, name).parent.mkdir(parents=True, exist_ok=True)
                    Path(root, name).symlink_to(sources[file.sha256])
            yield Path(root)

    return folder


class Look(ExitStack):
    """One look at this machine's files, for one plan. Each file is hashed at most once."""

    def __init__(self, plan: Plan, folder_of: FolderOf, salt: str, instances_apart: bool) -> None:
        """`instances_apart`: each instance is sent to a worker, where no file lies beside it."""
        super().__init__()
        self.plan, self.folder_of, self.salt, self.apart = plan, folder_of, salt, instances_apart
        self._programs: dict[str, tuple[Program, Checker]] = {}
        self._first_in_folder: dict[str, Path] = {}
        self._instances: dict[str, list[Instance]] = {}
        for instance in plan.instances:
            self._instances.setdefault(instance.sha256, []).append(instance)

    def findings(self, candidates: Iterable[Reads]) -> Findings:
        return {reads.id: found for reads in candidates if (found := self._changes(reads))}

    def as_submitter(self, candidates: Iterable[Reads]) -> Findings:
        """Only the changes to files of which this machine's copy is the reference."""
        findings: Findings = {}
        for reads in candidates:
            for change in self._changes(reads):
                assert change.entry is not None
                if change.entry.root is Root.SHIPPED:
                    findings.setdefault(reads.id, []).append(change)
                elif _is_reference(change.entry, change.where) and not self._is_apart(change.entry):
                    now = file_hashes.sha256(change.where) or ""
                    findings.setdefault(reads.id, []).append(change._replace(now=now))
        return findings

    def references(self, candidates: Iterable[Reads]) -> set[str]:
        """The logical paths of the read files for which this machine's copy is the reference."""
        entries: dict[str, set[Entry]] = {}
        for reads in candidates:
            entries.setdefault(reads.program, set()).update(reads.read_set.entries)
        found = set()
        for identity, its_entries in entries.items():
            places = Places(self._program(identity)[0])
            for entry in its_entries:
                if entry.kind in CONTENT and _is_reference(entry, real_path(entry.path, places)):
                    found.add(entry.path)
        return found

    def _changes(self, reads: Reads) -> list[Change]:
        checker = self._program(reads.program)[1]
        found = []
        for instance in self._instance_paths(reads):
            for one in checker.differences(reads.read_set, instance):
                where = relative_path(one.where) if one.entry.root is Root.SHIPPED else one.where
                found.append(Change(where, one.how, one.entry, one.now))
        return found

    def _program(self, identity: str) -> tuple[Program, Checker]:
        if identity not in self._programs:
            code = self.plan.programs[identity]
            program = program_of(code, self.enter_context(self.folder_of(code.files)), self.salt)
            self._programs[identity] = (program, Checker(program))
        return self._programs[identity]

    def _instance_paths(self, reads: Reads) -> list[Path | None]:
        if reads.instance is None:
            return [None]
        paths: list[Path | None] = []
        for instance in self._instances[reads.instance]:
            if self.apart or instance.problem or instance.is_staged:
                paths.append(
                    self._alone([file.name for file in instance.files if file.beside] or ["problem.json"])
                )
            else:
                paths.append(self._alike(reads, Path(instance.path)))
        return paths

    def _alone(self, names: list[str]) -> Path:
        """The first of the names, in a folder that holds only these."""
        if "" not in self._first_in_folder:
            self._first_in_folder[""] = Path(
                self.enter_context(tempfile.TemporaryDirectory(prefix="solverbench-"))
            )
        folder = Path(tempfile.mkdtemp(dir=self._first_in_folder[""]))
        for name in names:
            (folder / name).touch()
        return folder / names[0]

    def _alike(self, reads: Reads, instance: Path) -> Path:
        """If only its folder matters, the first instance there, for which the answers are at hand."""
        for entry in reads.read_set.entries:
            if any(STEM in text or Root.INSTANCE in text for text in (entry.path, entry.value)):
                return instance
        return self._first_in_folder.setdefault(str(instance.parent), instance)

    def _is_apart(self, entry: Entry) -> bool:
        return self.apart and entry.root in (Root.BESIDE, Root.INSTANCE)


def _is_reference(entry: Entry, path: str | None) -> bool:
    if entry.kind not in CONTENT or entry.root is Root.PYTHON or not path:
        return False
    return os.path.isabs(path) and os.path.isfile(path) and not os.path.realpath(path).startswith(SYSTEM)
