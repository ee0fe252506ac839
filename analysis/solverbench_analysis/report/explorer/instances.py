"""What is known of each instance, and how each algorithm did on it."""

from typing import Any

import numpy as np
import pandas as pd

from solverbench_analysis.analysis.features import split
from solverbench_analysis.report.explorer.numbers import listed
from solverbench_analysis.report.view import View

MOST_RUNS = 200_000  # beyond these, the page has each instance's scores but not its single runs


def features(view: View) -> list[dict[str, Any]]:
    """Classes, then numeric features, each with a value or None for every instance."""
    sizes, classes = split(view.study.protocol)
    if view.analysis.hardware:
        classes["hardware class"] = dict(view.analysis.hardware.of_instance)
    instances = view.analysis.instances
    found = [
        {"name": str(name), "numeric": False, "values": [values.get(one) for one in instances]}
        for name, values in classes.items()
    ]
    return found + [
        {"name": str(name), "numeric": True, "values": listed([values.get(one, np.nan) for one in instances])}
        for name, values in sizes.items()
    ]


def outcomes(view: View) -> dict[str, Any]:
    """Algorithm x instance: scores, ranks, and places in `endings`, which lists the ways that runs ended."""
    analysis, (runs, cells) = view.analysis, _tested_runs(view)
    shape = (len(view.tested), analysis.n_instances)
    ended = runs["status"] if "status" in runs else np.where(runs["failed"], "no_result", "ok")
    codes, statuses = pd.factorize(ended, sort=True)
    counts = np.zeros((shape[0] * shape[1], len(statuses)))
    np.add.at(counts, (cells, codes), 1)
    failed = analysis.scores.failed[view.tested].to_numpy().T.ravel()
    in_margin = view.scores.isna().to_numpy().T.ravel()
    distinct, places = np.unique(np.column_stack([failed, in_margin, counts]), axis=0, return_inverse=True)
    endings = [
        {
            "failed": round(share, 12),
            "inMargin": bool(margin),
            "statuses": {str(s).replace("_", " "): int(n) for s, n in zip(statuses, own, strict=True) if n},
        }
        for share, margin, *own in distinct.tolist()
    ]
    return {
        "scores": listed(analysis.scores.matrix[view.tested].T),
        "ranks": listed(analysis.ranks[view.tested].T),
        "ended": places.reshape(shape).tolist(),
        "endings": endings,
    }


def run_values(view: View) -> list[list[list[float | None]]] | None:
    """Algorithm x instance x run, with None for a failure. With one run in each cell, the scores say it all."""
    if view.repeats[1] == 1 or len(view.analysis.scores.runs) > MOST_RUNS:
        return None
    runs, cells = _tested_runs(view)
    values: list[list[list[float | None]]] = [[[] for _ in view.analysis.instances] for _ in view.tested]
    for cell, value in zip(cells.tolist(), listed(runs["score"].where(~runs["failed"])), strict=True):
        algorithm, instance = divmod(cell, view.analysis.n_instances)
        values[algorithm][instance].append(value)
    return values


def _tested_runs(view: View) -> tuple[pd.DataFrame, np.ndarray]:
    """With each run's cell, counted along the instances of one algorithm after another."""
    runs = view.runs
    column, instance = view.run_places
    algorithm = pd.Index(view.tested).get_indexer(view.columns)[column]
    tested = algorithm >= 0
    columns = [name for name in ("status", "score", "failed") if name in runs]
    return runs.loc[tested, columns], (algorithm * view.analysis.n_instances + instance)[tested]
