"""What failed and why: runs grouped by their message, each group with a run whose log to read."""

import re
import shlex

import pandas as pd

from solverbench_analysis.metrics.outcomes import has_status
from solverbench_analysis.report.tables.table import Entry, Table, whole
from solverbench_analysis.report.view import View, sentences
from solverbench_analysis.study.statuses import BROKEN
from solverbench_analysis.wording import NO_VALUE, count, listing

MOST_GROUPS = 200
COLUMNS = ["algorithm", "instance", "seed", "phase", "status", "detail", "run"]
# Addresses, and numbers other than an exit code or a signal, differ between runs that failed alike.
_PARTICULARS = re.compile(r"0x[0-9a-f]+|(?<!code )(?<!status )(?<!signal )(?<!\d)\d+(?:\.\d+)?")


def failure_table(view: View) -> Table | None:
    runs = _failed_runs(view)
    if runs.empty:
        return None
    kinds = {key: _kind(*key) for key in set(zip(runs["detail"], runs["instance"], strict=True))}
    runs["kind"] = [kinds[key] for key in zip(runs["detail"], runs["instance"], strict=True)]
    groups = runs.groupby(["phase", "status", "kind"], sort=False).indices.values()
    commonest = sorted(groups, key=lambda rows: (-len(rows), rows[0]))
    rows = [_row(view, runs.iloc[group]) for group in commonest[:MOST_GROUPS]]
    header = [title for title in rows[0] if any(row[title].text != NO_VALUE for row in rows)]
    rare = sum(map(len, commonest[MOST_GROUPS:]))
    caption = sentences(
        f"The {count(len(runs), 'run')} that failed, grouped by status and message.",
        "Messages that differ only in their numbers or their instance are one group, shown by its example."
        if "Message" in header
        else "The data hold no messages.",
        "Log" in header and "The command shows the example's output, from the store that holds the campaign.",
        rare and f"{count(rare, 'run')} with rarer messages are only in runs.csv.",
    )
    return Table("failures", "Failures", caption, header, [[row[title] for title in header] for row in rows])


def _failed_runs(view: View) -> pd.DataFrame:
    """Those scored as failed, and those that broke in tuning or on an instance that was left out."""
    scored, every = view.analysis.scores.runs, view.study.runs
    broken = every[has_status(every, *BROKEN)].reindex(columns=COLUMNS)
    unscored = broken["phase"].eq("tuning") | ~broken["instance"].astype(str).isin(view.analysis.instances)
    runs = pd.concat([scored[scored["failed"]].reindex(columns=COLUMNS), broken[unscored]], ignore_index=True)
    defaults = {"phase": "test", "status": "no_result", "detail": "", "algorithm": "", "instance": ""}
    texts = {name: runs[name].astype(object).fillna(default).map(str) for name, default in defaults.items()}
    return runs.assign(**texts)


def _kind(message: str, instance: str) -> str:
    # A name that is a number goes with the other numbers; removing it could take an exit code too.
    if instance in message and not _PARTICULARS.fullmatch(instance):
        message = re.sub(rf"(?<!\w){re.escape(instance)}(?!\w)", "", message)
    return _PARTICULARS.sub("N", message)


def _row(view: View, runs: pd.DataFrame) -> dict[str, Entry]:
    example = runs.iloc[0]
    status = "ok, but scored as failed" if example["status"] == "ok" else example["status"].replace("_", " ")
    counts = runs["algorithm"].value_counts()
    algorithms = [f"{view.name(str(name))} ({number:,})" for name, number in counts.items()]
    where = f"{view.name(example['algorithm'])} on {example['instance']}"
    if view.repeats[1] > 1 and pd.notna(example["seed"]):
        where += f", seed {example['seed']}"
    return {
        "Status": Entry(f"{status}, in tuning" if example["phase"] == "tuning" else status),
        "Runs": whole(len(runs)),
        "Message": Entry(example["detail"] or NO_VALUE),
        "Algorithms": Entry(listing(algorithms, 5)),
        "Example": Entry(where),
        "Log": Entry(_log_command(view, example["run"])),
    }


def _log_command(view: View, run: float) -> str:
    if view.study.record is None or pd.isna(run):
        return NO_VALUE
    return shlex.join(["solverbench", "logs", view.study.record.name, "--run", str(int(run))])
