"""Against the real solvers."""

import gzip
import os

import pytest

from solverbench_worker.errors import CampaignFault, SetupError
from solverbench_worker.reading import presets
from solverbench_worker.reading.reader import read
from solverbench_worker.records.execution import Execution, Output
from solverbench_worker.records.job import Limits, Reading
from solverbench_worker.slot.slot import Slot
from support.solvers import knapsack, mps, run, set_cover, solve

SOLVERS = ["cbc", "glpsol", "highs", "scip"]
HARD = knapsack(60, 20)[0]
LINEAR = "x + y\nSubject To\n c: x + 2 y <= 3.5\n d: x <= 1"
INFEASIBLE = "x + y\nSubject To\n c: x + y <= 3.5\n d: x + y >= 10"
UNBOUNDED = "x + y\nSubject To\n c: x - y <= 3.5\n d: x - 2 y <= 1"


def maximise(model):
    return f"Maximize\n obj: {model}\nEnd\n"


@pytest.mark.parametrize("name", SOLVERS)
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("sense", ["minimize", "maximize"])
def test_the_optimum_has_the_instance_s_sign_whatever_the_campaign_says(bench, name, sign, sense):
    text, optimum = knapsack(12, 3, sign)
    result = solve(bench, name, text, sense, required=presets.get(name).effort)
    assert (result.status, result.answer, result.measures["mip_gap"]) == ("ok", "OPTIMAL", 0)
    assert result.objective == result.measures["bound"] == pytest.approx(optimum(), abs=1e-6)


@pytest.mark.parametrize("name", SOLVERS)
@pytest.mark.parametrize(
    "model, truth, objective",
    [
        (LINEAR, "OPTIMAL", 2.25),
        (INFEASIBLE, "INFEASIBLE", None),
        (UNBOUNDED, "UNBOUNDED", None),
        ("x\nSubject To\n c: x + y >= 3\nBinary\n x\n y", "INFEASIBLE", None),
        ("x\nSubject To\n c: 2 x + 2 y = 1\nBinary\n x\n y", "INFEASIBLE", None),
        ("x + y\nSubject To\n c: 2 x + 2 y <= 3\nGeneral\n x\n y", "OPTIMAL", 1),
        ("x\nSubject To\n c: x <= 3\nGeneral\n x", "OPTIMAL", 3),
        (UNBOUNDED + "\nGeneral\n x\n y", "UNBOUNDED", None),
        # Its relaxation is unbounded.
        ("z - w\nSubject To\n c: 2 x + 2 y = 3\n d: z - w + x >= 1\nGeneral\n x\n y", "INFEASIBLE", None),
    ],
)
def test_small_models(bench, name, model, truth, objective):
    result = solve(bench, name, maximise(model), "maximize", required=("nodes",))
    assert (result.status, result.objective, result.measures.get("bound")) == ("ok", objective, objective)
    undecided = objective is None and model not in (INFEASIBLE, UNBOUNDED)
    assert result.answer == truth or (undecided and result.answer == "INFEASIBLE_OR_UNBOUNDED")


@pytest.mark.parametrize("name", SOLVERS)
@pytest.mark.parametrize("text", [None, "not an instance\n"])
def test_a_missing_or_broken_instance_is_never_solved(bench, name, text):
    result = solve(bench, name, text)
    assert result.status != "ok"
    assert (result.answer, result.objective) == (None, None)


@pytest.mark.parametrize("name", SOLVERS)
@pytest.mark.parametrize(
    "text, objective",
    [
        (mps(), 3),
        (mps("OBJSENSE\n    MAX"), 9),
        (mps("* a comment\nOBJSENSE\n    MAXIMIZE").replace("\n", "\r\n"), 9),
        (mps("OBJSENSE MAX"), 9),
        (mps("OBJSENSE\n    MIN"), 3),
        (mps("OBJSENSE MIN"), 3),
        (mps("OBJSENSE\n    MAX", row="LIM 1", column="X 1"), 9),
        (
            "NAME M\nROWS\n N COST\n G a_long_row\nCOLUMNS\n x COST 3 a_long_row 1\nRHS\n R a_long_row 2\nENDATA\n",
            6,
        ),
    ],
    ids=["plain", "max", "windows", "one line", "min", "min on one line", "spaces", "free"],
)
def test_mps_files(bench, name, text, objective):
    if name == "highs" and "LIM 1" in text:  # it cannot read a sense in the fixed layout
        text, objective = mps(row="LIM 1", column="X 1"), 3
    result = solve(bench, name, text, suffix=".mps")
    assert (result.answer, result.objective) == ("OPTIMAL", objective), result.detail


