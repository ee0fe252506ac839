"""Results that are better than their instance's best-known value."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from solverbench_analysis.metrics import outcomes
from solverbench_analysis.metrics.metric import Metric
from solverbench_analysis.stats.ties import slack
from solverbench_analysis.study.carried import is_validated, of_campaign
from solverbench_analysis.study.study import Study


@dataclass(frozen=True)
class NewBest:
    instance: str
    objective: float
    best_known: float
    algorithm: str
    seed: str | None
    validated: bool


def with_validation(study: Study) -> pd.DataFrame:
    """The runs, with the column `validated` if there is a validator or a table says so itself."""
    if study.record is None:
        return study.runs
    return of_campaign(study.runs, bool(study.record.validator), study.protocol.sense)


def new_best_known(study: Study, metric: Metric) -> list[NewBest]:
    """The best run on each such instance, of tuning too. Where solutions were validated, only those count."""
    protocol = study.protocol
    sense = protocol.sense or (metric.direction if metric.is_objective else None)
    if (
        sense is None or not protocol.best_known or study.problems
    ):  # a problem's optimum is no record to break
        return []
    runs, sign = with_validation(study), 1 if sense == "minimize" else -1
    values = outcomes.reported(runs, metric.column if metric.needs_sense else "objective")
    instances = runs["instance"].astype(str)
    known = instances.map(dict(protocol.best_known)).to_numpy(dtype=float, na_value=np.nan)
    validated = is_validated(runs)
    beats = np.isfinite(values) & (sign * (known - values) > slack(known, protocol.tolerance))
    beats &= ~runs["algorithm"].isin(protocol.quoted).to_numpy() & (validated | ("validated" not in runs))
    found: dict[str, NewBest] = {}
    for row in sorted(np.flatnonzero(beats), key=lambda row: sign * values[row]):
        if (instance := instances.iloc[row]) not in found:
            seed = runs["seed"].iloc[row] if "seed" in runs else None
            found[instance] = NewBest(
                instance,
                float(values[row]),
                float(known[row]),
                str(runs["algorithm"].iloc[row]),
                None if pd.isna(seed) else str(seed),
                bool(validated[row]),
            )
    return [found[instance] for instance in sorted(found)]
