"""A count of seeds gives each instance its own, and a list is passed as it is."""

from hypothesis import given, settings
from hypothesis import strategies as st

from solverbench.campaign.file.load import load_campaign
from solverbench.campaign.seeds import seed_of_instance
from support.campaigns import Project


def test_stored_runs_are_found_by_these_seeds():
    assert [seed_of_instance("abc", "", number) for number in (1, 2)] == [685506519, 498434147]


@settings(derandomize=True, max_examples=20)
@given(st.text(max_size=5), st.text(max_size=5))
def test_an_instance_gets_no_seed_twice_and_none_that_a_solver_would_refuse(lineage, extras):
    seeds = {seed_of_instance(lineage, extras, number) for number in range(1, 2001)}
    assert len(seeds) == 2000 and min(seeds) >= 1 and max(seeds) <= 2_000_000_000


def test_seeds_follow_the_content_and_extra_words_and_nothing_else(tmp_path):
    def seeds():
        plan = load_campaign(project.save()).plan
        return {(one.sha256, one.extras): plan.solver_seed(n, 1) for n, one in enumerate(plan.instances)}

    project = Project(tmp_path, test=3)
    del project.spec["seeds"]
    before = seeds()
    (tmp_path / "test/i0.txt").rename(tmp_path / "test/renamed.txt")
    project.write("test/added.txt", "5\n")
    project.write("solver.sh", "#!/bin/sh\necho 1\n")
    project.spec |= {"seeds": 4, "seed": 9}
    assert before.items() < seeds().items() and len(set(before.values())) == 3
    assert seed_of_instance("abc", "--size 1", 1) != seed_of_instance("abc", "--size 2", 1)


def test_races_and_the_test_grid_pass_and_record_the_same_seeds_for_every_algorithm(tmp_path):
    project = Project(tmp_path, test=3, tuning=3)
    project.write("solver.sh", "#!/bin/sh\necho $2\n")
    project.spec["algorithms"]["a"] = project.algorithm("{kick}", grid={"kick": [0, 1]})
    project.spec |= {"seeds": 2, "race": {"first_test": 6}}
    project.run("--slots", 1)
    runs = [run for run in project.runs() if run["status"] == "ok"]
    assert all(float(run["objective"]) == int(run["solver_seed"]) for run in runs)
    assert {run["seed"] for run in runs} == {"1", "2"}
    assert len({(run["instance"], run["seed"], run["solver_seed"]) for run in runs}) == 12
    assert len({run["solver_seed"] for run in runs}) == 12

    project.spec["seeds"] = [1, 2]
    project.run("--slots", 1)
    assert {run["objective"] for run in project.runs() if run["status"] == "ok"} == {"1.0", "2.0"}
    assert "lost seeds of their own" in " ".join(project.report()["exploratory"])
