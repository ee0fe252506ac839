"""The shapes that results are published in. Each is read rightly or asked about, and every suggestion is run."""

import re
from dataclasses import replace

import pandas as pd
import pytest
import xlsxwriter

from solverbench_analysis.analysis.pipeline import analyze
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.tables import LayoutNeeded, TableOptions, read_study

SIX = range(1, 7)


def lines(header, row):
    return header + "\n" + "".join(row(n) + "\n" for n in SIX)


def means(study):
    return pytest.approx(analyze(study).summary["mean"].to_dict())


@pytest.fixture
def book(tmp_path):
    def book(**sheets):
        with xlsxwriter.Workbook(tmp_path / "book.xlsx", {"strings_to_numbers": True}) as workbook:
            for name, text in sheets.items():
                sheet = workbook.add_worksheet(name)
                for number, line in enumerate(text.splitlines()):
                    sheet.write_row(number, 0, line.split(","))
        return tmp_path / "book.xlsx"

    return book


@pytest.fixture
def suggested(write, options_of):
    """The study that each line of options in a refusal gives."""

    def suggested(table, **options):
        path = write(table) if isinstance(table, str) else table
        with pytest.raises(LayoutNeeded) as caught:
            read_study(path, TableOptions(direction="minimize", **options))
        shown = re.findall(r"^  (--.*)", str(caught.value), re.MULTILINE)
        assert tuple(map(options_of, shown)) == caught.value.choices
        return [read_study(path, choice) for choice in caught.value.choices]

    return suggested


COST = lines("Instance,ant,bee", lambda n: f"p{n},{100 + n},{102 + n}")
SECONDS = lines("Instance,ant,bee", lambda n: f"p{n},{60 + n},{5 + n}")
BY_COST, BY_SECONDS = {"ant": 103.5, "bee": 105.5}, {"ant": 63.5, "bee": 8.5}


def stacked(first, second):
    return f"{first}\n{COST}\n{second}\n{SECONDS}"


def side_by_side(first, second, gap=",,"):
    rows = zip(COST.splitlines(), SECONDS.splitlines(), strict=True)
    return f"{first},,{gap}{second}\n" + "".join(f"{left}{gap}{right}\n" for left, right in rows)


@pytest.mark.parametrize("shape", [stacked, side_by_side, lambda *titles: side_by_side(*titles, gap=",")])
def test_tables_titled_by_their_measures(read, refusal, book, shape):
    path = book(s=shape("Cost", "Seconds"))
    for options in ({}, {"repeats": True}, {"metric": "ant"}):
        assert refusal(path, **options).endswith("choose with --metric from Cost, Seconds")
    assert means(read(path, metric="cost")) == BY_COST
    assert means(read(path, metric="Seconds")) == BY_SECONDS
    assert means(read(path, metric="time")) == BY_SECONDS


@pytest.mark.parametrize("repeats", [False, True])
@pytest.mark.parametrize(
    "table",
    [
        stacked("Table 1", "Table 2"),
        stacked("Results", "Results"),
        side_by_side("Tours", "Effort"),
        f"Instance,ant,bee\nTours\n{COST.partition('bee')[2]}Effort{SECONDS.partition('bee')[2]}",
        COST.replace("Instance", "Tours") + SECONDS.replace("Instance", "Effort"),
    ],
)
def test_tables_that_nothing_relates_are_offered_one_by_one(suggested, table, repeats):
    assert [means(study) for study in suggested(table, repeats=repeats)] == [BY_COST, BY_SECONDS]


def test_sheets_and_files_that_nothing_relates_are_offered_one_by_one(suggested, book, write):
    for source in (book(first=COST, second=SECONDS), [write(COST, "one.csv"), write(SECONDS, "two.csv")]):
        assert [means(study) for study in suggested(source, algorithm="@header")] == [BY_COST, BY_SECONDS]


def test_parts_of_one_table_are_joined(read):
    assert len(read(f"Small\n{COST}\nLarge\n{SECONDS.replace('p', 'q')}").protocol.instances) == 12