@pytest.mark.parametrize("name", ["cbc", "glpsol"])
def test_a_packed_mps_file_with_a_blank_name(bench, name):
    packed = gzip.compress(mps("OBJSENSE MAX", bound_set="").encode())
    assert solve(bench, name, packed, suffix=".MPS.gz").objective == 9


def test_a_command_of_the_user_s_that_makes_cbc_minimise_a_maximisation_is_refused(bench):
    text = mps("OBJSENSE\n    MAX")
    with pytest.raises(CampaignFault, match="put -max before -solve"):
        solve(bench, "cbc", text, suffix=".mps", command=("cbc", "{instance}", "-solve"))
    assert (
        solve(bench, "cbc", text, suffix=".mps", command=("cbc", "{instance}", "-max", "-solve")).objective
        == 9
    )


@pytest.mark.parametrize("line, objective", [("", -7), ("Coin0009I Switching back to maximization to", 7)])
def test_a_killed_cbc_s_incumbent_takes_its_sign_from_the_log(line, objective):
    log = Output(f"{line}\nCbc0012I Integer solution of -7 found by pump\n".encode())
    killed = Execution(("cbc",), "time", -9, stdout=log)
    assert read(killed, Reading(preset="cbc"), Limits(time=1)).objective == objective


@pytest.mark.parametrize("method", ["dual", "interior", "exact", "xcheck", "nopresol"])
def test_every_method_of_glpsol_gives_its_result(bench, method):
    def solved(text):
        return solve(bench, "glpsol", text, "maximize", params={method: True})

    for text, objective in (
        (maximise(LINEAR), 2.25),
        (knapsack(12, 3)[0].split("Binary")[0] + "End\n", None),
    ):
        objective = objective or solve(bench, "cbc", text).objective
        result = solved(text)
        assert (result.status, result.answer) == ("ok", "OPTIMAL")
        assert result.objective == pytest.approx(objective, rel=1e-7)
    for model, truth in ((INFEASIBLE, "INFEASIBLE"), (UNBOUNDED, "UNBOUNDED")):
        result = solved(maximise(model))
        assert (result.status, result.objective) == ("ok", None)
        assert result.answer in (truth, "INFEASIBLE_OR_UNBOUNDED")


@pytest.mark.parametrize(
    "name, params",
    [
        ("cbc", {"ratioGap": 0.05}),
        ("glpsol", {"mipgap": 0.05}),
        ("highs", {"mip_rel_gap": 0.05}),
        ("scip", {"limits/gap": 0.05}),
    ],
)
def test_a_stop_at_a_gap_is_not_optimal(bench, name, params):
    execution, result = run(bench, name, HARD, "maximize", params=params, required=("objective",))
    bound = result.measures["bound"]
    assert (result.status, result.answer) == ("ok", "FEASIBLE")
    assert result.objective < bound < 1.05 * result.objective
    assert result.measures["mip_gap"] == pytest.approx(100 * (bound / result.objective - 1))
    assert read(execution, Reading("maximize", preset=name), Limits()).status == "no_result"


@pytest.mark.parametrize(
    "name, params", [("cbc", {"maxNodes": 3}), ("highs", {"mip_max_nodes": 1}), ("scip", {"limits/nodes": 3})]
)
def test_a_limit_on_nodes_arrives_and_solves_nothing(bench, name, params):
    result = solve(bench, name, HARD, "maximize", params=params)
    assert (result.status, result.answer) == ("no_result", "FEASIBLE")
    assert result.measures["nodes"] == next(iter(params.values()))


@pytest.mark.parametrize("name", SOLVERS)
def test_an_interrupted_solver_keeps_its_incumbent_and_a_bound(bench, name):
    # With no limit on the wall time, none is told one, and so waited for until half of the grace has passed.
    result = solve(bench, name, knapsack(100, 30)[0], "maximize", time=None, cpu_time=0.6, grace=30)
    assert (result.status, result.answer) == ("timeout", "FEASIBLE")
    values = [value for _, _, value in result.trajectory]
    assert values[0] <= values[-1] == result.objective < result.measures["bound"] < 1.5 * result.objective


@pytest.mark.parametrize(
    "name, summary",
    [("glpsol", "TIME LIMIT EXCEEDED"), ("highs", "Time limit reached"), ("scip", "SCIP Status")],
)
def test_at_the_time_limit_there_is_a_final_bound(bench, name, summary):
    execution, result = run(bench, name, knapsack(100, 30)[0], "maximize", time=1, grace=30)
    assert summary in execution.stdout_text
    assert (result.status, result.answer) == ("timeout", "FEASIBLE")
    assert result.measures["bound"] > result.objective and "nodes" in result.measures


