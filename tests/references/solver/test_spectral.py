import csv
from pathlib import Path

import numpy as np
import pytest
from commands import CASE, cahn_hilliard, case_of, spinodal
from hypothesis import example, given, settings
from hypothesis import strategies as st

from references.cases import Case, Definition, load_case
from references.inputs import InputError
from references.solver import spectral
from references.solver.basis import Basis
from references.solver.solution import cache_path, fresh_reference, load_reference
from references.solver.splitting import Split
from references.solver.stepping import Stepper

with Path(__file__).with_name("independent_values.csv").open() as file:
    INDEPENDENT = list(csv.DictReader(file))


def changed(**keys):
    return Case("changed", Definition(**load_case(str(CASE)).definition.model_dump() | keys))


@pytest.mark.parametrize("name", ["case1", "case2"])
def test_it_matches_an_independent_solver_keeps_its_mass_and_loses_energy(name):
    case = load_case(name)
    reference = load_reference(case)
    for row in (row for row in INDEPENDENT if row["case"] == name):
        time = round(200 * float(row["t"]))
        if row["quantity"] == "u":
            value = reference.u[time, round(256 * (float(row["x"]) + 1))]
        else:
            value = getattr(reference, row["quantity"])[time]
        assert value == pytest.approx(float(row["value"]), abs=2e-9), row
    assert reference.error < 1e-10
    assert np.ptp(reference.mass) < 1e-13
    assert np.diff(reference.energy).max() < 1e-13


def test_steps_converge_at_fourth_order():
    problem = cahn_hilliard(0.05, 0.02, "0.8*cos(pi*x)")
    basis = Basis(problem.region, (64,))
    stepper = Stepper(problem, basis, Split.of(problem), {})

    def solved(steps):
        spectrum = basis.spectrum(problem.initial(*basis.points))
        for _ in range(steps):
            spectrum = stepper.step(spectrum, 0, 0.5 / steps)
        return spectrum

    errors = np.array([np.abs(solved(steps) - solved(4096)).max() for steps in (32, 64, 128)])
    assert np.log2(errors[:-1] / errors[1:]) == pytest.approx(4, abs=0.3)


@settings(max_examples=30)
@given(st.integers(1, 2500), st.floats(-0.9, 0.9), st.floats(0.05, 2))
@example(128, 0.0, 0.5)
@example(1152, 0.2, 0.5)
def test_a_small_wave_of_any_mode_follows_linear_theory(mode, mean, stiffness):
    """`stiffness` is α k², and the time is such that the wave grows or shrinks by a few times at most."""
    k, size = mode * np.pi, 1e-6
    alpha, kappa = stiffness / k**2, 0.5 / k**2
    solution, error = spectral.solve(cahn_hilliard(alpha, kappa, f"{mean} + {size}*cos({mode}*pi*x)"), (3, 509))
    x, rate = np.linspace(-1, 1, 509, endpoint=False), 0.5 * (1 - 3 * mean**2 - stiffness)
    exact = mean + size * np.exp(rate * np.array([[0], [0.5], [1]])) * np.cos(k * x)
    assert np.abs(solution.on((509,)) - exact).max() < 2e-10 and error < 1e-10


def test_waves_that_coarse_grids_alias_alike_are_solved():
    long = changed(alpha=1.0, kappa=1.0, domain=(0.0, 1000.0), end_time=10.0, initial="0.01*cos(2*pi*136*x/1000)")
    k = 2 * np.pi * 0.136
    assert fresh_reference(long).u[-1, 0] == pytest.approx(0.01 * np.exp(10 * k**2 * (1 - k**2)), rel=0.01)
    fine = fresh_reference(changed(alpha=0.02, kappa=1.0, initial="0.2 + 0.01*cos(200*pi*x)"))
    np.testing.assert_allclose(fine.u[:2], [0.2 + 0.01 * np.cos(200 * np.pi * fine.x), 0.2 + 0 * fine.x], atol=1e-12)


def test_a_symmetric_start_is_the_solution_of_its_own_period():
    keys = {"alpha": 1e-4, "kappa": 0.01, "end_time": 0.15, "initial": "-cos(4*pi*x)"}
    whole, period = fresh_reference(changed(**keys)), fresh_reference(changed(**keys, domain=(-1.0, -0.5)))
    np.testing.assert_allclose(whole.u[:, :128], period.u[:, ::4], atol=3e-10)


def test_every_coefficient_reaches_the_reference_and_its_hash():
    cases = [changed(), changed(alpha=0.11), changed(kappa=0.06), changed(end_time=2.0), changed(domain=(-2.0, 2.0))]
    assert len({load_reference(case).fingerprint for case in cases}) == len(cases)


