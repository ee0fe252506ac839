"""Confirmatory verdicts, kept as they were reported so that a plan which only adds to theirs can show them."""

import hashlib
import json
from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from solverbench.campaign.extension import extensions
from solverbench.campaign.plan import Plan
from solverbench.store import campaigns, plans
from solverbench.store.database import Database
from solverbench.store.records import CampaignRecord
from solverbench_analysis.study.frozen import FrozenComparison, FrozenVerdict
from solverbench_analysis.study.json_records import from_json, to_json
from solverbench_analysis.study.study import Study

if TYPE_CHECKING:
    from solverbench_analysis.analysis.result import Analysis


def keep_verdict(db: Database, campaign: CampaignRecord, plan: Plan, analysis: "Analysis") -> None:
    """Of a finished campaign. The first verdict on the same runs stays, and outlives the campaign."""
    is_chosen_cells = not campaign.origin
    if analysis.exploratory or not analysis.comparisons or is_chosen_cells:
        return
    runs, earlier = _test_runs(analysis.study), _verdicts(db, plan)
    digest = _digest(runs)
    if any(one.runs_digest == digest for one in earlier):
        return
    verdict = FrozenVerdict(
        campaign=campaign.name,
        plan_hash=plan.hash,
        reported_on=datetime.fromtimestamp(campaign.finished_at or db.time(), UTC).date().isoformat(),
        version=plan.version,
        claim=plan.claim,
        text=analysis.verdict.text,
        supported=analysis.verdict.supported,
        outcome=analysis.verdict.outcome,
        comparisons=[
            FrozenComparison(a=test.pair.a, b=test.pair.b, adjusted=test.adjusted, outcome=test.outcome)
            for test in analysis.comparisons
        ],
        algorithms=sorted(analysis.algorithms),
        instances=analysis.instances,
        seeds=plan.seeds,
        runs=_ranges(runs["run"].to_numpy(np.int64)),
        runs_digest=digest,
        kept_despite=_kept_despite(analysis.study),
    )
    campaigns.save_document(db, campaigns.OF_THE_STORE, _kind(plan), json.dumps(to_json([*earlier, verdict])))


def with_frozen_verdict(db: Database, plan: Plan, study: Study) -> Study:
    """With that of the first confirmed plan which this one only extends, and all of whose runs it has."""
    if not study.protocol.changes or study.record is None:
        return study
    for earlier, _ in plans.reported_before(db, plan):
        verdicts = _verdicts(db, earlier)
        if not verdicts or not (added := extensions(earlier, plan)):
            continue
        for verdict in verdicts:
            if _rests_on(verdict, study):
                return replace(study, record=replace(study.record, frozen=replace(verdict, extensions=added)))
    return study


def _rests_on(verdict: FrozenVerdict, study: Study) -> bool:
    """A changed file, a retry or another winner of a race gives a cell another run."""
    runs = _test_runs(study)
    ids = np.concatenate([np.arange(first, last + 1) for first, last in verdict.runs])
    same_files = set(_kept_despite(study)) <= set(verdict.kept_despite)
    return same_files and _digest(runs[runs["run"].isin(ids)]) == verdict.runs_digest


def _kind(plan: Plan) -> str:
    return f"verdicts {plan.hash}"


def _verdicts(db: Database, plan: Plan) -> list[FrozenVerdict]:
    """Several if lost or disturbed cells were run again."""
    text = campaigns.document(db, campaigns.OF_THE_STORE, _kind(plan))
    return from_json(list[FrozenVerdict], json.loads(text)) if text else []


def _test_runs(study: Study) -> pd.DataFrame:
    runs = study.runs
    counted = (runs["phase"] == "test") & runs["used"] & runs["run"].notna()
    return runs.loc[counted, ["run", "finished_at"]].drop_duplicates("run").sort_values("run")


def _digest(runs: pd.DataFrame) -> str:
    moments = runs["finished_at"].dt.as_unit("ms").astype("int64")
    return hashlib.sha256(
        runs["run"].to_numpy("<i8").tobytes() + moments.to_numpy("<i8").tobytes()
    ).hexdigest()


def _ranges(ids: np.ndarray) -> list[list[int]]:
    return [[int(part[0]), int(part[-1])] for part in np.split(ids, np.flatnonzero(np.diff(ids) > 1) + 1)]


def _kept_despite(study: Study) -> list[str]:
    reads = study.record.reads.values() if study.record else ()
    return sorted({path for one in reads for path in one.kept_despite})
