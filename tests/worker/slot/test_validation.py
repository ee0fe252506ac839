import sys
from dataclasses import replace

import pytest

from solverbench_worker.errors import CampaignFault, SetupError
from solverbench_worker.reading.trajectory import agree
from solverbench_worker.records.execution import Execution
from solverbench_worker.records.job import Reading

TOTAL = """
def solve(instance, solution):
    assert instance.read_text() == "3 4 5\\n"
    items = [int(word) for word in solution.split()] if isinstance(solution, str) else solution
    if min(items) < 0:
        raise ValueError("a negative item")
    return sum(items)
"""
AWK = "$1 < 0 { exit 1 } { total += $1 } END { print total }"


def validated(bench, validator, program, **options):
    options = {"reading": Reading("minimize", required=("objective",)), **options}
    execution, result = bench.run(program, **options)
    stored = Execution.from_bytes(execution.to_bytes())
    return bench.slot.validate(validator, bench.job(program, **options), stored, result)


def writing(bench, claims, items, then=":"):
    script = f'printf "%s\\n" {items} > "$1"; printf "%s\\n" {claims}; {then}'
    return bench.shell(script, "{solution}")


@pytest.mark.parametrize("kind", ["python", "command"])
@pytest.mark.parametrize(
    "claims, items, status, objective, detail",
    [
        ("9 7", "3 4", "ok", 7, ""),
        ("7.0000001", "3 4", "ok", 7, ""),
        ("", "3 4", "ok", 7, ""),
        ("6", "3 4", "invalid", None, "claimed 6, but its solution has 7"),
        ("8", "3 4", "invalid", None, "claimed 8"),
        ("7 6", "3 4", "invalid", None, "claimed 6"),
        ("1", "-3 4", "invalid", None, "rejected"),
    ],
)
def test_the_validator_recomputes_the_objective(bench, kind, claims, items, status, objective, detail):
    validator = bench.python(TOTAL) if kind == "python" else bench.command("awk", AWK, "{solution}")
    result = validated(bench, validator, writing(bench, claims, items))
    assert (result.status, result.objective) == (status, objective)
    assert detail in result.detail
    assert [value for _, _, value in result.trajectory][-1:] == [objective] * (objective is not None)


@pytest.mark.parametrize(
    "body, status, objective",
    [
        ("return dict(objective=7, solution=numpy.array([3, 4]))", "ok", 7),
        ("return dict(solution={3, 4})", "ok", 7),
        ("report(7, (3, 4)); report(9, [9]); return 7", "ok", 7),
        ("report(1); return dict(objective=7, solution='3 4')", "ok", 7),
        ("return dict(objective=6, solution=[3, 4])", "invalid", None),
        ("return 7", "invalid", None),
        ("return dict(objective=7, solution=[3, 4], evaluations=11)", "no_result", None),
        ("report(7, [3, 4]); time.sleep(600)", "timeout", 7),
        ("report(7, [3, 4]); report(6, [3, 4]); time.sleep(600)", "invalid", None),
        ("report(7); time.sleep(600)", "timeout", None),
        ("report(7, [-1]); 1 / 0", "crash", None),
    ],
)
def test_a_function_scores_only_what_its_solution_proves(bench, body, status, objective):
    program = bench.python(f"import time{', numpy' * ('numpy' in body)}\ndef solve(report):\n    {body}")
    result = validated(
        bench, bench.python(TOTAL), program, time=0.3 if "sleep" in body else 60, evaluations=10
    )
    assert (result.status, result.objective) == (status, objective)


@pytest.mark.parametrize(
    "claims, status, objective", [("9 7 5", "timeout", 7), ("9", "timeout", 7), ("5", "invalid", None)]
)
def test_a_command_may_be_stopped_between_reporting_and_saving(bench, claims, status, objective):
    program = writing(bench, claims, "3 4", then="exec sleep 600")
    result = validated(bench, bench.python(TOTAL), program, time=0.4)
    assert (result.status, result.objective) == (status, objective)


