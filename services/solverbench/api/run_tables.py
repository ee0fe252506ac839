"""Stored runs as one table, across campaigns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from solverbench.api import looks
from solverbench.errors import InputError, argument
from solverbench.results.study import COLUMNS, load_study, trajectory_reader
from solverbench.store import runs
from solverbench.store.database import Database
from solverbench.store.records import CampaignRecord
from solverbench_analysis.metrics.catalogue import REPORTED
from solverbench_analysis.wording import suggestion
from solverbench_worker.records import evaluation_log

LABELS = ("campaign", "campaign_id")


@dataclass(frozen=True)
class Extras:
    trajectories: bool
    output: bool
    solutions: bool


def run_table(
    db: Database,
    campaigns: Sequence[CampaignRecord],
    wanted: dict[str, str | None],
    extras: Extras,
    provisional: bool,
) -> pd.DataFrame:
    """`wanted` gives the value that a column must have, or None for any."""
    plans = {campaign.id: looks.allow(db, campaign, provisional) for campaign in campaigns}
    parts = [_labelled(load_study(db, one, plans[one.id]).runs, one) for one in campaigns]
    parts = [part for part in parts if not part.empty]
    table = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=[*LABELS, *COLUMNS])
    table = _with_extras(db, _chosen(table, wanted), extras)
    seen = set(table.loc[table["phase"] == "test", "campaign_id"])
    for campaign in campaigns:
        if campaign.id in seen:
            looks.remember(db, campaign, plans[campaign.id])
    return table


def _labelled(table: pd.DataFrame, campaign: CampaignRecord) -> pd.DataFrame:
    labelled = _with_columns(table, {"campaign": campaign.name, "campaign_id": campaign.id})
    return labelled[[*LABELS, *labelled.columns.drop(list(LABELS))]]


def _with_columns(table: pd.DataFrame, columns: dict[str, Any]) -> pd.DataFrame:
    """A solver's measure of the same name is kept, under the prefix that such measures get."""
    return table.rename(columns={name: REPORTED + name for name in columns}).assign(**columns)


def _chosen(table: pd.DataFrame, wanted: dict[str, str | None]) -> pd.DataFrame:
    keep = pd.Series(True, index=table.index)
    for column, value in wanted.items():
        if value is None or table.empty:
            continue
        if value not in (known := sorted(set(table[column]))):
            raise InputError(argument(column), f'no run has "{value}"; {suggestion(str(value), known)}')
        keep &= table[column] == value
    return table[keep].reset_index(drop=True)


def _with_extras(db: Database, table: pd.DataFrame, extras: Extras) -> pd.DataFrame:
    ids = [int(run) for run in table["run"].dropna().unique()]
    by_run: dict[str, dict[int, Any]] = {}
    if extras.trajectories:
        groups = trajectory_reader(db)(ids).groupby("run")
        by_run["trajectory"] = {run: rows.drop(columns="run").reset_index(drop=True) for run, rows in groups}
    if extras.output:
        by_run |= {"stdout": {}, "stderr": {}}
    if extras.solutions:
        by_run["solution"] = {}
    for run in ids if extras.output or extras.solutions else ():
        if (execution := runs.execution(db, run)) is None:
            continue
        if extras.output:
            by_run["stdout"][run], by_run["stderr"][run] = execution.stdout_text, execution.stderr_text
        if extras.solutions and not evaluation_log.is_record(execution.solution):
            by_run["solution"][run] = execution.solution
    columns = {
        name: pd.Series([values.get(run) for run in table["run"]], index=table.index, dtype=object)
        for name, values in by_run.items()
    }
    return _with_columns(table, columns)
