"""A study in which the instances of each function are one, as COCO's expected running time has them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
import pandas as pd

from solverbench_analysis.protocol import Protocol
from solverbench_analysis.study.functions import Function, functions_of
from solverbench_analysis.study.study import Study
from solverbench_analysis.wording import count

T = TypeVar("T")
Pools = Mapping[str, Sequence[str]]  # a function's name in one dimension -> its instances


def pool_instances(study: Study) -> Study | None:
    """Runs on a function's instances become its seeds, and values become differences from the optimum.

    None unless some function has several instances, and those of each share their limits and precision.
    """
    protocol, functions = study.protocol, functions_of(study)
    instances = list(protocol.instances or study.runs["instance"].unique())
    if protocol.look_order or protocol.stop or study.trajectories is None:
        return None
    if not all(name in functions and "instance" in protocol.features[name] for name in instances):
        return None
    several_suites = len({functions[name].suite for name in instances}) > 1
    pools: dict[str, list[str]] = {}
    for name in sorted(instances, key=lambda name: (functions[name].order, name)):
        pools.setdefault(_name(functions[name], several_suites), []).append(name)
    if len(pools) == len(instances) or not all(_alike(protocol, members) for members in pools.values()):
        return None

    own = study.runs[study.runs["instance"].isin(instances)]
    optima = own["instance"].astype(object).map(dict(protocol.best_known)).astype(float)
    by_run = optima.groupby(own["run"].astype(float)).first()
    read = study.trajectories

    def trajectories(ids: Sequence[int]) -> pd.DataFrame:
        reports = read(ids)
        return reports.assign(objective=reports["objective"] - reports["run"].astype(float).map(by_run))

    runs, seeds = _as_seeds(own, pools, protocol)
    others = study.runs[~study.runs["instance"].isin(instances)]
    runs = pd.concat([runs.assign(objective=own["objective"] - optima), others]).sort_index(kind="stable")
    features = {
        pool: _shared_features(protocol, members)
        | ({"suite": functions[members[0]].suite} if several_suites else {})
        for pool, members in pools.items()
    }
    sign = -1 if protocol.sense == "maximize" else 1
    pooled = replace(
        protocol,
        instances=tuple(pools),
        seeds=seeds,
        features=features,
        best_known=dict.fromkeys(pools, 0.0),
        targets={pool: sign * _precisions(protocol, members).max() for pool, members in pools.items()},
        cutoffs=_of_first(protocol.cutoffs, pools),
        evaluation_limits=_of_first(protocol.evaluation_limits, pools),
    )
    problems = {
        pool: [replace(task, optimum=0.0, optimum_at=None) for task in tasks]
        for pool, tasks in _of_first(study.problems, pools).items()
    }
    note = (
        f"The {len(instances):,} problems are pooled into {count(len(pools), 'instance')}: a function in one"
        " dimension, whose runs are those on all its shifted copies. Values are differences from the optimum."
    )
    return replace(
        study,
        runs=runs,
        protocol=pooled,
        trajectories=trajectories,
        problems=problems,
        notes=(*study.notes, note),
    )


def _name(function: Function, with_suite: bool) -> str:
    return f"{function.suite}-" * with_suite + f"{function.name}_d{function.dimension}"


def _precisions(protocol: Protocol, members: Sequence[str]) -> np.ndarray:
    """How much worse than its optimum each instance's target is."""
    sign = -1 if protocol.sense == "maximize" else 1
    optima = protocol.best_known
    return np.array([sign * (protocol.targets.get(name, optima[name]) - optima[name]) for name in members])


def _alike(protocol: Protocol, members: Sequence[str]) -> bool:
    limits = {(protocol.cutoffs.get(name), protocol.evaluation_limits.get(name)) for name in members}
    precisions = _precisions(protocol, members)
    largest = max(abs(protocol.best_known[name]) for name in members) + np.abs(precisions).max()
    return len(limits) == 1 and bool(np.ptp(precisions) <= 4 * np.spacing(largest))


def _as_seeds(runs: pd.DataFrame, pools: Pools, protocol: Protocol) -> tuple[pd.DataFrame, tuple[int, ...]]:
    """The runs under their pools' names, numbered from 1; and the planned numbers, if all pools have the same."""
    pool_of = {name: pool for pool, members in pools.items() for name in members}
    place_of = {name: place for members in pools.values() for place, name in enumerate(members)}
    names = runs["instance"].astype(object)
    given = runs["seed"] if "seed" in runs else runs.groupby(["algorithm", "instance"]).cumcount()
    seeds = pd.Index(list(dict.fromkeys([*protocol.seeds, *given.unique()])))
    numbers = names.map(place_of).astype(int) * len(seeds) + seeds.get_indexer(given) + 1
    sizes = {len(members) for members in pools.values()}
    is_planned = len(sizes) == 1 and len(seeds) == len(protocol.seeds)
    planned = tuple(range(1, max(sizes) * len(seeds) + 1)) if is_planned else ()
    return runs.assign(instance=names.map(pool_of), seed=numbers), planned


def _shared_features(protocol: Protocol, members: Sequence[str]) -> dict[str, float | str]:
    return {
        key: value
        for key, value in protocol.features[members[0]].items()
        if key != "instance" and all(protocol.features[name].get(key) == value for name in members)
    }


def _of_first(values: Mapping[str, T], pools: Pools) -> dict[str, T]:
    return {pool: values[members[0]] for pool, members in pools.items() if members[0] in values}
