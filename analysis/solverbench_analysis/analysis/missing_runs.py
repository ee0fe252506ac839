"""Whether a verdict would survive the runs that are missing."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from solverbench_analysis.analysis.comparisons import doubt, p_of_lead
from solverbench_analysis.analysis.design import omnibus_test
from solverbench_analysis.analysis.parts import Comparison, Provisional
from solverbench_analysis.metrics.metric import Metric
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.scoring.scoring import ScoredGrid, ScoresByCell
from solverbench_analysis.scoring.standings import Standings
from solverbench_analysis.stats.adjust import holm
from solverbench_analysis.stats.ties import ranks
from solverbench_analysis.wording import count, p_text

_CLAIMS = ("better", "worse")


def worst_case(
    scored: ScoredGrid, comparisons: Sequence[Comparison], protocol: Protocol, metric: Metric
) -> Provisional | None:
    """Put each claim to all its conditions again, with every missing run going against its winner."""
    grid = scored.grid
    cells = len(grid.left_out.cells)
    if not cells:
        return None
    shown = [test for test in comparisons if test.outcome in _CLAIMS]
    if not shown:
        return Provisional(cells, "No difference is claimed, and the missing runs could change that.", False)
    planned = int((~grid.algorithms.isin(protocol.quoted)).sum())
    if planned > grid.tested.sum():
        unrun = count(planned - int(grid.tested.sum()), "algorithm")
        return Provisional(cells, f"With no result yet, {unrun} could beat all the others.", False)

    p = []
    for test in sorted(comparisons, key=lambda test: test.outcome not in _CLAIMS):
        a, b = columns = scored.columns(*test.pair.leader_first)
        lead = p_of_lead(scored.standings.differences(a, b, _open(scored, columns, metric))[0], protocol)
        p.append(lead if protocol.alternative == "two-sided" or test.significant else 1.0)
    adjusted = holm(p)[: len(shown)]
    significant = [test for test, value in zip(shown, adjusted, strict=True) if value <= protocol.alpha]
    if len(shown) == 1:
        result = f"the difference would {'' if significant else 'not '}stay significant (p = "
    else:
        result = f"{len(significant)} of the {len(shown)} differences would stay significant (p up to "
    obstacle = _obstacle(significant, scored, protocol, metric) if significant else ""
    return Provisional(
        cells,
        f"If every missing run went against the winner, {result}{p_text(adjusted.max())}){obstacle}.",
        len(significant) == len(shown) and not obstacle,
    )


def _open(scored: ScoredGrid, columns: NDArray[np.intp], metric: Metric) -> NDArray[np.bool_]:
    """The instances on which these algorithms' scores could still change."""
    missing = scored.grid.missing
    return (missing if metric.relative else missing[:, columns]).sum(axis=1) > 0


def _obstacle(tests: Sequence[Comparison], scored: ScoredGrid, protocol: Protocol, metric: Metric) -> str:
    """What else could stop a difference that stays significant from being claimed."""
    if scored.grid.tested.sum() > 2 and not _gate_stays_open(scored, protocol):
        return ", but the omnibus test might find none"
    bounds = _bounds(scored, protocol, metric)
    doubts = set()
    for test in tests:
        columns = scored.columns(*test.pair.leader_first)
        worst = _from_bounds(*bounds, columns) if bounds else _by_widest_margin(scored, columns, metric)
        doubts.add(doubt(worst, 0, 1, protocol, metric))
    if "conflicting" in doubts:
        return ", but the aggregate could favour the other side"
    return ", but a lead could be too small to matter" if "below_relevant" in doubts else ""


def _gate_stays_open(scored: ScoredGrid, protocol: Protocol) -> bool:
    """Every instance with a missing run ranks the algorithms in the reverse of the order on the others."""
    grid = scored.grid
    settled = grid.missing.sum(axis=1) == 0
    if not settled.any():
        return False
    known = scored.standings.select(settled, np.flatnonzero(grid.tested)).ranks()
    reverse = np.tile(ranks(-known.sum(axis=0)), (int((~settled).sum()), 1))
    table = np.vstack([known, reverse])
    # A table that the reversed rows have turned round is significant too, but for the opposite order.
    same_way = (table - table.mean()).sum(axis=0) @ (known - known.mean()).sum(axis=0) > 0
    return bool(same_way) and omnibus_test(table, protocol.seed).p_value <= protocol.alpha


def _bounds(scored: ScoredGrid, protocol: Protocol, metric: Metric) -> tuple[Standings, Standings] | None:
    """The standings if every missing run failed, and if each succeeded at once; None if scores have no bounds."""
    grid, runs = scored.grid, scored.by_cell
    cell = np.repeat(np.arange(grid.missing.size), grid.missing.ravel())
    if (bounds := metric.bounds(grid.instances[cell // len(grid.algorithms)])) is None:
        return None

    def filled(score: float | np.ndarray, failed: bool) -> Standings:
        def add(values: np.ndarray, value: float | np.ndarray) -> np.ndarray:
            return np.append(values, np.full(len(cell), value))

        whole = ScoresByCell(
            np.append(runs.cell, cell),
            add(runs.score, score),
            add(runs.failed, failed),
            add(runs.origin, 0),
            add(runs.tolerance, protocol.tolerance),
            add(runs.spent, score),
        )
        return whole.standings(grid.counts.shape, protocol, metric)

    return filled(bounds.worst, True), filled(bounds.best, False)


def _from_bounds(worst: Standings, best: Standings, columns: NDArray[np.intp]) -> Standings:
    a, b = columns
    return Standings(
        **{
            name: np.column_stack([values[:, a], vars(best)[name][:, b]])
            for name, values in vars(worst).items()
        }
    )


def _by_widest_margin(scored: ScoredGrid, columns: NDArray[np.intp], metric: Metric) -> Standings:
    """The first's missing runs fail, and it trails on each open instance by the widest margin seen on any."""
    grid, open_ = scored.grid, _open(scored, columns, metric)[:, None]
    both = scored.standings.select(np.ones(len(open_), bool), columns)
    widest = np.abs(np.diff(both.cost[both.shared(0, 1)])).max(initial=0.0)
    counts, missing = grid.counts[:, columns], grid.missing[:, columns]
    failed = (both.failed * counts + missing * [1, 0]) / (counts + missing)
    return replace(
        both,
        cost=np.where(open_, [widest, 0.0], both.cost),
        failed=np.where(open_, failed, both.failed),
        scale=both.scale * ~open_,
    )
