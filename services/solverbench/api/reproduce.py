"""Running a bundle's cells again on this machine, and setting what comes out beside what it records."""

import itertools
import math
import os
import statistics
import tempfile
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from solverbench.api import databases, differing_files, needs
from solverbench.api.arguments import PathLike, own_errors, path_of, whole_number
from solverbench.api.local import run_here
from solverbench.api.progress import Listener, following
from solverbench.api.reproduction import Difference, OfClass, Reproduction
from solverbench.campaign import digests
from solverbench.campaign.instance_file import InstanceFile
from solverbench.campaign.plan import Plan
from solverbench.campaign.planned_instance import Instance, PlannedTask
from solverbench.errors import InputError, SolverbenchError, argument
from solverbench.lifecycle import submission
from solverbench.results.bundle.contents import Bundle, read_bundle
from solverbench.store import campaigns
from solverbench.store.database import Database
from solverbench_analysis.analysis.result import Analysis
from solverbench_analysis.metrics.catalogue import INDICATORS, indicator_column
from solverbench_analysis.stats import ties
from solverbench_worker.machine import hardware
from solverbench_worker.machine.cores import Reservation

MACHINE = (
    "cpu_model",
    "architecture",
    "physical_cores",
    "memory",
    "governor",
    "turbo",
    "os",
    "kernel",
    "python",
)
MAX_SEARCHED = 500_000
CELL = ["algorithm", "instance", "seed"]


class Repeat(NamedTuple):
    """One run, made again."""

    hardware_class: str  # of the recorded run
    same: bool
    time_ratio: float | None


@own_errors()
def reproduce(
    bundle: PathLike,
    *,
    sample: int | None = 20,
    files: PathLike = ".",
    slots: int | None = None,
    oversubscribe: bool = False,
    has: needs.Amounts = None,
    pool: needs.Amounts = None,
    progress: bool | Listener = False,
) -> Reproduction:
    """Run a bundle's test runs again on this machine. This runs its programs, so trust the bundle first.

    Args:
        bundle: The archive that `export` wrote.
        sample: How many runs, drawn evenly over the algorithms. None runs the whole grid, for its verdict.
        files: The folder in which to look for instances and programs that the bundle lacks.
        slots: Cells at a time. By default, one for each free core.
        oversubscribe: Allow more slots than cores.
        has: As for `run`.
        pool: As for `run`.
        progress: True shows a bar on stderr.

    Returns:
        What differs in results, programs and hardware.
    """
    sample = None if sample is None else whole_number("sample", sample, 1)
    opened = read_bundle(path_of("bundle", bundle))
    devices = needs.for_this_machine(opened.plan, has, pool)
    with needs.reserve(slots, opened.plan.limits.threads, oversubscribe, devices) as cores:
        return _reproduce(opened, path_of("files", files), sample, cores, progress)


