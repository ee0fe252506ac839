"""The result in plain text, for a terminal."""

import textwrap

from solverbench_analysis.analysis.result import Analysis
from solverbench_analysis.report.extension import extensions_text, frozen_scope, frozen_source
from solverbench_analysis.report.tables.comparison_tables import declared_table
from solverbench_analysis.report.tables.hardware_tables import comparisons_by_hardware, scores_by_hardware
from solverbench_analysis.report.tables.race_tables import parameters_text, tuned
from solverbench_analysis.report.tables.score_tables import summary_table
from solverbench_analysis.report.tables.table import Table
from solverbench_analysis.report.view import View
from solverbench_analysis.study.study import Study
from solverbench_analysis.wording import count

WIDTH = 100
MOST_ROWS = 30
MOST_TESTS = 10


def summary(study: Study, analysis: Analysis) -> str:
    """A compact table, the declared tests if they are few, any cautions and, last, the verdict."""
    view = View(study, analysis)
    table = summary_table(view, intervals=False)
    parts = [f"{analysis.metric.axis_label} on {count(analysis.n_instances, 'instance')}; {view.better}"]
    extras = {"IQR", "SGM"} - {analysis.metric.aggregate_heading}
    parts.append(aligned(table, [title for title in table.header if title not in extras]))
    if not analysis.instances:
        parts.clear()
    elif any(cell.aside for row in table.rows for cell in row):
        parts[-1] += f"\n† leaves out {analysis.metric.unscored}, which rank last"
    tests = declared_table(view)
    if tests and 1 < len(tests.rows) <= MOST_TESTS:
        parts.append(aligned(tests, [title for title in tests.header if title not in ("r", "A12", "p")]))
    if (classes := analysis.hardware) and 0 < len(classes.agreements) <= MOST_TESTS:
        by_class = comparisons_by_hardware(view, classes)
        parts.append(aligned(by_class, [title for title in by_class.header if "interval" not in title]))
    elif classes:
        by_class = scores_by_hardware(view, classes)
        parts.append(aligned(by_class, list(by_class.header)))
    chosen = [f"Tuned {name}: {parameters_text(params)}" for name, params in tuned(view).items()]
    for lines in (chosen, [f"{kind}: {text}" for kind, text in view.cautions]):
        parts.append("\n".join(textwrap.fill(line, WIDTH, subsequent_indent="  ") for line in lines))
    if frozen := analysis.frozen:
        parts.append(
            f"Frozen plan, confirmatory ({frozen_scope(frozen)}; {frozen_source(frozen)}):\n{frozen.text}"
        )
        parts.append(f"Extended, exploratory ({extensions_text(frozen)}):\n{analysis.verdict.text}")
    else:
        parts.append(analysis.verdict.text)
    return for_terminal("\n\n".join(filter(None, parts)))


def for_terminal(text: str) -> str:
    """A name must not steer the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)


def aligned(table: Table, titles: list[str], most: int = MOST_ROWS) -> str:
    columns = []
    for i in map(table.header.index, titles):
        cells = [table.header[i], *(" ".join(row[i].plain.split()) for row in table.rows[:most])]
        pad = str.rjust if table.is_numeric(i) else str.ljust
        columns.append([pad(cell, max(map(len, cells))) for cell in cells])
    lines = ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
    if len(table.rows) > most:
        lines.append(f"and {len(table.rows) - most:,} more")
    return "\n".join(lines)
