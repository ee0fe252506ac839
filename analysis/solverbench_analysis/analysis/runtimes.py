"""COCO's view of a study: when the runs on each function came within each distance of its optimum."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from solverbench_analysis.metrics import outcomes
from solverbench_analysis.metrics.limits import limits_on
from solverbench_analysis.stats.restarts import expected_running_times, simulated_restarts
from solverbench_analysis.stats.ties import Floats
from solverbench_analysis.study.functions import Function, functions_of
from solverbench_analysis.study.statuses import STOPPED
from solverbench_analysis.study.study import Study

# Distances from the optimum: five to a decade, from 100 down to 1e-8.
TARGETS = 10.0 ** (np.arange(10, -41, -1) / 5)
STEPS_A_DECADE = 20  # of budgets
DECADES_OF_RESTARTS = 2  # how far budgets go past the longest run
_RUNS_AT_ONCE = 1_000


def target_at(power: int) -> int:
    """The place in `TARGETS` of ten to that power."""
    return 5 * (2 - power)


@dataclass(frozen=True)
class Runtimes:
    """Of one algorithm on all the instances of one function. Counts are of evaluations."""

    function: Function
    algorithm: str
    lengths: Floats  # by run: what it costs if it misses a target
    successes: Floats  # by target
    ert: Floats  # by target; infinite with no success
    low: Floats  # by target: the 10th percentile of the simulated restarts
    high: Floats  # the 90th
    solved: Floats  # by budget: the share of simulated restarts and targets that it suffices for
    errors: Floats  # run x budget, up to the longest run: the least distance from the optimum so far


class Suite(NamedTuple):
    name: str
    budgets: Floats  # evaluations per dimension
    runtimes: list[Runtimes]  # in the order of the functions


def by_suite(study: Study, runs: pd.DataFrame) -> list[Suite]:
    """Of the runs on functions that have a group, as BBOB's do. Nothing unless their evaluations were counted."""
    functions = {name: function for name, function in functions_of(study).items() if function.group}
    if not functions or study.trajectories is None or study.protocol.sense is None or "run" not in runs:
        return []
    runs = runs[runs["instance"].isin(list(functions))]
    runs = runs.sort_values([key for key in ("instance", "seed") if key in runs], kind="stable")
    used = outcomes.column(runs, "evaluations")
    if not (used > 0).any() or np.isnan(used[outcomes.has_status(runs, "ok")]).any():
        return []
    courses = list(_courses(study, runs))
    if any(np.isnan(evaluations).any() for evaluations, _ in courses):
        return []
    lengths = _lengths(study, runs, courses)
    rows: dict[Function, dict[str, list[int]]] = {}
    for row, (instance, algorithm) in enumerate(zip(runs["instance"], runs["algorithm"], strict=True)):
        rows.setdefault(functions[instance], {}).setdefault(algorithm, []).append(row)

    dimensions = np.array([functions[name].dimension for name in runs["instance"]])
    longest = (lengths / dimensions).max()
    budgets = _budgets(1 / dimensions.max(), longest)
    suites: dict[str, Suite] = {}
    for number, function in enumerate(sorted(rows, key=lambda function: function.order)):
        suite = suites.setdefault(function.suite, Suite(function.suite, budgets, []))
        for algorithm, own in rows[function].items():
            # The same draws for every algorithm, so that equal runs give equal curves.
            rng = np.random.default_rng([abs(study.protocol.seed), number])
            own_courses = [courses[row] for row in own]
            suite.runtimes.append(
                _runtimes(function, algorithm, own_courses, lengths[own], budgets, longest, rng)
            )
    return list(suites.values())


class _Course(NamedTuple):
    evaluations: Floats
    errors: Floats  # the least so far


def _courses(study: Study, runs: pd.DataFrame) -> Iterator[_Course]:
    """One for each run. What a run reported before it crashed does not count."""
    assert study.trajectories is not None
    sign = -1 if study.protocol.sense == "maximize" else 1
    optima = outcomes.by_instance(runs, study.protocol.best_known, "best known value")
    trusted = outcomes.has_status(runs, "ok", *STOPPED)
    ids = outcomes.column(runs, "run")
    ends = np.column_stack([outcomes.column(runs, "evaluations"), outcomes.column(runs, "objective")])
    for start in range(0, len(runs), _RUNS_AT_ONCE):
        batch = slice(start, start + _RUNS_AT_ONCE)
        reports = study.trajectories([int(run) for run in np.unique(ids[batch][trusted[batch]])])
        reports = reports.reindex(columns=["run", "evaluations", "objective"]).astype(float)
        points, places = reports[["evaluations", "objective"]].to_numpy(), reports.groupby("run").indices
        for row in range(len(runs))[batch]:
            # A run that only returned its result reported it at its end.
            own = points[places[ids[row]]] if ids[row] in places else ends[row : row + 1]
            own = own[np.isfinite(own[:, 1]) & trusted[row]]
            own = own[np.argsort(own[:, 0], kind="stable")]
            yield _Course(own[:, 0], np.minimum.accumulate(sign * (own[:, 1] - optima[row])))


def _lengths(study: Study, runs: pd.DataFrame, courses: Sequence[_Course]) -> Floats:
    """A run that did not end by itself costs its budget or, with none, as much as the longest run."""
    protocol, used = study.protocol, outcomes.column(runs, "evaluations")
    largest = protocol.evaluations or float(np.nanmax(used))
    budget = limits_on(runs["instance"], largest, protocol.evaluation_limits)
    last_reports = [course.evaluations.max(initial=1) for course in courses]
    return np.maximum(outcomes.evaluations_charged(runs, np.asarray(budget, dtype=float)), last_reports)


def _budgets(least: float, longest: float) -> Floats:
    first, last = np.log10([least, longest]) + (0, DECADES_OF_RESTARTS)
    steps = np.arange(np.ceil(first * STEPS_A_DECADE), np.floor(last * STEPS_A_DECADE) + 1)
    return np.unique([least, longest, *10.0 ** (steps / STEPS_A_DECADE)])


def _runtimes(
    function: Function,
    algorithm: str,
    courses: Sequence[_Course],
    lengths: Floats,
    budgets: Floats,
    longest: float,
    rng: np.random.Generator,
) -> Runtimes:
    evaluations = budgets * function.dimension * (1 + 1e-12)  # so that rounding loses no whole number
    within = evaluations[budgets <= longest]
    hits = np.array([np.append(at, np.inf)[np.searchsorted(-error, -TARGETS)] for at, error in courses])
    errors = [np.append(np.inf, error)[np.searchsorted(at, within, "right")] for at, error in courses]
    times = np.sort(simulated_restarts(hits, lengths, rng), axis=0)
    low, high = times[[len(times) // 10, len(times) - 1 - len(times) // 10]]
    return Runtimes(
        function,
        algorithm,
        lengths,
        successes=np.isfinite(hits).sum(axis=0),
        ert=expected_running_times(hits, lengths),
        low=low,
        high=high,
        solved=np.searchsorted(np.sort(times[np.isfinite(times)]), evaluations, "right") / times.size,
        errors=np.array(errors),
    )
