"""Limits that differ between instances."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

    from solverbench_analysis.stats.ties import Floats


def limits_on(
    instances: pd.Series | pd.Index, usual: float | None, own: Mapping[str, float]
) -> float | Floats | None:
    """The limit on each of the instances, or one number if none has its `own`."""
    if not own:
        return usual
    codes, names = instances.factorize()
    limits: Floats = names.map(lambda name: own.get(name, usual)).to_numpy(float)
    return limits[codes]
