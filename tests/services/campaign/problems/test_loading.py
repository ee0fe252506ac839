import importlib.util

import numpy as np
import pytest

from solverbench.api.preflight import check_functions
from solverbench.campaign.cells import make_setup
from solverbench.campaign.file.load import load_campaign
from solverbench.campaign.identity import CellKeys
from solverbench.campaign.problems import libraries
from solverbench.errors import InputError
from solverbench.lifecycle.confirmatory import exploratory_reason
from support.problems import write_campaign

LINE, BOWL = {"python": "tasks:line"}, {"python": "tasks:bowl"}


def plan(folder, **changes):
    return load_campaign(write_campaign(folder, **changes)).plan


def keys(plan):
    identities = CellKeys(plan)
    identities.add(0, make_setup(plan, plan.variants("search")[0], "search"))
    return {identities.key(0, index, 1) for index in range(len(plan.instances))}


def test_a_problem_is_known_by_its_content(tmp_path):
    first = plan(tmp_path, problems={"line": LINE | {"grid": {"scale": [1, 2]}}})
    assert first.protocol().instances == ("line[scale=1]", "line[scale=2]")
    (tmp_path / "moved").mkdir()
    tables = {"two": LINE | {"params": {"scale": 2.0}}, "one": LINE | {"front": [[0, 2]], "nadir": [3, 3]}}
    renamed = plan(tmp_path / "moved", problems=tables, analysis={"metric": "HV"})
    assert keys(renamed) == keys(first) and renamed.hash != first.hash

    with (tmp_path / "tasks.py").open("a") as file:
        file.write("# edited\n")
    edited = load_campaign(tmp_path / "campaign.toml").plan
    assert not keys(edited) & keys(first)
    reason = exploratory_reason(edited, first, "today")
    assert "2 of the 2 test instances" in reason and "the code of the problems was edited" in reason


def test_a_reference_front_comes_from_a_file_an_array_a_function_or_the_problem(tmp_path):
    front = [[0, 1.5], [2, 0]]
    (tmp_path / "csv-a.csv").write_text("\ufeffTrue front\n\nf1;f2\n0;1,5\n2;0\n")
    np.save(tmp_path / "front.npy", front)
    (tmp_path / "known.py").write_text("def front(scale, task):\n    return [[0, 1.5], [scale - 2, 0]]\n")
    given = {"csv": {"a": "{name}-{task}.csv"}, "npy": "front.npy", "array": front, "function": "known:front"}
    tables = {
        name: {"python": "tasks:both", "params": {"scale": scale}, "front": source}
        for scale, (name, source) in enumerate(given.items(), start=1)
    }
    tasks = {one.name: one.tasks for one in plan(tmp_path, problems=tables).instances}
    assert [own[0].front for own in tasks.values()] == [front] * 4
    assert [(task.source, task.front) for task in tasks["csv"]][1] == ("problem", [[0, 2], [1, 0]])


def test_a_header_of_column_numbers_is_not_taken_for_a_point(tmp_path):
    (tmp_path / "front.csv").write_text("0,1\n0.5,3.5\n")
    with pytest.raises(InputError, match="line 1 may be a point"):
        plan(tmp_path, problems={"p": LINE | {"front": "front.csv"}})


def made(**changes):
    return {"problems": {"p": {"python": "tasks:made", "params": changes}}, "analysis": None}


