"""Checking, from the runs alone, that each comparison was between machines of one hardware class."""

import itertools
from collections.abc import Iterator

import pandas as pd

from solverbench_analysis.analysis.parts import Flag
from solverbench_analysis.analysis.withholding import Doubt
from solverbench_analysis.study.study import Study
from solverbench_analysis.wording import count, listing

UNLIKE = "they did not run on the same hardware class on every instance"


def has_several_classes(runs: pd.DataFrame) -> bool:
    return "hardware" in runs and runs["hardware"].nunique() > 1


def placed_runs(study: Study, phase: str, used: bool = True) -> pd.DataFrame:
    """The runs of a phase whose class is known: their algorithm, instance, seed and hardware."""
    runs = study.runs
    keep = runs["hardware"].notna() & ~runs["algorithm"].isin(study.protocol.quoted)
    is_tuning = runs["phase"].isin(["tuning"]) if "phase" in runs else pd.Series(False, runs.index)
    is_unused = runs["used"].isin([False]) if "used" in runs else pd.Series(False, runs.index)
    keep &= (is_tuning == (phase == "tuning")) & (is_unused != used)
    names = dict.fromkeys(("algorithm", "instance", "hardware"), str)
    return runs.reindex(columns=[*names, "seed"])[keep].astype(names)


def check(study: Study) -> tuple[list[Doubt], list[Flag]]:
    """No claim stands between two algorithms that had unlike machines on some instance."""
    if not has_several_classes(study.runs):
        return [], []
    test = _of_mixed_units(placed_runs(study, "test"), ["instance"])
    doubts = [Doubt(pair, UNLIKE) for pair in _unlike_pairs(test)]
    flags = []
    if len(test):
        instances = tuple(test["instance"].unique())
        consequence = (
            "Differences there may be the machines', so no claim is made between algorithms that had unlike ones."
            if doubts
            else "Every algorithm had the same share of each there."
        )
        way_out = " If no result depends on the machine, remove the column hardware." * (study.record is None)
        text = f"The runs on {listing(instances)} were made on more than one hardware class. {consequence}"
        algorithms = tuple(sorted(test["algorithm"].unique()))
        flags.append(
            Flag("mixed_hardware", text + way_out * bool(doubts), len(instances), algorithms, instances)
        )
    tuning = _of_mixed_units(placed_runs(study, "tuning"), ["instance", "seed"])
    if blocks := len(tuning.drop_duplicates(["instance", "seed"])):
        text = f"In {count(blocks, 'block')} of the tuning, candidates ran on more than one hardware class."
        flags.append(Flag("mixed_tuning_hardware", text, blocks, (), tuple(tuning["instance"].unique())))
    return doubts, flags


def _of_mixed_units(runs: pd.DataFrame, unit: list[str]) -> pd.DataFrame:
    return runs[runs.groupby(unit, dropna=False)["hardware"].transform("nunique") > 1]


def _unlike_pairs(runs: pd.DataFrame) -> Iterator[tuple[str, str]]:
    """Those whose shares of the classes differ on an instance that both ran."""
    if runs.empty:
        return
    counts = runs.groupby(["algorithm", "instance", "hardware"]).size().unstack(fill_value=0)
    shares = counts.div(counts.sum(axis=1), axis=0)
    own = {str(name): rows.droplevel(0) for name, rows in shares.groupby(level=0)}
    for a, b in itertools.combinations(own, 2):
        if ((own[a] - own[b]).abs() > 1e-9).any(axis=None):
            yield a, b
