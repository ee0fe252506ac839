"""Records are filled by position, so their fields must stay in step with the queries."""

import pytest

from solverbench.store import counts, queue, runs
from solverbench.store.records import CellUnderWay, EndedCell, Pace, RunRecord


@pytest.mark.parametrize(
    ("record", "query"),
    [
        (RunRecord, runs.TABLE),
        (EndedCell, counts.ENDED),
        (Pace, counts.PACE),
        (CellUnderWay, queue.UNDER_WAY),
    ],
)
def test_a_record_has_the_columns_of_its_query(record, query):
    assert record._fields == tuple(query.selected_columns.keys())