RACE = {
    "problems": {"a": LINE | {"params": {"known": False}, "phase": "tuning"}, "b": LINE},
    "algorithms": {"search": {"python": "methods:search", "grid": {"reach": [0.1, 1]}}},
    "race": {},
}
REFUSALS = {
    "same problem as problems.a.*untouched": {
        "problems": {"a": LINE | {"phase": "tuning"}, "b": LINE | {"params": {"scale": 1}}}
    },
    "same problem.*count twice": {
        "problems": {"a": {"library": "pymoo:zdt1"}, "b": {"library": "pymoo:ZDT1", "params": {"n_var": 30}}}
    },
    r"problems.p .*shape \(2,\) for 1 point": made(evaluate="lambda x: x"),
    "an objective is nan": made(evaluate="lambda x: np.nan"),
    r"tasks.py, line \d+: NameError": made(evaluate="oops"),
    r"Python ended while making it \(exit status 3": made(evaluate="__import__('os')._exit(3)"),
    "unexpected keyword argument 'size'": {"problems": {"p": LINE | {"params": {"size": 3}}}},
    "point 1 has 3 value.*2 objectives": {"problems": {"p": LINE | {"front": [[1, 2, 3]]}}},
    "front: array: it holds no point": {"problems": {"p": LINE | {"front": []}}},
    "absent.csv: No such file": {"problems": {"p": LINE | {"front": "absent.csv"}}},
    "reference_point: it has 1 values": {"problems": {"p": LINE | {"reference_point": [1]}}},
    "must be worse than the ideal": {"problems": {"p": LINE | {"reference_point": [2, -1]}}},
    "several objectives.*choose from hypervolume": {"analysis": None},
    "measures fronts, and p has one objective": {"problems": {"p": BOWL}},
    "leave the direction out": {"analysis": {"metric": "igd", "direction": "maximize"}},
    "contradicts the problems": {"problems": {"p": BOWL}, "objective": "maximize", "analysis": None},
    "give each run a budget": {"limits": None},
    "race: a has no reference front": RACE,
    "pymoo:de is for one objective": {"algorithms": {"a": {"library": "pymoo:DE"}}},
    'did you mean "pymoo:nsga2"': {"algorithms": {"a": {"library": "pymo:nsga2"}}},
    "cannot handle the constraints": {
        "problems": {"p": LINE | {"params": {"constraints": 1}}},
        "algorithms": {"a": {"library": "pymoo:MOEA/D"}},
    },
    "returns a front of its own choosing": {
        "algorithms": {"a": {"command": "true"}, "b": {"python": "methods:search"}}
    },
    "each 20th of limits.evaluations": {
        "analysis": {"metric": "igd", "points": "population", "at_evaluations": 3}
    },
    "lower frames or points": {"populations": {"frames": 500, "points": 2000}},
    "either problems or instance files": {"instances": {"test": "*.py"}},
}


@pytest.mark.parametrize("message", REFUSALS)
def test_what_cannot_work_is_refused_beforehand(tmp_path, message):
    with pytest.raises(InputError, match=message):
        plan(tmp_path, **REFUSALS[message])


@pytest.mark.parametrize(
    "changes",
    [{"problems": {"p": {"library": "pymoo:zdt1"}}}, {"algorithms": {"a": {"library": "pymoo:nsga2"}}}],
)
def test_a_missing_extra_gives_the_install_command(tmp_path, monkeypatch, changes):
    find = importlib.util.find_spec
    monkeypatch.setattr(
        libraries.importlib.util, "find_spec", lambda name: None if name == "pymoo" else find(name)
    )
    with pytest.raises(
        InputError, match=r'pymoo is not installed; install it with pip install "\.\[problems\]"'
    ):
        plan(tmp_path, **changes)


def test_a_function_that_needs_the_extra_gives_the_install_command_too(tmp_path):
    (tmp_path / "needy.py").write_text("raise ModuleNotFoundError(\"No module named 'cma'\", name='cma')\n")
    for changes in ({"problems": {"p": {"python": "needy:f"}}}, {"algorithms": {"a": {"python": "needy:f"}}}):
        with pytest.raises(InputError, match=r'pip install "\.\[problems\]"'):
            check_functions(load_campaign(write_campaign(tmp_path, **changes)))


@pytest.mark.parametrize(
    ("algorithm", "message"),
    [
        (
            {"library": "pymoo:NSGA-II", "params": {"popsize": 9}},
            'nsga2 has no argument "popsize".*"pop_size"',
        ),
        ({"python": "tasks:bowl"}, 'must take either "problem"'),
    ],
)
def test_arguments_are_checked_beforehand(tmp_path, algorithm, message):
    with pytest.raises(InputError, match=message):
        check_functions(load_campaign(write_campaign(tmp_path, algorithms={"a": algorithm})))
