import gzip
import json
import tomllib

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from solverbench.campaign import entrants
from solverbench.campaign.file import quantities
from solverbench.campaign.file.load import load_campaign
from solverbench.errors import InputError
from support.campaigns import Project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path, tuning=5)


def put(spec, path, value):
    *tables, key = path.split(".")
    for table in tables:
        spec = spec.setdefault(table, {})
    if value is None:
        del spec[key]
    else:
        spec[key] = value


GRID = {"algorithms.a.grid": {"x": [1, 2]}, "algorithms.a.command": "./solver.sh {instance} {seed} {x}"}
REFUSED = [
    ({"limits.tme": 3}, 'limits.tme: unknown key; did you mean "time"?'),
    ({"algorithms.a.comand": "x"}, 'algorithms.a.comand: unknown key; did you mean "command"?'),
    ({"Seeds": 3}, 'did you mean "seeds"?'),
    ({"limits.seeds": 3}, "limits.seeds: this key belongs at the top"),
    ({"metric": "gap"}, "metric: this key belongs under [analysis]"),
    (
        {"limits.time": "10 mins ago"},
        'limits.time: "10 mins ago" is not a duration; write 600, "10m" or "2h"',
    ),
    ({"limits.time": -1}, "limits.time: -1 is not a duration"),
    ({"limits.memory": 512}, "limits.memory: 512 bytes is too little"),
    ({"seeds": 0}, "seeds: 0 is not a number of seeds"),
    ({"seeds": [1, 1]}, "seeds: 1 is listed twice"),
    ({"seeds": True}, "seeds: true is neither"),
    ({"objective": "minimal"}, 'did you mean "minimize"?'),
    ({"objective": None}, "objective: "),
    ({"instances.test": "nowhere/*.txt"}, 'instances.test: "nowhere/*.txt" matches no file'),
    ({"instances.test": None}, "instances.test: name the instances"),
    ({"instances.test": "*/*0.txt"}, "test instances must be untouched"),
    (
        {"algorithms.a.command": "no-such-solver {instance}"},
        'algorithms.a: command: the program "no-such-solver"',
    ),
    ({"algorithms.a.command": "./test/i0.txt"}, "is not executable"),
    (
        {"algorithms.a.command": "./solver.sh {instanse}"},
        '{instanse} is not a placeholder; did you mean "instance"?',
    ),
    ({"algorithms.a.command": "./solver.sh {instance} | tail"}, '"|" needs a shell'),
    ({"algorithms.a.command": "./solver.sh 'open"}, "cannot be split"),
    ({"algorithms.a.command": "./solver.sh {evaluations}"}, "limits.evaluations is not set"),
    ({"algorithms.a.python": "m:f"}, "give either command"),
    ({"algorithms.c.python": "absent:f"}, 'the module "absent"'),
    ({"algorithms.c.python": "solver.py:f"}, "module:function"),
    ({"algorithms.c.preset": "minisatt"}, 'did you mean "minisat"?'),
    ({"algorithms.a.grid": {"x": [1, 2]}}, 'the parameter "x" never reaches it'),
    ({"algorithms.a.grid": {"x": []}}, "algorithms.a.grid.x: the list is empty"),
    ({"algorithms.a.params": {"seed": 1}}, 'cannot be called "seed"'),
    ({"algorithms.a.parse": {"objective": "("}}, "parse.objective"),
    ({"analysis.control": "A "}, 'analysis.control: "A " is not an algorithm; did you mean "a"?'),
    ({"analysis.metric": "nodes"}, "analysis.direction"),
    ({"analysis.metric": "gap"}, "instances.best_known"),
    (GRID, 'name one of its variants, like "a[x=1]"'),
    (GRID | {"race.budget": 3}, "budget"),
    (GRID | {"race.budget": 50, "instances.tuning": None}, "a race needs instances of its own"),
    (GRID | {"race.finalists": 2}, "would pass all its variants on"),
    (GRID | {"race.capping": True}, "race.capping"),
    ({"seeds": 1_000_000}, "the limit is 5,000,000"),
    ({"report.order": ["c"]}, "report.order"),
]


@pytest.mark.parametrize(("changes", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_bad_input_is_refused_before_any_run_with_its_place(project, changes, message):
    for path, value in changes.items():
        put(project.spec, path, value)
    error = project.run(status=2).stderr
    assert error.startswith("error: campaign.toml: ") and message in error
    assert not project.calls() and not (project.folder / ".solverbench").exists()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def other(): ...", "solve"),
        ("import absent_package", "absent_package"),
        ("def solve(:", "line 1"),
        ("def solve(instance, kicks): ...", 'has no argument "kick"; did you mean "kicks"?'),
        ("def solve(instance, kick, depth): ...", 'needs "depth"'),
    ],
)
def test_a_function_that_cannot_be_called_is_refused(project, source, message):
    project.write("mine.py", source)
    project.spec["algorithms"]["c"] = {"python": "mine:solve", "params": {"kick": 1}}
    error = project.run(status=2).stderr
    assert "algorithms.c: python" in error and message in error and not project.calls()


