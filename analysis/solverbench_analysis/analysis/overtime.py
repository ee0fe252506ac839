"""Time past the limit. A run that stops late keeps its result, and that delay must buy no win."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from solverbench_analysis.analysis.parts import Comparison, Flag
from solverbench_analysis.metrics import outcomes
from solverbench_analysis.metrics.limits import limits_on
from solverbench_analysis.metrics.metric import Metric
from solverbench_analysis.stats.ties import Floats
from solverbench_analysis.study.study import Study
from solverbench_analysis.wording import listing

MOST_ADVANTAGE = 0.05


def by_algorithm(runs: pd.DataFrame, study: Study) -> pd.DataFrame:
    """The runs that passed a time limit, and by how much: the most, and the mean over all of an algorithm's runs.

    The columns are runs, mean and most (in seconds), and share (the mean, as a share of the limit).
    """
    seconds, share = np.zeros(len(runs)), np.zeros(len(runs))
    for clock, limit in _limits(runs, study).items():
        if limit is not None:
            past = np.nan_to_num(outcomes.column(runs, clock) - limit, posinf=0.0)
            seconds, share = np.where(past / limit > share, past, seconds), np.fmax(share, past / limit)
    each = pd.DataFrame({"seconds": seconds, "share": share, "late": seconds > 0})
    return each.groupby(runs["algorithm"].array).agg(
        runs=("late", "sum"), mean=("seconds", "mean"), most=("seconds", "max"), share=("share", "mean")
    )


def _limits(runs: pd.DataFrame, study: Study) -> dict[str, float | Floats | None]:
    """On each clock: each run's own, or one for all."""
    protocol = study.protocol
    own = {name: outcomes.column(runs, name) for name in ("time_limit", "cpu_time_limit") if name in runs}
    if study.record:
        limits = study.record.limits
        return {
            "wall_time": limits.time and own.get("time_limit", limits.time),
            "cpu_time": limits.cpu_time and own.get("cpu_time_limit", limits.cpu_time),
        }
    if own and protocol.cutoff is None:
        wall, cpu = own.get("time_limit"), own.get("cpu_time_limit")
        only_on_cpu = wall is not None and cpu is not None and np.array_equal(wall, cpu)
        return {"wall_time": None if only_on_cpu else wall, "cpu_time": cpu}
    clock = "wall_time" if "wall_time" in runs else "cpu_time"
    return {clock: limits_on(runs["instance"], protocol.cutoff, protocol.cutoffs)}


def advantage(overtime: pd.DataFrame, winner: str, loser: str, study: Study, metric: Metric) -> float:
    """How much more time the winner had, as a share, if that is enough to have bought its lead; else 0."""
    protocol = study.protocol
    if metric.penalised or metric.stopped_runs_fail or protocol.at_time or protocol.at_evaluations:
        return 0.0  # nothing that is found late counts
    more = float((1 + overtime["share"][winner]) / (1 + overtime["share"][loser]) - 1)
    return more if more > MOST_ADVANTAGE else 0.0


def recheck(
    tests: Sequence[Comparison], overtime: pd.DataFrame, study: Study, metric: Metric
) -> tuple[Comparison, ...]:
    def rechecked(test: Comparison) -> Comparison:
        if test.outcome not in ("better", "worse", "below_relevant"):
            return test
        winner, loser = test.pair.leader_first
        if not (more := advantage(overtime, winner, loser, study, metric)):
            return test
        reason = f"{study.style.names.get(winner, winner)} had {more:.1%} more time by running past the limit"
        return replace(test, outcome="confounded", reason=reason)

    return tuple(map(rechecked, tests))


def flag(tests: Sequence[Comparison], study: Study) -> Iterator[Flag]:
    late = [test.pair.leader_first[0] for test in tests if test.outcome == "confounded" and test.reason]
    if winners := tuple(dict.fromkeys(late)):
        names = listing([study.style.names.get(name, name) for name in winners])
        text = (
            f"Time past the limit may have bought the lead of {names}. "
            "Shorten limits.grace, or set analysis.at_time to the limit, which scores what was reported by then."
        )
        yield Flag("overtime", text, len(late), winners)
