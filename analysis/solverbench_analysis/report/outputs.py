"""The files of a report."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path

from solverbench_analysis.analysis.result import Analysis
from solverbench_analysis.report.folder import Folder
from solverbench_analysis.report.formats.csv_files import runs_csv
from solverbench_analysis.report.view import View
from solverbench_analysis.study.study import Study

# The modules that draw and typeset are imported where they are used, to keep `write_data` light.


def write_data(study: Study, analysis: Analysis, out: Path) -> None:
    """Write runs.csv and report.json, and remove what an earlier report drew from other data."""
    runs, results = runs_csv(study.runs), json.dumps(analysis.to_json(), indent=1, allow_nan=False)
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

    from solverbench_analysis.report.figures import report_figures
    from solverbench_analysis.report.formats.page import EmbeddedFigure, page
    from solverbench_analysis.report.formats.paper import captions, table_files

    view, folder = View(analysis.study if study.protocol.look_order else study, analysis), Folder(out)
    tell("tables")
    for name, content in table_files(view):
        folder.write(f"tables/{name}", content)

    def drawn() -> Iterator[EmbeddedFigure]:
        for figure in report_figures(view):
            tell(f"figure {figure.name}")
            files = {kind: figure.plot.to_bytes(kind) for kind in ("svg", "pdf", "png")}
            for kind, content in files.items():
                folder.write(f"figures/{figure.name}.{kind}", content)
            yield EmbeddedFigure.of(figure, files["svg"])

    figures = list(drawn())
    if figures:
        folder.write("figures/figures.tex", captions(figures))
    tell("report.html")
    folder.write("report.html", page(view, figures))


def render_html(study: Study, analysis: Analysis) -> str:
    """The page alone. It needs no other file."""
    from solverbench_analysis.report.figures import report_figures
    from solverbench_analysis.report.formats.page import EmbeddedFigure, page

    view = View(analysis.study if study.protocol.look_order else study, analysis)
    return page(
        view, [EmbeddedFigure.of(figure, figure.plot.to_bytes("svg")) for figure in report_figures(view)]
    )
