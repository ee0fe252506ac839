"""report.html: one file that needs nothing else."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import jinja2
from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

from solverbench_analysis.report import extension, facts
from solverbench_analysis.report.checklist import checklist
from solverbench_analysis.report.explorer import explorer_data
from solverbench_analysis.report.explorer.lines import line_numbers
from solverbench_analysis.report.figures.context import FigureContext, ReportFigure
from solverbench_analysis.report.formats.page_tables import PageTable, sort_key
from solverbench_analysis.report.methods import methods, moment, topics
from solverbench_analysis.report.references import REFERENCES, cited
from solverbench_analysis.report.tables.registry import PlacedTable, report_tables
from solverbench_analysis.report.view import View
from solverbench_analysis.study.frozen import FrozenVerdict
from solverbench_analysis.wording import count

OPEN_FIGURES = 3  # the others start folded


@dataclass(frozen=True)
class EmbeddedFigure:
    name: str
    title: str
    caption: str
    section: str
    source: str  # a data URL: as an image, the SVG can run nothing and share no id with another
    files: Mapping[str, str]  # kind -> path in the report's folder

    @classmethod
    def of(cls, figure: ReportFigure, svg: bytes) -> "EmbeddedFigure":
        source = f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
        suffixes = {"LaTeX": "tex", "CSV": "csv", "PDF": "pdf", "PNG": "png"}
        paths = {kind: f"figures/{figure.name}.{suffix}" for kind, suffix in suffixes.items()}
        if figure.data is None:
            paths["CSV"] = "tables/instances.csv"
        return cls(figure.name, figure.title, figure.caption, figure.section, source, paths)


def _standing(view: View) -> tuple[str, str]:
    """The badge's text and its tone."""
    analysis = view.analysis
    if analysis.frozen:
        return "Extended: exploratory", "caution"
    if analysis.quick_look:
        return "Quick look", "plain"
    if analysis.verdict.supported is None:
        return "Comparison", "plain"
    if not analysis.verdict.supported:
        return "Claim not supported", "against"
    if analysis.provisional or analysis.exploratory:
        return f"Supported, but {'provisional' if analysis.provisional else 'exploratory'}", "caution"
    return "Claim supported", "for"


def _frozen_standing(frozen: FrozenVerdict) -> tuple[str, str]:
    if frozen.supported is None:
        return "Frozen plan: comparison", "plain"
    if frozen.supported:
        return "Frozen plan: claim supported", "for"
    return "Frozen plan: claim not supported", "against"


def _verbatim(name: str) -> Markup:
    """One of our own styles or scripts."""
    return Markup(files(__package__).joinpath("templates", name).read_text(encoding="utf-8"))


def _embedded(data: object) -> Markup:
    """As JSON that cannot end the element which holds it."""
    return htmlsafe_json_dumps(data, separators=(",", ":"), allow_nan=False)


@cache
def template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "sort_key": sort_key,
        "moment": moment,
        "frozen_standing": _frozen_standing,
        "frozen_scope": extension.frozen_scope,
        "frozen_source": extension.frozen_source,
        "extensions": extension.extensions_text,
        "counted": count,
        "verbatim": _verbatim,
        "embedded": _embedded,
    }
    return environment.get_template(name)


def page(view: View, figures: Sequence[EmbeddedFigure], tables: Sequence[PlacedTable] | None = None) -> str:
    """The page. `tables` spares making them again."""
    context, headline = FigureContext(view), view.headline
    protocol, paragraph = list(topics(view)), methods(view)
    texts = [paragraph, *(line for topic in protocol for line in topic.lines), *(p.caption for p in figures)]
    sections: dict[str, list[PageTable]] = {}
    for table, section in report_tables(view) if tables is None else tables:
        sections.setdefault(section, []).append(PageTable(table))
    labels = {line_style.label: view.name(a) for a, line_style in context.looks.items()}
    return template("report.html").render(
        view=view,
        analysis=view.analysis,
        record=view.study.record,
        standing=_standing(view),
        facts=[facts.declared_p(view, headline), *facts.effects(view, headline.pair)] if headline else [],
        topics=protocol,
        references=[REFERENCES[key].text for key in cited(texts)],
        tables=sections,
        figures=figures,
        open_figures=OPEN_FIGURES,
        data=explorer_data(context),
        lines={view.name(a): number for a, number in line_numbers(context).items()},
        shortened={label: name for label, name in labels.items() if label != name},
        checklist=checklist(view),
        methods=paragraph,
    )