def test_a_sheet_for_each_algorithm(read, book):
    ant, bee = (lines("instance,cost", lambda n, base=base: f"p{n},{base + n}") for base in (100, 101))
    path = book(ant=ant, bee="Runs of May\n\n" + bee, notes="By hand")
    for options in ({}, {"sheet": "ant,bee"}, {"algorithm": "@sheet"}):
        assert means(read(path, direction=None, **options)) == {"ant": 103.5, "bee": 104.5}


def test_a_file_for_each_algorithm(read, refusal, write, tmp_path):
    for name, more in (("ant", 0), ("bee", 1)):
        write(lines("instance,status,time", lambda n, more=more: f"p{n},ok,{n + more}"), f"{name}.csv")
        rows = lines(
            f"---\nalgname: {name}\nsuccess: done\n---", lambda n, more=more: f"p{n} done {n + more}"
        )
        write(rows, f"{name}.table")
    for source in (sorted(tmp_path.glob("*.csv")), sorted(tmp_path.glob("*.table")), tmp_path):
        assert means(read(source, direction=None)) == {"ant": 3.5, "bee": 4.5}
    write("p1 c 7\n", "2.table")
    assert "give the files themselves" in refusal(tmp_path)


def test_runs_down_and_functions_across(read, book):
    def block(name, base):
        rows = [[run, *(base + f / 10 + run / 100 for f in range(3))] for run in (1, 2, 3)]
        rows.append(["均值", *rows[1][1:]])
        return f"{name}\nrun,f1,f2,f3\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)

    study = read(book(s=block("ant", 0.5) + "\n" + block("bee", 0.4)), direction="maximize")
    assert (study.protocol.instances, len(study.runs)) == (("f1", "f2", "f3"), 18)
    assert means(study) == {"ant": 0.62, "bee": 0.52}


def test_three_header_rows_as_pandas_writes_them(read):
    header = "Solver,,,s,s,s,s\nConfiguration,,,base,base,tuned,tuned\nMeta,,,Value,Seed,Value,Seed\n"
    table = lines(
        header + "Objective,Instance,Run,,,,", lambda n: f"PAR10,p{n},1,{20 + n},90{n},{10 + n},80{n}"
    )
    assert means(read(table)) == {"base": 23.5, "tuned": 13.5}


def test_a_data_frame_with_two_header_rows():
    columns = pd.MultiIndex.from_product([["cost", "time"], ["ant", "bee"]])
    frame = pd.DataFrame([[1, 2, 9, 8], [3, 4, 9, 8]], pd.Index(["x", "y"], name="instance"), columns)
    assert means(read_study(frame, TableOptions(metric="cost"))) == {"ant": 2, "bee": 3}


@pytest.mark.parametrize(
    ("table", "options"),
    [
        ("Problem,M,D,A,B\nx,3,9,1.0e+0 (2.0e-3) +,2 (3e-3)\ny,3,9,3 (1) =,4.0 (1)\n+/-/=,,,1/0/1,\n", {}),
        ("instance,A,B\nx,1 ± 0.2,2\ny,**3±.2**,4\n", {}),
        ("F,,A,B\nx,Mean,1,2\n,Std,.1,.2\ny,Mean,3,4\n,Std,.3,.4\n", {"metric": "mean"}),
        (",Cost,,Time,\nInstance,A,B,A,B\nx,1,2,9,8\ny,3,4,9,8\n", {"metric": "cost"}),
        (
            ",,A,,B,\nInstance,n,Best,Avg,Best,Avg\nx,5,0,1,0,2\ny,6,0,3,0,4\nAverage,,0,2,0,3\n",
            {"metric": "avg"},
        ),
        (
            "instance,A_cpu_time,A_best_cost,B_cpu_time,B_best_cost\nx,9,1,9,2\ny,9,3,9,4\n",
            {"metric": "best_cost"},
        ),
        ("algorithm,F1,F2\nA,1,3\nB,2,4\n", {}),
        (",F1,F2\nA,1,3\nB,2,4\n", {}),
        ("Method\\Dataset,x,y\nA,1,3\nB,2,4\n", {}),
        ("Methods:,A,B\nx,1,2\ny,3,4\n", {}),
        ("Methods,A,B\nx,1,2\ny,3,4\n", {"instance": "Methods"}),
        ("algorithm,instance,run 1,run 2\nA,x,0,2\nA,y,3,3\nB,x,2,2\nB,y,3,5\n", {}),
        ("x,A,1\nx,B,2\ny,A,3\ny,B,4\n", {"header_rows": 0, "algorithm": "column 2", "instance": "column 1"}),
        ("9,9,9,9\n9,instance,A,B\n9,x,1,2\n9,y,3,4\n9,z,9,9\n", {"range": "B2:D4"}),
        ("instance,A,B,A\nx,1,2,9\ny,3,4,9\n", {"ignore": "column 4"}),
        ("instance,A,B\nx,1000,2000\ny,3000,4000\n", {"cutoff": 10, "time_unit": "ms"}),
    ],
)
def test_one_result_in_many_shapes(read, table, options):
    assert means(read(table, **options)) == {"A": 2, "B": 3}


