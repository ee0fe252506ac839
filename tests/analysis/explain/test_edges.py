import pytest

from solverbench_analysis.explain.edges import edges
from solverbench_analysis.explain.tuned_space import tuned_space
from solverbench_analysis.spaces.space import Space


@pytest.mark.parametrize(
    ("declared", "value", "side"),
    [
        ({"real": [0, 1]}, 0.04, "lower"),
        ({"real": [0, 1]}, 0.06, None),
        ({"real": [0, 1]}, 1.0, "upper"),
        ({"real": [0.001, 1], "log": True}, 0.01, None),
        ({"real": [0.001, 1], "log": True}, 0.8, "upper"),
        ({"integer": [1, 4]}, 4, "upper"),
        ({"integer": [1, 4]}, 3, None),
        ({"integer": [1, 1000]}, 20, "lower"),
        ({"integer": [1, 1000], "log": True}, 1, "lower"),
        ({"integer": [0, 1]}, 1, None),
        ({"integer": [0, "other"]}, 50, "upper"),
        ({"ordinal": ["low", "mid", "high"]}, "high", "upper"),
        ({"ordinal": ["low", "mid", "high"]}, "mid", None),
        ({"ordinal": ["low", "high"]}, "low", None),
        ({"categorical": [1, 2, 3]}, 3, None),
        ({"real": [0, 1], "when": "other > 70"}, None, None),
    ],
)
def test_the_edges_of_a_space(declared, value, side):
    space = Space.from_table({"x": declared, "other": {"integer": [1, 99]}}, "space")
    winner = {"other": 50} | ({} if value is None else {"x": value})
    assert [edge.side for edge in edges(space, winner)] == [side] * bool(side)


@pytest.mark.parametrize(
    ("values", "value", "side"),
    [
        ([4, 16, 0.5], 16, "upper"),
        ([4, 16, 0.5], 4, None),
        ([1, 2], 2, None),
        (["a", "b", "c"], "a", None),
        ([1, 2, "auto"], "auto", None),
    ],
)
def test_the_edges_of_a_grid(values, value, side):
    assert [edge.side for edge in edges(tuned_space(None, {"x": values}), {"x": value})] == [side] * bool(
        side
    )
