"""A figure that is defined in one place reaches the page, the files and the LaTeX captions."""

import pandas as pd

from solverbench_analysis import compare, figures, write_report
from solverbench_analysis.report.figures import registry
from solverbench_analysis.report.figures.context import ReportFigure


def test_it_is_written_with_the_report(tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "SOURCES", list(registry.SOURCES))

    @registry.in_report(place=1)
    def totals(context):
        plot = figures.run_time_bars(context.scores.sum().to_frame("mean"), looks=context.looks)
        yield ReportFigure("totals", "Totals", "The sum of all scores.", plot)

    runs = pd.DataFrame({"algorithm": ["a", "b"], "instance": "x", "objective": [1, 2]})
    analysis = compare(runs, sense="minimize")
    write_report(analysis.study, analysis, tmp_path)

    assert (tmp_path / "figures/totals.pdf").is_file()
    assert "Figure 1. Totals." in (tmp_path / "report.html").read_text()
    assert "The sum of all scores." in (tmp_path / "figures/figures.tex").read_text()
