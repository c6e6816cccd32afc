import contextlib

import numpy as np
import pytest
from commands import CASE, case_of
from hypothesis import given
from hypothesis import strategies as st

from references.cases import load_case
from references.equations import terms
from references.equations.expression import Scope, canonical
from references.inputs import InputError

X = np.linspace(0.1, 0.9, 5)


def start(typed):
    return case_of(
        equation="u_t = u_xx", domain=[0.1, 0.9], boundary="no-flux", initial=typed
    ).definition.problem.initial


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
    np.testing.assert_allclose(start(typed)(X), expected)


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
        start(typed)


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
    np.testing.assert_allclose(start(formula[0])(X), formula[1] + 0 * X, atol=1e-9)
    assert canonical(canonical(formula[0])) == canonical(formula[0])


@given(st.text("x0129.e+-*/^() sinp_[],'\\\n\0", max_size=16))
def test_any_text_is_read_or_refused(text):
    with contextlib.suppress(ValueError):
        assert start(text)(X).shape == X.shape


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
        ("cos(pi*x)", "x", "not periodic.*no-flux"),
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
    assert canonical(typed) == canonical(meant)


@pytest.mark.parametrize("typed", ["1/2π", "x^2π", "1/πx", "os.sin(x)", "np.load(x)"])
def test_a_spelling_that_would_be_a_guess_is_refused(typed):
    with pytest.raises(ValueError, match=r"cannot read|only numbers|unknown"):
        start(typed)


def test_newer_keys_at_their_defaults_leave_the_identity_of_a_case_alone():
    keys = load_case("case1").definition.model_dump()
    assert list(keys) == ["equation", "alpha", "kappa", "domain", "end_time", "initial"]
    spelt_out = case_of(**keys | {"boundary": "Periodic", "grid": [201, 512], "alpha": "1/50"})
    assert spelt_out.definition.fingerprint == load_case("case1").definition.fingerprint


@pytest.mark.parametrize(
    "typed",
    [
        "u_t + u*u_x = lambda*u_xx",
        "2*h_t = 2*lambda*h_{xx} - dx(h²)",
        "u_t = -j_x  # A flux.\nj = u^2/2 - lambda*u_x",
        "u_t = div(lambda*grad(u)) - s*u_x; s = u",
        "u_t = lambda*∇²u − u·u_x",
    ],
)
def test_an_equation_may_be_typed_as_it_stands_in_a_paper(typed):
    definition = case_of(equation=typed, initial="1", **{"lambda": 0.3}).definition
    known = {terms.field("u", (order, 0)): value for order, value in enumerate([2.0, 5.0, 7.0])}
    assert terms.evaluate([definition.problem.equation.direct], known) == [pytest.approx(0.3 * 7 - 2 * 5)]
    assert definition.model_validate_json(definition.model_dump_json()) == definition


@pytest.mark.parametrize("name", [*terms.FUNCTIONS, "min", "max", "power"])
def test_each_function_s_derivative_is_its_slope(name):
    text = {"min": "min(x, 1 - x^2)", "max": "max(x, 1 - x^2)", "power": "(1 + x)^x/(2 + x)"}.get(
        name, f"{name}(x^2/2)"
    )
    x = terms.coordinate("x")
    term = Scope({"x": x}).read(canonical(text))
    (above,), (below,) = (terms.evaluate([term], {x: X + shift}) for shift in (1e-6, -1e-6))
    np.testing.assert_allclose(
        terms.evaluate([terms.derivative(term, 0)], {x: X})[0], (above - below) / 2e-6, atol=1e-7
    )


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"equation": "u_tt = u_xx"}, "only derivative in time"),
        ({"equation": "u_t = v; v_t = u"}, "exactly one line"),
        ({"equation": "u*u_t = 1"}, "only a constant factor"),
        ({"equation": "u_t = dx(u_xxxx)"}, "order 5"),
        ({"equation": "u_t = a; a = b; b = a_x"}, "defined by itself"),
        ({"equation": "u_t = nu*u_xx"}, "unknown name 'nu'"),
        ({"equation": "u_t = u_yy"}, "domain needs two ranges"),
        ({"equation": "u_t = __import__(u)"}, "unknown function"),
        ({"equation": "burger"}, "Did you mean 'burgers'"),
        ({"equation": "burgers"}, "key 'nu' is missing"),
        ({"equation": "u_t = u_x", "boundary": "no-flux"}, "same condition at both walls"),
        ({"equation": "u_t = -u_xxxx", "boundary": "dirichlet"}, "second order"),
        ({"boundary": "newman"}, "unknown boundary"),
        ({"grid": [2000, 100_000]}, "at most 5,000,000"),
        ({"domain": [[0, 1], [0, 1], [0, 1]]}, "on the plane"),
        ({"initial": "noise(9999, 0)"}, "1 to 512 modes"),
        ({"initial": {"file": "/etc/passwd"}}, "only a case file"),
    ],
)
def test_what_is_not_covered_is_refused_with_the_reason(keys, message):
    with pytest.raises(ValueError, match=message):
        case_of(**{"equation": "u_t = u_xx", "initial": "1"} | keys)


@pytest.mark.parametrize(
    "keys",
    [{}, {"boundary": "no-flux"}, {"boundary": "dirichlet"}, {"domain": [[0, 1], [2, 5]], "boundary": "no-flux"}],
)
def test_noise_has_no_mean_and_a_size_of_one(keys):
    problem = case_of(equation="u_t = laplace(u)", initial="noise(6, 3)", **keys).definition.problem
    u = problem.initial(
        *np.ix_(*(left + (right - left) * (np.arange(999) + 0.5) / 999 for left, right in problem.region.ranges))
    )
    assert (u.mean(), np.mean(u**2)) == pytest.approx((0, 1), abs=1e-4)


def test_noise_never_changes():
    np.testing.assert_allclose(start("noise(16, 0)")(X[:2]), [-1.8105778113884894, -1.7593300573421609], atol=1e-11)
