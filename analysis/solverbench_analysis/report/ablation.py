"""An ablation as text, tables and files."""

import base64
import json
import math
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import asdict

import pandas as pd

from solverbench_analysis.explain.ablation_path import AblationPath, Finding
from solverbench_analysis.explain.units import NO_ESTIMATE, Estimate
from solverbench_analysis.report.formats import latex, markdown
from solverbench_analysis.report.formats.csv_files import to_csv
from solverbench_analysis.report.formats.text import WIDTH, aligned, for_terminal
from solverbench_analysis.report.tables.race_tables import parameters_text
from solverbench_analysis.report.tables.table import Entry, Table, figure, interval, probability, whole
from solverbench_analysis.report.view import sentences
from solverbench_analysis.wording import count, listing, number

PAGE, DATA = "ablation.html", "ablation.json"
DRAWN = (PAGE, "ablation-*")  # the files of `drawn_files`
FORMAT = 1
OPENINGS = {
    Finding.BETTER: "Shown to help",
    Finding.MAYBE_BETTER: "May help",
    Finding.WORSE: "Shown to hurt",
    Finding.MAYBE_WORSE: "May hurt",
}


def step_table(path: AblationPath) -> pd.DataFrame:
    """A row for the start, and one for each step."""

    def columns(name: str, estimate: Estimate) -> dict[str, float]:
        return {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}

    start = {"step": 0, "change": "start", **columns("effect", NO_ESTIMATE), "finding": ""}
    start |= {"p_value": math.nan, "share": math.nan, **columns("total", Estimate(0.0, 0.0, 0.0))}
    rows = [start | {"mean": path.start_mean, "failed": path.start_failed, "params": dict(path.start)}]
    for place, step in enumerate(path.steps, 1):
        row = {"step": place, "change": step.text, **columns("effect", step.effect)}
        row |= {"finding": str(step.finding), "p_value": step.p_value, "share": step.share}
        row |= columns("total", step.total)
        rows.append(row | {"mean": step.mean, "failed": step.failed, "params": dict(step.params)})
    table = pd.DataFrame(rows)
    table.insert(0, "algorithm", path.algorithm)
    return table.assign(metric=path.units.label, unit=path.units.unit)


def headline(path: AblationPath) -> str:
    """The whole way, and the steps that are shown to matter."""
    last, units = path.steps[-1], path.units
    parts = []
    if not math.isnan(last.total.value):
        both = " where neither fails" if path.start_failed or last.failed else ""
        parts.append(
            f"From the start to the winner of {path.algorithm}, the change in {units.label} is "
            f"{_amount(path, last.total.value)}{_interval_text(path, last.total)}{both}; {units.better}."
        )
    if path.start_failed or last.failed:
        parts.append(
            f"Of {count(path.blocks, 'run')} of {path.algorithm}, {path.start_failed} fail at the start "
            f"and {last.failed} with the winner."
        )
    for finding, opening in OPENINGS.items():
        steps = [step for step in path.steps if step.finding == finding]
        named = [f"{' with '.join(one.parameters)} ({_amount(path, one.effect.value)})" for one in steps]
        parts += [f"{opening}: {listing(named, 8)}."] if named else []
    for finding in (Finding.FAILS_LESS, Finding.FAILS_MORE):
        named = [" with ".join(step.parameters) for step in path.steps if step.finding == finding]
        parts += [f"{finding.capitalize()} after changing {listing(named, 8)}."] if named else []
    if all(step.finding in (Finding.UNCLEAR, Finding.IDENTICAL) for step in path.steps):
        parts.append("No single step is shown to have an effect.")
    return " ".join(parts)


def _amount(path: AblationPath, value: float) -> str:
    unit = path.units.unit
    return f"{'+' * (value > 0)}{number(value)}{unit if unit in ('%', '') else f' {unit}'}"


def _interval_text(path: AblationPath, estimate: Estimate) -> str:
    if math.isnan(estimate.low):
        return ""
    return f" ({_level(path)} interval {number(estimate.low)} to {number(estimate.high)})"


def _level(path: AblationPath) -> str:
    return f"{100 * (1 - path.alpha):g}%"


def method(path: AblationPath) -> str:
    unraced = [place for place, step in enumerate(path.steps, 1) if step.options > 1 and not step.race_blocks]
    instances = count(path.instances, "tuning instance")
    return sentences(
        f"Each configuration ran on {count(path.blocks, 'block')} that took no part in choosing the steps.",
        f"The {_level(path)} intervals are over {instances} that were set aside for this."
        if path.held_out
        else f"The {_level(path)} intervals are over fresh seeds, and hold for the {instances} alone.",
        path.units.unit == "%" and "Changes are of the geometric mean.",
        "A step is better or worse only after allowing for the number of steps (Holm), and otherwise at most maybe.",
        (path.start_failed or any(step.failed for step in path.steps))
        and "A change leaves out the blocks on which either run failed.",
        unraced
        and f"From step {unraced[0]} on there was no budget for a race, so the order is that of the last one.",
        f"It took {count(path.runs, 'run')} of a budget of {path.budget:,}.",
    )


