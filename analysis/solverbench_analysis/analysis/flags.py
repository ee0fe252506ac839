"""What a reader should check before trusting a verdict."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from solverbench_analysis.analysis.parts import Flag
from solverbench_analysis.analysis.withholding import mixes_scales
from solverbench_analysis.metrics import outcomes
from solverbench_analysis.metrics.catalogue import REPORTED, how_to_declare, scales_refusal
from solverbench_analysis.metrics.formulas import NEAR_ZERO, Batch
from solverbench_analysis.metrics.metric import Metric
from solverbench_analysis.scoring.contradictions import Review, review
from solverbench_analysis.scoring.scoring import ScoredGrid
from solverbench_analysis.stats.ties import TOLERANCE, slack
from solverbench_analysis.study.carried import judged_runs
from solverbench_analysis.study.statuses import STOPPED
from solverbench_analysis.study.study import Study
from solverbench_analysis.wording import count, listing


def inspect(study: Study, metric: Metric, scored: ScoredGrid) -> tuple[Flag, ...]:
    runs = scored.scores.runs
    if study.protocol.quoted:
        runs = runs[~runs["algorithm"].isin(study.protocol.quoted)]
    checks = (_references, _task_optima, _failures, _scales, _seeds, _disturbed, _hidden_column)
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


def of_answers(study: Study, metric: Metric, answers: Review) -> Iterator[Flag]:
    """Wrong and disputed answers, in the tests and in the tuning."""
    yield from _answers(answers, study, "wrong_answer", "contradiction", "")
    runs = study.runs
    if "phase" in runs and (tuning := runs["phase"].isin(["tuning"])).any():
        raced = review(judged_runs(replace(study, runs=runs[tuning])), study.protocol, metric)
        yield from _answers(raced, study, "tuning_answer", "tuning_answer", " in the tuning")


def _answers(answers: Review, study: Study, wrong: str, disputed: str, phase: str) -> Iterator[Flag]:
    text = (
        f"A validated solution contradicts the answer or bound of {{runs}} of {{algorithms}}{phase}, "
        "on {instances}. Such a run has failed."
    )
    yield from _about(wrong, answers.wrong, study, text)
    if not answers.disputes:
        return
    algorithms = tuple(sorted(frozenset[str]().union(*answers.disputes)))
    instances = tuple(dict.fromkeys(name for names in answers.disputes.values() for name in names))
    who = listing([study.style.names.get(name, name) for name in algorithms])
    known = " or a best-known value" if study.protocol.best_known else ""
    if words := [f'"{word}"' for word in answers.own_words]:
        text = (
            f"The answers of {who}{phase} differ on {listing(instances)}, and may contradict each other: "
            f"say in the algorithm's `answers` what is meant by {listing(words)}."
        )
    else:
        text = (
            f"The answers or bounds of {who}{phase} contradict each other{known} on {listing(instances)}, "
            "and no validated solution settles which are wrong."
        )
    yield Flag(disputed, text, len(instances), algorithms, instances)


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


def _task_optima(runs: pd.DataFrame, study: Study, metric: Metric, scored: ScoredGrid) -> Iterator[Flag]:
    """The mean over a problem's tasks can hide that one of them beats its stated optimum."""
    beats = np.zeros(len(runs), dtype=bool)
    for instance, tasks in study.problems.items():
        for task in tasks if len(tasks) > 1 else ():
            if task.optimum is not None:
                margin = max(study.protocol.tolerance * abs(task.optimum), TOLERANCE)
                gain = task.optimum - outcomes.reported(runs, f"objective[{task.name}]")
                gain *= 1 if task.senses[0] == "minimize" else -1
                beats |= (runs["instance"] == instance).to_numpy() & (gain > margin)
    text = "In {runs} of {algorithms}, a task's result is better than its stated optimum, on {instances}."
    yield from _about("better_than_best_known", runs[beats], study, text)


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
        text = "A limit stopped {runs} of {algorithms}. Under this metric, such a run has failed."
        yield from _about("stopped", runs[outcomes.has_status(runs, *STOPPED)], study, text)
    text = "A limit stopped {runs} of {algorithms}, and no claim rests on their values until you say if they count."
    for flag in _about("undeclared", runs[Batch(runs, study.protocol, metric).undeclared()], study, text):
        yield replace(flag, text=f"{flag.text} {how_to_declare(metric)}")


def _scales(runs: pd.DataFrame, study: Study, metric: Metric, scored: ScoredGrid) -> Iterator[Flag]:
    if mixes_scales(study, metric):
        yield Flag("task_scales", f"No claim is made: {scales_refusal(metric)}", 1)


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
    varied = low != high
    if metric.relative:  # different results can have the same rank
        results = pd.Series(outcomes.reported(grid.runs, metric.column)).groupby(grid.cell).nunique()
        varied |= results.reindex(range(grid.counts.size)).to_numpy().reshape(grid.counts.shape) > 1
    idle = grid.tested & ~(repeated & varied).any(axis=0) & (repeated & (behind | known)).any(axis=0)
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
