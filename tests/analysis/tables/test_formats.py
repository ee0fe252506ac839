"""Other tools' files, laid out as BenchExec 3.35, Lab 8.10 and ioh 0.4 write them, and our own runs.csv."""

import json
import lzma

import pandas as pd
import pytest

from solverbench_analysis.analysis.pipeline import analyze
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.study.study import RUN_COLUMNS
from solverbench_analysis.tables import TableOptions, read_study

ARFF = """% a comment
@RELATION runs
@attribute instance_id STRING
@attribute repetition NUMERIC
@attribute algorithm STRING
@attribute 'effort' NUMERIC
@attribute runstatus {ok , timeout , memout , not_applicable , crash , other}

@data
'a, b.cnf',1,A,5,ok
'a, b.cnf', 1, B, ?, memout
c.cnf,1,A,0.1,crash
c.cnf,1,B,7,ok
"""


def means(study):
    return analyze(study).summary["mean"].to_dict()


@pytest.mark.parametrize("style", ["{}:\n    - {}\n", "{}: {}\n"])
def test_an_aslib_scenario_describes_itself(read, write, style):
    entries = {"performance_measures": "effort", "maximize": "false", "performance_type": "runtime"}
    write(
        "".join(style.format(*e) for e in entries.items()) + "algorithm_cutoff_time: 10\n", "description.txt"
    )
    study = read(write(ARFF, "algorithm_runs.arff").parent, direction=None)
    assert study.protocol.instances == ("a, b.cnf", "c.cnf")
    assert means(study) == {"A": 52.5, "B": 53.5}


def test_a_short_arff_line(refusal, write):
    assert "line 14 has 3 values for 5" in refusal(write(ARFF + "d.cnf,1,A\n", "runs.arff"))


BENCHEXEC = """tool|||T 1|T 1|T 1|T 1|T 1
run set|||fast|fast|fast|slow|slow
tasks/|||status|cputime (s)|host|status|cputime (s)
a.yml|reach|true|true|1.5|n1|false(reach)|0.5
a.yml|free|false|false(free)|2.5|n1|TIMEOUT (false(free))|11
b.yml|reach|true|OUT OF MEMORY|3|n1|ERROR (1)|0.1
c.yml|reach|true||||unknown|0.2
""".replace("|", "\t")


def test_benchexec(read):
    study = read(BENCHEXEC, direction=None, cutoff=10)
    assert study.protocol.metric == "cpu_time"
    assert study.protocol.instances[:2] == ("a.yml reach true", "a.yml free false")
    assert study.runs.groupby("algorithm").status.agg(list).to_dict() == {
        "fast": ["ok", "ok", "memout"],
        "slow": ["invalid", "timeout", "crash", "no_result"],
    }
    assert means(study) == pytest.approx({"fast": 104 / 3, "slow": 100})


def test_benchexec_run_sets_with_one_name_stay_apart(read):
    study = read(BENCHEXEC.replace("slow", "fast"), cutoff=10)
    assert study.protocol.algorithms == ("T 1 fast (1)", "T 1 fast (2)")


def test_benchexec_verdicts_in_names(read):
    table = "tool|A|A|B|B\nrun set|r|r|r|r\n|status|cputime|status|cputime\nx_true-reach.c|true|1s|false|2s\n"
    table = table.replace("|", "\t")
    assert "--no-verdict-in-name" in "".join(read(table, cutoff=10).notes)
    assert means(read(table, cutoff=10)) == {"A": 1, "B": 100}
    assert means(read(table, cutoff=10, verdict_in_name=False)) == {"A": 1, "B": 2}


def test_benchexec_expected_verdict_overrules_the_name(read):
    table = "tool||A|A|B|B\nrun set||r|r|r|r\n||status|cputime|status|cputime\nx_true-reach.c|reach|false|"
    table = table.replace("||", "|||") + "true|1|false|2\n"
    assert means(read(table.replace("|", "\t"), cutoff=10)) == {"A": 100, "B": 2}


def lab_run(algorithm, domain, time):
    run = {
        "algorithm": algorithm,
        "domain": domain,
        "problem": "p01.pddl",
        "id": [algorithm, domain, "p01.pddl"],
    }
    run |= {"planner_time_limit": 30.0, "coverage": int(bool(time)), "driver_options": ["--validate"]}
    run |= {"error": "success", "total_time": time, "cost": 4} if time else {"error": "search-out-of-time"}
    return "-".join(run["id"]), run


