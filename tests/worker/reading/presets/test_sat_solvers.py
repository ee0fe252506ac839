"""Against the real solvers."""

from pathlib import Path

import pytest

from solverbench_worker.errors import CampaignFault, SetupError
from solverbench_worker.reading import presets
from solverbench_worker.reading.parsing import clean
from solverbench_worker.records.job import Program, Reading
from support.solvers import formula, run, solve

SOLVERS = ["minisat", "cadical", "picosat", "cryptominisat", "kissat"]
CHECKER = Program(Path(__file__).parents[4] / "examples/sat", python="check:satisfies")
EASY, UNSATISFIABLE, HARD = formula(100, 300), formula(120, 600), formula(600, 2700)


@pytest.mark.parametrize("name", SOLVERS)
@pytest.mark.parametrize("clauses, answer", [(300, "SAT"), (600, "UNSAT")])
def test_answers_with_models_that_hold(bench, name, clauses, answer):
    result = solve(bench, name, formula(100, clauses), validator=CHECKER, seed=0)
    assert (result.status, result.answer) == ("ok", answer), result.detail
    assert result.measures["decisions"] > 0 or name == "kissat"  # whose preprocessing settles these


@pytest.mark.parametrize("name", SOLVERS)
def test_a_formula_that_needs_no_search_has_no_conflicts(bench, name):
    result = solve(bench, name, "p cnf 2 2\n1 2 0\n-1 0\n", required=("conflicts", "decisions"))
    assert (result.status, result.measures["conflicts"]) == ("ok", 0)


def test_a_false_model_is_invalid(bench):
    bench.instance.write_text("p cnf 2 2\n1 0\n2 0\n")
    for model in ("1 -2 0", "1 2 -2 0"):
        program = bench.shell(f"echo s SATISFIABLE; echo v {model}; exit 10")
        reading = Reading(preset="cadical")
        execution, result = bench.run(program, reading=reading)
        checked = bench.slot.validate(CHECKER, bench.job(program, reading=reading), execution, result)
        assert (result.status, checked.status) == ("ok", "invalid")


@pytest.mark.parametrize("name", SOLVERS)
def test_a_stopped_solver_has_no_answer_whatever_its_exit_status(bench, name):
    result = solve(bench, name, HARD, time=0.2, grace=0.2)
    assert (result.status, result.answer) == ("timeout", None)


@pytest.mark.parametrize("name", SOLVERS)
@pytest.mark.parametrize("text", [None, "not an instance\n"])
def test_a_missing_or_broken_instance_is_never_solved(bench, name, text):
    result = solve(bench, name, text, time=2)
    assert result.status != "ok" and result.answer is None


@pytest.mark.parametrize(
    "name, text",
    [
        *((name, UNSATISFIABLE) for name in ("minisat", "picosat", "cryptominisat")),
        ("cadical", formula(170, 760)),
        ("kissat", formula(170, 760)),
    ],
    ids=lambda value: value[:7],
)
def test_the_seed_changes_the_search_and_repeats_it(bench, name, text):
    counts = [solve(bench, name, text, seed=seed).measures["decisions"] for seed in (0, 1, 2, 0)]
    assert counts[0] == counts[3]
    assert len(set(counts)) > 1


@pytest.mark.parametrize(
    "name, params",
    [
        ("minisat", {"cpu-lim": 1}),
        ("cadical", {"t": 1}),
        ("picosat", {"L": 1}),
        ("cryptominisat", {"maxtime": 0.2}),
        ("kissat", {"time": 1}),
    ],
)
def test_its_own_time_limit_is_a_timeout(bench, name, params):
    result = solve(bench, name, HARD, params=params)
    assert (result.status, result.answer, result.detail) == ("timeout", None, "stopped at its own time limit")


@pytest.mark.parametrize(
    "name, params",
    [
        ("cadical", {"c": 10, "t": 50}),
        ("picosat", {"l": 10}),
        ("cryptominisat", {"maxconfl": 10}),
        ("kissat", {"conflicts": 10}),
    ],
)
def test_another_limit_of_its_own_is_no_result(bench, name, params):
    assert solve(bench, name, HARD, params=params).status == "no_result"


@pytest.mark.parametrize(
    "name, settings",
    [
        ("minisat", [{"var-decay": 0.7}, {"luby": False}, {"rnd-init": False}]),
        ("cadical", [{"reduceint": 20}, {"phase": False}]),
        ("picosat", [{"i": 1}]),
        ("cryptominisat", [{"polar": "true"}, {"presimp": False}]),
        ("kissat", [{"restartint": 50}, {"phase": False}, {"plain": True}]),
    ],
)
def test_each_form_of_parameter_changes_the_search(bench, name, settings):
    def searched(params):
        result = solve(bench, name, UNSATISFIABLE, params=params)
        assert result.answer == "UNSAT"
        return result.measures

    default = searched({})
    for params in settings:
        assert searched(params) != default, params


@pytest.mark.parametrize(
    "name, params, shown",
    [
        ("minisat", {"bogus": 1}, "Unknown flag"),
        ("minisat", {"rinc": 0}, "too small"),
        ("minisat", {"rfirst": 1.5}, "-rfirst=1.5"),
        ("cadical", {"bogus": 1}, "invalid option"),
        ("cadical", {"restartint": 0}, "given --restartint=0, but used 1"),
        ("picosat", {"bogus": True}, "unknown command line option"),
        ("picosat", {"i": 7}, "invalid argument"),
        ("picosat", {"i": 0}, "ignores -i 0"),
        ("picosat", {"l": "many"}, "-l many"),
        ("cryptominisat", {"bogus": 1}, "unrecognised option"),
        ("cryptominisat", {"maxconfl": "x"}, "is invalid"),
        ("cryptominisat", {"restart": "zz"}, "unknown restart"),
        ("kissat", {"bogus": 1}, "invalid long option"),
        ("kissat", {"restartint": 0}, "invalid long option"),
    ],
)
def test_a_parameter_that_does_not_arrive_is_a_fault_of_the_set_up(bench, name, params, shown):
    with pytest.raises(CampaignFault, match=f"^{name} .*{shown}"):
        solve(bench, name, EASY, params=params)


@pytest.mark.parametrize(
    "name, params, word",
    [
        ("cadical", {"plain": True}, "--elim=false"),
        ("cadical", {"unsat": True, "sat": False}, "--stabilize=false"),
        ("cadical", {"P": 1}, "'-P1'"),
        ("picosat", {"plain": True, "partial": True}, "s SATISFIABLE"),
        ("kissat", {"sat": True}, "--restartint=50"),
    ],
)
def test_options_of_other_forms_are_taken(bench, name, params, word):
    execution, result = run(bench, name, EASY, params=params)
    assert result.answer == "SAT" and word in clean(execution.stdout).data.decode()


def test_kissat_is_given_the_time_limit(bench):
    execution, result = run(bench, "kissat", HARD, time=1, grace=30)
    assert "--time=1" in execution.command
    assert result.status == "timeout" and result.measures["conflicts"] > 0


def test_an_unknown_preset_lists_the_known():
    with pytest.raises(SetupError, match="cadical, cbc"):
        presets.get("gurobi")
