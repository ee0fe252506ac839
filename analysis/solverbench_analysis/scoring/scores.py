"""What scoring gives: the scores, and what was left out of them."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Scores:
    """Runs scored in the metric's own units and direction, and their seeds collapsed.

    A failed run scores PAR-k under a time metric, and NaN under any other.
    """

    runs: pd.DataFrame  # the test runs that have an outcome, with the added columns `score` and `failed`
    matrix: pd.DataFrame  # instance x algorithm; NaN where every run failed, or there is none
    failed: pd.DataFrame  # instance x algorithm: the share of runs that failed; NaN where there is none
    counts: pd.DataFrame  # instance x algorithm: the number of runs


@dataclass(frozen=True)
class LeftOut:
    cells: pd.DataFrame  # algorithm, instance, seed (may be NA), reason: lost, cancelled or "never run"
    instances: Mapping[str, str]  # in no test or summary, with the reason
    algorithms: Mapping[str, str]  # in no test, with the reason
    incomplete: tuple[str, ...]  # those of `instances` that were planned, but lack a tested algorithm
