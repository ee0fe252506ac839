"""No stale result, and no needless rerun."""

import os
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner

import solverbench
from solverbench.cli.main import main
from solverbench_analysis.report import render_html
from support.bench import Bench


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


def test_a_rebuilt_library_runs_again_at_a_stated_cost_and_the_old_one_brings_its_runs_back(bench, caplog):
    library = bench.library("lib", 1)
    bench.linked("a", library, f"-Wl,-rpath,{library}")
    bench.algorithm("other", "echo 9")
    assert bench.run() == ([1, 9], 4) and not bench.results.reruns
    first = bench.results.id

    bench.library("lib", 2)
    assert bench.run() == ([2, 9], 2)
    (rerun,) = bench.results.reruns
    assert (rerun.algorithm, rerun.files, rerun.cells) == ("a", [f"{library}/libf.so"], 2)
    assert 0 < rerun.hours < 0.01 and "libf.so changed, so 2 cells run again" in caplog.text
    assert "libf.so changed" in bench.exploratory and str(bench.root) not in bench.exploratory

    bench.library("lib", 1)
    assert bench.run() == ([1, 9], 0)
    assert (bench.results.id, bench.exploratory, bench.results.reruns) == (first, "", ())


def test_a_file_beside_one_instance_runs_that_instance_again(bench):
    for number in (1, 2):
        bench.write(f"i/p{number}.dat", 1)
    bench.spec["instances"]["test"] = "i/*.txt"
    bench.algorithm("a", 'cat "${1%.txt}.dat"')
    bench.run()
    bench.write("i/p2.dat", 2)
    assert bench.run() == ([1, 2], 1)


def test_a_suffix_is_part_of_a_cell(bench):
    bench.algorithm("a", "case $1 in *.mps) echo 1;; *) echo 5;; esac")
    bench.run()
    for file in (bench.folder / "i").iterdir():
        file.rename(file.with_suffix(".mps"))
    assert bench.run() == ([1], 2)


def test_a_package_in_the_solver_s_own_environment_is_seen_and_an_unrelated_one_is_not(bench):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", bench.folder / "env"], check=True)
    (packages,) = bench.folder.glob("env/lib/python*/site-packages")
    (packages / "mine.py").write_text("V = 1")
    command = ["env/bin/python", bench.write("s.py", "import mine; print(mine.V)").name]
    subprocess.run(command, check=True, cwd=bench.folder, env={})  # leaves the bytecode that runs will open
    bench.spec["algorithms"]["a"] = {"command": command}
    bench.run()
    (packages / "unrelated.py").write_text("")
    assert bench.run() == ([1], 0)
    (packages / "mine.py").write_text("V = 22")
    assert bench.run() == ([22], 2)
    bench.folder = shutil.move(bench.folder, bench.root / "moved")
    assert bench.run() == ([22], 0)


def test_search_paths_and_inherited_variables_count_by_what_they_give(bench, monkeypatch):
    bench.linked("linked", bench.library("one", 1))
    bench.algorithm("told", "echo $LEVEL", inherit_env=["LEVEL"])
    for folder, value, expected in (("one", 1, ([1], 4)), ("two", 2, ([2], 4)), ("again", 2, ([2], 0))):
        monkeypatch.setenv("LD_LIBRARY_PATH", str(bench.library(folder, value)))
        monkeypatch.setenv("LEVEL", str(value))
        assert bench.run() == expected


def test_a_solver_is_seen_however_a_wrapper_spells_it_and_whatever_shadows_it(bench, monkeypatch):
    monkeypatch.setenv("PATH", f"{bench.root}/first:{bench.root}/bin", prepend=":")
    bench.algorithm("joined", f"B={bench.root}/bin; MODE=fast; $B/solver-$MODE")
    bench.write("system.py", "import os; os.system('solver-fast --x')")
    bench.spec["algorithms"]["system"] = {"command": [sys.executable, "-S", "system.py"]}
    for value in (1, 2):
        bench.script("../bin/solver-fast", f"echo {value}")
        assert bench.run() == ([value], 4)
    bench.script("../first/solver-fast", "echo 3")
    assert bench.run() == ([2, 3], 2)


