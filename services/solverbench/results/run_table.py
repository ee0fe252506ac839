"""The store's rows as a DataFrame, made column by column so that a million runs fit in a few hundred megabytes."""

import json
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from solverbench.campaign.cells import Setup
from solverbench.campaign.plan import Plan
from solverbench.store.records import RunRecord
from solverbench_analysis.metrics.catalogue import REPORTED
from solverbench_analysis.study.study import CARRIED_COLUMNS, RECORD_COLUMNS, RUN_COLUMNS

TAKEN = {*RUN_COLUMNS, *RECORD_COLUMNS, *CARRIED_COLUMNS, *RunRecord._fields}
# Rows with the same text share one string. Arrow, which pandas uses where it is installed, would copy it for each.
TEXT = pd.StringDtype("python", na_value=np.nan)

IDS = ("id", "setup_id", "seed")
FLOATS = ("objective", "wall_time", "cpu_time", "wait_time", "steal_time", "finished_at")
WHOLE = ("peak_memory", "exit_code", "run", "worker_id")
FLAGS = ("used", "disturbed", "swapped")
TEXTS = ("status", "answer", "detail", "code_hash", "git_commit", "hardware_class")


def scoring_table(plan: Plan, setups: Mapping[int, Setup], rows: Sequence[RunRecord]) -> pd.DataFrame:
    """Rows of the store's run table with their names filled in, and a column for each measure."""
    fields = RunRecord._fields
    flat = np.fromiter(chain.from_iterable(rows), dtype=object, count=len(rows) * len(fields))
    stored = dict(zip(fields, flat.reshape(-1, len(fields)).T, strict=True))
    columns: dict[str, Any] = {name: stored[name].astype(np.int64) for name in IDS}
    columns |= {name: stored[name].astype(float) for name in FLOATS}
    columns |= {name: _whole(stored[name]) for name in WHOLE}
    columns |= {name: stored[name].astype(bool) for name in FLAGS}
    columns |= {name: _shared(stored[name]) for name in TEXTS}
    columns["algorithm"] = named(columns["setup_id"], {key: setup.name for key, setup in setups.items()})
    columns["solver_seed"] = _solver_seeds(plan, stored["instance"], stored["seed"])
    columns["instance"] = pd.array([plan.instances[index].name for index in stored["instance"]], dtype=TEXT)
    columns["key"] = pd.array([key.hex() for key in stored["key"]], dtype=TEXT)
    columns |= measure_columns(stored["measures"])
    columns |= {name: np.full(len(rows), np.nan) for name in plan.required if name not in columns}
    return pd.DataFrame(columns, copy=False)


def limit_columns(plan: Plan, setups: Mapping[int, Setup], table: pd.DataFrame) -> dict[str, np.ndarray]:
    """Each run's own limits, of those that the campaign sets."""
    codes, names = pd.factorize(table["instance"])
    instances = {instance.name: instance for instance in plan.instances}
    own = [plan.limits_of(instances[name]) for name in names]
    values: dict[str, list[float | None]] = {
        "time_limit": [limits.time or limits.cpu_time for limits in own],
        "cpu_time_limit": [limits.cpu_time for limits in own],
        "evaluation_limit": [limits.evaluations for limits in own],
        "memory_limit": [limits.memory for limits in own],
    }
    columns = {name: np.array(each)[codes] for name, each in values.items() if any(each)}
    if plan.limits.threads > 1:
        threads = {
            key: plan.algorithms[setup.algorithm].threads or plan.limits.threads
            for key, setup in setups.items()
        }
        columns["thread_limit"] = table["setup_id"].map(threads).to_numpy(np.int64)
    return columns


def joined(parts: Iterable[pd.DataFrame], expected: int) -> pd.DataFrame:
    """One table in the order of its ids. Parts are copied in as they come, so that nothing is held twice."""
    columns: dict[str, Any] = {}
    filled, room = 0, expected
    for part in parts:
        end = filled + len(part)
        if end > room:  # more cells have ended since they were counted
            room = end
            columns = {name: _padded(column, room) for name, column in columns.items()}
        for name, values in part.items():
            if name not in columns:  # later than the first part, only a measure can be new
                columns[str(name)] = (
                    _padded(values.array, room) if not filled else pd.array(np.full(room, np.nan), "float64")
                )
            columns[str(name)][filled:end] = values.array
        for name in columns.keys() - set(part.columns):
            columns[name][filled:end] = np.nan
        filled = end
    order = np.argsort(np.asarray(columns["id"][:filled]))
    for name in columns:
        columns[name] = columns[name].take(order)
    return pd.DataFrame(columns, copy=False)


def _padded(column: Any, length: int) -> Any:
    """Lengthened with copies of its last value."""
    return column.take(np.minimum(np.arange(length), len(column) - 1))


def named(ids: Any, names: Mapping[int, str]) -> Any:
    """The name of each id, or a missing value."""
    return pd.array(list(names.values()), dtype=TEXT).take(
        pd.Index(list(names)).get_indexer(ids), allow_fill=True
    )


def _whole(values: np.ndarray) -> pd.arrays.IntegerArray:
    missing = pd.isna(values)
    return pd.arrays.IntegerArray(np.where(missing, 0, values).astype(np.int64), missing)


def _shared(texts: np.ndarray) -> Any:
    codes, distinct = pd.factorize(texts)
    return pd.array(distinct, dtype=TEXT).take(codes, allow_fill=True)


def _solver_seeds(plan: Plan, instances: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    blocks = list(zip(instances, seeds, strict=True))
    known = {block: plan.solver_seed(*block) for block in set(blocks)}
    return np.fromiter(map(known.__getitem__, blocks), dtype=np.int64, count=len(blocks))


def measure_columns(texts: np.ndarray) -> dict[str, np.ndarray]:
    """From each run's measures as JSON. A solver's own "seed" or "wall_time" must not pass for what we measured."""
    codes, distinct = pd.factorize(texts)
    # The code of None is -1, and so takes the last row.
    parsed = pd.DataFrame([*(json.loads(text or "{}") for text in distinct), {}], dtype="float64")
    names = [REPORTED + name if name in TAKEN else name for name in parsed.columns]
    return {name: column[codes] for name, column in zip(names, parsed.to_numpy().T, strict=True)}
