import pytest

from solverbench_analysis.racing.race import Race
from solverbench_analysis.racing.replay import drive
from solverbench_analysis.racing.settings import Observation, RaceSettings, Variant
from support.reference import cases


@pytest.mark.parametrize("scale", [1, 0.001, 1 / 3])
@cases("f-race")
def test_every_decision_matches_the_reference_in_any_units(case, scale):
    costs, expected = case["input"]["costs"], case["expected"]
    race = Race([Variant(str(j), "a") for j in range(len(costs[0]))], len(costs), RaceSettings())
    drive(race, lambda request: Observation(costs[request.block][int(request.variant.name)] * scale))
    result = race.to_record().to_json()

    assert sorted(map(int, result["survivors"])) == expected["survivors"]
    assert [result["eliminated"].get(str(j)) for j in range(len(costs[0]))] == expected["dropped_at_block"]
    assert (result["blocks_used"], result["runs_used"]) == (expected["blocks_used"], expected["runs_used"])
    assert sum(step["test"] is not None for step in result["steps"]) == sum(
        "test" in step for step in expected["steps"]
    )
    for step in expected["steps"]:
        ours = result["steps"][step["block"] - 1]
        gone = [entry for entry in result["eliminations"] if entry["block"] == step["block"]]
        assert ours["test"] == step.get("test")
        for key in ("p_value", "threshold"):
            assert ours[key] == (None if step.get(key) is None else pytest.approx(step[key], rel=1e-9))
        assert [int(e["variant"]) for e in gone if e["test"] == "rejected"] == step.get("rejected", [])
        assert [int(e["variant"]) for e in gone if e["test"] != "rejected"] == step.get("dropped", [])
