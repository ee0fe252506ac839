"""From a campaign in the store to a Study, which is all that the analysis sees."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime

import numpy as np
import pandas as pd

from solverbench.campaign import entrants, public_paths
from solverbench.campaign.digests import canonical
from solverbench.campaign.plan import Algorithm, Plan
from solverbench.campaign.planned_code import Build, Code
from solverbench.campaign.planned_instance import Instance
from solverbench.results.frozen import with_frozen_verdict
from solverbench.results.problems import fronts
from solverbench.results.reads import CampaignReads
from solverbench.results.run_table import TAKEN, limit_columns, named, whole_table
from solverbench.store import campaigns, cells, classes, runs, workers
from solverbench.store.database import Database
from solverbench.store.records import CampaignRecord, Phase, WorkerRecord
from solverbench_analysis.study.provenance import (
    AlgorithmRecord,
    BuildRecord,
    GitState,
    InstanceRecord,
    LimitsRecord,
    MachineRecord,
    ProblemRecord,
    Provenance,
    RaceSettingsRecord,
    RuntimeRecord,
)
from solverbench_analysis.study.study import (
    CARRIED_COLUMNS,
    LIMIT_COLUMNS,
    RECORD_COLUMNS,
    RUN_COLUMNS,
    Study,
    Style,
    Trajectories,
)
from solverbench_worker.machine.hardware import outliers

COLUMNS = tuple(
    name for name in (*RUN_COLUMNS, *RECORD_COLUMNS) if name not in (*CARRIED_COLUMNS, *LIMIT_COLUMNS)
)


def load_study(db: Database, row: CampaignRecord, plan: Plan, finished_at: float | None = None) -> Study:
    tuning, test = (cells.setups_of(db, row.id, phase) for phase in (Phase.TUNING, Phase.TEST))
    setups = tuning | test
    expected = runs.table_length(db, row.id)
    table = whole_table(plan, setups, runs.table(db, row.id), expected)
    machines = workers.by_ids(db, [int(one) for one in table["worker_id"].dropna().unique()])
    setup_ids = table["setup_id"]
    table["phase"] = named(setup_ids, {key: "test" if key in test else "tuning" for key in setups})
    table["variant"] = named(setup_ids, {key: setup.variant for key, setup in setups.items()})
    table["params"] = named(setup_ids, {key: canonical(setup.params) for key, setup in setups.items()})
    table["worker"] = named(table["worker_id"], {machine.id: worker_name(machine) for machine in machines})
    table["finished_at"] = pd.to_datetime(table["finished_at"], unit="s", utc=True).dt.floor("ms")
    table = table.rename(columns={"hardware_class": "hardware", "key": "cell"})
    tested = tuple(setup.name for setup in test.values()) or tuple(entrants.possible_names(plan))
    protocol = replace(plan.protocol(), algorithms=tested, changes=tuple(row.changes))
    limits = limit_columns(plan, setups, table)
    study = Study(
        runs=table.assign(**limits)[[*COLUMNS, *limits, *sorted(set(table.columns) - TAKEN)]],
        protocol=protocol,
        record=_provenance(db, row, plan, machines, finished_at or row.finished_at),
        trajectories=trajectory_reader(db),
        style=Style(
            order=tuple(name for name in plan.report.order if name in tested),
            names={name: shown for name, shown in plan.report.names.items() if name in tested},
            marks=plan.report.marks,
            single_task=plan.report.single_task,
            measures=tuple(plan.report.measures),
        ),
    )
    return fronts.measured(db, plan, with_frozen_verdict(db, plan, study))


def trajectory_reader(db: Database) -> Trajectories:
    def read(run_ids: Iterable[int]) -> pd.DataFrame:
        stored = list(runs.trajectories(db, map(int, run_ids)))
        points = np.frombuffer(b"".join(data for _, data in stored), dtype="<f8").reshape(-1, 3)
        lengths = [len(data) // runs.POINT.size for _, data in stored]
        frame = pd.DataFrame(points, columns=["time", "evaluations", "objective"], copy=True)
        frame.insert(0, "run", np.repeat(np.array([run for run, _ in stored], dtype=np.int64), lengths))
        return frame

    return read


def worker_name(machine: WorkerRecord) -> str:
    return f"{machine.name}#{machine.id}"


def _provenance(
    db: Database, row: CampaignRecord, plan: Plan, machines: Sequence[WorkerRecord], finished_at: float | None
) -> Provenance:
    speeds: dict[str, dict[str, float]] = {}
    for machine in machines:
        speeds.setdefault(machine.hardware_class, {})[worker_name(machine)] = machine.speed
    odd = {name for of_class in speeds.values() for name in outliers(of_class)}
    reads, race = CampaignReads(db, row.id, plan), None
    if plan.race:
        settings = entrants.race_settings(plan, plan.race.scope == "all")
        given = plan.race.model_dump() | asdict(settings)
        del given["cutoffs"]  # the runs hold them
        race = RaceSettingsRecord(**given)
    validator = plan.validator and public_paths.without_folders(plan.validator, plan)
    return Provenance(
        name=plan.name,
        version=plan.version,
        plan_hash=plan.hash,
        submitted_at=_moment(row.submitted_at),
        finished_at=_moment(finished_at) if finished_at else None,
        source=plan.source,
        git=GitState(**plan.git) if plan.git else None,
        limits=LimitsRecord(**plan.limits.model_dump(), least=_least_limits(plan)),
        algorithms={name: _algorithm(algorithm, plan, reads) for name, algorithm in plan.algorithms.items()},
        validator=(validator.python or " ".join(validator.command or ())) if validator else None,
        validator_reads=reads.record(plan.validator.program_id) if plan.validator else None,
        instances=[_instance(one) for one in sorted(plan.instances, key=lambda one: (one.phase, one.number))],
        race=race,
        races=campaigns.races_of(db, row.id),
        hardware_class=row.hardware_class,
        seeds_by_instance=plan.seeds_by_instance,
        workers=[_machine(machine, worker_name(machine) in odd, row.is_mixed) for machine in machines],
        lost_classes=classes.given_up(db, row.id) or None,
    )


def _least_limits(plan: Plan) -> dict[str, float] | None:
    own = [instance.limits for instance in plan.instances if instance.limits]
    least = {key: min(limits[key] for limits in own) for key in plan.limits.formulas or ()}
    fewest = min(algorithm.threads or plan.limits.threads for algorithm in plan.algorithms.values())
    return least | ({"threads": fewest} if fewest < plan.limits.threads else {}) or None


def _algorithm(algorithm: Algorithm, plan: Plan, reads: CampaignReads) -> AlgorithmRecord:
    code = public_paths.without_folders(algorithm.code, plan)
    return AlgorithmRecord(
        **algorithm.model_dump(mode="json", exclude={"code"}),
        **code.model_dump(mode="json", include={"command", "python", "programs", "packages", "stdin"}),
        code_hash=algorithm.code.hash,
        files={name: file.sha256 for name, file in code.named_files.items()},
        reads=reads.record(algorithm.code.program_id),
        build=build_record(code.build, reads.compilers(algorithm.code.program_id)) if code.build else None,
        runtime=_runtime(code),
    )


def _runtime(code: Code) -> RuntimeRecord | None:
    interpreter, environment = code.interpreter, code.environment
    if code.container:
        return RuntimeRecord(container=code.container.name, container_sha256=code.container.sha256)
    written = interpreter.written if interpreter else None
    if environment:
        return RuntimeRecord(
            interpreter=written,
            python=environment.python,
            requires=list(environment.requires),
            versions=environment.versions,
        )
    return RuntimeRecord(interpreter=written, python=interpreter.version) if interpreter else None


def build_record(build: Build, compilers: Sequence[str] = ()) -> BuildRecord:
    return BuildRecord(**build.model_dump(mode="json", exclude={"seconds"}), compilers=list(compilers))


def _instance(instance: Instance) -> InstanceRecord:
    return InstanceRecord(
        name=instance.name,
        phase=instance.phase,
        sha256=instance.sha256,
        size=instance.size,
        archive_sha256=instance.packed.sha256 if instance.packed else None,
        companions={name: file.sha256 for name, file in (instance.companions or {}).items()} or None,
        problem=ProblemRecord(**instance.problem.model_dump(exclude={"labels"}))
        if instance.problem
        else None,
    )


def _machine(machine: WorkerRecord, outlier: bool, mixed: bool) -> MachineRecord:
    return MachineRecord(
        name=worker_name(machine),
        slots=machine.slots,
        threads=machine.threads,
        oversubscribed=machine.oversubscribed,
        speed=machine.speed,
        hardware=machine.hardware,
        outlier=outlier,
        hardware_class=machine.hardware_class if mixed else None,
    )


def _moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
