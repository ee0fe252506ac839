from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from solverbench.campaign import cells
from solverbench.campaign.file.load import load_campaign
from solverbench.campaign.identity import CellKeys
from support.campaigns import Project


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    return load_campaign(Project(tmp_path_factory.mktemp("cells"), test=7, tuning=5, seeds=3).save()).plan


def grid(plan):
    identities = CellKeys(plan)
    for number, name in enumerate(plan.algorithms):
        identities.add(number, cells.make_setup(plan, plan.variants(name)[0], name))
    return list(cells.confirmation_grid(plan, identities, [0, 1]))


@given(st.integers(0, 2**31 - 1))
def test_the_grid_is_complete_seeded_and_interleaved(plan, seed):
    made = grid(plan.model_copy(update={"seed": seed}))
    assert made == grid(plan.model_copy(update={"seed": seed}))
    assert {cell.key for cell in made} == {cell.key for cell in grid(plan)} and len(
        {cell.key for cell in made}
    ) == 42
    for first, second in zip(made[::2], made[1::2], strict=True):
        assert (first.instance, first.seed) == (
            second.instance,
            second.seed,
        ) and first.setup_id != second.setup_id


def test_no_algorithm_always_goes_first(plan):
    assert min(Counter(cell.setup_id for cell in grid(plan)[::2])[setup] for setup in (0, 1)) >= 5


@given(st.integers(0, 2**31 - 1))
def test_a_race_uses_every_instance_before_the_next_seed(plan, seed):
    blocks = cells.Blocks(plan.model_copy(update={"seed": seed}))
    for lap in range(5):
        assert {blocks[5 * lap + n] for n in range(5)} == {
            (index, lap + 1) for index in plan.indices("tuning")
        }


def test_params_are_passed_once_each(tmp_path):
    project = Project(tmp_path)
    project.spec["algorithms"]["a"] = {
        "command": "echo {own} {params}",
        "params": {"own": 1, "on": True, "text": "a b"},
    }
    plan = load_campaign(project.save()).plan
    assert cells.make_setup(plan, plan.variants("a")[0], "a").switches == ("--on", "true", "--text", "a b")
