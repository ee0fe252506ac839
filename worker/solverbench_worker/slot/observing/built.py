"""The read set of a run of a program that was built from a source."""

import functools
import os
from contextlib import suppress

from solverbench_worker.records.job import Program
from solverbench_worker.records.read_set import Entry, Kind, ReadSet, Root
from solverbench_worker.slot.observing import values
from solverbench_worker.slot.observing.places import Places, is_within

COMPILED_BY = (
    f"{Root.BUILD}/[compiled by] "  # a compiler's name follows, in an entry that invalidates nothing
)


def compilers_of(read_set: ReadSet) -> list[str]:
    return [
        entry.path.removeprefix(COMPILED_BY)
        for entry in read_set.entries
        if entry.path.startswith(COMPILED_BY)
    ]


def with_inputs_of_build(run: ReadSet, program: Program) -> ReadSet:
    """With what the build read on this machine in place of what it made.

    Two builds of one source seldom give the same bytes, and they are the same program all the same.
    """
    assert program.build is not None and program.build_inputs is not None
    places = functools.cache(lambda: Places(program))
    tree, finished = str(program.build), os.stat(program.build.parent).st_mtime_ns
    entries = {entry for entry in program.build_inputs.entries if entry.kind is not Kind.VARIABLE}
    for entry in run.entries:
        variable, _, name = entry.path[1:].partition("/")
        if entry.root is Root.BUILD:
            if entry.kind is Kind.WRITTEN or _is_left_by_a_run(entry, tree, finished):
                entries.add(entry)
        elif entry.root is Root.VARIABLE and name and tree in program.env.get(variable, ""):
            # This search path leads through the build, which may be elsewhere or gone when the run is checked.
            path = values.resolve(variable, name, places())
            if entry.kind is Kind.FOUND and path and not is_within(path, tree):
                entries.add(Entry(places().logical(path), Kind.READ, entry.value))
        else:
            entries.add(entry)
    return ReadSet(tuple(sorted(entries)), run.modules, run.unobserved)


def _is_left_by_a_run(entry: Entry, tree: str, finished: int) -> bool:
    with suppress(OSError):
        changed = os.stat(tree + entry.path.removeprefix(Root.BUILD)).st_ctime_ns
        return entry.kind is Kind.READ and changed > finished
    return False
