import numpy as np
import pandas as pd
import pytest

from solverbench.results.run_table import joined


def part(ids, **measures):
    names = np.array([f"run {number}" for number in ids], dtype=object)
    return {"id": np.array(ids), "name": names} | {name: np.array(own) for name, own in measures.items()}


@pytest.mark.parametrize("expected", [0, 3, 6, 9])
def test_parts_with_other_measures_join_as_pandas_joins_them_whatever_was_expected(expected):
    parts = [
        part([5, 1], nodes=[1.0, np.inf]),
        part([4, 2], gap=[0.5, np.nan]),
        part([3, 6], nodes=[7.0, 8.0]),
    ]
    whole = pd.concat(map(pd.DataFrame, parts)).sort_values("id", ignore_index=True)
    pd.testing.assert_frame_equal(pd.DataFrame(joined(parts, expected)), whole)