def test_harmless_edits_run_nothing_and_keep_the_claim_s_standing(bench, monkeypatch):
    bench.write("README.md", "notes")
    bench.algorithm("a", '[ -n "$1" ] || echo "see README.md"; echo 3')
    bench.algorithm("b", 'cat "$1"')
    bench.spec |= {"claim": "b beats the rest", "analysis": {"control": "b"}}
    bench.run()

    bench.write("README.md", "more notes")
    bench.spec["limits"] = {"output": "100MB"}
    assert (bench.run()[1], bench.exploratory) == (0, "")

    bench.spec["algorithms"]["Ours"] = bench.spec["algorithms"].pop("b")
    bench.spec |= {"claim": "Ours beats the rest", "analysis": {"control": "Ours"}}
    assert (bench.run()[1], bench.exploratory) == (0, "")
    assert set(bench.results.runs["algorithm"]) == {"a", "Ours"}

    bench.folder = shutil.move(bench.folder, bench.root / "moved")
    assert (bench.run()[1], bench.exploratory) == (0, "")

    bench.spec["analysis"]["control"] = "a"
    assert bench.run()[1] == 0 and bench.exploratory.endswith(
        "since then the claim changed, the analysis changed"
    )


def test_a_race_is_replayed_under_new_names_and_run_again_after_a_change(bench):
    data = bench.write("../data", 0)
    for number in range(5):
        bench.write(f"t/{number}", 10 + number)
    bench.script("s.sh", f'echo $(( ($2 - $(< {data})) ** 2 + $(< "$1") ))')
    bench.spec["instances"]["tuning"] = "t/*"
    bench.spec["race"] = {"budget": 15}
    bench.spec["algorithms"]["a"] = {"command": "./s.sh {instance} {x}", "grid": {"x": [0, 4]}}
    made = bench.run()[1]
    bench.spec["algorithms"] = {"z": bench.spec["algorithms"]["a"]}
    assert (
        bench.run()[1] == 0 and bench.results.analysis.to_json()["races"]["z"]["winner"]["name"] == "z[x=0]"
    )
    bench.write("../data", 4)
    assert bench.run()[1] == made == bench.results.reruns[0].cells
    assert bench.results.analysis.to_json()["races"]["z"]["winner"]["name"] == "z[x=4]"


def test_a_run_that_hit_the_output_limit_is_not_reused_under_a_higher_one(bench):
    bench.algorithm("a", '[ "$(< "$1")" = 1 ] || printf "#%05000d\\n" 0; echo 7')
    for limit, statuses, new in ((2000, 2, 2), (9000, 1, 1), (2000, 2, 0), (3000, 2, 1)):
        bench.spec["limits"] = {"output": limit}
        assert (bench.run()[1], bench.results.runs["status"].nunique()) == (new, statuses), limit


def test_a_file_that_changes_midway_stops_the_campaign_by_name(bench):
    data = bench.write("../data", 1)
    bench.algorithm("a", f"cat {data}")
    bench.spec["seeds"] = 3
    # The validator stands for a user who edits the file after the first run.
    bench.script("edit.sh", f"echo 2 > {data}")
    bench.spec["validator"] = {"command": "./edit.sh {stdout}", "observe": False}
    with pytest.raises(solverbench.SolverbenchError, match=f"{data}, which a reads, changed while"):
        bench.run()
    del bench.spec["validator"]
    assert bench.run() == ([2], 6) and not bench.exploratory


def test_what_a_run_writes_beside_its_script_is_gone_for_the_next(bench):
    bench.script("bin/s.sh", "here=$(dirname $0); echo > $here/state$$; ls $here | grep -c state")
    bench.spec["algorithms"]["a"] = {"command": "bin/s.sh {instance}"}
    assert bench.run() == ([1], 2)


