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

IDS = ("id", "setup_id", "seed", "instance")
FLOATS = ("objective", "wall_time", "cpu_time", "wait_time", "steal_time", "finished_at")
WHOLE = ("peak_memory", "exit_code", "run", "worker_id")  # held as floats at first, with NaN for none
FLAGS = ("used", "disturbed", "swapped")
TEXTS = ("status", "answer", "detail", "code_hash", "git_commit", "hardware_class")
NUMBERS: dict[str, type] = {
    **dict.fromkeys(IDS, np.int64),
    **dict.fromkeys((*FLOATS, *WHOLE), float),
    **dict.fromkeys(FLAGS, bool),
}

Rows = Sequence[Sequence[Any]]  # each has the fields of a RunRecord
Columns = dict[str, np.ndarray]


def scoring_table(plan: Plan, setups: Mapping[int, Setup], rows: Rows) -> pd.DataFrame:
    """Rows of the store's run table with their names filled in, and a column for each measure."""
    return _with_names(plan, setups, _columns(rows, {}))


def whole_table(
    plan: Plan, setups: Mapping[int, Setup], batches: Iterable[Rows], expected: int
) -> pd.DataFrame:
    """The same of many batches, in the order of their ids."""
    texts: dict[str | None, str | None] = {}
    parts = (_columns(rows, texts) for rows in chain([[]], batches))  # even no runs have their columns
    return _with_names(plan, setups, joined(parts, expected))


def _columns(rows: Rows, texts: dict[str | None, str | None]) -> Columns:
    """`texts` keeps one string for each text."""
    transposed = zip(*rows, strict=True) if rows else [()] * len(RunRecord._fields)
    stored = dict(zip(RunRecord._fields, transposed, strict=True))
    columns = {name: _array(stored[name], kind) for name, kind in NUMBERS.items()}
    for name in TEXTS:
        values = stored[name]
        distinct = values[:1] if _all_same(values) else values
        shared = np.array(list(map(texts.setdefault, distinct, distinct)), dtype=object)
        columns[name] = np.broadcast_to(shared, len(rows))
    columns["key"] = np.array([key.hex() for key in stored["key"]], dtype=object)
    measured = any(stored["measures"])
    return columns | (measure_columns(np.array(stored["measures"], dtype=object)) if measured else {})


def _all_same(values: tuple[Any, ...]) -> bool:
    return bool(values) and values[0] == values[-1] and values.count(values[0]) == len(values)


def _array(values: tuple[Any, ...], kind: type) -> np.ndarray:
    """NumPy is slow to convert None, of which some columns are full."""
    if values and values[0] is None and _all_same(values):
        return np.array(values[:1], dtype=kind).repeat(len(values))
    return np.array(values, dtype=kind)


def _with_names(plan: Plan, setups: Mapping[int, Setup], stored: Columns) -> pd.DataFrame:
    """It empties `stored`, so that no column is held twice."""
    instances = stored.pop("instance")
    columns: dict[str, Any] = {}
    for name in list(stored):
        values = stored.pop(name)
        if name in (*TEXTS, "key"):
            columns[name] = pd.array(values, dtype=TEXT)
        else:
            columns[name] = _whole(values) if name in WHOLE else values
    columns["algorithm"] = named(columns["setup_id"], {key: setup.name for key, setup in setups.items()})
    columns["solver_seed"] = _solver_seeds(plan, instances, columns["seed"])
    present = pd.unique(instances).tolist()
    columns["instance"] = named(instances, {index: plan.instances[index].name for index in present})
    columns |= {name: np.full(len(instances), np.nan) for name in plan.required if name not in columns}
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


def joined(parts: Iterable[Columns], expected: int) -> Columns:
    """One table in the order of its ids. Parts are copied in as they come, so that nothing is held twice."""
    columns: Columns = {}
    filled, room = 0, expected
    for part in parts:
        end = filled + len(part["id"])
        if end > room:  # more cells have ended since they were counted
            room = end
            columns = {name: _with_room(column[:filled], room) for name, column in columns.items()}
        for name, values in part.items():
            if name not in columns:
                columns[name] = _with_room(values[:0], room)
            columns[name][filled:end] = values
        filled = end
    ids = columns["id"][:filled]
    order = slice(filled) if (ids[1:] > ids[:-1]).all() else np.argsort(ids)
    for name in columns:
        columns[name] = columns[name][order]
    return columns


def _with_room(column: np.ndarray, length: int) -> np.ndarray:
    """Floats are lengthened with NaN, which stays where a part lacks a measure."""
    longer = np.full(length, np.nan if column.dtype == float else 0, dtype=column.dtype)
    longer[: len(column)] = column
    return longer


def named(ids: Any, names: Mapping[int, str]) -> Any:
    """The name of each id, or a missing value."""
    return pd.array(list(names.values()), dtype=TEXT).take(
        pd.Index(list(names)).get_indexer(ids), allow_fill=True
    )


def _whole(values: np.ndarray) -> pd.arrays.IntegerArray:
    missing = pd.isna(values)
    return pd.arrays.IntegerArray(np.where(missing, 0, values).astype(np.int64), missing)


def _solver_seeds(plan: Plan, instances: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    seed_codes, numbers = pd.factorize(seeds)
    codes, blocks = pd.factorize(instances * len(numbers) + seed_codes)
    own_instance, own_seed = np.divmod(blocks, max(len(numbers), 1))
    given = map(plan.solver_seed, own_instance.tolist(), numbers[own_seed].tolist())
    return np.fromiter(given, dtype=np.int64, count=len(blocks))[codes]


def measure_columns(texts: np.ndarray) -> dict[str, np.ndarray]:
    """From each run's measures as JSON. A solver's own "seed" or "wall_time" must not pass for what we measured."""
    codes, distinct = pd.factorize(texts)
    # The code of None is -1, and so takes the last row.
    parsed = pd.DataFrame([*(json.loads(text or "{}") for text in distinct), {}], dtype="float64")
    names = [REPORTED + name if name in TAKEN else name for name in parsed.columns]
    return {name: column[codes] for name, column in zip(names, parsed.to_numpy().T, strict=True)}