def test_broken_toml_is_shown_with_its_line(project):
    with pytest.raises(InputError, match=r"line 2.*\n    seeds = five"):
        load_campaign(project.write("bad.toml", 'name = "x"\nseeds = five\n'))


def test_best_known_values_from_solutions_beside_the_instances(project):
    for number in range(6):
        project.write(f"vrp/X-n{number}.vrp", f"instance {number}\n")
        project.write(f"vrp/X-n{number}.sol", f"Route #1: 1 2\nCost {100 + number}\n")
    project.spec["instances"] = {"test": "vrp", "best_known": "vrp"}
    plan = load_campaign(project.save()).plan
    assert {one.name: one.best_known for one in plan.instances} == {f"X-n{n}": 100 + n for n in range(6)}


def test_a_missing_best_known_value_is_named(project):
    names = [f"i{n}" for n in range(6) if n != 3] + [f"t{n}.txt" for n in range(5)]
    project.write("best.csv", "instance,best_known\n" + "".join(f"{name},90\n" for name in names))
    project.spec["instances"]["best_known"] = "best.csv"
    project.spec["analysis"]["metric"] = "gap"
    with pytest.raises(InputError, match=r"instances.best_known: best.csv has no value for i3$"):
        load_campaign(project.save())


def test_the_same_content_twice_would_count_twice(project):
    project.write("test/copy.txt", "100\n")
    with pytest.raises(InputError, match="count twice"):
        load_campaign(project.save())


def test_a_file_saved_on_windows_is_the_same_plan(project):
    path = project.save()
    plain = load_campaign(path).plan.hash
    path.write_bytes(
        b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n").replace(b"minimize", b"Minimise")
    )
    assert load_campaign(path).plan.hash == plain


@pytest.mark.parametrize(
    "source",
    ["test", ["test/i[0-2].txt", "test/*"], "list.txt", {"list": "names.txt", "dir": "test"}],
    ids=["folder", "overlapping globs", "list file", "list with a folder"],
)
def test_ways_to_name_instances_give_one_plan(project, source):
    expected = load_campaign(project.save()).plan.hash
    project.write("list.txt", "# mine\r\n\r\n" + "".join(f" test/i{n}.txt \r\n" for n in reversed(range(6))))
    project.write("names.txt", "".join(f"i{n}.txt\n" for n in range(6)))
    project.spec["instances"]["test"] = source
    assert load_campaign(project.save()).plan.hash == expected


def test_instances_get_the_shortest_name_that_tells_them_apart(tmp_path):
    project = Project(tmp_path, test=0)
    files = ["a.cnf.gz", "b.lp", "b.mps", "x/c.txt", "y/c.txt", "p0.5"]
    for name in files:
        project.write(f"test/{name}", name)
    (tmp_path / "test/a.cnf.gz").write_bytes(gzip.compress(b"a"))
    project.spec["instances"]["test"] = "test"
    names = load_campaign(project.save()).plan.protocol().instances
    assert set(names) == {"a", "b.lp", "b.mps", "test/x/c.txt", "test/y/c.txt", "p0.5"}


def test_without_a_race_every_grid_point_is_tested(project):
    for path, value in (GRID | {"analysis.control": "a[x=2]"}).items():
        put(project.spec, path, value)
    assert list(entrants.confirmation_entrants(load_campaign(project.save()).plan, {})) == [
        "a[x=1]",
        "a[x=2]",
        "b",
    ]


@given(
    st.integers(1, 10**6), st.sampled_from([("kB", 10**3), ("MiB", 2**20), (" GB", 10**9), ("gib", 2**30)])
)
def test_sizes(number, unit):
    assert quantities.size(f"{number}{unit[0]}") == number * unit[1]


def test_durations():
    assert [quantities.duration(text) for text in (2, "90s", "1.5 min", "2H", "250ms")] == [
        2,
        90,
        90,
        7200,
        0.25,
    ]


def test_the_schema_takes_every_example_and_refuses_a_misspelt_key(project, pytestconfig):
    schema = json.loads(project.invoke("schema").stdout)
    examples = list(pytestconfig.rootpath.glob("examples/*/campaign.toml"))
    assert examples
    for example in examples:
        jsonschema.validate(tomllib.loads(example.read_text()), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(project.spec | {"seedz": 1}, schema)
