"""The tables of a report, in their order. One that is listed here reaches the page, the files and the workbook."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from solverbench_analysis.report.tables.best_known_table import new_best_table
from solverbench_analysis.report.tables.comparison_tables import declared_table, further_tables
from solverbench_analysis.report.tables.failure_table import failure_table
from solverbench_analysis.report.tables.hardware_tables import hardware_tables
from solverbench_analysis.report.tables.importance_tables import importance_tables
from solverbench_analysis.report.tables.measure_tables import detailed_measures, overall_measures
from solverbench_analysis.report.tables.problem_tables import reference_table
from solverbench_analysis.report.tables.race_tables import race_tables
from solverbench_analysis.report.tables.runtime_tables import ert_tables
from solverbench_analysis.report.tables.score_tables import (
    class_tables,
    instance_tables,
    left_out_table,
    status_table,
    summary_table,
)
from solverbench_analysis.report.tables.table import Table
from solverbench_analysis.report.tables.task_tables import task_tables
from solverbench_analysis.report.tables.thread_tables import thread_tables
from solverbench_analysis.report.view import View

Section = Literal["results", "further", "instances", "failures", "tuning", "why"]


class PlacedTable(NamedTuple):
    table: Table
    section: Section  # of the page


def report_tables(view: View) -> list[PlacedTable]:
    """Those that have rows."""
    sections: dict[Section, Iterable[Table | None]] = {
        "results": [
            summary_table(view),
            declared_table(view),
            *hardware_tables(view),
            overall_measures(view),
            new_best_table(view),
            *thread_tables(view),
        ],
        "instances": [
            *ert_tables(view),
            *instance_tables(view),
            *detailed_measures(view),
            *task_tables(view),
            reference_table(view),
            *class_tables(view),
        ],
        "failures": [failure_table(view), status_table(view), left_out_table(view)],
        "further": further_tables(view),
        "tuning": race_tables(view),
        "why": importance_tables(view),
    }
    return [
        PlacedTable(table, section)
        for section, tables in sections.items()
        for table in tables
        if table and table.rows
    ]
