"""Building a source archive once, and finding that build again while all that it read still holds."""

import shutil
import tarfile
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from solverbench_worker.errors import BuildFailed
from solverbench_worker.records.execution import Execution
from solverbench_worker.records.job import Job, Limits, Program
from solverbench_worker.records.read_set import Entry, Kind, ReadSet, Root
from solverbench_worker.slot.observing.built import COMPILED_BY
from solverbench_worker.slot.observing.check import differences
from solverbench_worker.slot.provision import keeping
from solverbench_worker.slot.provision.compilers import compilers
from solverbench_worker.slot.slot import Slot

IDLE_SECONDS = 60.0  # a build that uses no CPU for this long is waiting for something that will not come
LOG_LINES = 40
KEPT_BUILDS = 300
RECORD = "read-set"  # written last, so a folder without it holds no build
_START = 'echo $$ > "$1/pid"; cd "$1/tree"; exec bash -e "$1/script" 2>&1'


@dataclass(frozen=True)
class Recipe:
    key: str  # of the archive, the script, its variables and the hardware class
    title: str  # for a message
    script: str
    seconds: float
    program: Program  # its variables, and what it ignores, are the build's too
    expected: tuple[str, ...]  # paths in the build that the command names


@dataclass(frozen=True)
class Built:
    tree: Path
    read_set: ReadSet  # of the build itself, outside its folder, with the names of its compilers


def provide(
    root: Path, recipe: Recipe, archive: Callable[[], AbstractContextManager[Path]], cpus: tuple[int, ...]
) -> Built:
    """Build on `cpus`, unless that has been done. Processes that share `root` take turns at each recipe."""
    with keeping.turn_at(root, recipe.key, "a build"):
        built = _find(root, recipe)
        if built is None:
            keeping.trim(root, RECORD, KEPT_BUILDS)
            with archive() as path:
                built = _make(root, recipe, path, cpus)
    for name in recipe.expected:
        if not (built.tree / name).exists():
            raise BuildFailed(
                f"the build of {recipe.title} made no {name}, which the command names{_tail(built.tree)}"
            )
    return built


def _find(root: Path, recipe: Recipe) -> Built | None:
    for record in root.glob(f"{recipe.key}-*/{RECORD}"):
        read_set = ReadSet.from_bytes(record.read_bytes())
        if not differences(read_set, recipe.program):
            record.touch()
            return Built(record.with_name("tree"), read_set)
    return None


def _make(root: Path, recipe: Recipe, archive: Path, cpus: tuple[int, ...]) -> Built:
    """It stays where it was made, since programs may have that path built in."""
    folder = Path(tempfile.mkdtemp(prefix=f"{recipe.key}-", dir=root))
    tree = folder / "tree"
    try:
        _unpack(archive, tree, recipe)
        began = time.time_ns() - 10**7  # the file system's clock is coarser
        inputs = _inputs(_run(folder, recipe, cpus))
        signatures = [Entry(COMPILED_BY + name, Kind.IGNORED) for name in compilers(tree, began)]
        read_set = ReadSet.of([*inputs, *signatures])
        (folder / "partial").write_bytes(read_set.to_bytes())
        (folder / "partial").rename(folder / RECORD)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    return Built(tree, read_set)


def _unpack(archive: Path, tree: Path, recipe: Recipe) -> None:
    """Every file gets the same time, so that make regenerates nothing that is checked in."""
    now = time.time() - 2
    tree.mkdir()
    try:
        with tarfile.open(archive) as members:
            members.extractall(
                tree, filter=lambda member, to: tarfile.tar_filter(member, to).replace(mtime=now)
            )
    except tarfile.TarError as error:
        raise BuildFailed(f"the source of {recipe.title} cannot be unpacked: {error}") from None


def _run(folder: Path, recipe: Recipe, cpus: tuple[int, ...]) -> Execution:
    (folder / "script").write_text(recipe.script, encoding="utf-8")
    (folder / "empty").mkdir()
    command = ("bash", "-c", _START, "bash", str(folder))
    program = replace(recipe.program, folder=folder / "empty", command=command, python=None, build=folder)
    job = Job(program, folder / "empty", 0, Limits(time=recipe.seconds, threads=len(cpus), grace=0.2))
    with Slot(cpus) as slot, _cancelling_when_idle(folder / "pid") as cancel:
        execution = slot.execute(job, cancel)
    (folder / "log").write_bytes(execution.stdout.data + execution.stderr.data)
    causes = {
        "exit": f"ended with status {execution.exit_code}",
        "time": f"took over {recipe.seconds:g} s; if it needs longer, raise build_time",
        "cancelled": f"hangs: it used no CPU for {IDLE_SECONDS:g} s",
    }
    if execution.ended != "exit" or execution.exit_code:
        cause = causes.get(execution.ended, f"passed the limit on {execution.ended}")
        raise BuildFailed(f"the build of {recipe.title} {cause}{_tail(folder / 'tree')}")
    return execution


def _inputs(execution: Execution) -> list[Entry]:
    """What the build took from this machine. What it wrote there itself, as to a cache, is no input."""
    whole = execution.read_set or ReadSet()
    kinds = (Kind.READ, Kind.FOUND, Kind.FOUND_AT, Kind.LINK, Kind.ABSENT, Kind.VARIABLE)
    roots = (Root.ABSOLUTE, Root.HOME, Root.VARIABLE, Root.PYTHON)
    inputs = [entry for entry in whole.entries if entry.kind in kinds and entry.root in roots]
    own = {*whole.written, *whole.changed_midway}
    return [entry for entry in inputs if entry.path not in own and not entry.value.startswith(Root.BUILD)]


@contextmanager
def _cancelling_when_idle(pid_file: Path) -> Iterator[threading.Event]:
    cancel = threading.Event()

    def watch() -> None:
        used, since = -1.0, time.monotonic()
        while not cancel.wait(min(1.0, IDLE_SECONDS / 4)):
            with suppress(OSError, ValueError, psutil.Error):
                top = psutil.Process(int(pid_file.read_text()))
                now = sum(sum(process.cpu_times()[:4]) for process in (top, *top.children(recursive=True)))
                if now != used:
                    used, since = now, time.monotonic()
                elif time.monotonic() - since > IDLE_SECONDS:
                    cancel.set()

    threading.Thread(target=watch, name="build", daemon=True).start()
    try:
        yield cancel
    finally:
        cancel.set()


def _tail(tree: Path) -> str:
    lines = tree.with_name("log").read_text(encoding="utf-8", errors="replace").splitlines()[-LOG_LINES:]
    return "".join(["\nThe end of its log:" if lines else "", *(f"\n  {line[:300]}" for line in lines)])
