import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from solverbench_analysis.errors import InputError
from solverbench_analysis.spaces.expression import Expression

PARAMS = {"n": 3, "x": 0.0001, "word": "acs", "level": "10", "flag": "TRUE", "a.b": -2}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('word == "acs" && n %in% c(1, 2, 3)', True),
        ("word in ['as', 'acs'] and not n > 3", True),
        ("!n %in% 1:2", True),
        ("n > 5 & n > 1 | n == 3", True),
        ("-2^2 == -4 & 2^3^2 == 512 & 7 %% 4 * 2 == 6 & 1 - 2 - 3 == -4", True),
        ("a.b<=-2 & abs(a.b) == min(n, 2L)", True),
        ('x == 1e-4 & x %in% c("0.0001") & level > 9 & as.numeric(level) == 10', True),
        ("flag & flag == TRUE", True),
        ("word != 0", True),
        ("n / 0 > 1000", True),
        ('"3.1" == "3.10" | level == "10.0" | level %in% c("1e1")', False),
        ("ifelse(n > 2, 5, off) == 5 & is.na(ifelse(off > 2, 5, 6)) & max(c(n, 7), 4) == 7", True),
        # An inactive parameter is R's NA.
        ("off == 1", False),
        ("off != 1", False),
        ("!(off == 1)", False),
        ("off == 1 | n == 3", True),
        ("!(off == 1 & n == 4)", True),
        ("!(off %in% c(1, 2))", True),
        ("is.na(off + 1)", True),
    ],
)
def test_conditions_mean_what_they_do_in_r(text, expected):
    assert Expression(text, "here").holds(PARAMS) is expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('system("true")', 'unknown function "system"'),
        ('__import__("os")', 'unknown function "__import__"'),
        ("n = 3", "compare with =="),
        ("(n > 1", "is missing"),
        ("n >", "ends too soon"),
        ("n 3", 'unexpected "3"'),
        ("n == c(1, 2)", "use %in%"),
        ("word", "neither true nor false"),
        ("n %in% 1:1e12", "at most"),
        ("9^9^9^9 > 1", "cannot work out"),
        ("(" * 5000, "nested"),
        ("n" + "+n" * 5000, "nested"),
    ],
    ids=lambda value: value[:20],
)
def test_anything_else_is_refused(text, message):
    with pytest.raises(InputError, match=f"^here: .*{message}"):
        Expression(text, "here").holds(PARAMS)


WORDS = "n word off 0 2 'a' ( ) , c min log ! - ^ : / == < & %in% NA"


@given(st.lists(st.sampled_from(WORDS.split()), max_size=7))
def test_no_text_ends_in_a_traceback(words):
    with contextlib.suppress(InputError):
        assert Expression(" ".join(words), "here").holds(PARAMS) in (True, False)