@pytest.mark.parametrize(
    "name, params", [("cbc", {"sec": 0.05}), ("glpsol", {"tmlim": 0}), ("scip", {"limits/time": 0.01})]
)
def test_its_own_time_limit_is_a_timeout(bench, name, params):
    assert solve(bench, name, HARD, "maximize", params=params).status == "timeout"


@pytest.mark.parametrize(
    "name, params, measure",
    [
        ("cbc", {"maxNodes": 20, "cuts": False}, "iterations"),
        ("highs", {"mip_max_nodes": 1}, "iterations"),
        ("scip", {"limits/nodes": 2}, "bound"),
    ],
)
def test_the_seed_changes_the_search_and_repeats_it(bench, name, params, measure):
    counts = [
        solve(bench, name, set_cover(), seed=seed, params=params).measures[measure] for seed in (0, 1, 0)
    ]
    assert counts[0] == counts[2] != counts[1]


@pytest.mark.parametrize(
    "name, params, echo",
    [
        ("cbc", {"cuts": False}, "Option for cutsOnOff changed from on to off"),
        ("cbc", {"barrier": True}, "Complementarity"),
        ("glpsol", {"cuts": True, "fpump": False}, "Gomory's cuts enabled"),
        ("glpsol", {"intopt": False}, "OPTIMAL LP SOLUTION FOUND\nGLPK Integer Optimizer"),
        ("highs", {"presolve": False, "mip_detect_symmetry": False}, 'Set option presolve to "off"'),
        (
            "scip",
            {"presolving/maxrounds": 0, "lp/pricing": "d", "visual/vbcfilename": "tree"},
            "presolving (0 rounds",
        ),
    ],
)
def test_parameters_arrive(bench, name, params, echo):
    text, optimum = knapsack(12, 3)
    execution, result = run(bench, name, text, "maximize", params=params)
    assert echo in execution.stdout_text
    assert (result.answer, result.objective) == ("OPTIMAL", pytest.approx(optimum()))
    assert result.trajectory[-1][2] == max(value for _, _, value in result.trajectory)


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
@pytest.mark.parametrize(
    "name, echo",
    [("cbc", "threads was changed from 0 to 2"), ("highs", "threads to 2"), ("scip", "Using 2 threads")],
)
def test_threads_arrive(bench, name, echo):
    text, optimum = knapsack(12, 3)
    with Slot(tuple(sorted(os.sched_getaffinity(0))[:2])) as slot:
        execution, result = run(type(bench)(slot, bench.folder), name, text, "maximize", threads=2)
    assert echo in execution.stdout_text
    assert (result.answer, result.objective) == ("OPTIMAL", pytest.approx(optimum()))


@pytest.mark.parametrize(
    "name, params, shown",
    [
        ("cbc", {"bogus": 3}, "No match for bogus"),
        ("cbc", {"ma": 3}, "Multiple matches"),
        ("cbc", {"cuts": "maybe"}, "Possible options"),
        ("cbc", {"maxNodes": -5}, "valid range"),
        ("cbc", {"maxNodes": 2.5}, "illegal for integer"),
        ("glpsol", {"bogus": True}, "Invalid option"),
        ("glpsol", {"tmlim": 0.5}, "Invalid time limit"),
        ("glpsol", {"cuts": 3}, "Only one input"),
        ("glpsol", {"interior": True}, "not able to solve MIP"),
        ("highs", {"bogus": 1}, "is unknown"),
        ("highs", {"mip_rel_gap": -1}, "below lower bound"),
        ("highs", {"mip_max_nodes": 1.5}, "Cannot read value"),
        ("highs", {"solver": "maybe"}, "maybe"),
        ("scip", {"bogus": 1}, "unknown parameter"),
        ("scip", {"limits/gap": -1}, "Invalid value"),
    ],
)
def test_a_parameter_that_does_not_arrive_is_a_fault_of_the_set_up(bench, name, params, shown):
    with pytest.raises(CampaignFault, match=f"^{name} .*{shown}"):
        solve(bench, name, knapsack(5, 2)[0], params=params)


@pytest.mark.parametrize(
    "name, parameter, value",
    [
        ("glpsol", "primal", False),
        ("highs", "random_seed", 3),
        ("picosat", "n", 1),
        ("scip", "limits/gap", "1\nlimits/time = 1"),
    ],
)
def test_a_parameter_that_could_never_arrive_is_refused_beforehand(name, parameter, value):
    with pytest.raises(SetupError):
        presets.get(name).switch(parameter, value)