@pytest.mark.parametrize(
    "value, status",
    [
        ("True", "ok"),
        ("False", "invalid"),
        ("None", "invalid"),
        ("float('nan')", "invalid"),
        ("dict(feasible=False)", "invalid"),
        ("dict(objective=1, slack=2)", "ok"),
        ("solution_file.read_text() == '1\\n' and stdout.read_text() == '1\\n'", "ok"),
    ],
)
def test_what_a_python_validator_may_return(bench, value, status):
    validator = bench.python(f"def solve(solution_file, stdout): print(99); return {value}")
    result = validated(bench, validator, writing(bench, "1", "1"))
    assert (result.status, result.objective) == (status, 1 if status == "ok" else None)
    assert ("slack" in result.measures) == ("slack" in value)


@pytest.mark.parametrize(
    "source, cause",
    [
        ("import absent", "No module named"),
        ("def solve(solution): import absent", "No module named"),
        ("def solve(solution): return totl", "NameError"),
        ("def solve(solution): return 'yes'", "returned a str"),
        ("def solve(tour): return 1", "not tour"),
    ],
)
def test_a_broken_validator_is_not_the_solver_s_fault(bench, source, cause):
    with pytest.raises(SetupError, match=cause):
        validated(bench, bench.python(source), writing(bench, "1", "1"))


@pytest.mark.parametrize("script", ["no-such-checker", "echo 'ModuleNotFoundError: x' >&2; exit 1"])
def test_nor_is_a_broken_command(bench, script):
    with pytest.raises(SetupError, match="validator is at fault"):
        validated(bench, bench.shell(script, "{solution}"), writing(bench, "1", "1"))


@pytest.mark.parametrize("kind", ["python", "command"])
@pytest.mark.parametrize(
    "body, rejects, is_rejection",
    [
        ("int('x')", None, True),
        ("json.loads('[')", None, True),
        ("assert False, 'KeyError: no'", None, True),
        ("sys.exit(3)", None, True),
        ("dict()['b']", None, False),
        ("1 / 0", ("KeyError",), False),
        ("dict()['b']", ("LookupError",), True),
        ("raise Infeasible('two\\nValueError: lines')", None, False),
        ("raise Infeasible('no')", ("check.Infeasible",), True),
        ("os.abort()", None, False),
    ],
)
def test_only_some_exceptions_reject_and_the_rest_show_the_bug(bench, kind, body, rejects, is_rejection):
    source = f"import json, os, sys\nclass Infeasible(Exception): pass\ndef solve(solution):\n    {body}\n"
    script = (
        sys.executable,
        "-S",
        "-c",
        f"{source}solve(0)",
        "{solution}",
    )
    validator = bench.python(source) if kind == "python" else bench.command(*script)
    solver, reading = writing(bench, "1", "42"), Reading("minimize", rejects=rejects)
    if is_rejection:
        assert validated(bench, validator, solver, reading=reading).status == "invalid"
        return
    with pytest.raises(CampaignFault, match=r"(?s)validator is at fault.*the solution.*\n    42") as fault:
        validated(bench, validator, solver, reading=reading)
    assert ("in solve" in str(fault.value)) == ("abort" not in body)


def test_the_validator_is_outside_the_run_s_limits(bench):
    validator = bench.python("import time\ndef solve(): data = b'x' * 50_000_000; time.sleep(0.2); return 1")
    job = bench.job(writing(bench, "1", "1"))
    execution, result = bench.run(job.program)
    tight = replace(job, limits=replace(job.limits, time=0.1, memory=10_000_000))
    assert bench.slot.validate(validator, tight, execution, result) == result


def test_an_unsat_answer_needs_no_solution(bench):
    program = bench.command("echo", '{"answer": "UNSAT"}')
    assert validated(bench, bench.python(TOTAL), program, reading=Reading()).status == "ok"


@pytest.mark.parametrize(
    "claimed, actual, same",
    [
        (12.35, 12.3456, True),
        (1.23457e6, 1234567.0, True),
        (0.30000000000000004, 0.3, True),
        (1e-12, 0.0, True),
        (12345677.0, 12345678.0, False),
        (12.0, 12.3456, False),
        (float("inf"), 1e308, False),
    ],
)
def test_rounding_is_no_false_claim(claimed, actual, same):
    assert agree(claimed, actual) is same