def test_state_that_leaks_is_named_and_supports_no_claim_until_it_is_declared_harmless(tmp_path, caplog):
    bench = Bench(tmp_path, instances=7)
    state = bench.write("../state", 0)
    bench.algorithm("a", f'n=$(< {state}); echo $((n + 1)) > {state}; echo call >> {state}.log; cat "$1"')
    bench.algorithm("b", "echo 99")
    bench.spec["analysis"] = {"control": "a"}
    bench.run()
    assert f"{state} carries state between runs" in caplog.text and bench.reads()["leaks"] == [".../state"]
    verdict = bench.results.analysis.verdict
    assert not verdict.supported and "carries state" in verdict.text
    bench.spec["ignore"] = [str(state)]
    assert bench.run()[1] == 0 and bench.results.analysis.verdict.supported


def test_state_leaks_through_a_marker_that_is_never_opened(tmp_path, caplog):
    bench = Bench(tmp_path, instances=7)
    marker = bench.root / "warm"
    bench.algorithm("a", f"if [ -f {marker} ]; then echo 1; else : > {marker}; echo 2; fi")
    bench.algorithm("b", "echo 99")
    bench.spec["analysis"] = {"control": "a"}
    bench.run()
    assert f"{marker} carries state between runs" in caplog.text
    assert not bench.results.analysis.verdict.supported


@pytest.mark.parametrize(
    "looks", ["[ -f {flags}/fast ] && echo 1 || echo 2", "echo $((2 - $(ls {flags} | wc -l)))"]
)
def test_runs_that_saw_a_flag_both_ways_support_no_claim_until_they_agree(tmp_path, looks):
    bench = Bench(tmp_path, instances=7)
    (flags := bench.root / "flags").mkdir()
    bench.algorithm("a", looks.format(flags=flags))
    bench.algorithm("b", "echo 99")
    bench.spec["analysis"] = {"control": "a"}
    # The validator stands for a user who sets the flag after a's first run.
    bench.script("edit.sh", f"grep -q 99 $1 || touch {flags}/fast")
    bench.spec["validator"] = {"command": "./edit.sh {stdout}", "ignore": [str(flags)]}
    assert bench.run()[0] == [1, 2, 99]
    verdict = bench.results.analysis.verdict
    assert not verdict.supported and "did not all find" in verdict.text
    assert bench.run() == ([1, 99], 1) and not bench.reads()["unsteady"]


@pytest.mark.parametrize(("way_out", "objective"), [("files", 3), ("ignore", 9)])
def test_a_file_that_a_run_misses_only_because_it_was_not_shipped_stops_the_campaign(
    bench, way_out, objective
):
    bench.algorithm("a", "name=params; cat $name.c$(echo fg) 2> /dev/null || echo 9")
    assert bench.run() == ([9], 2)
    bench.write("params.cfg", 3)
    with pytest.raises(solverbench.SolverbenchError, match=r"a looked for params\.cfg, which lies beside"):
        bench.run()
    bench.spec["algorithms"]["a"][way_out] = ["params.cfg"]
    assert bench.run()[0] == [objective]


def test_a_new_hard_link_to_a_file_in_use_is_no_change(bench):
    data = bench.write("../data", 1)
    bench.algorithm("a", f"cat {data}; sleep 0.02; ln {data} {bench.root}/link-$$")
    assert bench.run() == ([1], 2)


def test_an_ignored_file_runs_nothing_again_until_it_is_no_longer_ignored(bench):
    licence = bench.write("../licence", 1)
    bench.algorithm("a", f"cat {licence}", ignore=["../licence"])
    bench.run()
    bench.write("../licence", 2)
    assert bench.run() == ([1], 0)
    del bench.spec["algorithms"]["a"]["ignore"]
    assert bench.run() == ([2], 2)


