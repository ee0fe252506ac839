"""The files of a report."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path

from solverbench_analysis.analysis.result import Analysis
from solverbench_analysis.report.folder import Folder
from solverbench_analysis.report.formats.csv_files import runs_csv_parts, to_csv
from solverbench_analysis.report.view import View
from solverbench_analysis.study.carried import exported_runs
from solverbench_analysis.study.study import Study

# The modules that draw and typeset are imported where they are used, to keep `write_data` light.


def write_data(study: Study, analysis: Analysis, out: Path) -> None:
    """Write runs.csv and report.json, and remove what an earlier report drew from other data."""
    runs, results = (
        runs_csv_parts(exported_runs(study)),
        json.dumps(analysis.to_json(), indent=1, allow_nan=False),
    )
    folder = Folder(out)
    folder.clear()
    folder.write("runs.csv", runs)
    folder.write("report.json", results + "\n")


def write_report(
    study: Study, analysis: Analysis, out: Path, progress: Callable[[str], None] | None = None
) -> None:
    """Write the data files, then tables/, figures/ and report.html. `progress` hears of each step."""
    tell = progress or (lambda step: None)
    tell("runs.csv and report.json")
    write_data(study, analysis, out)
    folder = Folder(out)
    for name, content in report_files(study, analysis, tell):
        folder.write(name, content)


def report_files(
    study: Study, analysis: Analysis, tell: Callable[[str], None] = lambda step: None
) -> Iterator[tuple[str, str | bytes]]:
    """The paths and contents of tables/ and figures/, and last of report.html, which leads to them."""
    from solverbench_analysis.report.figures import report_figures
    from solverbench_analysis.report.formats import paper
    from solverbench_analysis.report.formats.page import EmbeddedFigure, page
    from solverbench_analysis.report.tables.registry import report_tables

    view = _view(study, analysis)
    tell("tables")
    tables = report_tables(view)
    for name, content in paper.table_files(view, tables):
        yield f"tables/{name}", content

    figures = []
    for figure in report_figures(view):
        tell(f"figure {figure.name}")
        drawn = {kind: figure.plot.to_bytes(kind) for kind in ("svg", "pdf", "png")}
        figures.append(EmbeddedFigure.of(figure, drawn["svg"]))
        for kind, picture in drawn.items():
            yield f"figures/{figure.name}.{kind}", picture
        yield f"figures/{figure.name}.tex", paper.captions(figures[-1:])
        if figure.data is not None:
            yield f"figures/{figure.name}.csv", to_csv(figure.data)
    if figures:
        yield "figures/figures.tex", paper.captions(figures)
    tell("report.html")
    yield "report.html", page(view, figures, tables)


def render_html(study: Study, analysis: Analysis) -> str:
    """The page alone. It needs no other file."""
    from solverbench_analysis.report.figures import report_figures
    from solverbench_analysis.report.formats.page import EmbeddedFigure, page

    view = _view(study, analysis)
    return page(
        view, [EmbeddedFigure.of(figure, figure.plot.to_bytes("svg")) for figure in report_figures(view)]
    )


def _view(study: Study, analysis: Analysis) -> View:
    """A sequential analysis is of the instances up to its last look, which its own study holds."""
    return View(analysis.study if study.protocol.look_order else study, analysis)
