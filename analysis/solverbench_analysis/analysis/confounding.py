"""Differences that come from the shape of the grid, not from the algorithms.

A mean of ten runs and a single run differ in distribution even for one algorithm, as do their bests and
their shares of failures. And the instances that a third algorithm lacks need not be a fair sample.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from solverbench_analysis.analysis.comparisons import doubt, equivalent, p_of_lead
from solverbench_analysis.analysis.parts import Comparison, Flag
from solverbench_analysis.metrics.metric import Metric
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.scoring.scoring import ScoredGrid
from solverbench_analysis.scoring.standings import Standings
from solverbench_analysis.stats.adjust import holm
from solverbench_analysis.stats.paired import signed_rank_of
from solverbench_analysis.study.study import Study
from solverbench_analysis.wording import count, p_is, record

_DRAWS = 5
_DIFFERENCES = ("better", "worse", "below_relevant")


def recheck(
    tests: Sequence[Comparison], scored: ScoredGrid, protocol: Protocol, metric: Metric
) -> tuple[Comparison, ...]:
    """The tests, less each claim that fails with equally many runs or on all the instances that both ran."""
    result = list(tests)
    equal: dict[int, float] = {}
    wider: dict[int, float] = {}
    for index, test in enumerate(tests):
        columns = scored.columns(*test.pair.leader_first)
        own = _on_own_instances(scored, columns)
        if test.outcome == "equivalent" and own and not equivalent(own, 0, 1, len(tests), protocol, metric):
            result[index] = replace(test, outcome="inconclusive")
        if test.outcome not in _DIFFERENCES:
            continue
        if own:
            blocked = doubt(own, 0, 1, protocol, metric) not in (None, test.outcome)
            wider[index] = 1.0 if blocked else p_of_lead(own.differences(0, 1)[0], protocol)
        planned = (scored.grid.counts + scored.grid.missing)[scored.grid.complete][:, columns]
        if (planned[:, 0] != planned[:, 1]).any():
            equal[index] = _with_equal_runs(scored, columns, protocol, metric)
    for again, where in ((equal, "with equally many runs"), (wider, "on all the instances that both ran")):
        if again:
            adjusted = holm([again.get(index, test.p_value) for index, test in enumerate(tests)])
            for index in again:
                if adjusted[index] > protocol.alpha:
                    result[index] = replace(tests[index], outcome="confounded", vanishes=where)
    return tuple(result)


def left_out_flag(tests: Sequence[Comparison], scored: ScoredGrid, study: Study) -> Iterator[Flag]:
    """Says which tests lose instances to a third algorithm, with the figures of the one that changes most."""
    found = []
    for test in tests:
        names = (test.pair.a, test.pair.b)
        if own := _on_own_instances(scored, scored.grid.algorithms.get_indexer(list(names))):
            d = own.differences(0, 1)[0]
            again = signed_rank_of(d)
            change = abs(np.log(max(again.p_value, 1e-300) / max(test.pair.p_value, 1e-300)))
            found.append(
                ((again.rank_biserial * test.pair.rank_biserial > 0, change), names, d, again.p_value)
            )
    if found:
        _, names, d, p = max(found, key=lambda entry: entry[0])
        a, b = (study.style.names.get(name, name) for name in names)
        text = (
            f"Instances that a third algorithm lacks are left out of {count(len(found), 'test')}: "
            f"on all {count(len(d), 'instance')} that both ran, {a} has "
            f"{record(int((d < 0).sum()), int((d == 0).sum()), int((d > 0).sum()))} against {b} "
            f"(two-sided, unadjusted {p_is(p)})."
        )
        yield Flag("left_out", text, len(found), names)


def _on_own_instances(scored: ScoredGrid, columns: NDArray[np.intp]) -> Standings | None:
    """Two algorithms on every instance that both ran; None if those are just the ones tested."""
    both = scored.grid.counts[:, columns].min(axis=1) > 0
    return scored.standings.select(both, columns) if (both & ~scored.grid.complete).any() else None


def _with_equal_runs(
    scored: ScoredGrid, columns: NDArray[np.intp], protocol: Protocol, metric: Metric
) -> float:
    """The median p-value of a few draws, each keeping as many runs on an instance as the other has."""
    grid = scored.grid
    instance, algorithm = np.divmod(grid.cell, len(grid.algorithms))
    rows = np.flatnonzero(np.isin(algorithm, columns) & grid.complete[instance])
    # In a standard order, so that the order of the table's rows and its units cannot change a draw.
    by_name = grid.instances.argsort().argsort()
    cell = 2 * by_name[instance[rows]] + (algorithm[rows] == columns[1])
    order = np.lexsort((scored.duels.place[rows], cell))
    rows, cell = rows[order], cell[order]
    runs = replace(scored.by_cell.take(rows), cell=np.unique(cell, return_inverse=True)[1])
    kept = (
        np.arange(len(cell)) - np.searchsorted(cell, cell)
        < grid.counts[:, columns].min(axis=1)[instance[rows]]
    )
    rng = np.random.default_rng(protocol.seed)
    p = []
    for _ in range(_DRAWS):
        drawn = runs.take(np.argsort(cell + rng.random(len(cell)))[kept])
        standings = drawn.standings((int(grid.complete.sum()), 2), protocol, metric)
        p.append(p_of_lead(standings.differences(0, 1)[0], protocol))
    return float(np.median(p))
