"""Each table and plotted series against the same numbers worked out afresh from runs.csv, with failures present."""

import functools
import math
import re
import statistics
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from solverbench_analysis import Protocol, Study, analyze
from solverbench_analysis.metrics.catalogue import BUILTIN
from solverbench_analysis.report.figures import costs, differences, progress, spread
from solverbench_analysis.report.figures.context import FigureContext
from solverbench_analysis.report.formats.csv_files import runs_csv
from solverbench_analysis.report.formats.text import summary
from solverbench_analysis.report.tables.registry import report_tables
from solverbench_analysis.report.view import View
from support.recomputed import (
    CUTOFF,
    EFFORTS,
    EVALUATIONS,
    PENALISED,
    POOLED,
    Recomputed,
    known,
    ranked,
    shifted_geometric_mean,
)

BEST = {f"i{i}": 100.0 * (i + 1) for i in range(10)}
SIZES = {name: 10.0 * (i + 1) for i, name in enumerate(BEST)}
CLASSES = {name: "ab"[i % 2] for i, name in enumerate(BEST)}
# Indicators are columns of runs.csv, so one of each direction stands for all.
OWN = {
    "nodes": {"direction": "minimize", "anytime": False},
    "reward": {"direction": "maximize", "anytime": True},
}
METRICS = [*BUILTIN, "hypervolume", "igd", *OWN]
AGGREGATES = ("mean", "median", "best")
DESIGNS = [
    (metric, over) for metric in METRICS for over in (AGGREGATES[:1] if metric in POOLED else AGGREGATES)
]


def near(expected):
    return pytest.approx(expected, rel=1e-8, abs=1e-8, nan_ok=True)


@functools.cache
def campaign():
    """`steady` never fails. The others crash and time out, and on some instances every one of their runs does."""
    rng, rows, reports = np.random.default_rng(3), [], {}
    for place, name in enumerate(["steady", "flaky", "slow"]):
        for instance, best in BEST.items():
            for seed in range(1, 6):
                status = rng.choice(["ok", "timeout", "crash"], p=[1, 0, 0] if not place else [0.8, 0.1, 0.1])
                doomed = {("flaky", "i2"): "crash", ("slow", "i7"): "timeout", ("slow", "i8"): "crash"}
                status = doomed.get((name, instance), status)
                took = (
                    CUTOFF if status == "timeout" else SIZES[instance] * (1 + place) * rng.uniform(0.05, 0.3)
                )
                reached = status == "ok" and (not place or rng.random() < 0.6) and seed > 1
                values = best + np.array([60, 30, 0 if reached else 1]) * rng.uniform(1, 1.5) * (1 + place)
                times = np.sort(rng.uniform(0.1, 1, 3)) * took
                reports[len(rows)] = list(zip(times, np.ceil(10 * times), values, strict=True))
                measures = dict(zip(["hypervolume", "igd", *OWN], rng.uniform(1, 3 + place, 4), strict=True))
                clocks = {"wall_time": took, "cpu_time": 0.9 * took, "reported_time": 0.8 * took}
                rows.append(
                    {
                        "algorithm": name,
                        "instance": instance,
                        "seed": seed,
                        "status": str(status),
                        "run": len(rows),
                    }
                    | {"objective": values[-1], "peak_memory": int(rng.integers(10**6, 10**7))}
                    | clocks
                    | measures
                )
    return pd.DataFrame(rows), reports


@functools.cache
def both(metric, over_seeds):
    runs, reports = campaign()

    def trajectories(ids):
        rows = [(run, *report) for run in ids for report in reports[run]]
        return pd.DataFrame(rows, columns=["run", "time", "evaluations", "objective"])

    features = {name: {"size": SIZES[name], "kind": CLASSES[name]} for name in BEST}
    limits = {"cutoff": CUTOFF, "evaluations": EVALUATIONS, "best_known": BEST, "features": features}
    protocol = Protocol(
        metric, sense="minimize", control="steady", over_seeds=over_seeds, **limits, **OWN.get(metric, {})
    )
    study = Study(runs, protocol, trajectories=trajectories)
    return View(study, analyze(study)), Recomputed(runs_csv(runs), reports, BEST, metric, over_seeds)


def by_heading(table):
    return [dict(zip(table.header, row, strict=True)) for row in table.rows]


