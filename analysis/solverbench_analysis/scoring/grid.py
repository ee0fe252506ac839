"""Which rows of a run table are tested, and which planned cells have no outcome."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from solverbench_analysis.errors import InputError
from solverbench_analysis.metrics import outcomes
from solverbench_analysis.metrics.metric import Metric
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.scoring.scores import LeftOut
from solverbench_analysis.study.statuses import ABSENT, STATUSES
from solverbench_analysis.wording import suggestion

NEVER_RUN = "never run"


@dataclass(frozen=True)
class Grid:
    runs: pd.DataFrame  # the test runs that have an outcome
    instances: pd.Index
    algorithms: pd.Index  # by name
    cell: NDArray[np.intp]  # of each run: instance * len(algorithms) + algorithm
    counts: NDArray[np.intp]  # instance x algorithm: runs with an outcome
    missing: NDArray[np.intp]  # the same for planned runs without one
    tested: NDArray[np.bool_]  # by algorithm
    complete: NDArray[np.bool_]  # by instance: every tested algorithm has a run
    left_out: LeftOut


def lay_out(table: pd.DataFrame, protocol: Protocol, metric: Metric) -> Grid:
    rows = _test_rows(table, metric)
    algorithms = pd.Index(sorted({*(protocol.algorithms or rows["algorithm"].unique()), *protocol.quoted}))
    instances = pd.Index(protocol.instances or rows["instance"].unique()).unique()
    _check_names(protocol, rows, algorithms)
    algorithm, instance = algorithms.get_indexer(rows["algorithm"]), instances.get_indexer(rows["instance"])
    unplanned = "it is not in the plan"
    dropped_algorithms = dict.fromkeys(rows["algorithm"][algorithm < 0].unique(), unplanned)
    dropped_instances = dict.fromkeys(rows["instance"][instance < 0].unique(), unplanned)
    planned = (algorithm >= 0) & (instance >= 0)
    rows, cell = rows[planned], (instance * len(algorithms) + algorithm)[planned]
    _check_duplicates(rows, cell)

    shape = (len(instances), len(algorithms))
    quoted = algorithms.isin(protocol.quoted)
    absent = outcomes.has_status(rows, *ABSENT)
    counts = np.bincount(cell[~absent], minlength=shape[0] * shape[1]).reshape(shape)
    gone = pd.concat(
        [
            pd.DataFrame({"cell": cell[absent], **_seed_and_reason(rows[absent])}),
            _never_run(rows, cell, shape, protocol, quoted),
        ],
        ignore_index=True,
    )
    gone = gone[~quoted[gone["cell"] % shape[1]]].sort_values("cell", kind="stable")
    missing = np.bincount(gone["cell"], minlength=counts.size).reshape(shape)

    tested = counts.any(axis=0) & ~quoted
    complete = (counts[:, tested] > 0).all(axis=1) & (counts.sum(axis=1) > 0)
    if len(instances):  # a campaign that only tunes leaves nobody out
        dropped_algorithms |= dict.fromkeys(algorithms[~tested & ~quoted], "none of its runs has an outcome")
    for row in np.flatnonzero(~complete):
        lacking = algorithms[tested & (counts[row] == 0)]
        more = f" and {len(lacking) - 3} more" if len(lacking) > 3 else ""
        dropped_instances[instances[row]] = (
            f"there is no run of {', '.join(lacking[:3]) or 'any algorithm'}{more}"
        )
    cells = pd.DataFrame(
        {
            "algorithm": algorithms[gone["cell"] % shape[1]],
            "instance": instances[gone["cell"] // shape[1]],
            "seed": gone["seed"].to_numpy(),
            "reason": gone["reason"].to_numpy(),
        }
    )
    left_out = LeftOut(cells, dropped_instances, dropped_algorithms, tuple(instances[~complete]))
    return Grid(
        rows[~absent], instances, algorithms, cell[~absent], counts, missing, tested, complete, left_out
    )


def _test_rows(table: pd.DataFrame, metric: Metric) -> pd.DataFrame:
    rows = table
    if "phase" in rows:
        rows = rows[~rows["phase"].isin(["tuning"])]
    if "used" in rows:
        rows = rows[~rows["used"].isin([False])]
    # A measure has no column when every run failed to report it.
    statuses_suffice = metric.counts_successes and metric.budget is None
    optional = statuses_suffice or not outcomes.has_status(rows, "ok").any()
    for name in ("algorithm", "instance") if optional else ("algorithm", "instance", metric.column):
        if name not in rows:
            raise InputError(
                f'the runs have no column "{name}"; they have {", ".join(map(str, rows.columns))}'
            )
    for name in ("algorithm", "instance"):
        if (empty := rows[name].isna().to_numpy()).any():
            raise InputError(f"{outcomes.describe(rows, int(empty.argmax()))}: the {name} is missing")
    if (unknown := ~outcomes.has_status(rows, *STATUSES)).any():
        row = int(unknown.argmax())
        raise InputError(
            f"{outcomes.describe(rows, row)}: status: {rows['status'].iloc[row]!r} "
            f"is not one of {', '.join(STATUSES)}"
        )
    return rows.astype({"algorithm": str, "instance": str})


def _check_names(protocol: Protocol, rows: pd.DataFrame, algorithms: pd.Index) -> None:
    known = sorted({*protocol.algorithms, *rows["algorithm"].unique()})
    if not known:
        raise InputError("there are no test runs to analyse")
    wanted = [("analysis.quoted", name, known) for name in protocol.quoted]
    if protocol.control is not None:
        wanted.append(("analysis.control", protocol.control, list(algorithms)))
    for key, name, names in wanted:
        if name not in names:
            raise InputError(f'{key}: "{name}" is not among the algorithms; {suggestion(str(name), names)}')


def _check_duplicates(rows: pd.DataFrame, cell: NDArray[np.intp]) -> None:
    if "seed" not in rows:
        return
    keys = pd.DataFrame({"cell": cell, "seed": rows["seed"].to_numpy()})
    if (again := (keys.duplicated() & keys["seed"].notna()).to_numpy()).any():
        raise InputError(
            f"{outcomes.describe(rows, int(again.argmax()))}: an earlier row is the same run; "
            "remove one, or give it another seed"
        )


def _seed_and_reason(rows: pd.DataFrame) -> dict[str, object]:
    return {
        "seed": rows["seed"].to_numpy(dtype=object) if "seed" in rows else None,
        "reason": rows["status"].to_numpy(dtype=object) if "status" in rows else None,
    }


def _never_run(
    rows: pd.DataFrame,
    cell: NDArray[np.intp],
    shape: tuple[int, int],
    protocol: Protocol,
    quoted: NDArray[np.bool_],
) -> pd.DataFrame:
    size = shape[0] * shape[1]
    if protocol.seeds and "seed" in rows:
        seeds = pd.Index(protocol.seeds).unique()
        position = seeds.get_indexer(rows["seed"])
        done = np.zeros((size, len(seeds)), dtype=bool)
        done[cell[position >= 0], position[position >= 0]] = True
        cells, which = np.nonzero(~done)
        return pd.DataFrame({"cell": cells, "seed": seeds[which].astype(object), "reason": NEVER_RUN})
    # With no plan, a deterministic rival may run once and a large instance less often. A cell is short
    # only if it has fewer runs than both its algorithm and its instance have elsewhere.
    counts = np.bincount(cell, minlength=size).reshape(shape)
    usual = np.minimum.outer((counts * ~quoted).max(axis=1), counts.max(axis=0))
    short = np.maximum(np.maximum(usual, 1) - counts, 0).ravel()
    return pd.DataFrame({"cell": np.repeat(np.arange(size), short), "seed": None, "reason": NEVER_RUN})
