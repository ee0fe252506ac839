"""What a reader should check before trusting a verdict."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from solverbench_analysis.analysis.parts import Flag
from solverbench_analysis.metrics import outcomes
from solverbench_analysis.metrics.catalogue import REPORTED
from solverbench_analysis.metrics.formulas import NEAR_ZERO
from solverbench_analysis.metrics.metric import Metric
from solverbench_analysis.scoring.scoring import ScoredGrid
from solverbench_analysis.stats.ties import slack
from solverbench_analysis.study.statuses import STOPPED
from solverbench_analysis.study.study import Study
from solverbench_analysis.wording import count, listing

# Answers that cannot both be right on one instance. Others, such as "unknown", claim nothing.
_YES = ("sat", "satisfiable", "feasible", "optimal", "optimum", "optimum found", "true", "yes")
_NO = ("unsat", "unsatisfiable", "infeasible", "false", "no")
_OPTIMAL = ("optimal", "optimum", "optimum found")
# Solvers stop at a relative gap of their own, commonly this one, and still say "optimal".
_OPTIMALITY_GAP = 1e-4


def inspect(study: Study, metric: Metric, scored: ScoredGrid) -> tuple[Flag, ...]:
    runs = scored.scores.runs
    if study.protocol.quoted:
        runs = runs[~runs["algorithm"].isin(study.protocol.quoted)]
    checks = (_contradictions, _references, _failures, _seeds, _disturbed, _hidden_column)
    return tuple(flag for check in checks for flag in check(runs, study, metric, scored))


def _about(kind: str, runs: pd.DataFrame, study: Study, text: str) -> Iterator[Flag]:
    """A flag on these runs, if there are any. The text may hold {runs}, {algorithms} and {instances}."""
    if len(runs):
        algorithms, instances = tuple(sorted(runs["algorithm"].unique())), tuple(runs["instance"].unique())
        words = text.format(
            runs=count(len(runs), "run"),
            algorithms=listing([study.style.names.get(name, name) for name in algorithms]),
            instances=listing(instances),
        )
        yield Flag(kind, words, len(runs), algorithms, instances)


def _contradictions(runs: pd.DataFrame, study: Study, metric: Metric, scored: ScoredGrid) -> Iterator[Flag]:
    if "answer" not in runs:
        return
    runs = runs[runs["answer"].notna().to_numpy() & outcomes.has_status(runs, "ok", *STOPPED)]
    answer = runs["answer"].astype(str).str.strip().str.lower()
    instance = runs["instance"]
    disputed = instance.isin(instance[answer.isin(_YES)]) & instance.isin(instance[answer.isin(_NO)])
    text = "The answers of {algorithms} contradict each other on {instances}, so some are wrong."
    yield from _about("contradiction", runs[disputed & answer.isin(_YES + _NO)], study, text)
    if study.protocol.sense and len(runs):
        cost = outcomes.column(runs, "objective") * (1 if study.protocol.sense == "minimize" else -1)
        best = pd.Series(cost).groupby(instance.to_numpy()).transform("min").to_numpy()
        beaten = cost > best + np.maximum(_OPTIMALITY_GAP * np.abs(cost), NEAR_ZERO)
        text = "In {runs} of {algorithms}, a value called optimal is beaten by another run, on {instances}."
        yield from _about("contradiction", runs[answer.isin(_OPTIMAL).to_numpy() & beaten], study, text)


def _references(runs: pd.DataFrame, study: Study, metric: Metric, scored: ScoredGrid) -> Iterator[Flag]:
    protocol = study.protocol
    column = metric.column if metric.needs_sense else "objective"
    sense = protocol.sense or (metric.direction if metric.is_objective else None)
    if sense is None or not (protocol.best_known or metric.percent_of_virtual_best):
        return
    sign = 1 if sense == "minimize" else -1
    cost = sign * outcomes.reported(runs, column)
    known = sign * runs["instance"].map(dict(protocol.best_known)).to_numpy(dtype=float, na_value=np.nan)
    text = (
        "In {runs} of {algorithms}, the result is better than the best known, on {instances}: "
        "check the solutions, or update the reference."
    )
    beats = cost < known - slack(known, protocol.tolerance)
    yield from _about("better_than_best_known", runs[beats], study, text)
    if metric.percent_of_virtual_best:
        known = pd.Series(cost).groupby(runs["instance"].to_numpy()).transform("min").to_numpy()
    if metric.percent_of_best_known or metric.percent_of_virtual_best:
        text = (
            "The reference is at or near zero on {instances}, so the gap there is 100 times the difference."
        )
        yield from _about("zero_reference", runs[np.abs(known) <= NEAR_ZERO], study, text)


def _failures(runs: pd.DataFrame, study: Study, metric: Metric, scored: ScoredGrid) -> Iterator[Flag]:
    shares = scored.scores.failed
    hopeless = shares.columns[shares.min() == 1]
    yield from _about(
        "all_failed", runs[runs["algorithm"].isin(hopeless)], study, "Every run of {algorithms} failed."
    )
    if not metric.penalised:
        infinite = np.isinf(outcomes.reported(runs, metric.column))
        text = "An infinite value counts as a failure, in {runs} of {algorithms}."
        yield from _about("infinite", runs[infinite], study, text)
    if metric.stopped_runs_fail:
        text = "A limit stopped {runs} of {algorithms} before the count was complete, which is a failure."
        yield from _about("stopped", runs[outcomes.has_status(runs, *STOPPED)], study, text)
    elif not metric.builtin or metric.column == "peak_memory":
        stopped = outcomes.has_status(runs, *STOPPED) & ~runs["failed"].to_numpy()
        text = (
            "A limit stopped {runs} of {algorithms}, scored by what they had reported: "
            "if the metric grows as a run goes on, that flatters them."
        )
        yield from _about("stopped", runs[stopped], study, text)


def _seeds(runs: pd.DataFrame, study: Study, metric: Metric, scored: ScoredGrid) -> Iterator[Flag]:
    grid = scored.grid
    counts = grid.counts[grid.complete][:, grid.tested]
    unequal, best = int((counts != counts[:, :1]).any(axis=1).sum()), study.protocol.over_seeds == "best"
    if unequal > (0 if best else len(counts) / 2):
        text = (
            "The algorithms have unequal numbers of runs, which can bias the scores and tests, "
            "so a difference is claimed only if it also shows with equally many of each."
        )
        yield Flag("unequal_seeds", text, unequal)
    # Times differ by noise whatever the seed, and an algorithm that finds the optimum does so on any seed.
    if metric.penalised or metric.column in ("wall_time", "peak_memory") or not len(runs):
        return
    places = (
        pd.Series(scored.duels.place).groupby(grid.cell).agg(["min", "max"]).reindex(range(grid.counts.size))
    )
    low, high = (places[end].to_numpy().reshape(grid.counts.shape) for end in ("min", "max"))
    repeated = (grid.counts > 1) & (scored.scores.failed.to_numpy() < 1)
    behind = low > np.fmin.reduce(low, axis=1, keepdims=True)
    known = scored.scores.matrix.to_numpy() > 0 if metric.percent_of_best_known else False
    idle = grid.tested & ~(repeated & (low != high)).any(axis=0) & (repeated & (behind | known)).any(axis=0)
    text = "The seeds of {algorithms} change nothing: on each instance every seed gave the same result."
    yield from _about("idle_seeds", runs[runs["algorithm"].isin(grid.algorithms[idle])], study, text)


def _disturbed(runs: pd.DataFrame, study: Study, metric: Metric, scored: ScoredGrid) -> Iterator[Flag]:
    if "disturbed" in runs:
        text = "Other load on the machine disturbed {runs} of {algorithms}; they are kept in the tests."
        marked = runs["disturbed"].notna() & ~runs["disturbed"].isin([False, ""])
        yield from _about("disturbed", runs[marked], study, text)


def _hidden_column(runs: pd.DataFrame, study: Study, metric: Metric, scored: ScoredGrid) -> Iterator[Flag]:
    if metric.builtin and metric.name != metric.column and metric.name in study.runs and not metric.penalised:
        text = (
            f'The metric is the {metric.label}, not the runs\' own "{metric.name}"; '
            f'for that, declare "{REPORTED}{metric.name}".'
        )
        yield Flag("hidden_column", text, 1)
