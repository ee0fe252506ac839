"""`solverbench analyze`: the statistics and the report, for a table that the user brings."""

import json
from pathlib import Path
from typing import Any

import click

from solverbench.cli.outputs import collect_garbage_less_often
from solverbench.cli.table_options import Finite, in_option_terms, study_from, table_options
from solverbench.errors import InputError


def _display_names(ctx: click.Context, param: click.Parameter, entries: tuple[str, ...]) -> dict[str, str]:
    names = {}
    for entry in entries:
        name, _, shown = entry.rpartition("=")  # a variant's own name has = in it
        if not name or not shown:
            raise click.BadParameter(f'"{entry}" is not ALGORITHM=TEXT.')
        names[name] = shown
    return names


def _protect(table: Path, out: Path) -> None:
    """The report must not replace the table that it is made from."""
    source, out = table.resolve(), out.resolve()
    source = source / "runs.csv" if (source / "runs.csv").is_file() else source
    if source == out / "runs.csv" or any(source.is_relative_to(out / name) for name in ("tables", "figures")):
        raise InputError(f"{table}: the report could replace this table; choose another --out")


@click.command()
@table_options
@click.option("--control", metavar="NAME", help="The algorithm that the claim is about.")
@click.option("--claim", metavar="TEXT", help="The claim, as the report should state it.")
@click.option(
    "--quoted", multiple=True, metavar="NAME", help="Figures copied from a paper: shown, not tested."
)
@click.option(
    "--relevant", type=Finite(0, min_open=True), metavar="SIZE", help="The smallest difference that matters."
)
@click.option(
    "--over-seeds",
    type=click.Choice(["mean", "median", "best"]),
    default="mean",
    help="How repeated runs become one score (mean).",
)
@click.option(
    "--alternative",
    type=click.Choice(["two-sided", "better", "worse"]),
    default="two-sided",
    help="What is tested of the control (two-sided).",
)
@click.option(
    "--tolerance",
    type=Finite(0, 1, max_open=True),
    default=1e-9,
    metavar="SHARE",
    help="Values this close, relatively, are tied (1e-9).",
)
@click.option("--exploratory", is_flag=True, help="The analysis was chosen after seeing the results.")
@click.option(
    "--at-evaluations", type=click.IntRange(1), metavar="N", help="IOHprofiler: score the best value by then."
)
@click.option("--order", multiple=True, metavar="ALGORITHMS", help="The order in tables and figures.")
@click.option(
    "--name",
    "names",
    multiple=True,
    metavar="ALGORITHM=TEXT",
    callback=_display_names,
    help="A display name.",
)
@click.option(
    "--marks",
    type=click.Choice(["instance", "table"]),
    default="instance",
    help="What the +/=/- marks are corrected over (instance).",
)
@click.option("--json", "as_json", is_flag=True, help="Print report.json in place of the summary.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="Write the full report here.")
def analyze(
    table: tuple[Path, ...], exploratory: bool, as_json: bool, out: Path | None, **options: Any
) -> None:
    """Analyse a table of results.

    TABLE is a CSV, TSV, workbook or Parquet file, several of them or their folder, an ASlib scenario,
    a BenchExec table, perprof's files, Lab's properties or an IOHprofiler folder. Stderr gives the layout
    that was read, as options. Where several layouts fit, each is shown and none is used.
    """
    collect_garbage_less_often()
    from solverbench_analysis.analysis import pipeline

    if out is not None:
        for path in table:
            _protect(path, out)
    study = study_from(table, rivals=False, mode="exploratory" if exploratory else "confirmatory", **options)
    with in_option_terms(table):
        result = pipeline.analyze(study)
    if out is not None:
        from solverbench_analysis.report import write_report

        write_report(study, result, out)
        click.echo(f"Wrote {out / 'report.html'}", err=True)
    if as_json:
        click.echo(json.dumps(result.to_json(), indent=2, allow_nan=False))
    else:
        from solverbench_analysis.report.formats.text import summary

        click.echo(summary(study, result))
