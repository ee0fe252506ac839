import os
import random
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from solverbench_worker.errors import SetupError
from solverbench_worker.reading.reader import read
from solverbench_worker.records.job import Reading


def values(result):
    return [(evaluations, value) for _, evaluations, value in result.trajectory]


def test_a_function_gets_what_it_names_and_its_parameters(bench):
    program = bench.python("""
        def solve(instance, seed, time_limit, evaluations, threads, kick, **rest):
            print(instance.read_text().split(), seed, time_limit, evaluations, threads, repr(kick), rest)
            return {"objective": 2, "moves": 5, "answer": "SAT", "note": "text", "evaluations": 8}
    """)
    execution, result = bench.run(
        program, seed=7, evaluations=9, params={"kick": np.float64(0.5), "a.b": [1]}
    )
    assert execution.stdout_text == "['3', '4', '5'] 7 60 9 1 0.5 {'a.b': [1]}\n"
    assert (result.status, result.objective, result.answer) == ("ok", 2, "SAT")
    assert (result.measures["moves"], result.measures["evaluations"]) == (5, 8)
    assert "kick=0.5" in execution.command[0]


def test_no_state_carries_over(bench):
    program = bench.python("""
        import os
        seen, file = [], open("data")
        def solve():
            seen.append(1)
            print(len(seen), file.read(), os.environ.get("LEFT"), sorted(os.listdir()))
            os.environ["LEFT"] = "1"
            open("left", "w").close()
    """, data="text")  # fmt: skip
    outputs = {bench.run(program)[0].stdout_text for _ in range(3)}
    assert outputs == {"1 text None ['algorithm.py', 'data']\n"}
    assert sorted(os.listdir(program.folder)) == ["algorithm.py", "data"]


@pytest.mark.parametrize("early", [True, False])
def test_random_and_numpy_are_seeded_whenever_they_are_imported(bench, early):
    program = bench.python(f"""
        {"import random, numpy" if early else ""}
        def solve():
            import random, numpy
            return dict(plain=random.random(), numpy=numpy.random.rand())
    """)
    for seed in (5, 2**40 + 6):
        expected = {
            "plain": random.Random(seed).random(),
            "numpy": np.random.RandomState(seed % 2**32).rand(),
        }
        assert bench.run(program, seed=seed)[1].measures == expected


@pytest.mark.parametrize("early", [True, False])
def test_a_module_called_torch_is_seeded(bench, early):
    source = f"{'import torch' if early else ''}\ndef solve():\n    import torch\n    return torch.seed"
    program = bench.python(source, **{"torch.py": "def manual_seed(n):\n    global seed\n    seed = n"})
    assert bench.run(program, seed=11)[1].objective == 11


def test_import_time_is_not_charged(bench):
    program = bench.python("""
        import time
        while time.process_time() < 0.35: pass
        def solve(): return 1
    """)
    execution, result = bench.run(program, cpu_time=0.3)
    assert result.status == "ok"
    assert execution.cpu_time < 0.1


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_multiprocessing_works_and_is_measured(bench, method):
    program = bench.python("""
        import multiprocessing, time
        def burn(n):
            end = time.process_time() + 0.1
            while time.process_time() < end: pass
            return n * n
        def solve(method):
            with multiprocessing.get_context(method).Pool(2) as pool:
                return sum(pool.map(burn, [1, 2, 3]))
    """)
    execution, result = bench.run(program, params={"method": method})
    assert (result.status, result.objective) == ("ok", 14)
    assert execution.cpu_time >= 0.3


def test_forked_processes_may_report_large_solutions_at_once(bench):
    program = bench.python("""
        import os
        def solve(report):
            for start in range(3):
                if os.fork() == 0:
                    for n in range(start, 30, 3): report(-n, solution=[n] * 30_000)
                    os._exit(0)
            for _ in range(3): os.wait()
    """)
    execution, result = bench.run(program)
    assert (result.objective, len(execution.reports)) == (-29, 30)
    assert {report.objective for report in execution.reports if report.solution} == {0, -29}


