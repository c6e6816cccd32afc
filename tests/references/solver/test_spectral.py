import csv
from pathlib import Path

import numpy as np
import pytest
from commands import CASE, spinodal
from hypothesis import example, given, settings
from hypothesis import strategies as st

from references.cases import Case, Definition, load_case
from references.equations.expression import Expression
from references.inputs import InputError
from references.problem import Problem
from references.solver import spectral
from references.solver.solution import cache_path, fresh_reference, load_reference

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
    stepper = spectral.Stepper(Problem(0.05, 0.02, Expression.parse("0.8*cos(pi*x)")), 64)

    def solved(steps):
        spectrum = stepper.start()
        for _ in range(steps):
            spectrum = stepper.step(spectrum, 0.5 / steps)
        return spectrum

    errors = np.array([np.abs(solved(steps) - solved(4096)).max() for steps in (128, 256, 512)])
    assert np.log2(errors[:-1] / errors[1:]) == pytest.approx(4, abs=0.3)


@settings(max_examples=30)
@given(st.integers(1, 2500), st.floats(-0.9, 0.9), st.floats(0.05, 2))
@example(128, 0.0, 0.5)
@example(1152, 0.2, 0.5)
def test_a_small_wave_of_any_mode_follows_linear_theory(mode, mean, stiffness):
    """`stiffness` is α k², and the time is such that the wave grows or shrinks by a few times at most."""
    k, size = mode * np.pi, 1e-6
    alpha, kappa = stiffness / k**2, 0.5 / k**2
    spectra, error = spectral.solve(Problem(alpha, kappa, Expression.parse(f"{mean} + {size}*cos({mode}*pi*x)")), 3)
    x, rate = np.linspace(-1, 1, 509, endpoint=False), 0.5 * (1 - 3 * mean**2 - stiffness)
    exact = mean + size * np.exp(rate * np.array([[0], [0.5], [1]])) * np.cos(k * x)
    assert np.abs(spectral.sample(spectra, 509) - exact).max() < 2e-10 and error < 1e-10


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
        fresh_reference(changed(initial="abs(x)"))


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
