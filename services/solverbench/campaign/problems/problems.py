"""From the [problems.NAME] tables to instances. Each problem is made once here, so a bad one is refused early."""

import itertools
import json
import math
import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from solverbench.campaign import identity
from solverbench.campaign.file import spec
from solverbench.campaign.file.algorithms import check_value
from solverbench.campaign.file.instances import values_by_name
from solverbench.campaign.file.text import at
from solverbench.campaign.planned_code import Code
from solverbench.campaign.planned_instance import Instance, PlannedTask, Problem
from solverbench.campaign.problems import libraries, reference_fronts, suites
from solverbench.campaign.programs.code import find_code
from solverbench.errors import InputError
from solverbench_analysis.racing.settings import variant_name
from solverbench_analysis.wording import suggestion
from solverbench_worker.slot.environment import inherited, solver_environment

MAX_PROBLEMS = 20_000
DESCRIBE_SECONDS = 600
SIMILARITY_SAMPLES = 2000


@dataclass(frozen=True)
class Found:
    instances: tuple[Instance, ...]
    factories: dict[str, Code]  # by the hash of their shipment
    sources: dict[str, Path]


@dataclass(frozen=True)
class _Entry:
    key: str  # of its table
    table: spec.ProblemSection
    factory: str
    arguments: dict[str, Any]
    varied: dict[str, Any]  # the arguments that its name must tell
    code: Code
    cheap: bool = False  # to evaluate

    @property
    def similarity(self) -> int:
        """A function that may be costly is sampled only on request."""
        default = SIMILARITY_SAMPLES if self.cheap and self.table.probe else 0
        return default if self.table.similarity is None else self.table.similarity

    @property
    def place(self) -> str:
        shown = ", ".join(f"{name} = {json.dumps(value)}" for name, value in self.arguments.items())
        return f"problems.{self.key}" + f" ({shown})" * bool(shown)


def find_problems(file: spec.CampaignFile, path: Path) -> Found:
    if file.instances.tuning or file.instances.test:
        raise InputError("problems: a campaign has either problems or instance files; keep one")
    if file.instances.companions:
        raise InputError("instances.with: this is for instance files; a problem names its data in `files`")
    for key in ("objectives", *spec.ReferenceFrontSection.model_fields):
        if getattr(file.instances, key) is not None:
            raise InputError(f"instances.{key}: this is for instance files; a problem has its own")
    entries: list[_Entry] = []
    sources: dict[str, Path] = {}
    for key, table in file.problems.items():
        with at(f"problems.{key}"):
            entries += _entries(key, table, path, sources, MAX_PROBLEMS - len(entries))
    answers = _describe(entries, path.parent)
    names = _names(entries, answers)
    best, targets, features = values_by_name(file.instances, path.parent, names)
    instances: list[Instance] = []
    numbers: Counter[str] = Counter()
    for entry, answer, name in zip(entries, answers, names, strict=True):
        with at(entry.place):
            fields = entry.arguments | {"name": answer["title"] or entry.key}
            tasks = reference_fronts.tasks_of(entry.table, answer["tasks"], fields, path.parent)
        numbers[entry.table.phase] += 1
        lineage = identity.lineage_of_problem(entry.factory, answer["arguments"])
        known = best.get(name, _optimum(tasks))
        dimension = sum(len(task.variables) for task in tasks)
        instances.append(
            Instance(
                name=name,
                phase=entry.table.phase,
                sha256=identity.of_problem(lineage, entry.code),
                size=dimension,
                path="",
                number=numbers[entry.table.phase],
                best_known=known,
                target=targets.get(name, _target(known, tasks, entry.table, file.analysis)),
                features={"dimension": dimension / len(tasks)} | features.get(name, {}),
                problem=Problem(
                    factory=entry.factory,
                    arguments=entry.arguments,
                    code=entry.code.shipment,
                    lineage=lineage,
                    labels=answer["labels"],
                ),
                tasks=tasks,
            )
        )
    _refuse_twins(entries, instances)
    instances.sort(key=lambda one: (one.phase, one.lineage))
    return Found(tuple(instances), {entry.code.shipment: entry.code for entry in entries}, sources)


def _entries(
    key: str, table: spec.ProblemSection, path: Path, sources: dict[str, Path], room: int
) -> Iterator[_Entry]:
    if bool(table.library) == bool(table.python):
        raise InputError('give either library = "pymoo:zdt1" or python = "module:factory"')
    for name, value in [*table.params.items(), *table.grid.items()]:
        check_value(name, value)
        if name in table.params and name in table.grid:
            raise InputError(f'the argument "{name}" is both fixed in params and varied; keep one')
    if table.python:
        yield from _own_entries(key, table, path, sources, room)
    codes: dict[str, Code] = {}
    for member in table.library:
        with at("library"):
            library, name = libraries.factory(member)
            codes[library] = codes.get(library) or libraries.factory_code(library)
        selection = suites.select(library, name, table)
        for point in (points := _combinations(selection.grid, room)):
            varied = {
                name: value
                for name, value in _varied(point, selection.grid).items()
                if name != selection.titled
            }
            yield _Entry(
                key, table, library, selection.params | point, varied, codes[library], selection.cheap
            )
        room -= len(points)