def test_a_stopped_function_keeps_its_best_even_if_it_must_be_killed(bench):
    program = bench.python("""
        import time
        def solve(report):
            tour = [1, 2]
            report(9, evaluations=1); report(4, tour, evaluations=2); report(6, evaluations=3)
            tour.clear()
            while True:
                try: time.sleep(60)
                except BaseException: pass
    """)
    execution, result = bench.run(program, time=0.3, grace=0.05)
    assert (result.status, values(result), execution.exit_code) == ("timeout", [(1, 9), (2, 4)], -9)
    assert result.measures["evaluations"] == 3
    assert execution.reports[1].solution == "[1,2]"


@pytest.mark.parametrize("setting", ["pass", "gc.set_threshold(5)", "gc.set_threshold(2000, 10, 100)"])
def test_a_function_runs_with_the_collector_as_its_module_left_it(bench, setting):
    module = f"import gc\n{setting}\ndef solve():\n    print(gc.get_threshold())\n"
    alone = subprocess.check_output([sys.executable, "-c", module + "solve()"], text=True)
    assert bench.run(bench.python(module))[0].stdout_text == alone


def test_a_value_returned_in_the_grace_period_counts(bench):
    program = bench.python("""
        import time
        def solve():
            try: time.sleep(60)
            except KeyboardInterrupt: return 3
    """)
    _, result = bench.run(program, time=0.3, grace=30)
    assert (result.status, result.objective) == ("timeout", 3)


def test_a_function_that_uses_all_of_its_time_keeps_its_value(bench):
    program = bench.python("import time\ndef solve(time_limit):\n    time.sleep(time_limit + 0.05); return 3")
    assert bench.run(program, time=0.1, grace=30)[1].objective == 3


def test_the_sense_can_be_changed_afterwards(bench):
    job = bench.job(bench.python("def solve(report):\n    for value in (5, 3, 4, 8, 1, 7): report(value)"))
    execution = bench.slot.execute(job)
    assert values(read(execution, Reading("minimize"), job.limits)) == [(None, 5), (None, 3), (None, 1)]
    assert values(read(execution, Reading("maximize"), job.limits)) == [(None, 5), (None, 8)]


@pytest.mark.parametrize("step, best", [(1, -100), (7, -98)])
def test_the_evaluation_limit_stops_the_run_and_cannot_be_swallowed(bench, step, best):
    program = bench.python("""
        import itertools
        def solve(report, step):
            for n in itertools.count(step, step):
                try: report(-n, evaluations=n)
                except: pass
    """)
    execution, result = bench.run(program, evaluations=100, params={"step": step})
    assert (execution.ended, result.status, result.objective) == ("evaluations", "ok", best)


@pytest.mark.parametrize("returned, solution", [(5, "[1]"), (2, None)])
def test_after_the_last_evaluation_only_the_reported_value_may_be_returned(bench, returned, solution):
    program = bench.python("""
        def solve(report, value):
            report(5, evaluations=10)
            return {"objective": value, "solution": [1]}
    """)
    execution, result = bench.run(program, evaluations=10, params={"value": returned})
    assert (result.status, result.objective, execution.reports[-1].solution) == ("ok", 5, solution)


def test_a_target_stops_the_clock_and_the_function(bench):
    program = bench.python("import time\ndef solve(report):\n    report(9); report(2); time.sleep(600)")
    execution, result = bench.run(program, target=3)
    assert (execution.ended, result.status, result.objective) == ("target", "ok", 2)
    assert execution.wall_time < 1


def test_only_improvements_are_stored_and_a_flood_of_them_is_bounded(bench):
    program = bench.python("""
        def solve(report, improving):
            for n in range(1, 130_001): report(-n if improving else n % 3, evaluations=n, step=n)
    """)
    execution, result = bench.run(program, params={"improving": False})
    assert len(execution.reports) <= 4
    assert result.measures["evaluations"] == result.measures["step"] == 130_000
    execution, result = bench.run(program, params={"improving": True})
    assert len(execution.reports) < 110_000
    assert values(result)[-1] == (130_000, -130_000)