def check_summary(table, true):
    heading = "SGM" if true.metric == "sgm" else "Mean"
    assert table.header[1] == heading
    for row in by_heading(table):
        name = row["Algorithm"].text
        scores, failed = known(true.scores(name)), [true.failed(i, name) for i in BEST]
        low, _, high = statistics.quantiles(scores, method="inclusive")
        first = [true.rank(i, name) == min(true.rank(i, a) for a in true.algorithms) for i in BEST]
        expected = {
            "Std": statistics.stdev(scores),
            "Median": statistics.median(scores),
            "IQR": high - low,
            "Rank": true.average_rank(name),
            "Best on": sum(best and share < 1 for best, share in zip(first, failed, strict=True)),
            "Solved": len(BEST) - sum(failed),
            "Failed runs": 5 * sum(failed),
        }
        if "SGM" in row:
            expected["SGM"] = shifted_geometric_mean(
                [min(run, CUTOFF) for i in BEST for run in true.runs(i, name)]
            )
        expected[heading] = true.aggregate(scores)
        ends = dict(row.pop("95% interval").parts)
        assert min(scores) - 1e-9 <= ends["low"] <= row[heading].value <= ends["high"] <= max(scores) + 1e-9
        for title in row.keys() - {"Algorithm"}:
            assert row[title].value == near(expected[title]), title
        leaves_out = len(scores) < len(BEST) or (any(failed) and true.metric not in PENALISED)
        assert (row[heading].aside == "†") == leaves_out


def check_instances(table, true):
    statistic = table.name.partition("-")[2] or true.over_seeds
    for row in by_heading(table):
        instance = row.pop("Instance").text
        for name, cell in row.items():
            runs, failed = known(true.runs(instance, name)), round(5 * true.failed(instance, name))
            other = (
                statistics.fmean(runs)
                if statistic == "mean" and runs
                else true.score(instance, name, statistic)
            )
            assert cell.value == near(true.score(instance, name) if table.name == "instances" else other)
            assert (cell.text == "failed") == (failed == 5) and (f"{failed}/5" in cell.aside) == (
                0 < failed < 5
            )
            for kind, value in cell.parts:
                assert value == near(
                    {"std": statistics.stdev, "iqr": stats.iqr}[kind](runs) if len(runs) > 1 else 0
                )
            if table.name == "instances":
                first = min(true.rank(instance, a) for a in true.algorithms)
                assert cell.bold == (true.rank(instance, name) == first and failed < 5)


def check_classes(table, true):
    for row in by_heading(table):
        members = [name for name in BEST if CLASSES[name] == row["kind"].text]
        assert row["Instances"].value == len(members)
        for name in true.algorithms:
            assert row[name].value == near(true.average_rank(name, members))
            assert row[name].parts[0][1] == near(true.aggregate(true.scores(name, members)))


def check_statuses(table, true):
    for row in by_heading(table):
        name = row.pop("Algorithm").text
        own = [run for run in true.rows if run["algorithm"] == name]
        expected = Counter(run["status"] for run in own)
        expected |= {"Runs": len(own), "Scored as failed": sum(run["failed"] for run in own)}
        assert {title: cell.value for title, cell in row.items()} == {title: expected[title] for title in row}


def signed_rank(true, a, b):
    """Pratt's two-sided p-value by enumeration, and the rank-biserial correlation."""
    leads = []
    for instance in BEST:
        (x_failed, x), (y_failed, y) = true.standing(instance, a), true.standing(instance, b)
        leads.append(
            (round(y_failed - x_failed, 9), 0 if x_failed != y_failed or x == y else round(y - x, 7))
        )
    signs = np.array([np.sign(failed or score) for failed, score in leads])
    ranks = np.array(ranked([(abs(failed), abs(score)) for failed, score in leads])) * abs(signs)
    flips = 2 * ((np.arange(2 ** len(BEST))[:, None] >> np.arange(len(BEST))) & 1) - 1
    return np.mean(abs(flips @ ranks) >= abs(signs @ ranks)), signs @ ranks / max(ranks.sum(), 1)


def check_comparisons(table, true):
    for row in by_heading(table):
        rival = row["Rival"].text
        assert row["W/T/L"].text == "/".join(map(str, true.record("steady", rival)))
        assert (row["p"].value, row["r"].value) == near(signed_rank(true, "steady", rival))
        costs = {
            (i, name): [
                math.inf if math.isnan(run) else round(true.sign * run, 9) for run in true.runs(i, name)
            ]
            for i in BEST
            for name in ("steady", rival)
        }
        duels = [(x < y) + (x == y) / 2 for i in BEST for x in costs[i, "steady"] for y in costs[i, rival]]
        assert row["A12"].value == near(statistics.mean(duels))


def check_pairs(table, true):
    for row in by_heading(table):
        names = row["Algorithm"].text, row["Rival"].text
        wins, ties, losses = true.record(*names)
        assert [row[title].value for title in "WTL"] == [wins, ties, losses]
        assert row["Wilcoxon"].value == near(signed_rank(true, *names)[0])
        assert row["Sign"].value == near(stats.binomtest(wins, wins + losses).pvalue if wins + losses else 1)


