"""Speed-up and efficiency of one algorithm on several numbers of threads."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from solverbench_analysis.analysis.result import Analysis
from solverbench_analysis.metrics import outcomes

# A solver that was told the limit and searched until then has the same time on any number of threads.
NEARLY_THE_LIMIT = 0.95
COLUMNS = ["algorithm", "threads", "finished", "seconds", "speedup", "low", "high", "efficiency", "busy"]


@dataclass(frozen=True)
class ThreadStudy:
    name: str
    label: str  # of the time that is compared
    instances: int  # on which every run finished, at every count. Times and ratios are over these
    rows: pd.DataFrame  # with the COLUMNS, from the fewest threads up


def thread_studies(analysis: Analysis) -> list[ThreadStudy]:
    """Each variant of a grid is a study of its own."""
    record, members = analysis.study.record, defaultdict[str, dict[str, int]](dict)
    for name in analysis.algorithms if record else ():
        own = record and record.algorithm_of(name)
        if own and own.thread_study and own.threads:
            variant = name.removeprefix(f"{own.thread_study}@{own.threads}t")
            members[own.thread_study + variant][name] = own.threads
    return [_study(analysis, name, threads) for name, threads in sorted(members.items()) if len(threads) > 1]


def speedups(seconds: pd.DataFrame, threads: Mapping[str, int], alpha: float) -> pd.DataFrame:
    """From times by instance and algorithm: geometric means, and Student's interval for the paired log ratio.

    The base is the algorithm with the fewest threads.
    """
    names = sorted(threads, key=threads.__getitem__)
    counts = pd.Series(threads)[names]
    logs = pd.DataFrame(np.log(seconds[names].astype(float)))
    gains = logs.rsub(logs[names[0]], axis=0)
    gain = gains.mean()
    half = gains.sem() * stats.t.ppf(1 - alpha / 2, len(gains) - 1)
    half.iloc[0] = np.nan
    table = np.exp(
        pd.DataFrame({"seconds": logs.mean(), "speedup": gain, "low": gain - half, "high": gain + half})
    )
    return pd.DataFrame(table).assign(threads=counts, efficiency=np.exp(gain) * counts.iloc[0] / counts)


def _study(analysis: Analysis, name: str, threads: dict[str, int]) -> ThreadStudy:
    runs, metric = analysis.scores.runs, analysis.metric
    runs = runs[runs["algorithm"].isin(threads) & runs["instance"].isin(analysis.instances)]
    wall = outcomes.column(runs, "wall_time")
    to_target = metric.uses_targets and metric.limit == "time"
    seconds, finished = runs["score"].to_numpy() if to_target else wall, ~runs["failed"].to_numpy()
    if not metric.is_time or not (to_target or metric.limit == "time"):
        finished = finished & outcomes.has_status(runs, "ok") & ~_ran_to_the_limit(runs)
    finished = finished & (seconds > 0)

    keys = [runs["instance"].to_numpy(), runs["algorithm"].to_numpy()]
    complete = pd.Series(finished).groupby(keys).all().unstack(fill_value=False)
    common = complete.index[complete.all(axis=1)]
    logs = pd.Series(np.log(np.where(finished, seconds, np.nan))).groupby(keys).mean().unstack()
    rows = speedups(np.exp(logs.loc[common]), threads, analysis.protocol.alpha)
    spent = runs[runs["instance"].isin(common)].groupby("algorithm")[["cpu_time", "wall_time"]].sum()
    rows = rows.assign(
        algorithm=rows.index, finished=complete.sum(), busy=spent["cpu_time"] / spent["wall_time"]
    )
    return ThreadStudy(name, "time to target" if to_target else "wall time", len(common), rows[COLUMNS])


def _ran_to_the_limit(runs: pd.DataFrame) -> np.ndarray:
    on_wall = outcomes.column(runs, "wall_time") >= NEARLY_THE_LIMIT * outcomes.column(runs, "time_limit")
    return on_wall | (
        outcomes.column(runs, "cpu_time") >= NEARLY_THE_LIMIT * outcomes.column(runs, "cpu_time_limit")
    )