def report_table(path: AblationPath, name: str = "ablation") -> Table:
    units, nothing = path.units, Entry("", math.nan)
    start = [whole(0), Entry("start"), *[nothing] * 2, Entry(""), *[nothing] * 4]
    rows = [[*start, figure(path.start_mean), whole(path.start_failed)]]
    for place, step in enumerate(path.steps, 1):
        rows.append(
            [
                whole(place),
                Entry(step.text),
                figure(step.effect.value, bold=step.finding == Finding.BETTER),
                interval(step.effect[1:]),
                Entry(str(step.finding)),
                probability(step.p_value),
                figure(step.share, lambda share: f"{round(share)}"),
                figure(step.total.value),
                interval(step.total[1:]),
                figure(step.mean),
                whole(step.failed),
            ]
        )
    header = ["Step", "Change", f"Effect{units.in_brackets}", "Interval", "Finding", "Holm p", "Share (%)"]
    header += [f"Total{units.in_brackets}", "Interval of total", "Mean", "Failed"]
    caption = sentences(
        f"The steps to the winner of {path.algorithm}, with the change in {units.label}; {units.better}.",
        "An effect is against the step before, and a total against the start.",
        method(path),
    )
    return Table(name, "Ablation", caption, header, rows, labels=2)


def summary(paths: Sequence[AblationPath], notes: Sequence[str]) -> str:
    """For a terminal."""
    parts = []
    for path in paths:
        table = report_table(path)
        shown = [title for title in table.header[:8] if title != "Holm p"]
        shown += ["Failed"] if any(row[-1].value for row in table.rows) else []
        start = f"Ablation of {path.algorithm}, from {parameters_text(path.start)}"
        parts += [_filled(start), aligned(table, shown, most=len(table.rows))]
        parts += [_filled(method(path)), _filled(headline(path))]
    return for_terminal("\n\n".join([*parts, *map(_filled, notes)]))


def _filled(text: str) -> str:
    return textwrap.fill(text, WIDTH, break_on_hyphens=False)


def as_json(name: str, paths: Sequence[AblationPath], notes: Sequence[str]) -> dict[str, object]:
    described = []
    for path in paths:
        steps = step_table(path).drop(columns=["algorithm", "metric", "unit"]).astype(object)
        facts = {key: value for key, value in asdict(path).items() if key not in ("steps", "units")}
        described.append(
            {key: value for key, value in facts.items() if not key.startswith("start")}
            | {"metric": path.units.label, "unit": path.units.unit, "text": headline(path)}
            | {"direction": "minimize" if path.units.sign > 0 else "maximize"}
            | {"steps": steps.where(steps.notna(), None).to_dict("records")}
        )
    return {"format": FORMAT, "campaign": name, "paths": described, "notes": list(notes)}


def data_files(name: str, paths: Sequence[AblationPath], notes: Sequence[str]) -> Iterator[tuple[str, str]]:
    yield DATA, json.dumps(as_json(name, paths, notes), indent=1, allow_nan=False) + "\n"
    yield "ablation.csv", to_csv(pd.concat(map(step_table, paths), ignore_index=True))


def drawn_files(
    name: str, paths: Sequence[AblationPath], notes: Sequence[str]
) -> Iterator[tuple[str, str | bytes]]:
    """For each path its figure and its table, and last the page."""
    from solverbench_analysis.figures.ablation import ablation_path
    from solverbench_analysis.report.formats.page import template

    sections = []
    for place, path in enumerate(paths, 1):
        stem = f"ablation-{place}"
        table, plot = report_table(path, stem), ablation_path(step_table(path), path.units.axis_label)
        drawn = {kind: plot.to_bytes(kind) for kind in ("svg", "pdf", "png")}
        for kind, picture in drawn.items():
            yield f"{stem}.{kind}", picture
        yield f"{stem}.tex", latex.fragment(table)
        yield f"{stem}.md", markdown.markdown(table)
        sections.append(
            {
                "algorithm": path.algorithm,
                "headline": headline(path),
                "start": parameters_text(path.start),
                "winner": parameters_text(path.steps[-1].params),
                "figure": f"data:image/svg+xml;base64,{base64.b64encode(drawn['svg']).decode()}",
                "table": table,
            }
        )
    yield PAGE, template(PAGE).render(name=name, sections=sections, notes=notes)
