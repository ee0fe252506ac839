"""Which column is what."""

import pytest

from solverbench_analysis.protocol import Protocol
from solverbench_analysis.study.study import Style
from solverbench_analysis.tables import TableOptions, read_study

VALUES = {("A", "x"): 1, ("B", "x"): 2, ("A", "y"): 3, ("B", "y"): 4}


@pytest.mark.parametrize(
    "table",
    [
        "Solver Name,Problem ID,Cost\nA,x,1\nB,x,2\nA,y,3\nB,y,4\n",
        "benchmark,method,instance,cost\nT,A,x,1\nT,B,x,2\nT,A,y,3\nT,B,y,4\n",
        "algorithm,x,y\nA,1,3\nB,2,4\n",
        ",A,B\nx,1,2\ny,3,4\n",
        "city,A,B,Average,Remarks\nx,1,2,1.5,fine\ny,3,4,3.5,\nMean,2,3,2.5,\nAvg. rank,1,2,,\n",
        "Instance,A,,B,\n,cost,time,cost,time\nx,1,9,2,9\ny,3,9,4,9\n",
        "Instance,A,A,B,B\n,cost,time,cost,time\nx,1,9,2,9\ny,3,9,4,9\n",
        "instance,A_cost,A_time,B_cost,B_time\nx,1,9,2,9\ny,3,9,4,9\n",
        "instance,cost A,cost B,time A,time B\nx,1,2,9,9\ny,3,4,9,9\n",
        "algorithm,instance,metric,value\nA,x,cost,1\nB,x,cost,2\nA,y,Cost,3\nB,y,cost,4\nA,x,time,9\n",
        "instance,measure,A,B\nx,cost,1,2\nx,time,9,9\ny,cost,3,4\ny,time,9,9\n",
    ],
)
def test_layouts_are_found_without_options(read, cells, table):
    study = read(table, direction=None, metric="cost")
    assert cells(study, study.protocol.metric) == VALUES
    assert study.protocol.direction == "minimize"


def test_unusual_names_are_asked_for(read, refusal, cells):
    table = "who,what,cost,time\nA,x,1,9\nB,x,2,9\nA,y,3,9\nB,y,4,9\n"
    assert "--algorithm who --instance what" in refusal(table)
    assert "--algorithm what --instance who" in refusal(table)
    assert cells(read(table, metric="cost", algorithm="who"), "cost") == VALUES
    named = {"algorithm": ("who",), "instance": ("What",)}
    assert "--metric, from cost, time" in refusal(table, **named)
    assert 'no column "csot"' in refusal(table, metric="csot", **named)
    assert cells(read(table, metric="cost", **named), "cost") == VALUES


def test_algorithms_may_be_called_like_roles_or_measures(read):
    assert read("instance,Exact,Heuristic\nx,1,2\ny,3,4\n").protocol.algorithms == ("Exact", "Heuristic")
    assert read("problem,GD,Adam\nx,1,2\ny,3,4\n").protocol.algorithms == ("GD", "Adam")
    assert read("instance,D,K,M,N\nx,1,2,3,4\n").protocol.algorithms == ("D", "K", "M", "N")
    assert read("file,n,m,A,B\nx,1,2,3,4\n").protocol.algorithms == ("A", "B")
    assert read("config,instance,cost\n1,x,5\n2,x,6\n1,y,7\n2,y,8\n").protocol.algorithms == ("1", "2")


def test_descriptions_of_instances_are_not_algorithms(read):
    protocol = read("instance,n,class,BKS,ILS,SA\nx,10,easy,7,8,9\ny,20,hard,17,18,19\n").protocol
    assert protocol.algorithms == ("ILS", "SA")
    assert protocol.best_known == {"x": 7, "y": 17}
    assert protocol.features == {"x": {"n": 10, "class": "easy"}, "y": {"n": 20, "class": "hard"}}


def test_a_column_that_may_not_be_an_algorithm_is_asked_about(read, refusal):
    design = "temperature,ILS,SA\n" + "".join(f"{10 * (i // 4)},{i}.5,{i}.7\n" for i in range(12))
    assert "--feature temperature" in refusal(design)
    assert read(design, feature=("temperature",)).protocol.features["12"] == {"temperature": 20}
    assert "--ignore time" in refusal("instance,ILS,SA,time\nx,1,2,3\n")
    spread = "instance,ILS,ILS std,SA,SA std\nx,1,0.1,2,0.2\n"
    assert read(spread).runs.objective.tolist() == [1, 2]
    assert read(spread, only=("ILS,SA",)).protocol.algorithms == ("ILS", "SA")


def test_the_order_of_the_table_is_kept(read):
    study = read("instance,B,A\nz,1,2\na,3,4\nm,5,6\n")
    assert study.protocol.instances == ("z", "a", "m") == tuple(study.runs.instance.unique())
    assert study.protocol.algorithms == ("B", "A")


