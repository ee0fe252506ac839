"""Tables that describe the scores: the summary, runs by status, and each instance."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from solverbench_analysis.report.tables.table import Entry, Table, figure, fixed, interval, whole
from solverbench_analysis.report.view import View, sentences
from solverbench_analysis.stats.ties import slack
from solverbench_analysis.wording import NO_VALUE, count, distinguishing, exact, significant

STATUSES = (
    "ok",
    "timeout",
    "memout",
    "crash",
    "no_result",
    "invalid",
    "capped",
    "cancelled",
    "lost",
    "never run",
)


def _best(costs: np.ndarray, eligible: np.ndarray, tolerance: float) -> np.ndarray:
    eligible = eligible & ~np.isnan(costs)
    if not eligible.any() or costs.size < 2:
        return np.zeros(costs.size, bool)
    return eligible & (costs <= costs[eligible].min() + slack(costs[eligible].min(), tolerance))


def summary_table(view: View, *, intervals: bool = True) -> Table:
    analysis, metric = view.analysis, view.analysis.metric
    summary = analysis.summary.loc[view.columns]
    tested = ~summary["quoted"].to_numpy(bool)
    # Without a penalty for failing, an average of the runs that are left cannot be called best.
    flattered = (summary["failed"] > 0).to_numpy() & (not metric.penalised)
    flattered |= tested & (summary["instances"] < analysis.n_instances).to_numpy()

    def best(name: str, sign: int, eligible: np.ndarray = tested) -> np.ndarray:
        return _best(sign * summary[name].to_numpy(float), eligible, analysis.tolerance)

    def scores(name: str) -> list[Entry]:
        bold = best(name, view.sign) & ~flattered
        text = distinguishing(summary[name], summary[name][best(name, view.sign)])
        cells = [figure(v, text, bold=bool(b)) for v, b in zip(summary[name], bold, strict=True)]
        return [
            c._replace(aside="†") if f and c.text != NO_VALUE else c
            for c, f in zip(cells, flattered, strict=True)
        ]

    def counts(name: str, sign: int) -> list[Entry]:
        marked = best(name, sign)
        return [
            whole(v, bold=bool(b and not marked.all())) for v, b in zip(summary[name], marked, strict=True)
        ]

    several = analysis.n_instances > 1
    # Under a metric that pools its seeds, a geometric mean of single runs would be of something else.
    extra_sgm = (
        several and metric.aggregate_is_mean and not metric.pools_seeds and summary["sgm"].notna().any()
    )
    columns = {
        "Algorithm": [Entry(view.name(a)) for a in view.columns],
        metric.aggregate_heading if several else "Score": scores("aggregate"),
    }
    if several and intervals:
        ends = analysis.aggregate_intervals.reindex(view.columns)[["low", "high"]].to_numpy(float)
        columns[f"{view.level} interval"] = [interval(row) for row in ends]
    if several:
        columns["Std"] = [figure(v) for v in summary["std"]]
        columns["Median"] = scores("median")
        columns["IQR"] = [figure(v) for v in summary["iqr"]]
        if extra_sgm:
            columns["SGM"] = scores("sgm")
    if len(view.tested) > 1:
        columns["Rank"] = [
            fixed(v, bold=bool(b)) for v, b in zip(summary["rank"], best("rank", 1), strict=True)
        ]
        if several:
            columns["Best on"] = counts("n_best", -1)
    if metric.is_time:
        columns["Solved"] = counts("solved", -1)
    elif summary["failed"].any():
        columns["Failed runs"] = [whole(v) for v in summary["failed"]]
    caption = sentences(
        f"The {metric.with_unit(metric.label)} over {count(analysis.n_instances, 'instance')}; {view.better}.",
        view.collapsed,
        several
        and intervals
        and f"The interval is a bootstrap over instances, for the {metric.aggregate_label}.",
        metric.settings_sentence,
        summary["failed"].any() and metric.penalised and view.failure_cost,
        extra_sgm
        and f"SGM is the geometric mean of the runs' times, with a shift of {exact(analysis.protocol.shift)} s"
        + (", where a failed run takes the limit once." if summary["failed"].any() else "."),
        "Rank" in columns and "Rank is the average over instances, where 1 is best.",
        "Best on" in columns and "Best on counts the instances won, alone or in a tie.",
        "Rank" in columns and "The best are in bold.",
        flattered.any() and f"† Leaves out {metric.unscored}, which rank last.",
        bool(analysis.quoted) and "Quoted figures come from elsewhere: they are indicative, and in no test.",
    )
    return Table("summary", "Summary", caption, list(columns), list(zip(*columns.values(), strict=True)))


def status_table(view: View) -> Table:
    statuses = view.analysis.statuses
    order = [
        *(a for a in view.columns if a in statuses.index),
        *(a for a in statuses.index if a not in view.columns),
    ]
    shown = [s for s in STATUSES if s in statuses and statuses[s].any()]
    table = statuses.loc[order, shown].rename(columns=lambda status: status.replace("_", " "))
    table.insert(0, "Runs", table.sum(axis=1))
    runs = view.analysis.scores.runs
    extra = {"Scored as failed": "failed", "Disturbed": "disturbed"}
    for title, column in extra.items():
        if column in runs:
            spellings = runs[column].dropna().unique()
            no = [one for one in spellings if str(one).lower() in ("", "false", "0", "0.0")]
            marked = runs[column].isna() | runs[column].isin(no)
            table[title] = (
                runs.loc[~marked.to_numpy(), "algorithm"].value_counts().reindex(order, fill_value=0)
            )
    overtime = view.analysis.overtime.reindex(order)
    late = bool(overtime["runs"].any())
    if late:
        table["Past the limit"] = overtime["runs"].fillna(0)
    caption = sentences(
        "Test runs by the reason that they ended.",
        {"timeout", "memout", "capped"} & set(shown) and view.analysis.metric.stopped_sentence,
        {"lost", "cancelled", "never run"} & set(shown)
        and "Lost, cancelled and never-run cells are not failures of their algorithm.",
        "Disturbed" in table and "A disturbed run competed for its cores or was swapped; it still counts.",
        "invalid" in table
        and any(flag.kind == "wrong_answer" for flag in view.analysis.flags)
        and "Invalid runs include those whose answer a validated solution contradicts.",
        late and "The time past the limit is given as the mean over all runs, and the most.",
    )
    rows = [
        [Entry(view.name(str(a))), *map(whole, row)]
        for a, row in zip(order, table.to_numpy(float), strict=True)
    ]
    header = ["Algorithm", *table.columns]
    if late:
        header += ["Mean past (s)", "Most past (s)"]
        for row, seconds in zip(rows, overtime[["mean", "most"]].to_numpy(float), strict=True):
            row += map(figure, seconds)
    return Table("statuses", "Runs by status", caption, header, rows)


def instance_tables(view: View) -> Iterator[Table]:
    """First the declared statistic over seeds; with several seeds, then the other of mean and median."""
    declared = view.study.protocol.over_seeds
    yield _instance_table(view, declared, "instances")
    if view.repeats[1] > 1 and not view.analysis.metric.pools_seeds:
        for statistic in ("mean", "median"):
            if statistic != declared:
                yield _instance_table(view, statistic, f"instances-{statistic}")


def _instance_table(view: View, statistic: str, name: str) -> Table:
    analysis, metric = view.analysis, view.analysis.metric
    instances = list(analysis.instances)

    def grid(table: pd.DataFrame) -> np.ndarray:
        return table.reindex(index=instances, columns=view.columns).to_numpy(float)

    declared = name == "instances"
    repeated = view.repeats[1] > 1 and not view.analysis.metric.pools_seeds
    values = grid(analysis.scores.matrix if declared else analysis.per_instance[statistic].unstack())
    spread_name = "iqr" if statistic == "median" else "std"
    spread = grid(analysis.per_instance[spread_name].unstack()) if repeated else np.full(values.shape, np.nan)
    runs, failed, ranks = grid(analysis.scores.counts), grid(analysis.scores.failed), grid(analysis.ranks)
    marks = {}
    if analysis.marks is not None and declared and (analysis.marks["mark"] != "?").any():
        marks = analysis.marks.set_index(["instance", "algorithm"])["mark"].to_dict()
    shape = "[{}]" if statistic == "median" else "({})"
    rows = []
    for i, instance in enumerate(instances):
        tested = ~np.isnan(ranks[i])
        if declared:
            bold = ranks[i] == ranks[i][tested].min() if tested.sum() > 1 else np.zeros(len(tested), bool)
        else:
            fewest = tested if metric.penalised else tested & (failed[i] == failed[i][tested].min())
            bold = _best(view.sign * values[i], fewest, analysis.tolerance)
        bold &= failed[i] < 1
        text = distinguishing(values[i][failed[i] < 1].tolist(), values[i][bold].tolist())
        row = [Entry(str(instance))]
        columns = (values[i], spread[i], runs[i], failed[i], bold)
        for algorithm, value, wide, n, share, best in zip(
            view.columns, *(c.tolist() for c in columns), strict=True
        ):
            mark = marks.get((instance, algorithm), "")
            if math.isnan(share):
                row.append(Entry(NO_VALUE, math.nan))
            elif share == 1:
                row.append(Entry("failed", value, mark=mark, order=view.sign * math.inf))
            else:
                aside = "" if math.isnan(wide) else shape.format(significant(wide, 2))
                if share:
                    aside = f"{aside} {round(share * n)}/{n:.0f} failed".lstrip()
                parts = () if math.isnan(wide) else ((spread_name, wide),)
                row.append(Entry(text(value), value, best, aside, mark, parts=parts))
        rows.append(row)
    spread_text = "[interquartile range]" if statistic == "median" else "(standard deviation)"
    caption = sentences(
        f"The {view.measure} on each instance; {view.better}.",
        f"Cells give the {statistic} {spread_text} of {view.repeats_text}." if repeated else view.collapsed,
        len(view.tested) > 1 and "The best in each row is in bold.",
        repeated
        and not metric.penalised
        and np.nansum(failed) > 0
        and "Failed runs are in no average, and fewer of them beat a better average.",
        declared and analysis.marks is not None and _marks_legend(view),
    )
    title = "Per instance" if declared else f"Per instance, {statistic}"
    header = ["Instance", *map(view.name, view.columns)]
    return Table(name, title, caption, header, rows, footer=_mark_totals(view) if marks else ())


def _marks_legend(view: View) -> str:
    analysis = view.analysis
    assert analysis.marks is not None
    test = f"two-sided Mann-Whitney at alpha = {analysis.protocol.alpha:g}, {analysis.marks_correction}"
    hopeless = analysis.marks["mark"] == "?"
    if hopeless.all():
        return f"There are no +/=/- marks, because so few runs cannot reach alpha ({test})."
    return sentences(
        f"Marks: + means that {view.name(analysis.reference)} is better than the column's algorithm,",
        f"- that it is worse and = that no difference was shown ({test}).",
        hopeless.any() and "? means that so few runs cannot reach alpha.",
    )


def _mark_totals(view: View) -> list[list[Entry]]:
    marks = view.analysis.marks
    assert marks is not None
    kinds = [*"+=-", *(["?"] if (marks["mark"] == "?").any() else [])]
    totals = marks.groupby(["algorithm", "mark"], observed=True).size()
    cells = [
        Entry("/".join(str(totals.get((a, kind), 0)) for kind in kinds) if a in view.rivals else "")
        for a in view.columns
    ]
    return [[Entry("/".join(kinds)), *cells]]


def class_tables(view: View) -> Iterator[Table]:
    metric, scores = view.analysis.metric, view.analysis.scores
    unscored = scores.matrix[view.tested].isna().any(axis=None) or scores.runs["score"].isna().any()
    for i, (feature, table) in enumerate(view.analysis.by_class.items(), 1):
        rows = []
        for group, own in table.groupby(level=0, observed=True, sort=False):
            own = own.droplevel(0).reindex(view.tested)
            cells = [fixed(rank, bold=bool(rank == own["rank"].min())) for rank in own["rank"]]
            cells = [
                cell._replace(
                    aside=f"({significant(value)})", parts=((metric.aggregate_heading.lower(), value),)
                )
                for cell, value in zip(cells, own["aggregate"], strict=True)
            ]
            rows.append([Entry(str(group)), whole(own["instances"].max()), *cells])
        caption = (
            f"Average rank, with the {view.aggregate} in brackets, for each class of"
            f" {feature}. The best rank is in bold. These are descriptions, not tests."
        ) + f" Means leave out {metric.unscored}, which rank last." * bool(unscored)
        header = [str(feature), "Instances", *map(view.name, view.tested)]
        yield Table(f"classes-{i}", f"Classes {i}", caption, header, rows)


def left_out_table(view: View) -> Table | None:
    cells = view.analysis.left_out.cells
    if cells.empty:
        return None
    rows = [
        [
            Entry(view.name(a)),
            Entry(str(instance)),
            Entry(NO_VALUE if pd.isna(seed) else str(seed)),
            Entry(reason),
        ]
        for a, instance, seed, reason in cells[["algorithm", "instance", "seed", "reason"]].to_numpy()
    ]
    caption = (
        f"Planned cells with no outcome, {len(cells):,} in all. They do not count against their algorithm."
    )
    return Table(
        "left-out", "Missing runs", caption, ["Algorithm", "Instance", "Seed", "Reason"], rows, labels=2
    )
