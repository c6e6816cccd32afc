import contextlib

import numpy as np
import pytest
from commands import CASE
from hypothesis import given
from hypothesis import strategies as st

from references.cases import load_case
from references.equations.expression import Expression
from references.inputs import InputError

X = np.linspace(0.1, 0.9, 5)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("2*x^2 + 1", 2 * X**2 + 1),
        ("-x^2", -(X**2)),
        ("2^-x", 2**-X),
        ("x.^2.*x", X**3),
        ("cos(π*x) − 1", np.cos(np.pi * X) - 1),
        ("3", 3 + 0 * X),
    ],
)
def test_formulas_as_people_type_them(typed, expected):
    np.testing.assert_allclose(Expression.parse(typed)(X), expected)


@pytest.mark.parametrize(
    "typed",
    [
        "__import__('os')",
        "x.real",
        "[x]",
        "(lambda: 1)()",
        "open('f')",
        "x if x else 1",
        "2x",
        "2^3^x",
        "1j",
        "x" + "+x" * 3000,
        "-" * 3000 + "x",
    ],
    ids=lambda typed: typed[:20],
)
def test_only_mathematics_is_read(typed):
    with pytest.raises(ValueError, match=r"\w"):
        Expression.parse(typed)


FORMULAS = st.recursive(
    st.sampled_from([("x", X), ("2", 2.0), ("pi", np.pi), ("0.5", 0.5)]),
    lambda inner: (
        st.builds(lambda a, b: (f"({a[0]} - {b[0]})", a[1] - b[1]), inner, inner)
        | st.builds(lambda a, b: (f"({a[0]}*{b[0]}^2)", a[1] * b[1] ** 2), inner, inner)
        | st.builds(lambda a: (f"sin({a[0]})", np.sin(a[1])), inner)
    ),
    max_leaves=6,
)


@given(FORMULAS)
def test_any_formula_has_its_value_and_a_stable_text(formula):
    expression = Expression.parse(formula[0])
    np.testing.assert_allclose(expression(X), formula[1] + 0 * X, atol=1e-9)
    assert Expression.parse(expression.text) == expression


@given(st.text("x0129.e+-*/^() sinp_[],'\\\n\0", max_size=16))
def test_any_text_is_read_or_refused(text):
    with contextlib.suppress(ValueError):
        assert Expression.parse(text)(X).shape == X.shape


def test_a_file_saved_on_windows_is_the_same_case(tmp_path):
    path = tmp_path / "mon café.toml"
    path.write_bytes(b"\xef\xbb\xbf" + (CASE.read_text() + "end_time =\u00a01\n").replace("\n", "\r\n").encode())
    assert load_case(str(path)).definition.fingerprint == load_case(str(CASE)).definition.fingerprint


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("alpha", "alfa", "unknown key 'alfa'. Did you mean 'alpha'"),
        ("alpha = 0.1", "alpha = 0", "'alpha'.*greater than 0"),
        ("alpha = 0.1", "alpha = nan", "'alpha'.*finite"),
        ("alpha = 0.1", "alpha = true", "'alpha'.*number"),
        ("cos(pi*x)", "x", "not periodic"),
        ("cos(pi*x)", "log(x)", "not finite"),
        ("cos(pi*x)", "9^(9^(9^9))", "not finite"),
        ("cos(", "coss(", "Did you mean 'cos'"),
    ],
)
def test_a_bad_case_names_its_file_and_cause(tmp_path, old, new, message):
    (tmp_path / "bad.toml").write_text(CASE.read_text().replace(old, new))
    with pytest.raises(InputError, match=f"bad.toml.*{message}"):
        load_case(str(tmp_path / "bad.toml"))


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("np.sin(Pi*X) + math.cos(PI*x)", "sin(pi*x) + cos(pi*x)"),
        ("ln(2 + Cos(π*x))", "log(2 + cos(pi*x))"),
        ("cos(2πx) + numpy.arctan(1E-3*np.pi)", "cos(2*pi*x) + atan(0.001*pi)"),
        ("cos(2*π*x) + 1/2*π + 2^π", "cos(2*pi*x) + 1/2*pi + 2^pi"),
    ],
)
def test_other_spellings_are_the_same_formula(typed, meant):
    assert Expression.parse(typed) == Expression.parse(meant)


@pytest.mark.parametrize("typed", ["1/2π", "x^2π", "1/πx", "os.sin(x)", "np.load(x)"])
def test_a_spelling_that_would_be_a_guess_is_refused(typed):
    with pytest.raises(ValueError, match=r"cannot read|only numbers|unknown"):
        Expression.parse(typed)
