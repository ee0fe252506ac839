"""A sample of D2MTOLab. `benchmarks/ddmtolab_survey.py` tries all of it."""

import numpy as np
import pytest

from solverbench_worker.problems import catalogue, ddmtolab_catalogue, factories
from solverbench_worker.problems.adapters import ddmtolab_algorithms, ddmtolab_problems
from solverbench_worker.problems.describe import describe
from solverbench_worker.records import evaluation_log
from support.problems import Harnessed


def solve(folder, name, made, budget, pooled=False, **params):
    with Harnessed(folder, made, budget, together=True, pooled=pooled) as run:
        factories.find(catalogue.function_of(f"ddmtolab:{name}"))(tasks=run.tasks, seed=1, **params)
    assert run.fault is None
    return run


def described(suite, name, similarity=0):
    request = {
        "factory": "ddmtolab",
        "arguments": {"suite": suite, "name": name},
        "probe": True,
        "fronts": {},
    }
    return describe(request | {"similarity": similarity})["tasks"]


def test_enough_algorithms_and_problems_can_be_used():
    listed = ddmtolab_catalogue
    assert len(listed.modules().keys() - listed.ALGORITHMS_LEFT_OUT) >= 100
    assert sum(len(suite.problems) for suite in listed.SUITES.values()) - len(listed.PROBLEMS_LEFT_OUT) >= 190
    assert {*listed.ALGORITHMS_LEFT_OUT, *listed.POOLING, *listed.NO_POPULATION} <= listed.modules().keys()


def test_mfea_finds_what_it_finds_without_the_harness(tmp_path):
    run = solve(tmp_path, "MFEA", ddmtolab_problems.problem("cec17_mtso", "P1"), 400, n=20)
    best = [run.rows(task=task)[:, evaluation_log.COSTS].min() for task in (0, 1)]
    assert best == pytest.approx([15.984483169231142, 16532.34924694349], rel=1e-12)
    assert [task.evaluations for task in run.tasks] == [400, 400]


@pytest.mark.parametrize(
    ("name", "suite", "problem"),
    [
        ("GA", "cec10_cso", "P1"),
        ("MFEA", "cmt", "CMT1"),
        ("MFEA_AKT", "cec17_mtso_10d", "P1"),
        ("NSGA_II", "mw", "MW1"),
        ("MO_MFEA", "cec17_mtmo", "P1"),
        ("MTEA_DCK", "cec17_mtmo", "P3"),
    ],
)
def test_the_last_population_is_that_of_a_direct_call(tmp_path, name, suite, problem):
    made, pooled = ddmtolab_problems.maker(suite, problem)(), name in ddmtolab_catalogue.POOLING
    with ddmtolab_algorithms.seeded(1):
        direct = ddmtolab_algorithms.kind_of(name)(made, n=20, max_nfes=100, save_data=False).optimize()
    budget = 100 * made.n_tasks if pooled else 100
    with Harnessed(tmp_path, made, budget, together=True, pooled=pooled, frames=2) as run:
        getattr(ddmtolab_algorithms, name)(tasks=run.tasks, seed=1, n=20)
    for task, history in enumerate(direct.all_objs):
        held = run.rows(evaluation_log.POPULATION, task)
        last = held[held[:, evaluation_log.EVALUATIONS] == held[-1, evaluation_log.EVALUATIONS]]
        # A point that is evaluated again, alone, can differ in its last bit.
        assert last[:, evaluation_log.COSTS :] == pytest.approx(history[-1], rel=1e-14)


@pytest.mark.parametrize("pooled", [False, True])
def test_an_algorithm_that_overspends_is_held_to_the_budget_of_each_task(tmp_path, pooled):
    made = ddmtolab_problems.problem("cec17_mtmo", "P1")
    run = solve(tmp_path, "MSEA", made, 60 if pooled else 30, pooled, n=10)
    assert [task.evaluations for task in run.tasks] == [30, 30]


def test_cec17s_optima_and_similarities_are_those_of_its_report():
    # Da et al. (2017), "Evolutionary multitasking for single-objective continuous optimization".
    for name, correlation, coincide in (("P1", 1.0, True), ("P2", 0.2261, True), ("P7", 0.9434, False)):
        first, second = described("cec17_mtso", name, similarity=4000)
        assert (first["optimum"], second["optimum"]) == (0, 0)
        assert first["correlations"][1] == pytest.approx(correlation, abs=0.04)
        assert (first["optimum_at"] == second["optimum_at"]) == coincide
    assert described("cec17_mtso", "P3")[1]["optimum"] == pytest.approx(50 * 1.27275662e-5)


def test_a_suite_gives_its_fronts_or_reference_points():
    front = np.array(described("cec17_mtmo", "P1")[0]["front"])
    assert len(front) == 1000 and np.linalg.norm(front, axis=1) == pytest.approx(1)
    assert described("sopm", "P1")[1]["reference_point"] == [0.7342985, 0.1024]
