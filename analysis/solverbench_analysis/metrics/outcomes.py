"""What a run's status and values say about it, before any formula."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from solverbench_analysis.errors import InputError
from solverbench_analysis.stats.ties import Floats
from solverbench_analysis.study.statuses import STOPPED

# Programs print the largest double for "no solution", and a sum of two would overflow.
_INFINITE = 1e300


def has_status(runs: pd.DataFrame, *statuses: str) -> NDArray[np.bool_]:
    if "status" not in runs:
        return np.full(len(runs), "ok" in statuses)
    return runs["status"].isin(statuses).to_numpy()


def column(runs: pd.DataFrame, name: str) -> Floats:
    """A column as floats. A measure that no run reported has no column, and is all NaN."""
    if name not in runs:
        return np.full(len(runs), np.nan)
    parsed = pd.to_numeric(runs[name], errors="coerce")
    if parsed.dtype != runs[name].dtype:
        text = parsed.isna() & runs[name].notna() & (runs[name].astype(str).str.lower() != "nan")
        if text.any():
            row = int(text.to_numpy().argmax())
            raise InputError(f"{describe(runs, row)}: {name}: {runs[name].iloc[row]!r} is not a number")
    values = parsed.to_numpy(dtype=float, na_value=np.nan)
    return np.where(np.abs(values) >= _INFINITE, np.copysign(np.inf, values), values)


def reported(runs: pd.DataFrame, name: str) -> Floats:
    """The value that stands for each run, or NaN."""
    return np.where(has_status(runs, "ok", *STOPPED), column(runs, name), np.nan)


def solved(runs: pd.DataFrame, name: str, cutoff: float | Floats | None) -> NDArray[np.bool_]:
    """Whether each run ended well within the cutoff. With no statuses, a time at the cutoff is a timeout."""
    times, ok = column(runs, name), has_status(runs, "ok")
    if (negative := ok & (times < 0)).any():
        row = int(negative.argmax())
        raise InputError(f"{describe(runs, row)}: {name}: {times[row]:g} is a negative time")
    if cutoff is None:
        return ok & np.isfinite(times) if name in runs else ok
    return ok & (times <= cutoff if "status" in runs else times < cutoff)


def evaluations_charged(runs: pd.DataFrame, budgets: Floats) -> Floats:
    """What each run costs if it misses its target: the evaluations that it used, if it ended by itself.

    Any other run is charged its budget, or a crash or a hang would look cheap.
    """
    used = column(runs, "evaluations")
    return np.where(has_status(runs, "ok") & (used > 0), np.minimum(used, budgets), budgets)


def by_instance(runs: pd.DataFrame, values: Mapping[str, float], what: str) -> Floats:
    """Each run's instance's entry in `values`, all of which must be there."""
    codes, names = pd.factorize(runs["instance"])
    found = np.array([values.get(name, np.nan) for name in names], dtype=float)
    if len(missing := names[~np.isfinite(found)]):
        more = f" and {len(missing) - 1} more" if len(missing) > 1 else ""
        raise InputError(f'instances.best_known: there is no {what} for "{missing[0]}"{more}')
    return found[codes]


def describe(runs: pd.DataFrame, row: int) -> str:
    """A run's place, for a message."""
    keys = [f"{key} {runs[key].iloc[row]}" for key in ("algorithm", "instance", "seed") if key in runs]
    return f"row {runs.index[row]} ({', '.join(keys)})"
