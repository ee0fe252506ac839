"""A campaign's results, from the store or from a bundle."""

import logging
import threading
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from solverbench.api import looks, notebook
from solverbench.api.arguments import PathLike, own_errors, report_folder
from solverbench.errors import InputError, SolverbenchError
from solverbench.lifecycle.confirmatory import look_early
from solverbench.lifecycle.rereading import read_by_older_presets
from solverbench.lifecycle.reruns import Rerun, announced
from solverbench.results.frozen import keep_verdict
from solverbench.results.study import load_study
from solverbench.store import campaigns, cells, plans
from solverbench.store.database import Database
from solverbench.store.records import CampaignRecord, CampaignState
from solverbench_analysis.analysis.pipeline import analyze
from solverbench_analysis.analysis.result import Analysis

log = logging.getLogger(__name__)

DRAWING = threading.Lock()  # Matplotlib's settings are global
SHOWN_COLUMNS = ("mean", "median", "rank")


@dataclass(frozen=True, repr=False, eq=False)
class Results:
    """What a campaign found.

    Attributes:
        name: The campaign's name.
        analysis: The tests, the verdict and the tables behind the report.
        id: The campaign's id in its store. None for a bundle.
        report: The report.html, or without figures the report.json, if one was written.
        recorded_verdict: What a bundle said when it was exported.
        reruns: From `run`, the changed files that made stored cells run again, and what that cost.
    """

    name: str
    analysis: Analysis
    id: int | None = None
    report: Path | None = None
    recorded_verdict: str | None = None
    reruns: tuple[Rerun, ...] = ()

    @property
    def runs(self) -> pd.DataFrame:
        """A row for each run, with the columns of runs.csv. It is a copy, and yours to change."""
        return self.analysis.study.runs.copy()

    @own_errors()
    def write(self, out: PathLike | bool | None = True, figures: bool = True) -> "Results":
        """Write the report.

        Args:
            out: The folder. True stands for NAME-results, and None writes nothing.
            figures: False writes only runs.csv and report.json.

        Returns:
            These results, with `report` set.
        """
        if (folder := report_folder(out, self.name)) is None:
            return self
        from solverbench_analysis.report import write_data, write_report

        with DRAWING:
            (write_report if figures else write_data)(self.analysis.study, self.analysis, folder)
        return replace(self, report=folder / ("report.html" if figures else "report.json"))

    def __str__(self) -> str:
        from solverbench_analysis.report.formats.text import summary

        return summary(self.analysis.study, self.analysis)

    def __repr__(self) -> str:
        return f"<Results of {self.name!r}, {len(self.analysis.study.runs):,} runs: {self.analysis.verdict.text}>"

    def _repr_html_(self) -> str:
        table = self.analysis.summary.reindex(columns=SHOWN_COLUMNS)
        failed = self.analysis.failed_runs
        return notebook.card(
            f"{self.name}: {len(self.analysis.study.runs):,} runs",
            self.analysis.verdict.text,
            f"Frozen plan, confirmatory: {self.analysis.frozen.text}" if self.analysis.frozen else None,
            f"Metric: {self.analysis.metric.name}",
            f"Report: {self.report}" if self.report else None,
            header=("algorithm", "mean", "median", "average rank", "failed runs"),
            rows=((*row, failed.get(row[0])) for row in table.itertuples()),
        )


def of_campaign(db: Database, campaign: CampaignRecord, provisional: bool) -> Results:
    if campaign.origin.startswith(campaigns.ABLATION):
        raise InputError(f"{campaign.name} has no test results; `solverbench ablate` writes what it found")
    plan = looks.allow(db, campaign, provisional)
    if names := read_by_older_presets(plan):
        log.warning(
            "%s: a preset that has since been corrected read the output of %s. Run or submit the campaign's "
            "file again before you rely on these results; stored runs are kept where they can be.",
            campaign.name,
            ", ".join(names),
        )
    campaign = look_early(db, campaign)  # first, since the verdict must say so
    analysis = analyze(load_study(db, campaign, plan))
    looks.remember(db, campaign, plan)
    keep_verdict(db, campaign, plan, analysis)  # for a campaign that an earlier release concluded
    return Results(campaign.name, analysis, campaign.id)


def bundle_path(source: PathLike | int | None) -> Path | None:
    """The bundle that an argument names, if it is a file and not a campaign's name."""
    if isinstance(source, str):
        return Path(source) if source.lower().endswith(".zip") or zipfile.is_zipfile(source) else None
    return Path(str(source)) if hasattr(source, "__fspath__") else None


def of_bundle(path: Path) -> Results:
    from solverbench.results.bundle.contents import read_bundle

    bundle = read_bundle(path)
    with bundle.reader.undamaged("its runs"):
        return Results(path.stem, analyze(bundle.study), recorded_verdict=bundle.verdict)


def at_the_end(
    db: Database, campaign_id: int, out: Path | None, figures: bool, analysis: Analysis | None = None
) -> Results:
    """Report a campaign that is no longer active, or say why it stopped."""
    campaign = campaigns.get(db, campaign_id)
    if campaign.state == CampaignState.DONE:
        results = (
            Results(campaign.name, analysis, campaign.id) if analysis else of_campaign(db, campaign, False)
        )
        return replace(results, reruns=tuple(announced(db, campaign_id))).write(out, figures)
    # An earlier report stays whole.
    if out and cells.is_false_start(db, campaign.id) and not (out / "report.json").exists():
        from solverbench_analysis.report.folder import Folder
        from solverbench_analysis.report.formats.csv_files import runs_csv

        runs = load_study(db, campaign, plans.load(db, campaign.id)).runs
        # Only the failures, since nothing remembers this look.
        failed = runs["run"].isin(cells.void_runs(db, campaign.id))
        Folder(out).write("runs.csv", runs_csv(runs[failed]))
    raise why_it_stopped(campaign)


def why_it_stopped(campaign: CampaignRecord) -> SolverbenchError:
    if campaign.state == CampaignState.SUPERSEDED:
        return SolverbenchError(f"{campaign.name} was replaced by a later submission of the same file")
    if campaign.error:
        return SolverbenchError(f"{campaign.name}: {campaign.error}")
    return SolverbenchError(f"{campaign.name} was {campaign.state}")
