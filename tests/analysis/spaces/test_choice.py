import pytest

from solverbench_analysis.errors import InputError
from solverbench_analysis.spaces.parameters_file import read_parameters
from solverbench_analysis.spaces.space import Space


def read(tmp_path, text):
    (tmp_path / "parameters.txt").write_text(text)
    return Space.from_json(read_parameters(tmp_path / "parameters.txt").to_json())  # as a store has it


@pytest.mark.parametrize(
    ("declared", "condition", "expected"),
    [
        ('c ("3.1", "3.10", "3.2")', 'a == "3.1"', ["3.1"]),
        ('c ("3.1", "3.10", "3.2")', 'a != "3.10"', ["3.1", "3.2"]),
        ('c ("3.1", "3.10", "3.2")', "a %in% c(3.1, 3.2)", ["3.1", "3.2"]),
        ('c ("3.1", "3.10", "3.2")', "as.numeric(a) == 3.1", ["3.1", "3.10"]),
        ("c (3.1, 3.2)", 'a == "3.10" | a == "3.2"', [3.2]),
        ("c (0.50, 1.0)", "a == 0.5", ["0.50"]),
        ("c (TRUE, FALSE)", "a == T", ["TRUE"]),
        ("c (x, y)", 'ifelse(a == "x", F, T)', ["y"]),
        ("o (low, medium, high)", 'a > "low"', ["medium", "high"]),
        ("o (low, medium, high)", '"medium" >= a', ["low", "medium"]),
        ("o (3.1, 3.9, 3.10)", 'a > "3.9"', ["3.10"]),
        ("o (5, 10, 20)", "a > 9", [10, 20]),
    ],
)
def test_for_which_values_a_condition_holds(tmp_path, declared, condition, expected):
    a, b = read(tmp_path, f'a "" {declared}\nb "" i (0, 9) | {condition}').parameters
    assert [value for value in a.domain if b.active({"a": value})] == expected


@pytest.mark.parametrize("declared, value", [("c (low, high)", "low"), ("o (low, high)", "hihg")])
def test_only_an_ordinal_s_own_values_have_an_order(tmp_path, declared, value):
    with pytest.raises(InputError, match="parameters.txt:2: .*have an order"):
        read(tmp_path, f'a "" {declared}\nb "" i (0, 9) | a > "{value}"')


def test_a_parameter_may_be_called_t(tmp_path):
    _, b = read(tmp_path, 'T "" r (0, 9)\nb "" i (0, 9) | T > 5').parameters
    assert (b.active({"T": 6}), b.active({"T": 2})) == (True, False)


@pytest.mark.parametrize("bound", ["min(ants, 10)", '"min(ants, 10)"', "ifelse(ants > 10, (5 + 5), ants)"])
def test_a_bound_may_call_a_function(tmp_path, bound):
    _, rank = read(tmp_path, f'ants "" i (5, 100)\nrank "" i (1, {bound}) | (ants > 5)').parameters
    assert [rank.bounds({"ants": ants}) for ants in (7, 50)] == [(1, 7), (1, 10)]
