import pytest
from hypothesis import given
from hypothesis import strategies as st

from solverbench_worker.errors import SetupError
from solverbench_worker.slot.command import expand, placeholders


def test_only_an_identifier_in_braces_is_a_placeholder():
    words = ["{a}-{b_2}", "{ print $1 }", '{"k": {a}}', "{{c}}", "{}", "{1,3}"]
    assert placeholders(words) == {"a", "b_2"}
    assert expand(words, {"a": 1, "b_2": True}) == (
        "1-true",
        "{ print $1 }",
        '{"k": 1}',
        "{c}",
        "{}",
        "{1,3}",
    )


def test_params_stands_for_any_number_of_words():
    assert expand(["x", "{params}", "y"], {}, ["--k", "a b"]) == ("x", "--k", "a b", "y")
    assert expand(["x", "{params}"], {}) == ("x",)


@pytest.mark.parametrize("word, cause", [("{a}", "no value"), ("-{params}", "several words"), ("\0", "NUL")])
def test_a_word_that_cannot_be_made_is_refused(word, cause):
    with pytest.raises(SetupError, match=cause):
        expand([word], {"a": None})


@given(st.text(st.characters(exclude_characters="\0")) | st.sampled_from(["{b}", "{params}", r"\1"]))
def test_a_value_is_never_split_or_expanded_again(text):
    assert expand(["{a}", "-{a}"], {"a": text, "b": 1}) == (text, f"-{text}")
