"""Every public table, against figures worked out here with plain pandas and SciPy."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from solverbench_analysis.analysis.pipeline import analyze


@pytest.fixture
def agrees(read, public):
    def agrees(path, expected, *, maximize=False, **options):
        """`expected` has a row for each instance that every algorithm ran."""
        result = analyze(read(public / path, **{"direction": None, **options}))
        ranks = expected.round(12).rank(axis=1, ascending=not maximize)
        assert result.n_instances == len(expected)
        assert result.summary["mean"].to_dict() == pytest.approx(expected.mean().to_dict(), rel=1e-9)
        assert result.average_ranks == pytest.approx(ranks.mean().to_dict())
        assert result.friedman.statistic == pytest.approx(stats.friedmanchisquare(*ranks.T.to_numpy())[0])
        return result

    return agrees


@pytest.mark.parametrize("name", ["garcia-herrera-2008.csv", "garcia-et-al-2010.csv"])
def test_garcia(agrees, public, name):
    agrees(name, pd.read_csv(public / name, index_col=0), maximize=True, direction="maximize")


def test_blum(agrees, public):
    table = pd.read_csv(public / "blum-et-al-2015.csv").drop(columns=["Size", "Radius"])
    result = agrees("blum-et-al-2015.csv", table, maximize=True, direction="maximize")
    assert result.protocol.features["1"] == {"Size": 1000, "Radius": 0.049}


@pytest.mark.parametrize(
    ("name", "cutoff", "timeouts"),
    [("MIP-2016", 7200, 218), ("SAT11-HAND", 5000, 2695), ("SAT16-MAIN", 5000, 3356)],
)
def test_aslib(agrees, public, name, cutoff, timeouts):
    text = (public / "aslib" / name / "algorithm_runs.arff").read_text().split("@DATA")[1]
    runs = pd.read_csv(io.StringIO(text), names=["instance", "seed", "algorithm", "time", "status"])
    runs["par"] = runs.time.where(runs.status == "ok", 10 * cutoff)
    expected = runs.pivot(index="instance", columns="algorithm", values="par")
    result = agrees(f"aslib/{name}", expected, cutoff=None if name == "MIP-2016" else cutoff)
    assert result.statuses["timeout"].sum() == timeouts


@pytest.mark.parametrize(("name", "best"), [("elites", "c809"), ("ablation", "c19")])
def test_racing(agrees, public, name, best):
    table = pd.read_csv(public / f"racing/acotsp-{name}.csv", index_col=0).drop(
        columns="seed", errors="ignore"
    )
    result = agrees(f"racing/acotsp-{name}.csv", table, direction="minimize")
    assert result.algorithms[0] == best and result.provisional is None
    assert result.protocol.instances == tuple(map(str, table.index))


@pytest.mark.parametrize(
    ("name", "options"),
    [("cd-diagram/example.csv", {}), ("dl-4-tsc/results-ucr-128.csv", {"metric": "accuracy"})],
)
def test_classifiers(agrees, public, name, options):
    table = pd.read_csv(public / "results" / name).pivot_table("accuracy", "dataset_name", "classifier_name")
    agrees(f"results/{name}", table, maximize=True, **options)


@pytest.mark.parametrize("metric", ["HV", "NHV", "IGD", "IGD+"])
def test_saes(agrees, public, metric):
    runs = pd.read_csv(public / "results/saes/swarmIntelligence.csv")
    table = runs[runs.MetricName == metric].pivot_table("MetricValue", "Instance", "Algorithm")
    directions = public / "results/saes/multiobjectiveMetrics.csv"
    agrees(
        "results/saes/swarmIntelligence.csv",
        table,
        maximize=metric == "HV",
        metric=metric,
        directions=directions,
    )


def test_benchexec(agrees, public):
    name = "results/benchexec/big-table.table.csv"
    table = pd.read_csv(public / name, sep="\t", header=[0, 1, 2]).droplevel(1, axis=1)
    par = {}
    for tool in {tool for tool, column in table if column == "status"}:
        status, time = table[tool, "status"], table[tool, "cputime (s)"]
        right = np.where(table.iloc[:, 0].str.contains("_true-unreach"), "true", "false(reach)")
        par[tool] = time.where(status == right, 600).where(status.notna())
    result = agrees(name, pd.DataFrame(par).dropna(), cutoff=60)
    assert result.n_instances == 482 and result.statuses["never run"].sum() == 2


@pytest.mark.filterwarnings("ignore:The default load_merged_cells")  # how pandas calls calamine
def test_cec2017(read, public):
    path = public / "results/cec2017/CEC2017_Dim_30.xlsx"
    table = pd.read_excel(path, "mean", engine="calamine")
    result = analyze(read(path, sheet="mean"))
    assert np.array_equal(result.scores.matrix.loc[[str(n + 1) for n in range(30)], table.columns], table)
    # Some means differ only in their last bits, and are tied.
    ranks = table.map(lambda value: float(f"{value:.9e}")).rank(axis=1).mean()
    assert result.average_ranks == pytest.approx(ranks.to_dict())


def test_qpbenchmark(agrees, read, public):
    name = "results/qpbenchmark/qpbenchmark_results.csv"
    runs = pd.read_csv(public / name)
    runs["par"] = runs.runtime.where(runs.found & (runs.runtime <= 1000), 10_000)
    table = runs[runs.settings == "default"].pivot(index="problem", columns="solver", values="par")
    result = agrees(name, table.dropna(), cutoff=1000, where=("settings=default",))
    assert result.n_instances == 62 and result.provisional is not None
    assert len(read(public / name, cutoff=1000).protocol.algorithms) == 56
