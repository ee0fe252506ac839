"""What an execution means: its status, objective and measures. Nothing here runs anything."""

import signal
from dataclasses import replace

from solverbench_worker.reading import presets, reports
from solverbench_worker.reading.parsing import printable
from solverbench_worker.reading.problem_result import read_problem
from solverbench_worker.reading.result import Result, Status, lacking, last_words, progress
from solverbench_worker.records.execution import Execution
from solverbench_worker.records.job import Limits, Reading


def read(execution: Execution, reading: Reading, limits: Limits) -> Result:
    """Raises SetupError for a pattern or a preset that cannot be used."""
    if reading.tasks:
        plain = read(execution, replace(reading, tasks=(), required=()), limits)
        return read_problem(execution, reading, limits, plain)
    found = reports.collect(execution, reading, limits)
    objective = found.trajectory[-1][2] if found.trajectory else None
    measures = found.measures | progress(found.trajectory, execution, reading)
    status, detail = _ending(execution, reading, limits)
    answer = found.answer
    if presets.get(reading.preset).solved:
        if answer == presets.OWN_TIME_LIMIT:
            answer = None
            if execution.ended == "exit" and status == "ok":
                status, detail = "timeout", "stopped at its own time limit"
        if answer is None and objective is not None:
            answer = "FEASIBLE"
    result = Result(status, objective, measures, found.trajectory, answer, detail)
    lack = (found.problem if objective is None else None) or lacking(result, execution, reading)
    if status == "ok" and lack:
        detail = f"{detail}, but {lack}{last_words(execution)}"
        return Result("no_result", objective, measures, found.trajectory, answer, detail)
    return result


def _ending(execution: Execution, reading: Reading, limits: Limits) -> tuple[Status, str]:
    match execution.ended:
        case "time":
            return "timeout", f"passed the time limit of {limits.time or 0:g} s"
        case "cpu_time":
            return "timeout", f"passed the CPU time limit of {limits.cpu_time or 0:g} s"
        case "memory":
            used, limit = execution.peak_memory / 1e6, (limits.memory or 0) / 1e6
            return "memout", f"used {used:.0f} MB, past the limit of {limit:.0f} MB"
        case "output":
            return "crash", f"wrote more than the output limit of {limits.output / 1e6:g} MB"
        case "disk":
            return "crash", "filled the disk of its scratch folder"
        case "cap":
            return "capped", "stopped at the race's bound"
        case "cancelled":
            return "cancelled", "cancelled"
        case "target":
            return "ok", "reached the target"
        case "evaluations":
            return "ok", "used up its evaluations"
    code = execution.exit_code
    if execution.error:
        return "crash", printable(execution.error)
    if code < 0:
        return "crash", f"killed by signal {-code} ({signal.strsignal(-code)}){last_words(execution)}"
    if execution.python and code == 0:
        return "ok", "returned"
    if code not in (reading.ok_exit_codes or presets.get(reading.preset).ok_exit_codes) or execution.python:
        return "crash", f"exit status {code}{last_words(execution)}"
    return "ok", f"exit status {code}"
