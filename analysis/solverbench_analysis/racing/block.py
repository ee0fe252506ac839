"""The runs of one block set against each other, by the rules of the analysis."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from solverbench_analysis.racing.settings import Observation
from solverbench_analysis.scoring.assertions import Assertions
from solverbench_analysis.scoring.race_costs import RaceRuns
from solverbench_analysis.stats import ties
from solverbench_analysis.stats.ties import Floats

Rows = list[tuple[RaceRuns, int]]


def observed(runs: RaceRuns, row: int, cpu_time: float, capped: bool = False) -> Observation:
    return Observation(float(runs.cost[row]), cpu_time, capped, bool(runs.broken[row]), (runs, row))


def awaits_check(outcome: Observation) -> bool:
    """Whether it says that there is no solution, which only a rival's validated one could refute."""
    if outcome.run is None:
        return False
    runs, row = outcome.run
    return runs.checked and bool(runs.assertions.no_optimum[row])


def as_reported(outcome: Observation) -> str:
    """Equal for two runs that gave the very same result, before any were tied."""
    if outcome.run is None:
        return ""
    runs, row = outcome.run
    values = [runs.cost[row], *(own[row] for own in runs.tasks.values() if np.isfinite(own[row]))]
    return f"{runs.assertions.word[row]} {[float(value) for value in values]}"


def settled(outcomes: Mapping[int, Observation]) -> dict[int, Observation]:
    """Wrong answers fail, and those in dispute are tied. Tasks count alike. Nearly equal costs are equal."""
    known = {j: one.run for j, one in sorted(outcomes.items()) if one.run and not one.capped}
    if not known:
        return dict(outcomes)
    rows = list(known.values())
    costs = np.array([outcomes[j].cost for j in known])
    said = _assertions(rows)
    wrong = said.refuted(np.zeros(len(rows), dtype=np.intp)) if said else np.zeros(len(rows), dtype=bool)
    costs[wrong] = rows[0][0].cost_if_wrong[rows[0][1]]
    scored = np.flatnonzero(np.isfinite(costs))
    costs[scored] = _comparable(costs[scored], [rows[at] for at in scored])
    if said:
        disputed = _disputed(said, np.flatnonzero(np.isfinite(costs) & ~wrong))
        costs[disputed] = costs[disputed].max(initial=-math.inf)
    changed = {
        j: replace(outcomes[j], cost=cost, broken=outcomes[j].broken or refuted)
        for j, cost, refuted in zip(known, costs.tolist(), wrong.tolist(), strict=True)
    }
    return dict(outcomes) | changed


def _assertions(rows: Rows) -> Assertions | None:
    if not any(runs.assertions.word[row] or runs.assertions.floor[row] > -math.inf for runs, row in rows):
        return None
    return Assertions.joined([runs.assertions.take([row]) for runs, row in rows])


def _disputed(said: Assertions, among: np.ndarray) -> np.ndarray:
    parties = np.arange(len(among))
    disputes = said.take(among).disputes(np.zeros_like(parties), parties)
    return among[sorted({party for a, b, _ in disputes for party in (a, b)})]


def _comparable(costs: Floats, rows: Rows) -> Floats:
    tasks = dict.fromkeys(
        task for runs, row in rows for task, own in runs.tasks.items() if np.isfinite(own[row])
    )
    if tasks:
        table = np.array([[runs.tasks[task][row] for runs, row in rows] for task in tasks])
        ranks = ties.ranks(table, ties.slack(table, rows[0][0].tolerance))
        return (ranks.mean(axis=0) - 0.5) / len(rows)  # a share, so that fields of any size compare
    order = np.argsort(costs, kind="stable")
    new = ties.steps(costs[order], np.array([runs.slack[row] for runs, row in rows])[order])
    tied = np.empty_like(costs)
    tied[order] = costs[order][new][np.cumsum(new) - 1]
    return tied
