"""The end that `run`, `submit --wait` and `report` share."""

import re
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING

import click

from solverbench.errors import InputError, SolverbenchError

if TYPE_CHECKING:
    from solverbench.store.database import Database, Row
    from solverbench_analysis.analysis.result import Analysis


def file_name(name: str) -> str:
    return re.sub(r"[^\w.-]+", "-", name).strip(".-") or "campaign"


def out_folder(out: Path | None, name: str) -> Path:
    """Made now, so that a bad path is refused before the runs and not after them."""
    folder = out or Path(f"{file_name(name)}-results")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"--out: {folder}: {error.strerror}") from None
    return folder


def reportable(db: "Database", name: str | None, provisional: bool) -> "Row":
    from solverbench.lifecycle.confirmatory import look_early
    from solverbench.monitor import lookup

    row = lookup.find(db, name)
    if row.state != "done" and not provisional:
        raise InputError(
            f"{row.name} is {row.state}, and no test is shown before its grid is complete; "
            "--provisional shows what there is, and makes the campaign exploratory"
        )
    return look_early(db, row)


def bundle_path(name: str | None) -> Path | None:
    """The bundle that an argument names, if it is a file and not a campaign's name."""
    return Path(name) if name and (name.lower().endswith(".zip") or zipfile.is_zipfile(name)) else None


def analyse_bundle(path: Path) -> "Analysis":
    from solverbench.results.bundle.contents import read_bundle
    from solverbench_analysis.analysis.pipeline import analyze

    bundle = read_bundle(path)
    with bundle.reader.undamaged("its runs"):
        analysis = analyze(bundle.study)
    if analysis.verdict.text != bundle.verdict:
        click.echo(
            f"This version words or decides it differently. The bundle says: {bundle.verdict}", err=True
        )
    return analysis


def analyse(db: "Database", row: "Row") -> "Analysis":
    """Whoever sees an analysis has seen the results, even of an unfinished grid, and the store remembers it."""
    from solverbench.results import study
    from solverbench.store import plans
    from solverbench_analysis.analysis.pipeline import analyze

    plan = plans.load(db, row.id)
    analysis = analyze(study.load_study(db, row, plan))
    plans.mark_reported(db, plan)
    return analysis


def write(analysis: "Analysis", out: Path, figures: bool) -> None:
    from solverbench_analysis import report
    from solverbench_analysis.report.formats.text import summary

    click.echo(summary(analysis.study, analysis))
    (report.write_report if figures else report.write_data)(analysis.study, analysis, out)
    click.echo(f"Wrote {out / ('report.html' if figures else 'report.json')}", err=True)


def finish(
    db: "Database", campaign_id: int, out: Path, figures: bool, analysis: "Analysis | None" = None
) -> None:
    """Report a campaign that is no longer active, or say why it stopped."""
    from solverbench.results import study
    from solverbench.store import campaigns, cells, plans
    from solverbench_analysis.report.folder import Folder
    from solverbench_analysis.report.formats.csv_files import runs_csv

    row = campaigns.get(db, campaign_id)
    if row.state == "done":
        write(analysis or analyse(db, row), out, figures)
        return
    # An earlier report stays whole.
    if cells.is_false_start(db, row.id) and not (out / "report.json").exists():
        Folder(out).write("runs.csv", runs_csv(study.load_study(db, row, plans.load(db, row.id)).runs))
    if row.state == "superseded":
        raise SolverbenchError(f"{row.name} was replaced by a later submission of the same file")
    raise SolverbenchError(f"{row.name}: {row.error}" if row.error else f"{row.name} was {row.state}")
