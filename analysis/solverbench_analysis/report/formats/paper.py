"""The files for a paper: each table as LaTeX, Markdown and CSV, the workbook, macros, methods and captions."""

from collections.abc import Iterator, Sequence

from solverbench_analysis.report.formats import latex, markdown
from solverbench_analysis.report.formats.csv_files import csv_name, table_csv, to_csv
from solverbench_analysis.report.formats.macros import macros
from solverbench_analysis.report.formats.page import EmbeddedFigure
from solverbench_analysis.report.formats.workbook import workbook
from solverbench_analysis.report.methods import methods
from solverbench_analysis.report.references import REFERENCES, bibtex, cited
from solverbench_analysis.report.tables.registry import PlacedTable, report_tables
from solverbench_analysis.report.tables.score_tables import summary_table
from solverbench_analysis.report.view import View

NEEDS = "% Needs \\usepackage{graphicx} and tables/references.bib"


def table_files(view: View, placed: Sequence[PlacedTable] | None = None) -> Iterator[tuple[str, str | bytes]]:
    """The names and contents of the files in tables/. `placed` spares making the tables again."""
    tables = [table for table, _ in (report_tables(view) if placed is None else placed)]
    for table in tables:
        yield f"{table.name}.tex", latex.fragment(table)
        yield f"{table.name}.md", markdown.markdown(table)
        yield csv_name(table), table_csv(table)
    yield "results.xlsx", workbook(tables)
    yield "instances.csv", to_csv(view.analysis.per_instance.reset_index())
    yield "macros.tex", macros(view, summary_table(view))
    paragraph = methods(view)
    sources = [f"- {REFERENCES[key].text}" for key in cited([paragraph])]
    yield "methods.md", "\n".join([markdown.escape(paragraph), "", *sources, ""])
    yield "methods.tex", f"{{\\sloppy % lets a line with a long name stretch\n{_citing(paragraph)}\\par}}\n"
    yield "references.bib", bibtex(REFERENCES)


def _citing(text: str) -> str:
    """As LaTeX, with each citation turned into a \\cite of references.bib."""
    text = latex.escape(text)
    for key, reference in REFERENCES.items():
        short = latex.escape(reference.short)
        text = (
            text.replace(f" ({short}", f"~\\cite{{{key}")
            .replace(f"; {short}", f",{key}")
            .replace(f"{key})", f"{key}}}")
        )
    return text


def _environment(figure: EmbeddedFigure) -> str:
    return (
        "\\begin{figure}[htbp]\n\\centering\n"
        f"\\includegraphics[width=\\linewidth]{{figures/{figure.name}.pdf}}\n"
        f"\\caption{{{_citing(f'{figure.title}. {figure.caption}')}}}\\label{{fig:{figure.name}}}\n\\end{{figure}}\n"
    )


def captions(figures: Sequence[EmbeddedFigure]) -> str:
    """A figure environment for each figure."""
    return "\n".join([NEEDS, *map(_environment, figures)])
