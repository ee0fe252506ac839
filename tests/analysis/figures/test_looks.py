from hypothesis import example, given
from hypothesis import strategies as st

from solverbench_analysis.figures.line_styles import LONGEST_LABEL, palette, shorten


def test_seven_algorithms_differ_in_line_and_marker_as_well_as_colour():
    looks = palette("ABCDEFG").values()
    for part in ("colour", "dashes", "marker"):
        assert len({getattr(look, part) for look in looks}) == 7


def test_beyond_seven_only_those_that_matter_have_a_colour():
    looks = palette("ABCDEFGHIJ", highlight=["J", "I"])
    assert [name for name, look in looks.items() if look.highlighted] == [*"ABCDE", "I", "J"]


def test_long_variants_keep_the_parameters_that_differ():
    names = [f"iterated_local_search[accept=better,kick={kick},neighbours=12]" for kick in (2, 4)]
    assert shorten(names) == ["iterated_local_search[kick=2]", "iterated_local_search[kick=4]"]


@example(["=", "[", "==", "[="], 32)
@given(st.lists(st.text("ab[],=", max_size=4), min_size=1, max_size=8, unique=True), st.integers(0, 40))
def test_labels_are_short_and_stay_distinct(middles, padding):
    labels = shorten([f"{'x' * padding}{middle}{'y' * padding}" for middle in middles])
    assert len(set(labels)) == len(middles)
    assert max(map(len, labels)) <= LONGEST_LABEL + 1