def test_a_truncated_cache_is_named_and_solved_again(caplog):
    case = changed(alpha=0.2)
    whole = load_reference(case)
    cache_path(case).write_bytes(cache_path(case).read_bytes()[:5000])
    assert load_reference(case).fingerprint == whole.fingerprint
    assert str(cache_path(case)) in caplog.text


def test_what_cannot_be_resolved_is_refused():
    with pytest.raises(InputError, match="Fourier modes"):
        fresh_reference(case_of(equation="u_t = -u_x", initial="sign(cos(pi*x))"))


def test_the_command_exports_it(tmp_path):
    assert spinodal("reference", CASE, "--out", tmp_path / "é b.npz")[0] == 0
    with np.load(tmp_path / "é b.npz") as saved:
        assert {name: array.shape for name, array in saved.items()} == {"t": (201,), "x": (512,), "u": (201, 512)}
        np.testing.assert_allclose(saved["u"][0], 0.1 + 0.3 * np.cos(np.pi * saved["x"]), atol=1e-14)


def test_an_export_replaces_only_an_earlier_export(tmp_path):
    path = tmp_path / "mine.npz"
    assert spinodal("reference", CASE, "--out", path)[0] == spinodal("reference", "case1", "--out", path)[0] == 0
    np.savez(path, t=[0.0], x=[0.0], u=[[1.0]])
    before = path.read_bytes()
    code, output = spinodal("reference", CASE, "--out", path)
    assert code == 2 and "left alone" in output and path.read_bytes() == before


def test_a_quench_that_amplifies_rounding_is_solved_with_its_error_stated():
    assert 1e-10 < fresh_reference(changed(alpha=1e-4, kappa=0.01, initial="0.2 + 0.01*cos(80*pi*x)")).error < 1e-6


@pytest.mark.parametrize(
    ("keys", "exact"),
    [
        (
            {"equation": "u_t + 3*u_x = 0", "initial": "exp(sin(pi*x))"},
            lambda t, x: np.exp(np.sin(np.pi * (x - 3 * t))),
        ),
        ({"equation": "u_t = 5*u*(1 - u)", "initial": "0.2"}, lambda t, x: 1 / (1 + 4 * np.exp(-5 * t)) + 0 * x),
        (
            {"equation": "c_t = -6*c*c_x - c_xxx", "domain": [-30, 30], "initial": "sech(x/2)^2/2"},
            lambda t, x: 0.5 / np.cosh((x - t) / 2) ** 2,
        ),
        (
            {
                "equation": "u_t = u_xx + (pi^2*t + 1)*cos(pi*x)",
                "boundary": "no-flux",
                "domain": [0, 1],
                "initial": "1",
            },
            lambda t, x: 1 + t * np.cos(np.pi * x),
        ),
        (
            {
                "equation": "u_t = u_xx - 2*u_x",
                "boundary": "dirichlet",
                "domain": [0, 1],
                "initial": "exp(2*x) + exp(x)*sin(pi*x)",
            },
            lambda t, x: np.exp(2 * x) + np.exp(x - (1 + np.pi**2) * t) * np.sin(np.pi * x),
        ),
        (
            {
                "equation": "u_t = u_xx - 2*u_x",
                "boundary": "no-flux",
                "domain": [0, "pi"],
                "initial": "exp(x)*(cos(x) - sin(x))/20",
            },
            lambda t, x: np.exp(x - 2 * t) * (np.cos(x) - np.sin(x)) / 20,
        ),
        (
            {
                "equation": "u_t = 0.1*(u_xx + u_xy + u_yy) - u_y",
                "domain": [[0, "pi"], [0, "2*pi"]],
                "initial": "sin(2*x + y)",
            },
            lambda t, x, y: np.exp(-0.7 * t) * np.sin(2 * x + y - t),
        ),
        (
            {
                "equation": "u_t = -0.01*Δ(Δu)",
                "domain": [[0, "pi"], [0, "2*pi"]],
                "boundary": "no-flux",
                "initial": "cos(x)*cos(1.5*y)",
            },
            lambda t, x, y: np.exp(-0.01 * 3.25**2 * t) * np.cos(x) * np.cos(1.5 * y),
        ),
    ],
    ids=["convection", "reaction", "soliton", "source", "fixed ends", "drift between walls", "plane", "box"],
)
def test_an_exact_solution_is_met_within_the_stated_error(keys, exact):
    reference = fresh_reference(case_of(**keys))
    assert np.abs(reference.u - exact(*np.ix_(*reference.grid.values()))).max() < max(reference.error, 1e-11) < 1e-6


