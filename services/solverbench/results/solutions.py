"""A campaign's solutions as files, with the best for each instance."""

import hashlib
import math
import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path

import pandas as pd

from solverbench.campaign.plan import Plan
from solverbench.errors import InputError, argument
from solverbench.store import cells, runs
from solverbench.store.database import Database
from solverbench.store.records import Phase
from solverbench_analysis.analysis.best_known import NewBest, with_validation
from solverbench_analysis.analysis.result import Analysis
from solverbench_analysis.metrics.outcomes import has_status
from solverbench_analysis.report.formats.csv_files import to_csv
from solverbench_analysis.study.carried import is_validated
from solverbench_analysis.study.statuses import STOPPED
from solverbench_analysis.wording import count
from solverbench_worker.reading.trajectory import agree
from solverbench_worker.records import evaluation_log
from solverbench_worker.slot.validation import solution_of

LONGEST_NAME = 80
DEVICES = re.compile(
    r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE
)  # no file has such a name on Windows


@dataclass(frozen=True)
class SolutionFile:
    instance: str
    algorithm: str
    seed: int
    phase: str
    run: int
    status: str
    objective: float
    validated: bool
    file: str


@dataclass(frozen=True)
class SolutionsWritten:
    """What an export of solutions holds."""

    solutions: int
    instances: int
    without_solution: int  # instances
    validated: bool
    new_best_known: tuple[NewBest, ...]

    def __str__(self) -> str:
        lines = [f"{count(self.solutions, 'solution')} of {count(self.instances, 'instance')}."]
        if self.without_solution:
            lines.append(f"There is none for {count(self.without_solution, 'other instance')}.")
        lines.append(
            "The validator accepted each of them."
            if self.validated
            else "The campaign has no validator: nothing has checked these solutions or their values."
        )
        for one in self.new_best_known:
            lines.append(
                f"New best-known value for {one.instance}: {one.objective:.15g} by {one.algorithm}, "
                f"in place of {one.best_known:.15g}."
            )
        return "\n".join(lines)


def write_solutions(
    out: Path, db: Database, campaign_id: int, plan: Plan, analysis: Analysis
) -> SolutionsWritten:
    """The folder must be new or empty, so that no older solution passes for one of these."""
    try:
        if out.exists() and (not out.is_dir() or any(out.iterdir())):
            raise InputError(argument("out"), f"{out} is not an empty folder; remove it, or name another")
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=out.parent, prefix=".solutions-") as scratch:
            folder = Path(scratch, "solutions")
            written = _fill(folder, _solutions(db, campaign_id, plan, analysis), plan, analysis)
            for part in sorted(folder.iterdir()) if out.exists() else [folder]:
                part.rename(out / part.relative_to(folder))
    except OSError as error:
        raise InputError(f"{out}: {error.strerror}") from None
    return written


def _fill(
    folder: Path, solutions: Iterable[tuple[SolutionFile, bytes]], plan: Plan, analysis: Analysis
) -> SolutionsWritten:
    listed = []
    for one, content in solutions:
        _save(folder / one.file, content)
        listed.append(one)
    if not listed:
        raise InputError(_why_none(plan))
    best: dict[str, SolutionFile] = {}
    for one in sorted(listed, key=lambda one: (one.instance, _cost(one, plan), one.run)):
        if one.instance not in best:
            source = Path(one.file)
            best[one.instance] = replace(one, file=f"best/{source.parent.name}{source.suffix}")
            _save(folder / best[one.instance].file, (folder / source).read_bytes())
    # A value counts here only if the file in best/ has it.
    records = [
        one
        for one in analysis.new_best_known
        if one.instance in best and best[one.instance].objective == one.objective
    ]
    written = SolutionsWritten(
        len(listed), len(best), len(plan.instances) - len(best), bool(plan.validator), tuple(records)
    )
    _save(folder / "solutions.csv", _csv(SolutionFile, listed))
    _save(folder / "best.csv", _csv(SolutionFile, best.values()))
    _save(folder / "new-best-known.csv", _csv(NewBest, records))
    _save(folder / "readme.txt", f"{plan.name}: {written}\n".encode())
    return written


def _solutions(
    db: Database, campaign_id: int, plan: Plan, analysis: Analysis
) -> Iterator[tuple[SolutionFile, bytes]]:
    """What the validator was given, or would have been. After a crash no solution can be trusted."""
    table = with_validation(analysis.study)
    stands = is_validated(table) if plan.validator else has_status(table, "ok", *STOPPED)
    table = table[stands & table["run"].notna().to_numpy()].drop_duplicates(["run", "instance", "algorithm"])
    setups = (setup for phase in Phase for setup in cells.setups_of(db, campaign_id, phase).values())
    owners = {setup.name: setup.algorithm for setup in setups}
    instances = {one.name: one for one in plan.instances}
    folders, names = file_names(instances), file_names(owners)
    for row in table.sort_values(["instance", "algorithm", "seed"]).to_dict("records"):
        execution = runs.execution(db, int(row["run"]))
        if execution is None or evaluation_log.is_record(execution.solution):
            continue
        instance, algorithm = row["instance"], row["algorithm"]
        reading = plan.reading(owners[algorithm], row["phase"])
        content, is_json, claim = solution_of(execution, reading, plan.limits_of(instances[instance]))
        if not content:
            continue
        # A solver may have reported a better value after the last solution that it gave.
        objective = row["objective"] if claim is None or agree(claim, row["objective"]) else claim
        name = f"{names[algorithm]}.seed-{row['seed']}.run-{row['run']}.{'json' if is_json else 'sol'}"
        described = {key: row[key] for key in ("instance", "algorithm", "seed", "phase", "run", "status")}
        path = f"all/{folders[instance]}/{name}"
        yield (
            SolutionFile(**described, objective=objective, validated=bool(plan.validator), file=path),
            content,
        )


def file_names(names: Iterable[str]) -> dict[str, str]:
    """A file name for each, safe and distinct on any system. One that had to change ends in a hash of the name."""
    names = list(names)
    uses = Counter(name.lower() for name in names)
    safe = {}
    for name in names:
        plain = re.sub(r"[^A-Za-z0-9_.+-]+", "_", name)[:LONGEST_NAME].strip(".-")
        plain = f"_{plain}" if DEVICES.match(plain) else plain
        is_own = plain and plain == name and uses[name.lower()] == 1
        safe[name] = name if is_own else f"{plain}@{hashlib.sha256(name.encode()).hexdigest()[:10]}"
    return safe


def _cost(solution: SolutionFile, plan: Plan) -> float:
    if plan.objective is None or math.isnan(solution.objective):
        return math.inf
    return solution.objective if plan.objective == "minimize" else -solution.objective


def _why_none(plan: Plan) -> str:
    if plan.factories:
        return f"{plan.name} ran on function problems, whose solutions are points; `solverbench points` gives them"
    accepted = " that the validator accepted" if plan.validator else ""
    return f"no run of {plan.name} gave a solution{accepted}; a command writes its own to {{solution}}"


def _csv(kind: type, records: Iterable[SolutionFile | NewBest]) -> bytes:
    table = pd.DataFrame(map(asdict, records), columns=[field.name for field in fields(kind)])
    return to_csv(table).encode()


def _save(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