@pytest.mark.parametrize(("name", "pack"), [("properties", bytes), ("properties.xz", lzma.compress)])
def test_lab_properties(read, write, name, pack):
    runs = [("ff", "grid", 1.0), ("ff", "depot", 3.0), ("blind", "grid", 2.0), ("blind", "depot", None)]
    folder = write(pack(json.dumps(dict(lab_run(*run) for run in runs)).encode()), name).parent
    timed = read(folder, direction=None, metric="total_time")
    assert timed.protocol.features == {
        "grid/p01.pddl": {"domain": "grid"},
        "depot/p01.pddl": {"domain": "depot"},
    }
    assert means(timed) == {"ff": 2, "blind": 151}
    assert means(read(folder, direction=None, metric="coverage")) == {"ff": 1, "blind": 0.5}
    assert analyze(read(folder, direction=None, metric="cost")).average_ranks == {"ff": 1.25, "blind": 1.75}


def test_lab_without_coverage_and_with_unexplained_errors(read, refusal, write):
    """Outside planning, "error" says how every run ended, in the experimenter's words."""
    runs = {
        name: {"id": [name, "bhoslib", "frb30"], "error": "cover-found", "solved": 1, "cover_size": size}
        for name, size in (("greedy", 430), ("exact", 420))
    }
    runs["greedy"]["unexplained_errors"] = ["run.err: a warning"]
    runs["exact"]["unexplained_errors"] = ["output-to-slurm.err"]
    path = write(json.dumps(runs), "properties")
    assert "--solved, from cover-found" in refusal(path, metric="cover_size")
    study = read(path, metric="cover_size", solved=("cover-found",))
    assert means(study) == {"greedy": 430, "exact": 420}
    assert "Lab found unexplained errors in greedy." in study.notes


LOGS = {"up": [[(1, 2), (4, 8), (10, 3)], [(1, 1), (9, 6), (10, 6)]], "flat": [[(1, 3), (10, 1)]] * 2}


@pytest.fixture(params=["json", "info"])
def ioh_folder(request, write, tmp_path):
    log = "data_f1_OneMax/IOHprofiler_f1_DIM8.dat"
    for name, runs in LOGS.items():
        header = (
            "evaluations raw_y\n" if request.param == "json" else '"function evaluation" "current f(x)"\n'
        )
        write("".join(header + "".join(f"{at} {y:.4f}\n" for at, y in run) for run in runs), f"{name}/{log}")
        best = [max(y for _, y in run) for run in runs]
        index = {
            "function_id": 1,
            "function_name": "OneMax",
            "maximization": True,
            "algorithm": {"name": "algorithm_name", "info": "algorithm_info"},
            "scenarios": [
                {
                    "dimension": 8,
                    "path": log,
                    "runs": [{"instance": 1, "evals": 10, "best": {"y": y}} for y in best],
                }
            ],
        }
        info = f'funcId = 1, funcName = "OneMax", DIM = 8, maximization = "T", algId = "{name}"\n%\n{log}'
        text = json.dumps(index) if request.param == "json" else info + "".join(f", 1:10|{y}" for y in best)
        write(text, f"{name}/IOHprofiler_f1_OneMax.{request.param}")
    return tmp_path


def test_iohprofiler(read, ioh_folder):
    study = read(ioh_folder, direction=None)
    assert (study.protocol.instances, study.protocol.direction) == (("f1_OneMax_d8",), "maximize")
    assert means(study) == {"up": 7, "flat": 3}
    steps = study.trajectories(study.runs.run[study.runs.algorithm == "up"].tolist())
    assert steps[["evaluations", "objective"]].to_numpy().tolist() == [[1, 2], [4, 8], [1, 1], [9, 6]]
    assert means(read_study(ioh_folder, protocol=Protocol(at_evaluations=5))) == {"up": 4.5, "flat": 3}
    assert means(read_study(ioh_folder, TableOptions(metric="ert", target=8)))["up"] == 14


def test_a_folder_with_nothing_known(refusal, tmp_path):
    assert "name a table" in refusal(tmp_path)


OURS = (
    ",".join(RUN_COLUMNS)
    + ",variant,run,answer,gap\n"
    + """\
'=A1,'-x,1,test,ok,-5.5,1,0.9,100,"{""k"": 1}",w,true,'=A1[k=1],1,SAT,0.5
'=A1,'-x,2,test,crash,,0.1,0.1,100,"{""k"": 1}",w,true,'=A1[k=1],2,,
B,'-x,1,test,timeout,7,2.01,2,100,{},w,true,B,3,,0.25
B,'-x,2,test,lost,,,,,{},,true,B,4,,
'=A1,t,1,tuning,ok,1,1,1,100,"{""k"": 1}",w,true,'=A1[k=1],5,,
'=A1,t,1,tuning,ok,1,1,1,100,"{""k"": 2}",w,false,'=A1[k=2],6,,
"""
)