@pytest.mark.parametrize(
    "body, status, detail",
    [
        ("raise ValueError('bad\\nkick')", "crash", "ValueError: bad kick"),
        ("return 1, [2]", "crash", "returned a tuple"),
        ("return {'objective': 1, 'solution': object()}", "crash", "cannot be stored"),
        ("raise SystemExit(3)", "crash", "SystemExit: 3"),
        ("import ctypes; ctypes.string_at(0)", "crash", "signal 11"),
        ("input()", "crash", "EOFError"),
        ("return float('nan')", "no_result", "nan"),
        ("print(5)", "no_result", "reported no objective"),
        ("return {'objective': 1, 'evaluations': 11}", "no_result", "past the limit of 10"),
        ("data = b'x' * 300_000_000; return 1", "memout", "limit of 100 MB"),
        ("while True: print('x' * 999)", "crash", "output limit"),
        ("return {'solution': 'x' * 2_000_000}", "crash", "output limit"),
        ("import sys; sys.stdout.close(); return float('inf')", "ok", "returned"),
        ("import os, time; os.fork() or time.sleep(600); return 1", "ok", "returned"),
    ],
)
def test_each_way_of_ending_has_a_clear_status(bench, body, status, detail):
    program = bench.python(f"def solve():\n    {body}")
    reading = Reading("minimize", required=("objective",))
    _, result = bench.run(program, reading=reading, memory=100_000_000, output=1_000_000, evaluations=10)
    assert (result.status, detail in result.detail) == (status, True), result.detail


def test_a_traceback_shows_only_the_user_s_code(bench):
    execution, _ = bench.run(bench.python("def solve():\n    1 / 0"))
    assert 'algorithm.py", line 2' in execution.stderr_text
    assert "solverbench_worker" not in execution.stderr_text


def test_a_process_started_at_import_is_neither_charged_nor_killed(bench):
    program = bench.python("""
        import os, subprocess
        server = subprocess.Popen(["sleep", "600"])
        def solve(): return server.pid
    """)
    assert bench.alive([int(bench.run(program)[1].objective)])


def test_inspect_names_the_arguments_through_a_decorator(bench):
    program = bench.python("""
        import functools
        def search(instance, kick=2, *rest, depth, **more): ...
        solve = functools.wraps(search)(lambda *a, **k: None)
    """)
    assert bench.slot.inspect(program) == ["instance", "kick", "depth", "**"]
    assert bench.slot.required_arguments(program) == ["instance", "depth"]


@pytest.mark.parametrize(
    "source, name, cause",
    [
        ("", "absent:solve", "No module named 'absent'"),
        ("", "algorithm:solve", "has no function 'solve'"),
        ("", "algorithm", "module:function"),
        ("", "select:solve", "one of Python's own modules"),
        ("solve = 3", "algorithm:solve", "not a function"),
        ("\nimport absent", "algorithm:solve", "algorithm.py, line 2: ModuleNotFoundError"),
        ("def solve(:", "algorithm:solve", "SyntaxError"),
        ("raise SystemExit(2)", "algorithm:solve", "SystemExit"),
        ("import os; os.abort()", "algorithm:solve", "died during the import"),
        ("while True: print('x' * 99_999)", "algorithm:solve", "__main__"),
        ("def solve(a, /): ...", "algorithm:solve", "positional-only"),
    ],
)
def test_a_program_that_cannot_be_loaded_says_why(bench, source, name, cause):
    with pytest.raises(SetupError, match=cause):
        bench.slot.inspect(replace(bench.python(source, **{"select.py": ""}), python=name))


def test_the_function_in_the_manual_runs(bench):
    page = (Path(__file__).parents[3] / "docs/how-to/wrap-a-solver.md").read_text()
    program = bench.python(page.split("```python")[1].split("```")[0], "search")
    _, result = bench.run(program, evaluations=500, params={"step": 0.5})
    assert (result.status, result.measures["evaluations"]) == ("ok", 500)
    assert result.objective < 1
