"""The files for a paper: each table as LaTeX and Markdown, the workbook, macros, methods and captions."""

from collections.abc import Iterator, Sequence

from solverbench_analysis.report.formats import latex, markdown
from solverbench_analysis.report.formats.csv_files import to_csv
from solverbench_analysis.report.formats.macros import macros
from solverbench_analysis.report.formats.page import EmbeddedFigure
from solverbench_analysis.report.formats.workbook import workbook
from solverbench_analysis.report.methods import methods
from solverbench_analysis.report.references import REFERENCES, bibtex, cited
from solverbench_analysis.report.tables.comparison_tables import declared_table, further_tables
from solverbench_analysis.report.tables.problem_tables import problem_tables
from solverbench_analysis.report.tables.race_tables import race_tables
from solverbench_analysis.report.tables.score_tables import (
    class_tables,
    instance_tables,
    left_out_table,
    status_table,
    summary_table,  # fmt: skip
)
from solverbench_analysis.report.view import View


def table_files(view: View) -> Iterator[tuple[str, str | bytes]]:
    """The names and contents of the files in tables/."""
    summary = summary_table(view)
    candidates = [
        summary,
        declared_table(view),
        status_table(view),
        left_out_table(view),
        *instance_tables(view),
        *problem_tables(view),
        *class_tables(view),
        *further_tables(view),
        *race_tables(view),
    ]
    tables = [table for table in candidates if table and table.rows]
    for table in tables:
        yield f"{table.name}.tex", latex.fragment(table)
        yield f"{table.name}.md", markdown.markdown(table)
    yield "results.xlsx", workbook(tables)
    yield "instances.csv", to_csv(view.analysis.per_instance.reset_index())
    yield "macros.tex", macros(view, summary)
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


def captions(figures: Sequence[EmbeddedFigure]) -> str:
    """A figure environment for each figure."""
    blocks = [
        "\\begin{figure}[htbp]\n\\centering\n"
        f"\\includegraphics[width=\\linewidth]{{figures/{figure.name}.pdf}}\n"
        f"\\caption{{{_citing(f'{figure.title}. {figure.caption}')}}}\\label{{fig:{figure.name}}}\n\\end{{figure}}\n"
        for figure in figures
    ]
    return "\n".join(["% Needs \\usepackage{graphicx} and tables/references.bib", *blocks])
