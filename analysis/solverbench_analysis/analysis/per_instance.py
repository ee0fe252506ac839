"""Per-instance comparisons of one algorithm's runs with each rival's."""

import itertools
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special

from solverbench_analysis.protocol import Protocol
from solverbench_analysis.scoring.scoring import ScoredGrid
from solverbench_analysis.stats.adjust import benjamini_hochberg, holm
from solverbench_analysis.stats.unpaired import mann_whitney_of
from solverbench_analysis.study.study import MarkFamily
from solverbench_analysis.wording import count


def correction(rivals: int, instances: int, protocol: Protocol, family: MarkFamily) -> str:
    """What was done to the p-values behind the marks, for a caption."""
    if family == "table" and instances > 1:
        return f"Holm-corrected over all {count(rivals * instances, 'test')} in the table"
    if rivals == 1:
        return "not corrected across instances" if instances > 1 else "not corrected"
    if _all_pairs(instances, protocol):
        return f"Holm-corrected over all {count(rivals * (rivals + 1) // 2, 'pair')}"
    across = " on each instance, but not across instances" if instances > 1 else ""
    return f"Holm-corrected over the {rivals} rivals{across}"


def mark(
    scored: ScoredGrid, reference: str, rivals: Sequence[str], protocol: Protocol, over: MarkFamily
) -> pd.DataFrame:
    """Holm's family is usually the rivals on one instance: over a table, five seeds could never earn a mark."""
    grid = scored.grid
    by_cell = scored.duels.place[np.argsort(grid.cell, kind="stable")]
    places = np.split(by_cell, np.cumsum(grid.counts)[:-1])
    own, *others = grid.algorithms.get_indexer([reference, *rivals]).tolist()
    family = [(own, other) for other in others]
    if _all_pairs(int(grid.complete.sum()), protocol):
        family += itertools.combinations(others, 2)
    left, right = np.array(family).T
    instances = grid.instances.tolist()
    rows, floors = [], []
    for instance in np.flatnonzero(grid.complete).tolist():
        first, runs = instance * len(grid.algorithms), grid.counts[instance]
        tests = [mann_whitney_of(places[first + a], places[first + b]) for a, b in family]
        adjusted = holm([test.p_value for test in tests])
        # What the same tests would give if the runs of every two were wholly apart.
        floors.append(np.minimum(2 / special.comb(runs[left] + runs[right], runs[left]), 1))
        least = holm(floors[-1])
        for name, test, p, floor in zip(rivals, tests, adjusted.tolist(), least.tolist(), strict=False):
            sign = mark_of(test.a12 < 0.5, p, floor, protocol.alpha)
            rows.append(
                (instances[instance], name, test.p_value, p, 1 - test.a12, 0 - test.cliffs_delta, sign)
            )
    table = pd.DataFrame(
        rows, columns=["instance", "algorithm", "p_value", "adjusted", "a12", "cliffs_delta", "mark"]
    )
    table = table.assign(
        table_holm=holm(table["p_value"]), table_benjamini_hochberg=benjamini_hochberg(table["p_value"])
    )
    if over == "table" and len(floors) > 1:
        evidence = zip(table["a12"] > 0.5, table["table_holm"], holm(np.concatenate(floors)), strict=True)
        table["adjusted"] = table["table_holm"]
        table["mark"] = [mark_of(ahead, p, floor, protocol.alpha) for ahead, p, floor in evidence]
    return table


def mark_of(ahead: bool, p: float, floor: float, alpha: float) -> str:
    """`floor` is the least p-value that so many runs could give."""
    if p <= alpha:
        return "+" if ahead else "-"
    return "=" if floor <= alpha else "?"


def _all_pairs(instances: int, protocol: Protocol) -> bool:
    """On one instance the leader is picked by the very runs that test it, so any pair could have come up."""
    return instances == 1 and protocol.control is None
