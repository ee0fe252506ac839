"""The routing example, small and without PyVRP, whose environments would need the network."""

import runpy
import shutil
import tomllib
from pathlib import Path

import pytest
import tomli_w

import solverbench

EXAMPLE = Path(__file__).parents[2] / "examples" / "routing"


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)
    runpy.run_path(EXAMPLE / "generate.py")["main"](tmp_path, sizes=(20, 30))
    return tmp_path


def test_the_heuristic_is_validated_under_a_limit_that_grows_with_size(folder):
    text = (folder / "campaign.toml").read_text()
    assert len(text.splitlines()) <= 25
    campaign = tomllib.loads(text) | {"seeds": 1, "analysis": {}}
    campaign["algorithms"] = {"savings": campaign["algorithms"]["savings"]}
    campaign["limits"]["grace"] = 30
    (folder / "campaign.toml").write_text(tomli_w.dumps(campaign))
    runs = solverbench.run(folder / "campaign.toml", slots=1).runs
    assert sorted(runs["time_limit"]) == pytest.approx([0.12] * 3 + [0.18] * 3)
    assert (runs["objective"] > 0).all() and (runs["routes"] >= 2).all()


def test_the_validator_measures_routes_and_rejects_wrong_ones(tmp_path):
    instance = tmp_path / "tiny.vrp"
    places, demands = "1 0 0\n2 3 4\n3 6 8\n4 0 2", "1 0\n2 5\n3 5\n4 1"
    instance.write_text(f"CAPACITY : 10\nNODE_COORD_SECTION\n{places}\nDEMAND_SECTION\n{demands}\nEOF\n")
    check = runpy.run_path(EXAMPLE / "cvrp.py")["check"]
    assert check(instance, [[1, 2], [3]]) == {"objective": 24, "routes": 2}
    for wrong in ([[1, 2]], [[1, 2], [3, 1]], [[1, 2, 3]]):
        with pytest.raises(ValueError):
            check(instance, wrong)
