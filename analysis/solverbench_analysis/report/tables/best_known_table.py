"""The table of new best-known values."""

from solverbench_analysis.report.tables.table import Entry, Table, figure
from solverbench_analysis.report.view import View, sentences
from solverbench_analysis.wording import NO_VALUE, exact


def new_best_table(view: View) -> Table:
    found = view.analysis.new_best_known
    rows = [
        [
            Entry(one.instance),
            figure(one.best_known, exact),
            figure(one.objective, exact),
            Entry(view.name(one.algorithm)),
            Entry(one.seed or NO_VALUE),
            Entry("yes" if one.validated else "no"),
        ]
        for one in found
    ]
    caption = sentences(
        "Results that are better than the best known, with the best run on each instance.",
        "The validator accepted their solutions."
        if all(one.validated for one in found)
        else "No validator checked them, so they are only what the solvers reported.",
    )
    header = ["Instance", "Best known", "New value", "Algorithm", "Seed", "Validated"]
    return Table("new-best-known", "New best-known values", caption, header, rows)
