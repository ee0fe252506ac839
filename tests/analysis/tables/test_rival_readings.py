"""Columns, rows and files that pass for algorithms or instances, until their numbers or their forms are seen."""

import numpy as np
import pytest

from solverbench_analysis.tables import LayoutNeeded, TableOptions, read_study

NAMES = ("berlin", "eil", "kro", "pcb", "rat", "ts")
A = np.array([11.3, 25.1, 17.9, 42.4, 33.6, 158.2])
B = np.array([12.7, 21.4, 19.2, 40.8, 39.5, 151.6])
BEST = np.minimum(A, B)


def table(header, *columns, names=NAMES):
    return (
        header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in zip(names, *columns, strict=True))
    )


@pytest.fixture
def offered(write, options_of):
    """The study that each offered line of options gives."""

    def offered(source, **options):
        path = write(source) if isinstance(source, str) else source
        with pytest.raises(LayoutNeeded) as caught:
            read_study(path, TableOptions(direction="minimize", **options))
        return [read_study(path, options_of(choice.command_line())) for choice in caught.value.choices]

    return offered


def algorithms(studies):
    return [study.protocol.algorithms for study in studies]


@pytest.mark.parametrize(
    ("heading", "values"), [("VBS", BEST), ("Reference", BEST - [0, 0, 0, 0, 1, 2]), ("t(s)", A / 8)]
)
def test_a_column_that_may_be_no_algorithm(offered, heading, values):
    text = table(f"instance,A,B,{heading}", A, B, values) + "Solved,5,4,6\n"
    assert algorithms(offered(text)) == [("A", "B"), ("A", "B", heading)]


@pytest.mark.parametrize("values", [BEST - 1, BEST - [0, 1, 1, 1, 1, 1], np.maximum(A, B)])
def test_an_algorithm_may_win_or_lose_everywhere(read, values):
    assert read(table("instance,A,B,C", A, B, values)).protocol.algorithms == ("A", "B", "C")


def test_a_heading_that_comes_again(offered):
    studies = offered(table("instance,DE,SD,PSO,SD.1", A, A / 8, B, B / 8))
    assert algorithms(studies) == [("DE", "PSO"), ("DE", "SD", "PSO", "SD.1")]
    assert algorithms(offered(table("instance,DE,time,PSO,time.1", A, A / 8, B, B / 8)))[0] == ("DE", "PSO")


@pytest.mark.parametrize("stems", [["de_seed"], ["de_seed", "pso_seed"], ["de-", "pso-"]])
def test_numbered_files_may_be_runs(offered, write, stems):
    paths = [write(table("instance,cost", A + n), f"{stem}{n}.csv") for stem in stems for n in (1, 12)]
    as_runs, as_algorithms = offered(paths)
    assert as_runs.protocol.algorithms == ("de", "pso")[: len(stems)]
    assert as_runs.runs.query("instance == 'eil'").seed.tolist() == [1, 12] * len(stems)
    assert len(as_algorithms.protocol.algorithms) == len(paths)


def test_numbered_algorithms_are_not_asked_about(read, write):
    paths = [write(table("instance,cost", A + n), f"ga{n}.csv") for n in (1, 2)]
    assert read(paths).protocol.algorithms == ("ga1", "ga2")


@pytest.mark.parametrize(("name", "shift"), [("SGM", 0), ("SGM", 1), ("sgm10", 10)])
def test_a_last_row_of_geometric_means(offered, name, shift):
    a, b = (np.prod(values + shift) ** (1 / 6) - shift for values in (A, B))
    (study,) = offered(table("instance,A,B", A, B) + f"{name},{a:.2f},{b:.2f}\n")
    assert study.protocol.instances == NAMES


def test_a_corner_may_name_the_headings(offered):
    text = table("Dataset," + ",".join(NAMES), *zip(A, B, strict=True), names="AB")
    assert algorithms(offered(text)) == [NAMES, ("A", "B")]


def test_a_status_beside_each_algorithm(offered):
    text = table("instance,A,res1,B,res2", A, ["ok"] * 5 + ["timeout"], B, ["crash"] * 4 + ["ok"] * 2)
    (study,) = offered(text, cutoff=200)
    assert study.runs.query("algorithm == 'A'").status.tolist() == ["ok"] * 5 + ["timeout"]
    assert study.runs.query("algorithm == 'B'").status.tolist() == ["crash"] * 4 + ["ok"] * 2


def test_rows_of_deviations_without_a_name(offered, read):
    text = "f,A,B\n" + "".join(f"{name},{a},{b}\n,0.1,0.2\n" for name, a, b in zip(NAMES, A, B, strict=True))
    (study,) = offered(text)
    assert study.runs.query("algorithm == 'A'").objective.tolist() == A.tolist()
    assert len(read(text, repeats=True).runs) == 24