def test_a_corner_that_may_name_the_rows_or_the_columns(suggested):
    studies = suggested(lines("Methods,ant,bee,cat", lambda n: f"p{n},{n},{n + 1},{n + 3}"))
    assert [study.protocol.algorithms[:2] for study in studies] == [("ant", "bee"), ("p1", "p2")]


@pytest.mark.parametrize(
    ("extra", "value"),
    [
        ("models", lambda n, ant, fold: 10 + 10 * ((n + ant + fold) % 2)),
        ("models", lambda n, ant, fold: "" if n == 2 else 7 * n + 50 * ant + fold),
        ("version", lambda n, ant, fold: "1.0" if ant else "2.3"),
    ],
)
def test_a_count_or_a_version_does_not_name_the_algorithms(read, extra, value):
    rows = [
        f"p{n},{name},{fold},{value(n, name == 'ant', fold)},0.{base + n}\n"
        for n in SIX
        for name, base in (("ant", 80), ("bee", 70))
        for fold in (0, 1)
    ]
    study = read(f"task,framework,fold,{extra},acc\n" + "".join(rows), direction=None, metric="acc")
    assert means(study) == {"ant": 0.835, "bee": 0.735}
    assert f"Columns that are not compared: {extra}." in study.notes


def crashes(heading, good, bad):
    return lines(
        f"instance,solver,time,{heading}", lambda n: f"p{n},steady,2,{good}\np{n},crasher,0.01,{bad}"
    )


def test_exit_codes_are_read(read):
    assert means(read(crashes("exit_codes", 0, 139), cutoff=10)) == {"steady": 2, "crasher": 100}


@pytest.mark.parametrize(
    ("heading", "good", "bad"), [("rc", "0", "1"), ("x", "yes", "no"), ("judge", "AC", "RE")]
)
def test_a_column_that_may_tell_of_failures_is_asked_about(read, refusal, heading, good, bad):
    table = crashes(heading, good, bad)
    assert f'add --status "{heading}" and list the successes with --solved' in refusal(table, cutoff=10)
    assert means(read(table, cutoff=10, status=heading, solved=(good,))) == {"steady": 2, "crasher": 100}
    assert means(read(table, cutoff=10, ignore=heading)) == {"steady": 2, "crasher": 0.01}


def test_a_mark_for_failures(read, refusal):
    table = "instance,A,B\np,1,-1\nq,3,f\n"
    assert 'add --failed "f"' in refusal(table, cutoff=10)
    assert means(read(table, cutoff=10, failed=("-1,f",))) == {"A": 2, "B": 100}


