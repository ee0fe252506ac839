"""Made-up studies for the tests and the benchmark of the report."""

import json

import numpy as np
import pandas as pd

from solverbench_analysis.protocol import Protocol
from solverbench_analysis.racing.race import Race
from solverbench_analysis.racing.replay import drive
from solverbench_analysis.racing.settings import Observation, RaceSettings, Variant, variant_name
from solverbench_analysis.study.provenance import (
    AlgorithmRecord,
    GitState,
    InstanceRecord,
    LimitsRecord,
    MachineRecord,
    Provenance,
    RaceSettingsRecord,
)
from solverbench_analysis.study.study import Study, Style

HOSTILE = ("ils_2%", "<b>x</b>", "=A1", "$a$ & {b}#~^\\", "[c]|*d*--é")
HARDWARE = {"cpu_model": "Example CPU 3000", "physical_cores": 8, "memory": 2**35, "os": "Linux"}


def table_study(results, style=None, **protocol):
    """From {algorithm: [on each instance, a value or a list over seeds]}, where None is a crash."""
    rows = [
        (name, f"i{i}", seed, "crash" if value is None else "ok", np.nan if value is None else value)
        for name, instances in results.items()
        for i, values in enumerate(instances)
        for seed, value in enumerate(values if isinstance(values, list) else [values], 1)
    ]
    runs = pd.DataFrame(rows, columns=["algorithm", "instance", "seed", "status", "objective"])
    return Study(runs, Protocol(**{"sense": "minimize", **protocol}), style=style or Style())


def timed_study(names, instances=30, seeds=1, cutoff=100.0, **protocol):
    """Solvers with log-normal times that grow with an instance's size; earlier names are faster."""
    rng = np.random.default_rng(0)
    index = pd.MultiIndex.from_product([names, range(instances), range(1, seeds + 1)])
    runs = index.to_frame(index=False, name=["algorithm", "instance", "seed"])
    sizes = np.geomspace(50, 2000, instances).round()
    slowness = runs["algorithm"].map(dict(zip(names, np.geomspace(1, 8, len(names)), strict=True)))
    times = slowness * (sizes[runs["instance"]] / 300) ** 2 * rng.lognormal(0, 0.8, len(runs))
    runs = runs.assign(
        instance=[f"i{i}" for i in runs["instance"]],
        status=np.where(times > cutoff, "timeout", "ok"),
        wall_time=times.clip(upper=cutoff),
    )
    features = {f"i{i}": {"variables": size, "kind": "ab"[i % 2]} for i, size in enumerate(sizes)}
    return Study(runs, Protocol(**{"metric": "time", "cutoff": cutoff, "features": features, **protocol}))


def finished_race(algorithm, candidates=6):
    rng = np.random.default_rng(1)
    grid = [{"accept": ("better", "walk")[i % 2], "kick": 2 + i // 2} for i in range(candidates)]
    variants = [Variant(variant_name(algorithm, params), algorithm, params) for params in grid]
    race = Race(variants, 20, RaceSettings(budget=15 * candidates))
    cost = {variant.name: 4 * i / candidates for i, variant in enumerate(variants)}
    drive(race, lambda request: Observation(cost[request.variant.name] + rng.normal(0, 1.2), 0.1))
    return race.to_record()


def campaign_study(names, instances=12, seeds=5, *, crashes=0.0, candidates=6, **protocol):
    """A finished campaign with trajectories and a race. Earlier names are better, and the first is the control."""
    rng = np.random.default_rng(0)
    best_known = {f"i{i}": 1000.0 * (i + 1) for i in range(instances)}
    rows, reports = [], {}
    for place, name in enumerate(names):
        for instance, best in best_known.items():
            level = (0.5 + 4 * place / len(names)) * rng.lognormal(0, 0.3)
            for seed in range(1, seeds + 1):
                run, took = len(rows), 2 / (1 + place % 3)
                times = np.sort(took * 10 ** rng.uniform(-2.5, 0, 15))
                values = (best * (1 + level * rng.lognormal(0, 0.3) * (took / times) ** 0.5 / 100)).round()
                reports[run] = np.column_stack([np.full(15, run), times, (times * 5000).round(), values])
                crashed = place > 0 and rng.random() < crashes
                rows.append(
                    {
                        "algorithm": name, "instance": instance, "seed": seed, "phase": "test",
                        "status": "crash" if crashed else "ok", "objective": np.nan if crashed else values[-1],
                        "wall_time": took, "cpu_time": took, "peak_memory": 10**7, "params": json.dumps({}),
                        "worker": "node1", "used": True, "run": run, "disturbed": False,
                    }
                )  # fmt: skip

    def trajectories(ids):
        rows = np.concatenate([reports[run] for run in ids])
        return pd.DataFrame(rows, columns=["run", "time", "evaluations", "objective"]).astype({"run": int})

    provenance = Provenance(
        name="example",
        version="0.1.0",
        plan_hash="ab" * 32,
        submitted_at="2026-01-02T03:04:05+00:00",
        finished_at="2026-01-02T04:00:00+00:00",
        source='name = "example"\n',
        git=GitState(commit="cd" * 20),
        limits=LimitsRecord(time=2, memory=10**9, threads=1, grace=1),
        algorithms={name: AlgorithmRecord(python="heuristics:solve", code_hash="ef" * 32) for name in names},
        validator="tsp:tour_length",
        instances=[
            *(InstanceRecord(name=name, phase="test", sha256="12" * 32, size=1) for name in best_known),
            InstanceRecord(name="t0", phase="tuning", sha256="34" * 32, size=1),
        ],
        race=RaceSettingsRecord(budget=15 * candidates),
        races={names[0]: finished_race(names[0], candidates)},
        hardware_class="example-32g-1t",
        workers=[MachineRecord(name="node1", slots=4, threads=1, hardware=HARDWARE)],
    )
    declared = {
        "metric": "gap", "sense": "minimize", "control": names[0], "claim": "The first is best", "cutoff": 2,
        "best_known": best_known, "algorithms": tuple(names), "instances": tuple(best_known),
        "seeds": tuple(range(1, seeds + 1)),
    }  # fmt: skip
    return Study(pd.DataFrame(rows), Protocol(**(declared | protocol)), provenance, trajectories)
