import csv
from pathlib import Path

import numpy as np
import pytest
from commands import CASE, spinodal

from references.cases import Case, Definition, load_case
from references.equations.expression import Expression
from references.inputs import InputError
from references.problem import Problem
from references.solver import spectral
from references.solver.measures import energy, mass
from references.solver.solution import cache_path, fresh_reference, load_reference

with Path(__file__).with_name("independent_values.csv").open() as file:
    INDEPENDENT = list(csv.DictReader(file))


def changed(**keys):
    return Case("changed", Definition(**load_case(str(CASE)).definition.model_dump() | keys))


@pytest.mark.parametrize("name", ["case1", "case2"])
def test_it_matches_an_independent_solver_keeps_its_mass_and_loses_energy(name):
    case = load_case(name)
    problem, reference = case.definition.problem, load_reference(case)
    # The energy needs a finer grid than the scoring one to reach nine digits.
    fine, _ = spectral.solve(problem, 201, 2048)
    for row in (row for row in INDEPENDENT if row["case"] == name):
        time = round(200 * float(row["t"]))
        if row["quantity"] == "u":
            value = reference.u[time, round(256 * (float(row["x"]) + 1))]
        else:
            value = {"mass": mass, "energy": energy}[row["quantity"]](problem, fine[time])
        assert value == pytest.approx(float(row["value"]), abs=2e-9), row
    assert reference.error < 1e-10
    assert np.ptp(mass(problem, fine)) < 1e-13
    assert np.diff(energy(problem, fine)).max() < 1e-13


def test_steps_converge_at_fourth_order():
    stepper = spectral.Stepper(Problem(0.05, 0.02, Expression.parse("0.8*cos(pi*x)")), 64)

    def solved(steps):
        spectrum = stepper.start()
        for _ in range(steps):
            spectrum = stepper.step(spectrum, 0.5 / steps)
        return spectrum

    errors = np.array([np.abs(solved(steps) - solved(4096)).max() for steps in (128, 256, 512)])
    assert np.log2(errors[:-1] / errors[1:]) == pytest.approx(4, abs=0.3)


def test_a_small_wave_grows_at_the_rate_of_linear_theory():
    u, _ = spectral.solve(Problem(0.05, 0.3, Expression.parse("1e-5*sin(x)"), (0, 2 * np.pi), 2), 3, 4)
    assert u[-1, 1] == pytest.approx(1e-5 * np.exp(2 * 0.3 * (1 - 0.05)), rel=1e-6)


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
