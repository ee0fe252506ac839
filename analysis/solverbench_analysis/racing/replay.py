"""A race replayed on a finished table, beside what the whole table shows."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from solverbench_analysis.errors import InputError
from solverbench_analysis.metrics import catalogue, outcomes
from solverbench_analysis.metrics.limits import limits_on
from solverbench_analysis.metrics.metric import Metric
from solverbench_analysis.racing import rules
from solverbench_analysis.racing.block import observed, settled
from solverbench_analysis.racing.race import Race
from solverbench_analysis.racing.screening import Screening
from solverbench_analysis.racing.settings import Observation, RaceSettings, Request, Variant, check_budget
from solverbench_analysis.scoring import grid
from solverbench_analysis.scoring.race_costs import RaceRuns
from solverbench_analysis.scoring.tasks import is_multitask
from solverbench_analysis.study.study import Study


@dataclass(frozen=True)
class ReplayTable:
    """The complete blocks of a study: a row for each, and a column for each algorithm."""

    names: list[str]
    blocks: pd.MultiIndex  # instance and repetition, in the table's order
    runs: RaceRuns
    rows: np.ndarray  # of `runs`
    costs: np.ndarray
    seconds: np.ndarray | None  # what each run took, if the table says
    left_out: int  # blocks on which some algorithm has no run
    metric: Metric
    cutoff: float | None  # if runs can be capped
    par: float

    @classmethod
    def of(cls, study: Study) -> "ReplayTable":
        protocol = study.protocol
        metric = catalogue.resolve(protocol, study.runs.columns)
        if metric.mixes_scales(protocol) and not protocol.common_scale and is_multitask(study, metric):
            raise InputError(f"analysis.metric: {catalogue.scales_refusal(metric)}")
        runs = grid.lay_out(study.runs, protocol, metric).runs.reset_index(drop=True)
        present = set(runs["algorithm"])
        names = [name for name in protocol.algorithms or runs["algorithm"].unique() if name in present]
        if len(names) < 2:
            raise InputError(f"a race needs at least two algorithms, and the table has {len(names)}")
        ordered = runs.sort_values("seed", kind="stable") if "seed" in runs else runs
        rows = runs[["algorithm", "instance"]].assign(
            lap=ordered.groupby(["algorithm", "instance"]).cumcount(), row=runs.index
        )
        index = rows.pivot(index=["instance", "lap"], columns="algorithm", values="row")[names]
        places = {name: i for i, name in enumerate(protocol.instances or runs["instance"].unique())}
        complete = index.dropna().sort_index(key=lambda level: level.map(places), level="instance")
        if complete.empty:
            raise InputError("no instance has a run of every algorithm; choose algorithms with --only")
        where = complete.to_numpy(dtype=int)
        raced = RaceRuns.of(runs, protocol, study.trajectories)
        costs = raced.cost[where]
        timed = (
            metric.is_time and metric.column in runs and metric.unit == "s" and not metric.needs_best_known
        )
        column = metric.column if timed else next((c for c in ("cpu_time", "wall_time") if c in runs), None)
        seconds = None
        if column is not None:
            spent = np.where(outcomes.has_status(runs, "timeout") & timed, np.nan, runs[column].astype(float))
            limits = limits_on(runs["instance"], protocol.cutoff, protocol.cutoffs)
            seconds = np.nan_to_num(np.fmin(spent, np.nan if limits is None else limits), posinf=0.0)[where]
        cutoff = protocol.cutoff if metric.can_cap else None
        left_out = len(index) - len(complete)
        return cls(
            names,
            complete.index,
            raced,
            where,
            costs,
            seconds,
            left_out,
            metric,
            cutoff,
            catalogue.penalty(protocol),
        )

    def order(self, seed: int | None) -> np.ndarray:
        """Every instance comes before any is repeated. They are shuffled unless `seed` is None."""
        instances = pd.factorize(self.blocks.get_level_values("instance"))[0]
        if seed is not None:
            instances = np.random.default_rng(seed).permutation(instances.max() + 1)[instances]
        return np.lexsort((instances, self.blocks.get_level_values("lap")))

    def race(self, settings: RaceSettings, keep_order: bool = False, protected: Collection[str] = ()) -> Race:
        check_budget(settings, len(self.names))
        if settings.capping and self.cutoff is None:
            raise InputError("--capping: runs can be capped only when the metric is a time with a --cutoff")
        if settings.cpu_budget is not None and self.seconds is None:
            raise InputError("--cpu-budget: the table does not say how long its runs took")
        order = self.order(None if keep_order else settings.seed)
        columns = {name: j for j, name in enumerate(self.names)}

        def run(request: Request) -> Observation:
            spot = order[request.block], columns[request.variant.name]
            return observed(
                self.runs, self.rows[spot], 0.0 if self.seconds is None else float(self.seconds[spot])
            )

        own = self.metric.budgets if self.cutoff else {}
        cutoffs = tuple(own[name] for name in self.blocks.get_level_values("instance")[order]) if own else ()
        settings = replace(settings, cutoff=self.cutoff, cutoffs=cutoffs, par=self.par, look_ahead=False)
        race = Race([Variant(name, name) for name in self.names], len(order), settings, protected)
        if race.finished:
            raise InputError(
                f"all {len(self.names)} algorithms would go through with no run; "
                "lower --finalists or leave out --control"
            )
        drive(race, run)
        return race

    def savings(self, race: Race) -> dict[str, Any]:
        """The race's cost beside the table's, and its winner beside the best by the race's statistic."""
        blocks = (
            settled({j: observed(self.runs, row, 0.0) for j, row in enumerate(rows)}) for rows in self.rows
        )
        costs = np.array([[outcome.cost for outcome in block.values()] for block in blocks])
        costs = np.where(np.isfinite(costs), costs, np.inf)
        order, scores = rules.standings(costs, race.settings.test)
        winner = self.names.index(race.survivors[0].name)
        means = self.metric.sign * costs.mean(axis=0)
        total = None if self.seconds is None else float(self.seconds.sum())
        return {
            "runs": costs.size,
            "blocks": len(costs),
            "blocks_left_out": self.left_out,
            "share_of_runs": len(race.used) / costs.size,
            "cpu_time": total,
            "share_of_cpu_time": race.cpu_used / total if total else None,
            "best": self.names[order[0]],
            "best_by": "mean" if race.settings.test == "t" else "mean rank",
            "best_survived": self.names[order[0]] in [variant.name for variant in race.survivors],
            "winner_place": int((scores < scores[winner]).sum()) + 1,
            "best_mean": float(means[order[0]]) if np.isfinite(means[order[0]]) else None,
            "winner_mean": float(means[winner]) if np.isfinite(means[winner]) else None,
        }


def drive(screening: Screening, run: Callable[[Request], Observation]) -> None:
    """Answer every request with `run` until the race ends."""
    while not screening.finished:
        for request in screening.wanted(1):
            screening.tell(request, run(request))
