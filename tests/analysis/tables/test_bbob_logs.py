"""Logs that IOHprofiler itself writes on BBOB."""

import ioh
import pytest

from solverbench_analysis.analysis.runtimes import by_suite
from solverbench_analysis.tables import TableOptions, read_study
from solverbench_analysis.tables.formats import bbob
from solverbench_worker.problems import coco_suites


def test_functions_have_iohs_names_and_the_groups_of_our_own_runs():
    assert {
        f"f{number}_{name}": {"function": f"f{number}", "group": coco_suites.group(number)}
        for number, name in ioh.ProblemClass.BBOB.problems.items()
    } == bbob.FEATURES


def test_logged_values_are_distances_from_the_optimum(tmp_path):
    logger = ioh.logger.Analyzer(root=str(tmp_path), algorithm_name="a")
    for instance, distances in ((1, [3, 0]), (2, [3, 2, 4])):
        problem = ioh.get_problem(1, instance, 2)
        problem.attach_logger(logger)
        for distance in distances:
            problem(problem.optimum.x + [distance, 0])
        problem.reset()
    logger.close()
    study = read_study(tmp_path, TableOptions())
    ((_, _, (found,)),) = by_suite(study, study.runs)
    assert (found.function.name, found.function.group, found.ert[-1]) == ("f1", "separable", 2 + 3)
    assert found.errors[:, -1].tolist() == pytest.approx([0, 4])
