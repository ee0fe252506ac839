"""One try at a job on a supervisor: its folder, its instance, its solution and its read set."""

import dataclasses
import errno
import os
import threading

from solverbench_worker.errors import SlotError
from solverbench_worker.machine import scratch
from solverbench_worker.records.accesses import Seen
from solverbench_worker.records.execution import Execution, Output, SolverReport
from solverbench_worker.records.job import Job
from solverbench_worker.slot import problem_faults, request, validation
from solverbench_worker.slot.connection import Connection
from solverbench_worker.slot.observing.places import Places
from solverbench_worker.slot.observing.usage import Scene


def run(
    connection: Connection,
    job: Job,
    cpus: tuple[int, ...],
    base: dict[str, str],
    cancel: threading.Event | None,
    check: validation.Check | None,
    copy_instance: bool,
) -> Execution:
    """Raises AltersInstance if the run was about to alter the job's own instance."""
    # A problem has no folder: its file only describes it.
    places = Places(job.program, None if job.problem else job.instance, base, job.companions.values())
    # No path holds a NUL, so that separates the files which the tracer guards.
    original, mirror = "\0".join([os.path.abspath(job.instance), *places.companions]), None
    if job.neighbours:
        original += "\0\0" + connection.listing_of(job.neighbours)
    if copy_instance and not job.problem and job.instance.is_file():
        copies = connection.instance_copy
        job = dataclasses.replace(
            job, instance=copies.of(job.instance), companions=copies.of_companions(job.companions)
        )
        mirror = copies.top, copies.mirrored
    copy, seen = connection.scratch.take(job.program.folder), None
    try:
        folder = copy.folder
        words, asked = request.for_job(job, folder, base, connection.signature.get("names", []), check)
        facts = connection.run(asked | {"cpus": cpus, "instance": original}, cancel)
        if fields := facts.pop("seen"):
            seen = Seen(*fields)
        facts["stdout"], facts["stderr"] = Output(*facts["stdout"]), Output(*facts["stderr"])
        facts["reports"] = tuple(SolverReport(*report) for report in facts.get("reports", ()))
        facts["solution"] = None if check else scratch.read_solution(folder, job.limits.output)
        if len(facts["solution"] or b"") > job.limits.output:
            facts["solution"], facts["ended"] = None, "output"
        if job.problem and facts["ended"] == "exit" and facts["exit_code"] < 0 and facts["solution"]:
            facts["solution"] += problem_faults.of_fatal_signal(folder)
        if _filled_the_disk(connection, folder):
            facts["ended"] = "disk"
        import_folder = connection.import_copy.folder if connection.import_copy else None
        scene = Scene(connection.folder, folder, import_folder, mirror)
        return Execution(
            words, target=job.target, **connection.observer.with_read_set(facts, seen, scene, places)
        )
    finally:
        connection.clean_up(copy, None if check else seen)  # a validator's files we wrote ourselves


def _filled_the_disk(connection: Connection, folder: str) -> bool:
    """Raises SlotError if the disk is full of something else."""
    if not scratch.disk_is_full(connection.folder):
        return False
    if scratch.filled_the_disk(folder):
        return True
    full = OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    raise SlotError(f"the disk of {connection.folder} is full; free some, or set TMPDIR") from full
