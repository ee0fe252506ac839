import numpy as np
import pandas as pd
import pytest

from solverbench.results.run_table import TEXT, joined


def part(ids, **measures):
    names = pd.array([f"run {number}" for number in ids], dtype=TEXT)
    return pd.DataFrame(
        {"id": ids, "name": names, "code": pd.array([None, *ids[1:]], dtype="Int64"), **measures}
    )


@pytest.mark.parametrize("expected", [0, 3, 6, 9])
def test_parts_with_other_measures_join_as_pandas_joins_them_whatever_was_expected(expected):
    parts = [
        part([5, 1], nodes=[1.0, np.inf]),
        part([4, 2], gap=[0.5, np.nan]),
        part([3, 6], nodes=[7.0, 8.0]),
    ]
    pd.testing.assert_frame_equal(
        joined(parts, expected), pd.concat(parts).sort_values("id", ignore_index=True)
    )
