import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kernelindex.problems.expressions import evaluate

AXES = {"M": 12, "n": 5}


@pytest.mark.parametrize(
    ("text", "value"),
    [("M * n", 60), ("(M + 7) // 8", 2), ("M / 8 * 2", 3), ("2 ** n % 7", 4), (" -n + M", 7)],
)
def test_arithmetic(text, value):
    assert evaluate(text, AXES) == value


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("M / n", "not a size"),
        ("n - M", "not a size"),
        ("M // 0", "divides by zero"),
        ("0 ** -1", "divides by zero"),
        ("9**9**9**9", "exponent"),
        ("M**64", r"2\^53"),
        ("k", "k has no value"),
        *((text, "not up to 200") for text in ("max(M)", "M.real", "1e3", "True", "()", "1j", "")),
        ("1+" * 500 + "1", "not up to 200"),
    ],
)
def test_anything_else_is_refused_with_its_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        evaluate(text, AXES)


PIECES = [
    *"Mn0129+-*/%() _ej",
    "**",
    "//",
    "if",
    "not ",
    "lambda",
    "None",
    "0x",
    "é",
    "\0",
    "9" * 17,
]


@settings(derandomize=True, max_examples=600, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_fuzz_gives_a_size_or_a_value_error(text):
    with contextlib.suppress(ValueError):
        assert 0 <= evaluate(text, AXES) < 2**53


SUMS = st.recursive(
    st.sampled_from(["M", "n", "1", "3", "64"]),
    lambda inner: st.builds("({} {} {})".format, inner, st.sampled_from([*"+-*%", "//"]), inner),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(SUMS)
def test_it_agrees_with_python(text):
    try:
        expected = eval(text, dict(AXES))
    except ZeroDivisionError:
        expected = -1
    if expected >= 0:
        assert evaluate(text, AXES) == expected
    else:
        with pytest.raises(ValueError):
            evaluate(text, AXES)