def _reproduce(
    bundle: Bundle, folder: Path, sample: int | None, claim: Reservation, progress: bool | Listener
) -> Reproduction:
    table = bundle.study.runs
    recorded = table[(table["phase"] == "test") & table["used"] & table["run"].notna()]
    if recorded.empty:
        raise InputError(f"{bundle.reader.path}: the bundle holds no test run")
    chosen = recorded if sample is None else _sample(recorded, sample, bundle.plan.seed)
    programs: dict[str, Difference] = {}
    plan = differing_files.as_installed(bundle.plan, folder.absolute(), programs)
    with (
        tempfile.TemporaryDirectory(prefix="solverbench-") as name,
        databases.in_folder(Path(name)) as db,
    ):
        found = _gather(bundle, folder, set(chosen["instance"]), Path(name))
        plan = differing_files.without_missing(plan, found, programs)
        again = _run(db, Path(name), bundle, plan, chosen, found, claim, progress)
    is_whole = len(chosen) == len(recorded)
    programs |= differing_files.among_reads(bundle.study.record, again.study.record, is_whole, programs)
    results, by_the_clock = [], 0
    repeats: list[Repeat] = []
    compared = list(dict.fromkeys(["status", "objective", "answer", *plan.required]))
    if plan.has_tasks and plan.analysis.metric in INDICATORS:
        compared.append(indicator_column(plan.protocol()))
    if again.protocol.stop:  # it may have ended at an earlier look than the recorded one
        chosen = chosen[chosen["instance"].isin(again.protocol.instances or ())]
    new_runs = chosen[CELL].merge(again.study.runs, on=CELL, how="left")
    for old, new in zip(chosen.to_dict("records"), new_runs.to_dict("records"), strict=True):
        if differing := [key for key in compared if not _same(old[key], new[key], plan.analysis.tolerance)]:
            cell = f"{old['algorithm']} on {old['instance']}, seed {old['seed']}"
            results.append(
                Difference(cell, *({key: _plain(run[key]) for key in differing} for run in (old, new)))
            )
            limit = old.get("time_limit") or plan.limits.time or plan.limits.cpu_time or math.inf
            by_the_clock += max(old["wall_time"], new["wall_time"]) > 0.8 * limit
        timed = old["status"] == new["status"] == "ok" and old["wall_time"] > 0
        repeats.append(
            Repeat(old["hardware"], not differing, new["wall_time"] / old["wall_time"] if timed else None)
        )
    classes = sorted({one.hardware_class for one in repeats}) if recorded["hardware"].nunique() > 1 else []
    return Reproduction(
        runs=len(chosen),
        of=len(recorded),
        same=len(chosen) - len(results),
        results=results,
        by_the_clock=by_the_clock,
        time_ratio=_summed_up(repeats).time_ratio,
        by_class={
            name: _summed_up([one for one in repeats if one.hardware_class == name]) for name in classes
        },
        programs=list(programs.values()),
        hardware=_hardware_differences(bundle, claim.devices.gpu_model),
        recorded_verdict=bundle.verdict,
        verdict=again.verdict.text if is_whole else None,
        verdict_differs=is_whole
        and _conclusion(again.to_json()) != _conclusion(bundle.reader.json("report.json")),
    )


def _summed_up(repeats: list[Repeat]) -> OfClass:
    ratios = [one.time_ratio for one in repeats if one.time_ratio is not None]
    return OfClass(
        len(repeats), sum(one.same for one in repeats), statistics.median(ratios) if ratios else None
    )


def _conclusion(report: dict[str, Any]) -> list[Any]:
    return [report["verdict"].get(key) for key in ("supported", "outcome")]


def _sample(runs: pd.DataFrame, size: int, seed: int) -> pd.DataFrame:
    """At random, and evenly over the algorithms."""
    shuffled = runs.sample(frac=1, random_state=seed)
    turn = shuffled.groupby("algorithm").cumcount().sort_values(kind="stable")
    return shuffled.loc[turn.index[:size]]


def _gather(bundle: Bundle, folder: Path, instances: set[str], scratch: Path) -> dict[str, Path]:
    """Each file that the runs need, by hash: unpacked from the bundle, or else found under the folder."""
    plan = bundle.plan
    needed = {file.sha256: name for code in plan.codes for name, file in code.files.items()}
    needed |= plan.archives
    of_instances = {
        file.stored.sha256: file.path for one in plan.instances if one.name in instances for file in one.files
    }
    needed |= of_instances
    names = {digest: Path(name).name for digest, name in needed.items()}
    found = _search(
        folder, {key: name for key, name in names.items() if f"inputs/{key}" not in bundle.reader.members}
    )
    for number, (digest, name) in enumerate(names.items()):
        if f"inputs/{digest}" in bundle.reader.members:
            found[digest] = scratch / str(number) / name
            found[digest].parent.mkdir()
            with found[digest].open("xb") as file:
                file.writelines(bundle.reader.chunks(f"inputs/{digest}"))
    # Without a file that no run is known to have read, the runs may well succeed.
    named = [pair for code in plan.codes for pair in code.named_files.items()]
    required = {file.sha256 for name, file in named if name not in plan.git_ignored}
    required |= plan.archives.keys()
    required |= of_instances.keys() | differing_files.read_hashes(bundle.study.record)
    if lacking := sorted(name for digest, name in names.items() if digest in required - found.keys()):
        raise InputError(
            f"the bundle does not hold {', '.join(lacking[:5])}{', ...' if len(lacking) > 5 else ''}, and no file "
            f"under {folder} has that name and content; "
            f"give {argument('files')} FOLDER, or export with {argument('inputs')}"
        )
    return found