def test_our_own_run_table(read, write):
    study = read(OURS)
    assert (study.protocol.algorithms, study.protocol.instances) == (("=A1", "B"), ("-x",))
    assert study.runs.phase.tolist() == ["test"] * 4 + ["tuning"] * 2
    assert study.runs.used.tolist() == [True] * 5 + [False]
    assert study.runs.params[0] == '{"k": 1}'
    assert analyze(study).average_ranks == {"B": 1, "=A1": 2}
    assert means(read(OURS, metric="time", cutoff=2)) == {"=A1": 10.5, "B": 20}
    assert means(read(OURS, metric="reported.gap"))["B"] == 0.25
    assert means(read(OURS, metric="gap", best_known=write("-x,5\n", "best.csv")))["B"] == pytest.approx(40)


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (OURS, {}),
        ("instance,=A1,@b\n+x,0.1,0.30000000000000004\n-y,1e-300,failed\n", {"metric": "error"}),
        ("instance,A,B\nx,1,timeout\ny,2,3\n", {"cutoff": 5}),
    ],
)
def test_what_we_write_reads_back(read, table, options):
    from solverbench_analysis.report.formats.csv_files import runs_csv

    first = read(table, **options)
    again = read(runs_csv(first.runs), **options)
    assert again.protocol == first.protocol
    pd.testing.assert_frame_equal(again.runs[first.runs.columns], first.runs, check_exact=True)


@pytest.mark.parametrize(
    ("task", "answer", "status"),
    [
        ("t_false-valid-deref.c|valid-memsafety", "true", "invalid"),
        ("t_false-valid-deref.c|valid-memsafety", "false(valid-deref)", "ok"),
        ("t_false-valid-deref.c|valid-memsafety", "false(valid-free)", "invalid"),
        ("t_false-valid-deref.c|valid-memsafety", "false", "no_result"),
        (
            "t_false-valid-memtrack_true-termination.c|valid-deref valid-free valid-memtrack",
            "true",
            "invalid",
        ),
        ("t_false-valid-memtrack_true-termination.c|termination", "true", "ok"),
        ("t_true-valid-memsafety.c|valid-memsafety", "false(valid-free)", "invalid"),
        ("t.yml|false(valid-free)", "false(valid-deref)", "invalid"),
        ("t_unsat.smt2|sat", "sat", "invalid"),
        ("t_sat.smt2|sat", "sat", "ok"),
        ("T_false_assert.java|assert", "true", "invalid"),
    ],
)
def test_benchexec_judges_answers_as_benchexec_does(read, task, answer, status):
    table = f"tool||A|A\nrun set||r|r\n||status|cputime\n{task}|{answer}|1\n"
    assert read(table.replace("|", "\t"), cutoff=10).runs.status.tolist() == [status]


def test_perprof(read, refusal, write):
    settings = "---\nalgname: Alpha\nsuccess: [conv, opt]\nfree_format: True\ncol_exit: 3\ncol_time: 2\nmaxtime: 10\n"
    first = write(settings + "mintime: 1\n---\np 0.5 conv\nq 3 stalled\nr 10 opt\n", "a.table")
    second = write("#Name Beta\np c 2\nq d\nr c 4\n", "b.txt")
    assert means(read([first, second], direction=None)) == {"Alpha": 67, "Beta": pytest.approx(106 / 3)}
    assert 'line 2: the exit flag "x"' in refusal(write("p c 2\nq x 1\n", "c.table"))


def test_only_an_aslib_measure_of_type_runtime_is_a_time(read, write):
    write(
        "performance_measures: [effort, other]\nmaximize: [no, no]\n"
        "performance_type: [solution_quality, runtime]\nalgorithm_cutoff_time: 6 # seconds\n",
        "description.txt",
    )
    study = read(write(ARFF, "algorithm_runs.arff"), direction=None)
    assert (study.protocol.metric, study.runs.effort.max()) == ("effort", 7)


def test_our_records_are_carried_and_are_no_measures(read):
    header, *rows = OURS.splitlines()
    added = [f"{row},{2_000_000_000 - at},2,true,Chosen late." for at, row in enumerate(rows)]
    study = read("\n".join([header + ",solver_seed,time_limit,validated,exploratory", *added]), metric="time")
    assert study.runs.seed.tolist()[:4] == [1, 2, 1, 2] and study.runs.solver_seed[0] == 2_000_000_000
    assert means(study) == {"=A1": 10.5, "B": 20}
    assert analyze(study).exploratory
