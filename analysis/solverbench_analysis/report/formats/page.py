"""report.html: one file that needs nothing else."""

import base64
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import jinja2

from solverbench_analysis.report.checklist import checklist
from solverbench_analysis.report.figures.context import FigureContext, ReportFigure
from solverbench_analysis.report.methods import methods, moment, topics
from solverbench_analysis.report.references import REFERENCES, cited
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
from solverbench_analysis.report.tables.table import Entry, Table, fixed, interval, probability
from solverbench_analysis.report.view import View
from solverbench_analysis.wording import NO_VALUE, count, significant

MOST_ROWS = 500
MOST_CELLS = 12_000  # of one table
MOST_OPEN_ROWS = 30  # a longer table of tests starts folded
PRINTED_CHARACTERS = {"portrait": 125, "landscape": 185}  # that fit across A4 or Letter


@dataclass(frozen=True)
class EmbeddedFigure:
    name: str
    title: str
    caption: str
    section: str
    source: str  # a data URL: as an image, the SVG can run nothing and share no id with another

    @classmethod
    def of(cls, figure: ReportFigure, svg: bytes) -> "EmbeddedFigure":
        source = f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
        return cls(figure.name, figure.title, figure.caption, figure.section, source)


class Fact(NamedTuple):
    name: str
    value: str
    detail: str


def _facts(view: View) -> Iterator[Fact]:
    if (comparison := view.headline) is None:
        return
    pair, unit = comparison.pair, view.difference_unit
    corrected = (
        "Holm-adjusted" if len(view.analysis.comparisons) > 1 else "exact" if pair.exact else "approximate"
    )
    yield Fact(
        "p-value", probability(comparison.adjusted).text, f"{corrected}; α = {view.study.protocol.alpha:g}"
    )
    lead, ends = view.lead(pair)
    if math.isinf(lead):
        yield Fact("Typical lead", NO_VALUE, "decided mostly by failures")
    else:
        yield Fact(
            "Typical lead" + f" ({unit.replace('percentage', '%')})" * bool(unit),
            significant(lead),
            f"{view.level} interval {interval(ends).text}",
        )
    yield Fact("Effect size", fixed(pair.rank_biserial).text, f"rank-biserial; A12 = {fixed(pair.a12).text}")
    yield Fact(
        "Won / tied / lost",
        f"{pair.wins:,} / {pair.ties:,} / {pair.losses:,}",
        f"of {count(view.analysis.n_instances, 'instance')}",
    )


def _standing(view: View) -> tuple[str, str]:
    """The badge's text and its tone."""
    analysis = view.analysis
    if analysis.quick_look:
        return "Quick look", "plain"
    if analysis.verdict.supported is None:
        return "Comparison", "plain"
    if not analysis.verdict.supported:
        return "Claim not supported", "against"
    if analysis.provisional or analysis.exploratory:
        return f"Supported, but {'provisional' if analysis.provisional else 'exploratory'}", "caution"
    return "Claim supported", "for"


def _sort_key(cell: Entry) -> str:
    key = cell.value if cell.order is None else cell.order
    if key is None or math.isnan(key):
        return ""
    return f"{key:.15g}" if math.isfinite(key) else "Infinity" if key > 0 else "-Infinity"


def _print_layout(table: Table) -> tuple[str, float]:
    """The paper's orientation for a table, and how much it must shrink to fit."""
    width = sum(min(max(w, 6), 30) + 2.5 for w in table.widths())
    way = "landscape" if width > 1.3 * PRINTED_CHARACTERS["portrait"] else "portrait"
    return way, round(min(1, PRINTED_CHARACTERS[way] / width), 2)


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "sort_key": _sort_key,
        "print_layout": _print_layout,
        "moment": moment,
        "counted": count,
    }
    return environment.get_template("report.html")


def page(view: View, figures: Sequence[EmbeddedFigure]) -> str:
    analysis = view.analysis
    most_rows = max(10, min(MOST_ROWS, MOST_CELLS // max(len(view.columns), 1)))
    protocol, paragraph = list(topics(view)), methods(view)
    instances = next(instance_tables(view, most_rows))
    texts = [paragraph, *(line for topic in protocol for line in topic.lines), *(p.caption for p in figures)]
    looks = FigureContext(view).looks
    return _template().render(
        view=view,
        analysis=analysis,
        record=view.study.record,
        standing=_standing(view),
        facts=list(_facts(view)),
        topics=protocol,
        references=[REFERENCES[key].text for key in cited(texts)],
        summary=summary_table(view),
        declared=declared_table(view),
        statuses=status_table(view),
        left_out=left_out_table(view, most_rows),
        instances=instances,
        classes=[*problem_tables(view, most_rows), *class_tables(view)],
        further=list(further_tables(view)),
        tuning=list(race_tables(view)),
        figures=figures,
        colours={view.name(a): line_style.colour for a, line_style in looks.items()},
        shortened={
            line_style.label: view.name(a)
            for a, line_style in looks.items()
            if line_style.label != view.name(a)
        },
        checklist=checklist(view),
        methods=paragraph,
        most_rows=MOST_ROWS,
        most_cells=MOST_CELLS,
        most_open_rows=MOST_OPEN_ROWS,
    )