def check_omnibus(table, true):
    friedman = stats.friedmanchisquare(*([true.rank(i, name) for i in BEST] for name in true.algorithms))
    assert table.rows[0][0].text == "Friedman" and table.rows[0][1].value == near(friedman.statistic)


def check_control_ranks(table, true):
    for row in by_heading(table):
        behind = true.average_rank(row["Rival"].text) - true.average_rank("steady")
        assert abs(row["z"].value) == near(abs(behind) / math.sqrt(3 * 4 / 6 / len(BEST)))


def check_contrast(table, true):
    def typical(a, b):
        return statistics.median(x - y for x, y in zip(true.scores(a), true.scores(b), strict=True))

    level = {a: statistics.mean(typical(a, b) for b in true.algorithms) for a in true.algorithms}
    for row in by_heading(table):
        name = row.pop("Algorithm").text
        assert {b: cell.value for b, cell in row.items()} == near({b: level[name] - level[b] for b in row})


def check_scaling(table, true):
    assert ("median of its runs" in table.caption) == (true.metric in EFFORTS and true.metric not in POOLED)
    for row in by_heading(table):
        points = [true.growth(i, row["Algorithm"].text) for i in BEST]
        if len(known(points)) == len(points):  # with nothing cut off, the fits are least squares
            sizes = np.array(list(SIZES.values()))
            assert row["Polynomial b"].value == near(np.polyfit(np.log(sizes), np.log(points), 1)[0])
            assert row["Exponential b"].value == near(np.polyfit(sizes, np.log(points), 1)[0])


def check_failures(table, true):
    listed = sum(row["Runs"].value for row in by_heading(table))
    assert listed == sum(run["failed"] for run in true.rows)


@pytest.mark.parametrize(("metric", "over_seeds"), DESIGNS)
def test_each_table(metric, over_seeds):
    view, true = both(metric, over_seeds)
    tables = [placed.table for placed in report_tables(view)]
    assert {"summary", "comparisons", "instances", "classes-1", "statuses"} <= {
        table.name for table in tables
    }
    for table in tables:
        kind = re.sub(r"-(mean|median|\d+)$", "", table.name).replace("-", "_")
        globals()[f"check_{kind}"](table, true)
    assert f" {tables[0].rows[0][1].text} " in summary(view.study, view.analysis)


def drawn(view, *sources):
    return {figure.name: figure for source in sources for figure in source(FigureContext(view))}


def assert_by_instance(data, expected):
    for name in data.columns.difference(["instance", "size"]):
        assert data[name].tolist() == near([expected(instance, name) for instance in data["instance"]]), name


def assert_by_run(data, true, column="value"):
    for (instance, name), own in data.groupby(["instance", "algorithm"]):
        assert own[column].tolist() == near(true.successes(instance, name))


def check_bars(figure, true):
    (ax,) = figure.plot.axes
    lengths = {
        label.get_text(): bar.get_width() for label, bar in zip(ax.get_yticklabels(), ax.patches, strict=True)
    }
    if true.metric not in EFFORTS:
        times = {
            a: [float(run["wall_time"]) for run in true.rows if run["algorithm"] == a]
            for a in true.algorithms
        }
        assert lengths == near({name: statistics.mean(own) for name, own in times.items()})
        return
    common = [i for i in BEST if not any(math.isnan(true.score(i, a)) for a in true.algorithms)]
    assert lengths == near({name: true.aggregate(true.scores(name, common)) for name in true.algorithms})
    assert (f"the {len(common)} of 10 instances" in figure.caption) == (len(common) < len(BEST))


def check_profile(figure, true):
    def distance(instance, name):
        best = true.sign * min(known(true.sign * true.plotted(instance, a) for a in true.algorithms))
        own = true.plotted(instance, name)
        if "given distance" in figure.caption:
            return abs(own - best)
        return 1 if own == best else own / best if true.sign > 0 else best / own

    assert_by_instance(figure.plot.data, distance)
    for curve in (line for line in figure.plot.axes[0].lines if line.get_label() in true.algorithms):
        distances = known(distance(i, curve.get_label()) for i in BEST)
        for x, y in curve.get_xydata()[1:]:
            assert (
                sum(d < x - 1e-9 for d in distances)
                <= round(y * len(BEST))
                <= sum(d < x + 1e-9 for d in distances)
            )


def spread_value(figure, true, instance, name):
    """Raw objectives are shown against the best on their instance."""
    if "from the best of" not in figure.caption:
        return true.plotted(instance, name)
    best = min(known(true.plotted(instance, a) for a in true.algorithms))
    return 100 * (true.plotted(instance, name) - best) / best


def check_spread(figure, true):
    assert_by_instance(figure.plot.data, functools.partial(spread_value, figure, true))


