"""Against the real solvers."""

import itertools
import random
from pathlib import Path

import pytest

from solverbench_worker.errors import SetupError
from solverbench_worker.reading import presets
from solverbench_worker.records.job import Program, Reading

SAT_SOLVERS = ["minisat", "cadical", "picosat", "cryptominisat"]
MIP_SOLVERS = ["cbc", "glpsol"]
CHECKER = Program(Path(__file__).parents[3] / "examples/sat", python="check:satisfies")


def formula(variables, clauses):
    draw = random.Random(1)
    rows = (
        [v * draw.choice((1, -1)) for v in draw.sample(range(1, variables + 1), 3)] for _ in range(clauses)
    )
    return f"p cnf {variables} {clauses}\n" + "".join(f"{a} {b} {c} 0\n" for a, b, c in rows)


def knapsack(items, rows, sign=1):
    """An LP file, and a function that finds its optimum by trying everything."""
    draw = random.Random(1)
    weights = [[draw.randint(1, 1000) for _ in range(items)] for _ in range(rows)]
    values = [sum(column) // rows + draw.randint(1, 500) for column in zip(*weights, strict=True)]

    def terms(numbers):
        return "".join(f" {number:+} x{index}\n" for index, number in enumerate(numbers))

    def optimum():
        choices = itertools.product((0, 1), repeat=items)
        fitting = (c for c in choices if all(sum(itertools.compress(w, c)) <= sum(w) // 2 for w in weights))
        return sign * max(sum(itertools.compress(values, choice)) for choice in fitting)

    text = f"{'Maximize' if sign > 0 else 'Minimize'}\n obj: {terms(sign * value for value in values)}Subject To\n"
    text += "".join(f" c{index}: {terms(row)} <= {sum(row) // 2}\n" for index, row in enumerate(weights))
    return text + "Binary\n" + "".join(f" x{index}\n" for index in range(items)) + "End\n", optimum


def solve(bench, name, text, sense=None, suffix=None, required=(), validator=None, **options):
    instance = bench.folder / f"an instance{suffix or ('.cnf' if name in SAT_SOLVERS else '.lp')}"
    if text is not None:
        instance.write_text(text)
    options |= {"instance": instance, "reading": Reading(sense, preset=name, required=required)}
    program = bench.command(*presets.get(name).command)
    execution, result = bench.run(program, **options)
    return (
        bench.slot.validate(validator, bench.job(program, **options), execution, result)
        if validator
        else result
    )


@pytest.mark.parametrize("name", SAT_SOLVERS)
@pytest.mark.parametrize("clauses, answer", [(300, "SAT"), (600, "UNSAT")])
def test_sat_answers_with_models_that_hold(bench, name, clauses, answer):
    result = solve(bench, name, formula(100, clauses), validator=CHECKER, seed=0)
    assert (result.status, result.answer) == ("ok", answer), result.detail
    assert result.measures["decisions"] > 0


def test_a_false_model_is_invalid(bench):
    bench.instance.write_text("p cnf 2 2\n1 0\n2 0\n")
    for model in ("1 -2 0", "1 2 -2 0"):
        program = bench.shell(f"echo s SATISFIABLE; echo v {model}; exit 10")
        reading = Reading(preset="cadical")
        execution, result = bench.run(program, reading=reading)
        job = bench.job(program, reading=reading)
        assert (result.status, bench.slot.validate(CHECKER, job, execution, result).status) == (
            "ok",
            "invalid",
        )


@pytest.mark.parametrize("name", SAT_SOLVERS)
def test_a_stopped_sat_solver_has_no_answer_whatever_its_exit_status(bench, name):
    result = solve(bench, name, formula(600, 2700), time=0.2, grace=0.2)
    assert (result.status, result.answer) == ("timeout", None)


@pytest.mark.parametrize("name", SAT_SOLVERS + MIP_SOLVERS)
@pytest.mark.parametrize("text", [None, "not an instance\n"])
def test_a_missing_or_broken_instance_is_never_solved(bench, name, text):
    result = solve(bench, name, text, time=2)
    assert result.status != "ok"
    assert (result.answer, result.objective) == (None, None)


def set_cover():
    draw = random.Random(1)
    names = [f"x{index}" for index in range(50)]
    rows = "".join(f" c{row}: {' + '.join(draw.sample(names, 4))} >= 1\n" for row in range(110))
    return f"Minimize\n obj: {' + '.join(names)}\nSubject To\n{rows}Binary\n {' '.join(names)}\nEnd\n"


@pytest.mark.parametrize(
    "name, text, measure, switches",
    [
        ("minisat", formula(120, 600), "decisions", ()),
        ("picosat", formula(120, 600), "decisions", ()),
        ("cadical", formula(170, 760), "decisions", ()),
        ("cryptominisat", formula(120, 600), "decisions", ()),
        ("cbc", set_cover(), "iterations", ("-maxNodes", "20", "-cuts", "off")),
    ],
    ids=lambda value: value if value in presets.PRESETS else "",
)
def test_the_seed_changes_the_search_and_repeats_it(bench, name, text, measure, switches):
    counts = [
        solve(bench, name, text, seed=seed, switches=switches).measures[measure] for seed in (0, 1, 2, 0)
    ]
    assert counts[0] == counts[3]
    assert len(set(counts)) > 1


@pytest.mark.parametrize("name", MIP_SOLVERS)
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("sense", ["minimize", "maximize"])
def test_the_optimum_has_the_instance_s_sign_whatever_the_campaign_says(bench, name, sign, sense):
    text, optimum = knapsack(12, 3, sign)
    result = solve(bench, name, text, sense)
    assert (result.status, result.answer) == ("ok", "OPTIMAL")
    assert result.objective == result.measures["bound"] == optimum()


@pytest.mark.parametrize("name", MIP_SOLVERS)
@pytest.mark.parametrize(
    "model, answer, objective",
    [
        ("x + y\nSubject To\n c: x + 2 y <= 3.5\n d: x <= 1", "OPTIMAL", 2.25),
        ("x + y\nSubject To\n c: x + y <= 3.5\n d: x + y >= 10", "INFEASIBLE", None),
        ("x + y\nSubject To\n c: x - y <= 3.5", "UNBOUNDED", None),
        ("x\nSubject To\n c: x + y >= 3\nBinary\n x\n y", "INFEASIBLE", None),
        ("x\nSubject To\n c: 2 x + 2 y = 1\nBinary\n x\n y", "INFEASIBLE", None),
        ("x + y\nSubject To\n c: 2 x + 2 y <= 3\nGeneral\n x\n y", "OPTIMAL", 1),
    ],
)
def test_small_models(bench, name, model, answer, objective):
    result = solve(bench, name, f"Maximize\n obj: {model}\nEnd\n", "maximize")
    assert (result.status, result.objective) == ("ok", objective)
    assert result.answer.startswith(answer)


@pytest.mark.parametrize("name", MIP_SOLVERS)
def test_mps_files(bench, name):
    text = "NAME t\nROWS\n N obj\n G c\nCOLUMNS\n    x         obj       2\n    x         c         1\n"
    result = solve(bench, name, text + "RHS\n    rhs       c         3\nENDATA\n", "minimize", ".MPS")
    assert (result.answer, result.objective) == ("OPTIMAL", 6)


@pytest.mark.parametrize("name", MIP_SOLVERS)
def test_a_stopped_mip_solver_keeps_its_incumbent(bench, name):
    result = solve(bench, name, knapsack(100, 30)[0], "maximize", cpu_time=0.6, grace=30)
    assert (result.status, result.answer) == ("timeout", "FEASIBLE")
    values = [value for _, _, value in result.trajectory]
    assert 0 < values[0] <= values[-1] == result.objective <= result.measures.get("bound", result.objective)


def test_a_solver_s_own_limit_is_not_a_solved_instance(bench):
    text = knapsack(60, 20)[0]
    assert solve(bench, "cbc", text, "maximize", switches=("-sec", "0.05")).status == "timeout"
    assert solve(bench, "glpsol", text, "maximize", switches=("--tmlim", "0")).status == "timeout"
    nodes = ("-maxNodes", "1", "-cuts", "off")
    assert solve(bench, "cbc", text, "maximize", switches=nodes).status == "no_result"
    assert solve(bench, "cbc", text, "maximize", switches=nodes, required=("objective",)).status == "ok"


def test_an_unknown_preset_lists_the_known():
    with pytest.raises(SetupError, match="cadical, cbc"):
        presets.get("gurobi")
