"""What a run table carries of its campaign, so that analysing it alone claims no more than the campaign did."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from solverbench_analysis.protocol import Direction
from solverbench_analysis.study.answers import UNCHECKED, meaning
from solverbench_analysis.study.statuses import STOPPED, RunStatus
from solverbench_analysis.study.study import CARRIED_COLUMNS, Study

SEQUENTIAL = (
    "The runs are of a sequential confirmation, whose looks an analysis of this table does not allow for."
)
DECLARED_EXPLORATORY = "The analysis was declared exploratory."


def has_answers(runs: pd.DataFrame) -> bool:
    """Whether any run gave an answer or a bound, without which none can contradict another."""
    return any(name in runs and runs[name].notna().any() for name in ("answer", "bound"))


def of_campaign(runs: pd.DataFrame, has_validator: bool, sense: Direction | None) -> pd.DataFrame:
    """A campaign's runs with the objective's `sense` and, if it has a validator, the column `validated`.

    A result that the validator did not accept is never stored as one, so each that stands was accepted.
    """
    runs = runs.drop(columns=list(CARRIED_COLUMNS), errors="ignore").assign(sense=sense)
    if not has_validator:
        return runs
    given = runs.reindex(columns=["status", "objective", "answer"])
    unchecked = [text for text in given["answer"].dropna().unique() if meaning(text) in UNCHECKED]
    reported = given["objective"].notna() | given["answer"].notna()
    stands = (given["status"] == RunStatus.OK) | (given["status"].isin(STOPPED) & reported)
    return runs.assign(validated=stands & ~given["answer"].isin(unchecked))


def is_validated(runs: pd.DataFrame) -> NDArray[np.bool_]:
    if "validated" not in runs:
        return np.zeros(len(runs), dtype=bool)
    true = [value for value in runs["validated"].dropna().unique() if str(value).lower() == "true"]
    return runs["validated"].isin(true).to_numpy()


def exploratory_reasons(study: Study) -> tuple[str, ...]:
    """None for a confirmatory analysis."""
    reasons = [DECLARED_EXPLORATORY] if study.protocol.mode == "exploratory" else []
    reasons += study.protocol.changes
    if study.record is None and "exploratory" in study.runs:
        reasons += [str(text) for text in study.runs["exploratory"].dropna().unique() if text]
    return tuple(dict.fromkeys(reasons))


def judged_runs(study: Study) -> pd.DataFrame:
    """The runs, with what it takes to judge their answers. A table says that itself, or not at all."""
    if study.record is None or not has_answers(study.runs):
        return study.runs
    return of_campaign(study.runs, bool(study.record.validator), study.protocol.sense)


def exported_runs(study: Study) -> pd.DataFrame:
    """The runs as runs.csv holds them."""
    runs, reasons = judged_runs(study), exploratory_reasons(study)
    if study.protocol.stop and len(study.protocol.stop.looks) > 1:
        reasons += (SEQUENTIAL,)
    if not reasons:
        return runs
    # All rows share one string. Arrow, which pandas uses where it is installed, would copy it for each.
    shared = pd.StringDtype("python", na_value=np.nan)
    return runs.assign(exploratory=pd.Series(" ".join(reasons), runs.index, dtype=shared))
