"""The algorithms of a campaign that never ran soundly. Their failures may be those of a broken set-up."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from solverbench_analysis.metrics.metric import Metric
from solverbench_analysis.study import soundness
from solverbench_analysis.study.statuses import RunStatus
from solverbench_analysis.study.study import Study

CLOCKS = ("wall_time", "cpu_time", "wait_time", "steal_time")
OUR_COLUMNS = ("code_hash", "wait_time", "steal_time")  # by which a campaign's runs.csv is known


def never_sound(study: Study, metric: Metric) -> list[str]:
    return _unproven(study, metric, soundness.ALWAYS_SOUND)


def never_a_result(study: Study, metric: Metric) -> list[str]:
    """Also those whose only sound runs were invalid or out of memory.

    That is how a solution in a form that the validator does not know ends, or a limit under which it cannot start.
    """
    return _unproven(study, metric, [RunStatus.OK])


def _unproven(study: Study, metric: Metric, proof: Sequence[RunStatus]) -> list[str]:
    """A variant is judged with the rest of its algorithm. Of a user's own table nothing is known, so it gives none."""
    runs = study.runs
    if "status" not in runs or not set(OUR_COLUMNS) <= set(runs.columns):
        return []
    names = runs["algorithm"].unique()
    proven = set(map(_algorithm_of, runs["algorithm"][runs["status"].isin(proof)].unique()))
    for name in names:
        if _algorithm_of(name) not in proven and _any_sound(runs[runs["algorithm"] == name], metric):
            proven.add(_algorithm_of(name))
    return [name for name in names if _algorithm_of(name) not in proven]


def _algorithm_of(name: str) -> str:
    return name.partition("[")[0]


def _any_sound(runs: pd.DataFrame, metric: Metric) -> bool:
    runs = runs[runs["status"].isin(soundness.SOMETIMES_SOUND)]
    required = [name for name in metric.requires if name != "answer"]
    found = runs.reindex(columns=list({"objective", "evaluations", *required})).to_dict("records")
    clocks: Any = runs.reindex(columns=list(CLOCKS)).itertuples()
    return any(
        soundness.is_sound(status, own_clocks, own_found, required)
        for status, own_clocks, own_found in zip(runs["status"], clocks, found, strict=True)
    )