@pytest.mark.parametrize("file", ["a.sh", "helper.sh", "../installed.sh"])
def test_runs_are_kept_despite_a_change_on_request_and_the_report_says_so(bench, monkeypatch, file):
    monkeypatch.chdir(bench.folder)
    bench.write("helper.sh", f". {bench.write('../installed.sh', 'echo 1')}")
    bench.algorithm("a", ". ./helper.sh")
    bench.run()
    bench.write(file, (bench.folder / file).read_text() + "# a comment")
    assert bench.run(keep_despite=file) == ([1], 0) and not bench.exploratory
    name = os.path.basename(file)
    assert [os.path.basename(path) for path in bench.reads()["kept_despite"]] == [name]
    if file == "a.sh":
        assert "kept despite a change to a.sh" in render_html(
            bench.results.analysis.study, bench.results.analysis
        )
    assert bench.run() == ([1], 2) and f"{name} changed" in str(*bench.results.reruns)


def test_unobserved_runs_serve_their_own_submission_and_others_only_on_request(bench):
    data = bench.write("../data", 1)
    bench.algorithm("a", f"echo >> {bench.root}/calls; cat {data}")
    bench.algorithm("broken", f"{bench.root}/later")
    bench.spec["observe"] = False
    with pytest.raises(solverbench.SolverbenchError, match="broken"):
        bench.run()
    bench.script("../later", "echo 1")
    assert bench.run()[0] == [1]
    assert (bench.root / "calls").read_text().count("\n") in (2, 3)  # the stop may have cut one run off
    del bench.spec["algorithms"]["broken"]
    assert bench.run(keep_unobserved=True) == ([1], 0) and bench.reads()["unobserved"]
    bench.write("../data", 2)
    assert bench.run() == ([2], 2) and "keep_unobserved" in str(*bench.results.reruns)


def test_a_file_that_the_validator_reads_has_the_runs_validated_again_and_none_made(bench):
    worst = bench.write("../worst", 5)
    bench.algorithm("a", 'cat "$1"')
    bench.script("check.sh", f'[ "$(< "$1")" -le "$(< {worst})" ]')
    bench.spec["validator"] = {"command": "./check.sh {stdout}"}
    bench.run()
    bench.write("../worst", 1)
    assert bench.run()[1] == 0 and sorted(bench.results.runs["status"]) == ["invalid", "ok"]
    assert "worst changed" in bench.exploratory


def test_a_factory_s_data_runs_its_own_problem_again(bench):
    shift = bench.write("../shift", 1)
    factory = "def make(): return {{'evaluate': lambda x: {}, 'bounds': [(0, 1)]}}"
    bench.write("one.py", factory.format(f"float(open('{shift}').read())"))
    bench.write("two.py", factory.format("7.0"))
    bench.write("s.py", "def solve(problem): problem([0.5])")
    del bench.spec["instances"]
    bench.spec["problems"] = {name: {"python": f"{name}:make"} for name in ("one", "two")}
    bench.spec |= {"algorithms": {"a": {"python": "s:solve"}}, "limits": {"evaluations": 5}}
    assert bench.run() == ([1, 7], 2)
    bench.write("../shift", 2)
    assert bench.run() == ([2, 7], 1)
    bench.write("two.py", factory.format("8.0"))
    assert bench.run() == ([2, 8], 1) and bench.results.reruns[0].files == ["two.py"]


def test_the_commands_list_the_reads_and_name_the_option(bench):
    data = bench.write("../data", 1)
    bench.algorithm("a", f"cat {data}")
    listed = CliRunner().invoke(main, ["check", str(bench.save())]).output
    assert f"\n    a.sh\n    {data}\n" in listed
    bench.run()
    bench.write("../data", 2)
    words = ["run", str(bench.save()), "--slots", "1", "--no-figures", "--out", str(bench.root / "out")]
    said = CliRunner().invoke(main, words).output
    assert said.startswith(f"a: {data} changed, so 2 cells run again") and "--keep-despite" in said
