"""Making a read set is dear, so runs that did the same share one. No other runs may."""

import dataclasses
import time

import pytest

from solverbench_worker.slot.observing import observer

WRITER = """
    import os, pathlib
    def solve(seed):
        pathlib.Path("draft").write_text(str(seed))
        os.replace("draft", "final")
        return int(open("final").read()) + int(open("{value}").read())
"""


def settle():
    time.sleep(0.05)  # a file that has only just changed is looked at afresh by each run


def test_files_that_a_run_makes_for_itself_do_not_part_runs_and_a_changed_file_does(lab):
    value = lab.write("value", "10")
    program = lab.bench.python(WRITER.format(value=value))
    settle()
    assert lab.observe(program, seed=1) == 11
    first = lab.read_set
    assert lab.observe(program, seed=2) == 12
    assert lab.read_set is first

    lab.write("value", "20")
    assert lab.observe(program, seed=2) == 22
    assert lab.read_set.files[str(value)] != first.files[str(value)]


@pytest.mark.parametrize(("target", "path"), [("", "link/value"), ("sub", "link/../value")])
def test_a_file_reached_through_a_link_that_the_run_made_is_not_its_own(lab, target, path):
    value = lab.write("value", "1")
    lab.write("sub/other", "")
    program = lab.bench.python(f"""
        import os
        def solve():
            os.path.exists("link/value")
            os.symlink("{lab.outside / target}", "link")
            return int(open("{path}").read())
    """)
    settle()
    assert lab.observe(program) == 1
    first = lab.read_set
    lab.write("value", "2")
    assert lab.observe(program) == 2
    assert lab.read_set.files[str(value)] != first.files[str(value)]


def test_a_validator_s_runs_share_a_read_set_whatever_the_solution(lab):
    solver = lab.bench.shell("echo $2 | tee $1", "{solution}", "{seed}")
    validator = lab.bench.python("def solve(solution): return int(solution)")
    settle()
    read_sets = []
    for seed in (1, 22):
        lab.observe(solver, seed=seed)
        job = lab.bench.job(solver, seed=seed)
        assert lab.bench.slot.validate(validator, job, lab.execution, lab.result).objective == seed
        read_sets.append(lab.bench.slot.validator_read_set)
    assert read_sets[0] is read_sets[1]


def test_a_read_set_that_names_its_instance_serves_that_instance_alone(lab):
    first, second = lab.write("a.txt", ""), lab.write("b.txt", "")
    lab.write("a.dat", "1")
    program = lab.bench.shell(f"cat {lab.outside}/a.dat")
    settle()
    runs = [lab.bench.run(program, instance=instance)[0] for instance in (first, first, second)]
    assert runs[0].read_set is runs[1].read_set
    assert "{beside}/{stem}.dat" in runs[1].read_set.files
    assert "{beside}/a.dat" in runs[2].read_set.files


@pytest.mark.parametrize("changed", ["late/helper.py", "early/helper.py"])
def test_a_template_that_has_long_held_is_replaced_when_a_module_changes_or_is_shadowed(
    lab, monkeypatch, changed
):
    monkeypatch.setattr(observer, "_CHECKING_SHARE", 1e9)
    lab.write("early/other.py", "")
    lab.write("late/helper.py", "V = 1")
    program = lab.bench.python("import helper\ndef solve(): return helper.V")
    program = dataclasses.replace(program, env={"PYTHONPATH": f"{lab.outside}/early:{lab.outside}/late"})
    settle()
    assert [lab.observe(program) for _ in range(3)] == [1, 1, 1]
    lab.write(changed, "V = 2")
    assert lab.observe(program) == 2