def test_settings_and_dimensions_are_not_taken_for_repetitions(read):
    names = ("de,fast", "de,slow", "pso,")
    rows = [f"{name},f1,{d},{run},1\n" for name in names for d in (10, 30) for run in (1, 2)]
    protocol = read("algorithm,settings,function,dim,run,error\n" + "".join(rows)).protocol
    assert protocol.algorithms == ("de[settings=fast]", "de[settings=slow]", "pso")
    assert protocol.instances == ("f1[dim=10]", "f1[dim=30]")
    assert protocol.features["f1[dim=30]"] == {"dim": 30}


def test_a_size_that_is_a_result_does_not_split_the_instance(read):
    study = read("algorithm,instance,seed,size\nA,x,1,5\nA,x,2,6\nB,x,1,7\nB,x,2,7\n")
    assert (study.protocol.instances, study.protocol.metric) == (("x",), "size")


def test_seeds(read):
    def seeds(*written):
        rows = "".join(f"{name},x,{seed},1\n" for name in "AB" for seed in written)
        return read("algorithm,instance,run,cost\n" + rows).runs.seed.tolist()[:2]

    assert seeds("0.0", "1.0") == [0, 1]
    assert seeds("first", "second") == [1, 2]
    assert seeds(2**64 + 1, 2**64 + 2) == [1, 2]
    folds = "".join(f"{name},x,{run},{fold},1\n" for name in "AB" for run in (1, 2) for fold in (1, 2))
    assert read("algorithm,dataset,run,fold,error\n" + folds).runs.seed.tolist() == [1, 2, 3, 4] * 2


def test_duplicates_name_both_rows(read, refusal):
    table = "algorithm,instance,cost\nA,x,1\nB,x,2\n\nA,x,3\n"
    assert 'row 2 and row 5 both hold "A" on "x"' in refusal(table)
    assert read(table, repeats=True).runs.seed.tolist() == [1, 1, 2]
    assert "row 2 and row 4 both hold" in refusal("instance,A,B\nx,1,2\ny,3,4\nx,1,2\n")
    assert "with seed 7" in refusal("algorithm,instance,seed,cost\nA,x,7,1\nB,x,7,1\nA,x,7.0,1\n")


def test_duplicates_point_to_the_column_that_tells_them_apart(read, refusal):
    rows = [f"{a},{i},{budget},{budget}{n}\n" for n, i in enumerate("xy") for a in "AB" for budget in (1, 5)]
    table = "algorithm,instance,budget,cost\n" + "".join(rows)
    assert '--where "budget=1"' in refusal(table, metric="cost")
    assert read(table, metric="cost", where=("budget=5.0",)).runs.cost.tolist() == [50, 50, 51, 51]
    assert len(read(table, metric="cost", algorithm=("algorithm,budget",)).protocol.algorithms) == 4


def test_filters(read, refusal):
    table = "instance,class,A,B,C\nx,easy,1,2,3\ny,Hard,4,5,6\nz,hard,7,8,oops\n"
    assert read(table, where=("class=hard",), only=("a", "b")).protocol.instances == ("y", "z")
    assert read(table, where=("instance!=z,x",)).protocol.instances == ("y",)
    assert "choose from easy, Hard" in refusal(table, where=("class=medium",))
    assert "leaves no row" in refusal(table, where=("instance!=x,y,z",))
    assert "is not COLUMN=A,B" in refusal(table, where=("A>=3",))
    assert read(table, only=("A",)).protocol.algorithms == ("A",)


def test_options_may_name_algorithms_loosely_or_with_commas(write):
    path = write('instance,"ils[a=1,b=2]",SA,Paper\nx,1,2,3\n')
    protocol = Protocol(control="ils[a=1,b=2]", quoted=("paper",))
    style = Style(("sa,ils[a=1,b=2]",), {"sa": "Annealing"})
    study = read_study(path, TableOptions(direction="minimize"), protocol, style)
    assert (study.protocol.control, study.protocol.quoted) == ("ils[a=1,b=2]", ("Paper",))
    assert study.style == Style(("SA", "ils[a=1,b=2]"), {"SA": "Annealing"})


def test_files_about_the_instances(read, refusal, write):
    table = "instance,A,B\nset/X.tsp,1,2\nset/y.tsp,3,4\n"
    study = read(
        table,
        metric="gap",
        best_known=write("x : 1\ny : 2\n", "best"),
        targets=write("y,2.5\n", "targets.csv"),
        target=9,
        features=write("name,cities\nx,10\n", "features.csv"),
    )
    assert (study.protocol.metric, study.protocol.sense, study.protocol.direction) == (
        "gap",
        "minimize",
        None,
    )
    assert study.protocol.best_known == {"set/X.tsp": 1, "set/y.tsp": 2}
    assert study.protocol.targets == {"set/X.tsp": 9, "set/y.tsp": 2.5}
    assert "features.csv says nothing of set/y.tsp." in study.notes
    assert "but the table's instances are" in refusal(table, best_known=write("q,1\n", "other.csv"))