def _search(folder: Path, wanted: dict[str, str]) -> dict[str, Path]:
    names, found, seen = set(wanted.values()), dict[str, Path](), 0
    for parent, folders, here in os.walk(folder, followlinks=True):
        if len(found) == len(wanted) or (seen := seen + 1 + len(here)) > MAX_SEARCHED:
            break
        folders[:] = [name for name in folders if not name.startswith(".")]
        for path in (os.path.join(parent, name) for name in names.intersection(here)):
            if os.path.isfile(path) and (digest := digests.of_file(path)) in wanted:
                found[digest] = Path(path).absolute()
    return found


def _run(
    db: Database,
    scratch: Path,
    bundle: Bundle,
    plan: Plan,
    chosen: pd.DataFrame,
    found: dict[str, Path],
    claim: Reservation,
    progress: bool | Listener,
) -> Analysis:
    """As a campaign of just these cells, in a store that is thrown away."""

    def path_here(file: InstanceFile) -> str:
        return str(found.get(file.stored.sha256, file.path))

    instances = tuple(
        # A sample is measured against the recorded reference fronts, not against a union of its own.
        one.moved(path_here).model_copy(update={"tasks": _recorded_tasks(bundle, one)})
        for one in plan.instances
    )
    plan = plan.model_copy(update={"instances": instances, "stop_early": False})
    shipped = {file.sha256: found[file.sha256] for code in plan.codes for file in code.files.values()}
    shipped |= {digest: found[digest] for digest in plan.archives}

    enter = partial(
        submission.submit_cells,
        db,
        plan,
        setups=bundle.setups,
        chosen=chosen[CELL].itertuples(index=False),
        shipped=shipped,
        changes=bundle.study.protocol.changes,
    )
    with following(db, progress) as follower:
        campaign_id, analysis = run_here(db, scratch, claim, plan.limits.threads, enter, follower.tick)
    if analysis is None:
        raise SolverbenchError(f"the runs could not be made again: {campaigns.get(db, campaign_id).error}")
    return analysis


def _recorded_tasks(bundle: Bundle, instance: Instance) -> tuple[PlannedTask, ...]:
    recorded = bundle.study.problems.get(instance.name, ())
    pairs = zip(instance.tasks, recorded, strict=True)
    return tuple(task.model_copy(update={"front": own.front}) for task, own in pairs)


def _hardware_differences(bundle: Bundle, gpu_model: str | None) -> list[Difference]:
    """From each class apart, where the campaign used several."""
    here = hardware.describe() | {"gpu_model": gpu_model}
    workers = bundle.study.record.workers if bundle.study.record else ()
    uses_gpus = any(algorithm.gpus for algorithm in bundle.plan.algorithms.values())
    keys = (*MACHINE, "gpu_model") if uses_gpus else MACHINE
    differences = []
    for name, key in itertools.product(dict.fromkeys(one.hardware_class for one in workers), keys):
        recorded = [one.hardware.get(key) for one in workers if one.hardware_class == name]
        if not any(_same(one, here.get(key), 0.05 if key == "memory" else 0) for one in recorded):
            differences.append(Difference(f"{key} of {name}" if name else key, recorded[0], here.get(key)))
    return differences


def _same(old: Any, new: Any, tolerance: float) -> bool:
    old, new = _plain(old), _plain(new)
    if isinstance(old, int | float) and isinstance(new, int | float):
        return bool(abs(old - new) <= ties.slack(np.array([old, new], dtype=float), tolerance).max())
    return old == new


def _plain(value: Any) -> Any:
    """As strict JSON."""
    return None if pd.isna(value) else str(value) if isinstance(value, float) and math.isinf(value) else value