def test_what_the_user_states_wins_over_a_name(read, write, suggested):
    assert read(lines("instance,SD,CG,BFGS", lambda n: f"p{n},{n},1{n},2{n}")).protocol.algorithms[0] == "SD"
    table = "instance,A,B,Average\np,1,2,7\nq,3,4,9\n"
    assert [study.protocol.algorithms for study in suggested(table)] == [("A", "B")]
    assert read(table, only=("A,Average",)).protocol.algorithms == ("A", "Average")
    study = read_study(write(table), TableOptions(direction="minimize"), Protocol(control="average"))
    assert study.protocol.algorithms == ("A", "B", "Average")
    assert read("instance,A,B\np,1,2\nq,3,4\nMax,8,9\n", range="A1:C4").protocol.instances[-1] == "Max"


def test_a_last_row_that_may_be_a_summary_is_asked_about(suggested):
    for last in ("平均,4,5", "Friedman rank,1,2"):
        [study] = suggested(f"instance,A,B\np,1,2\nq,3,4\nr,8,9\n{last}\n")
        assert study.protocol.instances == ("p", "q", "r")


def test_par_wins_over_the_name_of_the_column(read):
    table = lines("algorithm,instance,PAR2", lambda n: f"a,p{n},{200 if n < 3 else n}\nb,p{n},5{n}")
    assert means(read(table, cutoff=100)) == {"a": 418 / 6, "b": 53.5}
    assert means(read(table, cutoff=100, par=10)) == {"a": 2018 / 6, "b": 53.5}


def test_best_known_values_from_anywhere(read, write):
    gaps = {"ant": 1, "bee": 2}
    wide = lines("instance,ant,bee", lambda n: f"p{n}.dat-s,101,102")
    for n in SIX:
        folder = write("Route #1: 1 2\nRoute #2: 3 4 5\nCost 100\n", f"sol/p{n}.sol").parent
    prefixed = write(lines("inst.id,inst.jobs,inst.bks", lambda n: f"p{n},10,100"), "best.csv")
    solu = write(lines("=inf= q", lambda n: f"=best= p{n} 100\n=bestdual= p{n} 90"), "best.solu")
    for source in (folder, prefixed, solu):
        assert means(read(wide, metric="gap", best_known=source)) == gaps
    other = write(lines("name,jobs,record", lambda n: f"p{n},10,100"), "other.csv")
    assert means(read(wide, metric="gap", best_known=other, best_known_column="record")) == gaps
    long = lines("instance,algorithm,score,Best value known", lambda n: f"p{n},ant,101,100\np{n},bee,102,100")
    assert means(read(long, metric="gap", value="score")) == gaps
    renamed = long.replace("Best value known", "record")
    assert means(read(renamed, metric="gap", value="score", best_known_column="record")) == gaps


def test_a_solution_without_its_cost_is_named(refusal, write):
    folder = write("Route #1: 1 2\n", "sol/p1.sol").parent
    assert "p1.sol: a solution needs one line" in refusal(COST, metric="gap", best_known=folder)


def test_choices_can_be_used_from_python(write):
    path = write("instance,A,A,B,B\n,u,v,u,v\np,1,2,3,4\nq,5,6,7,8\n")
    with pytest.raises(LayoutNeeded) as caught:
        read_study(path, TableOptions(direction="minimize"))
    [choice] = [choice for choice in caught.value.choices if choice.algorithm == ("@header2",)]
    assert means(read_study(path, replace(choice, metric="B"))) == {"u": 5, "v": 6}


def test_an_empty_column_of_best_known_values_has_no_stand_in(refusal, write):
    for header, rest in (("inst.id,inst.jobs,inst.bks", ","), ("inst.id,inst.jobs", "")):
        best = write(lines(header, lambda n, rest=rest: f"p{n},10{rest}"), "best.csv")
        assert "best.csv" in refusal(COST, metric="gap", best_known=best)


def test_a_long_file_gives_what_a_short_one_does(read):
    """Past its first lines, a text file is parsed in another way."""
    first, second = ("".join(f"4.{n},{base + n},{base}\n" for n in range(300)) for base in (1, 900))
    study = read(
        f"Cost\ninstance,A,B\n{first}\nTime\ninstance,A,B,C\n{second}", metric="cost", algorithm="@header"
    )
    assert len(study.protocol.instances) == 300
    assert means(study) == {"A": 150.5, "B": 1}
