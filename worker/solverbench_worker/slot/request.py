"""What a supervisor is asked to do for a job."""

import dataclasses
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from solverbench_worker.errors import SetupError
from solverbench_worker.machine import scratch
from solverbench_worker.reading import presets
from solverbench_worker.records.job import Job
from solverbench_worker.records.wire import plain
from solverbench_worker.slot import apptainer, command, validation
from solverbench_worker.slot.environment import launch_variables, solver_environment


def for_job(
    job: Job, folder: str, base: dict[str, str], argument_names: list[str], check: validation.Check | None
) -> tuple[tuple[str, ...], dict[str, Any]]:
    """The words as they will be run, and the request. `base` is what every solver inherits."""
    values = command.job_values(job) | (check.write_files(folder) if check else {})
    limits = _limits(job)
    if job.program.python:
        words, start = _call(job, values, argument_names, check is not None)
    else:
        words, start = _command(job, values, folder, base)
    return words, {"folder": folder, "limits": limits, **start}


def _limits(job: Job) -> dict[str, Any]:
    """The limits as plain numbers, each clock with the name of the ending that it causes."""
    limits: dict[str, Any] = {name: value and float(value) for name, value in vars(job.limits).items()}
    limits |= {"time_ends": "time", "cpu_time_ends": "cpu_time", "target": None, "sign": 1.0}
    if job.cap is not None and (limits[job.cap_clock] is None or job.cap < limits[job.cap_clock]):
        limits |= {job.cap_clock: float(job.cap), f"{job.cap_clock}_ends": "cap"}
    if job.target is not None:
        if job.reading.sense is None:
            raise SetupError('a target needs objective = "minimize" or "maximize"')
        limits |= {"target": float(job.target), "sign": -1.0 if job.reading.sense == "maximize" else 1.0}
    return limits


def _command(
    job: Job, values: Mapping[str, Any], folder: str, base: dict[str, str]
) -> tuple[tuple[str, ...], dict[str, Any]]:
    given = {**job.fields, "solution": os.path.join(folder, scratch.SOLUTION), **values, **job.params}
    launch = presets.get(job.reading.preset).launch(job, Path(folder))
    words = command.expand(launch.template, {**given, **launch.values}, launch.switches)
    if not words:
        raise SetupError("the command is empty")
    container, own = job.program.container, launch_variables(job.program)
    env = {"TMPDIR": folder} | solver_environment({} if container else base, own, job.limits.threads)
    told = launch.told or "time_limit" in command.placeholders(launch.template)
    start = {"words": words, "env": env, "told": told}
    if job.program.stdin:
        start["stdin"] = _stdin(job.program.stdin, given, folder)
    if container:
        start["words"] = apptainer.command(
            container,
            words,
            folder,
            [os.path.abspath(path) for path in (job.instance, *job.companions.values())],
            gpus=bool(job.program.gpus),
        )
        start |= {"env": apptainer.variables(container, base, env, folder), "contained": True}
    if job.target is not None or job.limits.evaluations is not None:
        start["reading"] = dataclasses.asdict(dataclasses.replace(job.reading, parse=dict(job.reading.parse)))
    return words, start


def _stdin(template: str, values: Mapping[str, Any], folder: str) -> str:
    name = "".join(command.expand([template], values))
    path = os.path.join(folder, name)
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        raise SetupError(f"stdin: {name} is not a file that can be read")
    return path


def _call(
    job: Job, values: Mapping[str, Any], names: list[str], validating: bool
) -> tuple[tuple[str, ...], dict[str, Any]]:
    given = {name: value for name, value in values.items() if name in names and name not in job.params}
    # Through JSON, so that a NumPy number from a tuner arrives as a plain one.
    arguments = json.loads(json.dumps(given | dict(job.params), default=plain))
    shown = ", ".join(f"{name}={value!r}" for name, value in arguments.items())
    start = {
        "arguments": arguments,
        "paths": [name for name in given if name in ("instance", "solution_file", "stdout", *job.companions)],
        "seed": int(job.seed),
        "told": "time_limit" in given,
        "validating": validating,
        "problem": job.problem and dict(job.problem),
    }
    return (f"{job.program.python}({shown})",), start
