"""What an execution means: its status, objective and measures. Nothing here runs anything."""

import shlex
import signal
from dataclasses import replace

from solverbench_worker.errors import CampaignFault
from solverbench_worker.reading import ambiguity, presets, reports
from solverbench_worker.reading.parsing import clean, printable
from solverbench_worker.reading.presets.preset import OWN_TIME_LIMIT, Log, Outcome
from solverbench_worker.reading.problem_result import read_problem
from solverbench_worker.reading.result import Result, Status, lacking, last_words, progress
from solverbench_worker.records.execution import Execution
from solverbench_worker.records.job import Job, Limits, Reading

RULES_VERSION = 1  # raise it when stored output would be read differently under any preset or none


def version(preset: str | None) -> str:
    """Stored runs that another version has read are read again."""
    return f"{RULES_VERSION}.{presets.get(preset).version}"


def read(execution: Execution, reading: Reading, limits: Limits) -> Result:
    """Raises SetupError for an unusable pattern, a parameter that did not arrive, and ambiguous output."""
    if reading.tasks:
        plain = read(execution, replace(reading, tasks=(), required=()), limits)
        return read_problem(execution, reading, limits, plain)
    status, detail = _ending(execution, reading, limits)
    found = reports.collect(execution, reading, limits)
    if reading.preset:
        _apply_preset(found, execution, reading)
    _settle_doubts(found, execution, reading, counts=status not in ("crash", "cancelled"))
    objective = found.trajectory[-1][2] if found.trajectory else None
    measures = found.measures | progress(found.trajectory, execution, reading)
    answer = found.answer
    if presets.get(reading.preset).solved:
        if answer == OWN_TIME_LIMIT:
            answer = None
            if execution.ended == "exit" and execution.exit_code >= 0:
                status, detail = "timeout", "stopped at its own time limit"
        if answer is None and objective is not None:
            answer = "FEASIBLE"
    result = Result(status, objective, measures, found.trajectory, answer, detail)
    lack = (found.problem if objective is None else None) or lacking(result, execution, reading)
    if status == "ok" and lack:
        detail = f"{detail}, but {lack}{last_words(execution)}"
        return Result("no_result", objective, measures, found.trajectory, answer, detail)
    return result


def is_outdated(execution: Execution, job: Job) -> bool:
    """Whether a stored run must be made again, because its preset then started the solver wrongly."""
    preset = presets.get(job.reading.preset)
    return preset.owns_command(job) and preset.is_outdated(job, _log(execution))


def _log(execution: Execution) -> Log:
    stdout, stderr = clean(execution.stdout), clean(execution.stderr)
    return Log(execution, stdout.data.decode(errors="replace"), stderr.data.decode(errors="replace"))


def _apply_preset(found: reports.Findings, execution: Execution, reading: Reading) -> None:
    preset, log = presets.get(reading.preset), _log(execution)
    if complaint := preset.complaint(log):
        raise CampaignFault(f"{reading.preset} {printable(complaint)}. {_the_command(execution)}")
    if "objective" not in reading.parse and (line := preset.ambiguous_line(log.stdout)):
        found.doubts["objective"] = f"`{printable(line)}` {ambiguity.BESIDE_THE_LAST_LINE}"
    objective = found.trajectory[-1][2] if found.trajectory else None
    outcome = preset.conclude(Outcome(found.answer, objective, found.measures), log)
    found.answer, found.measures = outcome.answer, dict(outcome.measures)
    if outcome.objective is None:
        found.trajectory = []


def _settle_doubts(found: reports.Findings, execution: Execution, reading: Reading, counts: bool) -> None:
    """A doubtful value that the campaign needs stops it, since a failed run would count against the algorithm."""
    for name, doubt in found.doubts.items():
        stopped_it = name == "objective" and execution.ended == "target"
        if counts and (name in reading.required or name in reading.parse or stopped_it):
            raise CampaignFault(
                f"the output can be read in two ways: {doubt}. The run is stored, and will be read again. "
                + _the_command(execution)
            )
        found.measures.pop(name, None)
        if name == "objective":
            found.trajectory = []


def _the_command(execution: Execution) -> str:
    return f"The command was: {printable(shlex.join(execution.command))}"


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