@pytest.mark.parametrize(
    ("name", "x", "values", "within"),
    [
        ("allen-cahn", -3 / 7, (0.1102306053, 0.4435437999, 0.9861026310), 2e-9),
        ("burgers", -0.2, (0.9287508344, 0.8897703221), 2e-10),
        ("kdv", -3 / 7, (0.1384640729, 0.0901119325, -0.5000800042), 2e-10),
        ("kuramoto-sivashinsky", 4 * np.pi / 7, (-0.7880879042, -0.2765772177, -0.0580224157), 5e-9),
    ],
)
def test_the_classics_match_third_parties_values(name, x, values, within):
    """At t = 0.2, 0.5 and 1, from the files of jaxpi, jaxpi2 and TINN."""
    reference = fresh_reference(case_of(**load_case(name).definition.model_dump() | {"grid": [11, 35]}))
    np.testing.assert_allclose(
        reference.u[[2, 5, 10][: len(values)], np.abs(reference.x - x).argmin()], values, 0, within
    )


def test_the_bubbles_match_a_third_party_s_values():
    # PINNStudio's, good to 1e-4.
    u = fresh_reference(case_of(**load_case("bubbles").definition.model_dump() | {"grid": [5, 20, 20]})).u
    np.testing.assert_allclose(
        [u[1, 10, 14], u[2, 16, 10], u[4, 15, 10]], [0.08594541, 0.43615004, 0.86692075], atol=1e-4
    )


def test_the_stripes_match_a_third_party_s_values():
    """From PINNStudio's files, which are good to 5e-4."""
    u = fresh_reference(case_of(**load_case("stripes").definition.model_dump() | {"grid": [6, 20, 20]})).u
    np.testing.assert_allclose([u[1, 0, 0], u[5, 0, 0], u[5, 2, 1]], [0.47947572, 0.96572566, -0.91593202], atol=5e-4)


@pytest.mark.parametrize(
    "keys",
    [
        {"initial": "x^2*cos(pi*x)"},
        {"initial": "tanh((0.4 - abs(x - 0.1234))/0.05)", "boundary": "no-flux"},
        {"equation": "u_t = kappa*dx((1 + u^2)*dx(u^3 - u - alpha*u_xx))", "initial": "0.3*noise(3, 0)"},
    ],
    ids=["seam", "drop", "mobility"],
)
def test_the_stated_error_covers_the_distance_to_a_finer_solve(keys):
    problem, counts = changed(alpha=0.01, end_time=0.3, **keys).definition.problem, (6, 64)
    hurried = spectral.ON_A_LINE._replace(tail=1e-4, step_error=1e-5, space_error=1e-5, usual_work=0)
    (rough, stated), (fine, error) = spectral.solve(problem, counts, effort=hurried), spectral.solve(problem, counts)
    assert np.abs(rough.on((64,)) - fine.on((64,)))[1:].max() < stated + error and error < min(stated, 1e-8)


def test_a_rough_start_is_kept_exactly_and_so_is_its_mass():
    reference = fresh_reference(changed(alpha=0.01, initial="x^2*cos(pi*x)"))
    np.testing.assert_allclose(reference.u[0], reference.x**2 * np.cos(np.pi * reference.x), atol=1e-15)
    np.testing.assert_allclose(reference.mass, -4 / np.pi**2, atol=1e-10)


def test_a_start_that_ignores_y_gives_the_solution_on_a_line():
    keys = {"boundary": "no-flux", "initial": "0.3*sin(pi*x/2)", "alpha": 0.05}
    line, plane = changed(**keys, grid=[5, 33]), changed(**keys, domain=[[-1, 1], [0, 1]], grid=[5, 33, 8])
    assert np.abs(fresh_reference(plane).u - fresh_reference(line).u[..., None]).max() < 1e-8


def test_a_rounded_period_gives_nearly_the_true_one_s_solution():
    rounded, true = (fresh_reference(changed(initial="sin(x)", domain=[0, end])) for end in (6.2832, "2*pi"))
    assert np.abs(rounded.u - true.u).max() < 1e-4


@pytest.mark.parametrize("right_side", ["-u_xx", "u_xxxx", "dx(u*u_x)"])
def test_an_ill_posed_equation_is_refused(right_side):
    with pytest.raises(InputError, match="ill-posed"):
        fresh_reference(case_of(equation=f"u_t = {right_side}", initial="cos(pi*x)"))
