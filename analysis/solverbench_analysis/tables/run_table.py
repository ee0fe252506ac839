"""The run table that the analysis reads, from a long table whose rows are understood."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from solverbench_analysis.study.study import RUN_COLUMNS
from solverbench_analysis.tables import vocabulary
from solverbench_analysis.tables.measure import Measure
from solverbench_analysis.tables.outcomes import Outcomes
from solverbench_analysis.tables.row_labels import RowLabels
from solverbench_analysis.tables.table import RawTable

_OUR_NUMBERS = ("objective", "wall_time", "cpu_time", "peak_memory")
_OUR_FLAGS = ("disturbed", "swapped")
OUR_TEXTS = ("params", "worker", "variant", "answer", "detail", "code_hash", "git_commit", "hardware")


def run_table(
    table: RawTable,
    who: RowLabels,
    measure: Measure,
    outcomes: Outcomes,
    free: Sequence[str],
    decimal: str | None,
) -> pd.DataFrame:
    def text(values: np.ndarray) -> pd.Series:
        return pd.Series(values, dtype="str")

    runs: dict[str, Any] = {
        "algorithm": text(who.algorithm.each(str)),
        "instance": text(who.instance.each(str)),
        "seed": who.seed,
        "phase": text(np.array(["test", "tuning"], dtype=object)[who.tuning.astype(int)]),
        "status": text(outcomes.statuses),
        "used": who.used,
    }
    if table.is_ours:
        runs |= {column: _our_column(table, column, decimal) for column in table.shown if column not in runs}
    elif table.trajectories is not None:
        runs |= {
            column: table.cells[column].to_numpy()
            for column in ("run", "evaluations")
            if column in table.cells
        }
    elif not measure.timed and not measure.counts_successes:
        times = [column for column in free if vocabulary.is_time(column) and table.holds_numbers(column)]
        if len(times) == 1:
            clock = "cpu_time" if "cpu" in times[0].casefold() else "wall_time"
            runs[clock] = table.numbers(times[0], decimal)[0] * vocabulary.seconds_per_unit(times[0])
    runs[measure.stored_as] = outcomes.values
    order = [column for column in RUN_COLUMNS if column in runs] + [c for c in runs if c not in RUN_COLUMNS]
    frame = pd.DataFrame({column: runs[column] for column in order}, copy=False)
    return frame if outcomes.present.all() else frame[outcomes.present].reset_index(drop=True)


def _our_column(table: RawTable, column: str, decimal: str | None) -> np.ndarray | pd.Series:
    if column in _OUR_FLAGS and all(text.casefold() in vocabulary.TRUTH for text in table.texts(column)):
        return table.labels(column).where(lambda text: vocabulary.TRUTH.get(text.casefold(), False))
    if table.cells[column].dtype.kind == "i":
        return table.cells[column].to_numpy()
    if column in _OUR_NUMBERS or (column not in OUR_TEXTS and table.holds_numbers(column)):
        return table.numbers(column, decimal)[0]
    return pd.Series(table.labels(column).each(lambda text: text or None), dtype=object)