def check_histogram(figure, true):
    for name, bins in figure.plot.data.groupby("algorithm"):
        values = np.array(known(spread_value(figure, true, instance, name) for instance in BEST))
        for end, so_far in zip(bins["to"], bins["count"].cumsum(), strict=True):
            margin = 1e-9 * max(abs(end), 1)
            assert (values < end - margin).sum() <= so_far <= (values <= end + margin).sum()
        assert bins["count"].sum() == len(values)


def check_tradeoff(figure, true):
    assert "average rank" in figure.caption  # since some runs failed
    quality = figure.plot.data.set_index("algorithm")["quality"].to_dict()
    assert quality == near({name: true.average_rank(name) for name in true.algorithms})


def check_diagram(figure, true):
    stems = [line.get_xdata()[0] for line in figure.plot.axes[0].lines if line.get_gid() == "stem"]
    assert stems == near(sorted(map(true.average_rank, true.algorithms)))


def check_matrix(figure, true):
    (ax,) = figure.plot.axes
    names = [label.get_text().split()[0] for label in ax.get_yticklabels()]
    (better,) = (one for one in ax.collections if one.get_gid() == "row is better")
    for path in better.get_paths():
        column, row = path.vertices[:4].mean(axis=0).round().astype(int)
        p, lead = signed_rank(true, names[row], names[column])
        assert p <= 0.05 and lead > 0


def check_hits(figure, true):
    data = figure.plot.data
    assert_by_run(data.assign(value=data["budget"].where(data["reached"])), true)


FIGURES = {
    "cactus": lambda figure, true: assert_by_run(figure.plot.data, true),
    "box-plot-per-instance": lambda figure, true: assert_by_run(figure.plot.data, true),
    "scatter": lambda figure, true: assert_by_instance(figure.plot.data, true.plotted),
    "scaling-1": lambda figure, true: assert_by_instance(figure.plot.data, true.growth),
    "performance-profile": check_profile,
    "box-plot": check_spread,
    "ecdf": check_spread,
    "histogram": check_histogram,
    "run-times": check_bars,
    "quality-against-time": check_tradeoff,
    "critical-difference": check_diagram,
    "pairwise-matrix": check_matrix,
    "time-to-target": check_hits,
}
# Figures take long to build. These sources show single runs, which no aggregate over seeds changes.
OF_RUNS = (spread.solved, spread.per_instance, progress.run_times)
OF_SCORES = (
    spread.profile,
    spread.overall,
    differences.ranks,
    differences.pairs,
    costs.time_taken,
    costs.growth,
)


@pytest.mark.parametrize("metric", METRICS)
def test_each_figure(metric):
    over_seeds = "mean" if metric in (*POOLED, "sgm") else AGGREGATES[METRICS.index(metric) % 3]
    view, true = both(metric, over_seeds)
    for name, figure in drawn(view, *OF_SCORES, *OF_RUNS * (metric in ("time", "ert", "gap"))).items():
        FIGURES[name](figure, true)


@pytest.mark.parametrize(("metric", "over_seeds"), DESIGNS)
def test_what_figures_are_drawn_from_under_every_aggregate(metric, over_seeds):
    view, true = both(metric, over_seeds)
    assert_by_instance(view.scores.reset_index(), true.plotted)
    assert_by_instance(view.growth.cost.mask(view.growth.censored).reset_index(), true.growth)


def test_curves_of_progress():
    view, true = both("gap", "mean")
    figures = drawn(view, progress.on_the_way)

    def median_gap(instance, name, budget):
        by_run = (
            [value for _, spent, value in true.improvements(run) if spent <= budget]
            for run in true.cells[instance, name]
        )
        return 100 * (
            statistics.median(min(values, default=math.inf) for values in by_run) / BEST[instance] - 1
        )

    for name in ("convergence", "convergence-per-instance"):
        for point in figures[name].plot.data[::7].itertuples():
            instances = [point.instance] if point.instance else BEST
            gap = statistics.fmean(
                median_gap(instance, point.algorithm, point.budget) for instance in instances
            )
            assert point.median == near(gap if math.isfinite(gap) else math.nan)
    overall = figures["convergence"]
    assert [text.get_text() for text in overall.plot.legends[0].get_texts()] == ["steady"]
    assert "There is no curve for flaky and slow" in overall.caption

    for hit in figures["data-profile"].plot.data.itertuples():
        every = [true.improvements(run) for name in true.algorithms for run in true.cells[hit.instance, name]]
        worst_first, best = max(own[0][2] for own in every if own), min(own[-1][2] for own in every if own)
        own = true.improvements(true.cells[hit.instance, hit.algorithm][hit.seed - 1])
        first = min(
            (spent for _, spent, value in own if value <= best + (worst_first - best) / 100), default=None
        )
        assert (hit.budget if hit.reached else None) == first