def _own_entries(
    key: str, table: spec.ProblemSection, path: Path, sources: dict[str, Path], room: int
) -> Iterator[_Entry]:
    codes: dict[tuple[str, ...], Code] = {}
    for point in _combinations(table.grid, room):
        arguments = table.params | point
        # A file that an argument names belongs to that problem alone.
        named = tuple(one for one in _texts(arguments) if os.path.isfile(path.parent / one))
        if named not in codes:
            program = spec.ProgramSection(python=table.python, files=table.files)
            codes[named], shipped = find_code(program, named, path, set())
            sources |= shipped
        yield _Entry(key, table, str(table.python), arguments, _varied(point, table.grid), codes[named])


def _combinations(grid: dict[str, list[Any]], room: int) -> list[dict[str, Any]]:
    if math.prod(map(len, grid.values())) > room:
        raise InputError(f"the campaign has more problems than the limit of {MAX_PROBLEMS:,}")
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]


def _varied(point: dict[str, Any], grid: dict[str, list[Any]]) -> dict[str, Any]:
    return {name: value for name, value in point.items() if len(grid[name]) > 1}


def _texts(value: Any) -> list[str]:
    if isinstance(value, list | dict):
        return [
            text for part in (value.values() if isinstance(value, dict) else value) for text in _texts(part)
        ]
    return [value] if isinstance(value, str) else []


def _describe(entries: list[_Entry], folder: Path) -> list[dict[str, Any]]:
    """In a process of its own, since it runs the user's code."""
    requests = [
        {
            "factory": entry.factory,
            "arguments": entry.arguments,
            "probe": entry.table.probe,
            "similarity": entry.similarity,
            "fronts": reference_fronts.functions(entry.table),
        }
        for entry in entries
    ]
    with tempfile.TemporaryDirectory(prefix="solverbench-") as name:
        asked, answered = Path(name, "requests"), Path(name, "answers")
        asked.write_text(json.dumps(requests))
        answered.touch()
        try:
            done = subprocess.run(
                [sys.executable, "-P", "-m", "solverbench_worker.problems.describe", asked, answered],
                cwd=folder,
                env=solver_environment(inherited(), {}, 1),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                timeout=DESCRIBE_SECONDS,
            )
            last = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            cause = f"Python ended while making it (exit status {done.returncode}) {last}".strip()
        except subprocess.TimeoutExpired:
            cause = f"making the problems took over {DESCRIBE_SECONDS} s; if evaluating is slow, set probe = false"
        answers = [json.loads(line) for line in answered.read_text().split("\n")[:-1]]
    if answers and "fault" in answers[-1]:
        hint = libraries.install_hint(answers[-1].get("missing"))
        if "choices" in answers[-1]:
            hint = "; " + suggestion(answers[-1]["unknown"], answers[-1]["choices"])
        raise InputError(f"{entries[len(answers) - 1].place}: {answers[-1]['fault']}{hint}")
    if len(answers) < len(entries):
        raise InputError(f"{entries[len(answers)].place}: {cause}")
    return answers


def _names(entries: list[_Entry], answers: list[dict[str, Any]]) -> list[str]:
    """A library's name for it or the table's, with the arguments that vary, and the table's if that is needed."""
    pairs = zip(entries, answers, strict=True)
    names = [variant_name(answer["title"] or entry.key, entry.varied) for entry, answer in pairs]
    counts = Counter(names)
    return [
        name if counts[name] == 1 else f"{one.key}/{name}" for one, name in zip(entries, names, strict=True)
    ]


def _optimum(tasks: tuple[PlannedTask, ...]) -> float | None:
    """A multitask problem's objective is the mean of its tasks'."""
    known = [task.optimum for task in tasks if task.optimum is not None]
    return math.fsum(known) / len(known) if len(known) == len(tasks) else None


def _target(
    best: float | None,
    tasks: tuple[PlannedTask, ...],
    table: spec.ProblemSection,
    analysis: spec.AnalysisSection,
) -> float | None:
    if best is None:
        return None
    slack = max(table.precision, analysis.target_gap / 100 * abs(best))
    return best - slack if tasks[0].senses[0] == "maximize" else best + slack


def _refuse_twins(entries: list[_Entry], instances: list[Instance]) -> None:
    seen: dict[str, tuple[_Entry, Instance]] = {}
    for entry, instance in zip(entries, instances, strict=True):
        first, twin = seen.setdefault(instance.lineage, (entry, instance))
        if twin is not instance:
            cause = "test problems must be untouched by tuning"
            cause = cause if twin.phase != instance.phase else "it would count twice in every test"
            raise InputError(f"{entry.place}: this is the same problem as {first.place}; {cause}. Remove one")
