import numpy as np
import pytest
from commands import CASE, case_of, records, spinodal
from scipy.io import savemat

from benchmarks.outsiders.prediction import read_prediction
from references.cases import load_case
from references.inputs import InputError
from references.solver.elsewhere import reference_at
from references.solver.solution import load_reference
from reports.store.results import load_results

GENTLE = load_case(str(CASE))
T, X = GENTLE.definition.scoring_grid
CLOSED = np.append(X, 1)


def wave(t, x):
    return GENTLE.definition.problem.initial(x) + t * np.sin(np.pi * x + 1)


def on(t, x):
    return wave(t[:, None], x[None])


def read(tmp_path, arrays, suffix=".npz", case=GENTLE, **options):
    path = tmp_path / f"prediction{suffix}"
    savemat(path, arrays) if suffix == ".mat" else np.savez(path, **arrays)
    return read_prediction(path, case.definition, **options)


MESH = dict(zip("XT", np.meshgrid(X, T), strict=True))
SHUFFLED = np.random.default_rng(0).permutation(T.size * X.size)
SPELLINGS = {
    "bare": {"prediction": on(T, X)},
    "transposed": {"u": on(T, X).T},
    "right end": {"u": on(T, CLOSED).T},
    "matlab": {"usol": on(T, CLOSED).T, "tt": T[None], "x": CLOSED[:, None], "nu": 0.1},
    "float32": {"u": on(T, X), "t": T.astype("f4"), "x": X.astype("f4")},
    "falling": {"u": on(T, X[::-1]), "t": T, "x": X[::-1]},
    "finer": {"u": on(t := np.linspace(0, 1, 401), x := np.linspace(-1, 1, 1025)), "t": t, "x": x},
    "meshgrid": {"u_pred": on(T, X), **MESH},
    "points": {name: a.reshape(-1, 1)[SHUFFLED] for name, a in {"u": on(T, X), **MESH}.items()},
}


@pytest.mark.parametrize("suffix", [".npz", ".mat"])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_way_to_save_a_prediction_gives_the_same(tmp_path, spelling, suffix):
    field = read(tmp_path, SPELLINGS[spelling], suffix)
    assert all(map(np.array_equal, field.grid, (T, X)))
    np.testing.assert_allclose(field.u, on(T, X), atol=1e-14)


SQUARE = {"t": np.linspace(0, 1, 101), "x": np.linspace(-1, 1, 101)}


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"u": on(**SQUARE), **SQUARE}, "--axes"),
        ({"u": on(T, X).ravel(), "t": T, "x": X}, "flat"),
        ({"u": on(T, np.linspace(-1, 1, 512))}, "may include the right end"),
        ({"u": on(T[::2], X)}, "save t and x"),
        ({"u": on(T, X), "exact": on(T, X)}, "--variable"),
        ({"u": on(T[:100], X), "t": T[:100], "x": X}, "runs from 0 to 0.495"),
        ({"u": on(T, X), "t": T, "x": X + 1}, "runs from 0 to 1.99"),
        ({"u": on(T, X), "x": X}, "no t"),
        ({"u": on(T, X), "t": T[1:], "x": X}, "lengths"),
        ({"u": on(T, X) + 0j}, "real numbers"),
        ({"u": np.array([{}, {}])}, "objects"),
        ({name: np.random.default_rng(len(name)).random(99) for name in ("u", "tt", "x")}, "whole grid"),
    ],
)
def test_what_is_ambiguous_or_partial_is_refused_with_the_cause(tmp_path, arrays, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, arrays)


def test_axes_settle_a_square_array_and_the_start_tells_x_from_y(tmp_path):
    assert np.array_equal(read(tmp_path, {"u": on(**SQUARE).T, **SQUARE}, axes="x,t").u, on(**SQUARE)[:, :-1])
    plane = case_of(equation="u_t = laplace(u)", domain=[[0, 1], [0, 1]], initial="sin(2*pi*x)", grid=[5, 8, 8])
    t, x, y = np.ix_(*plane.definition.scoring_grid)
    u = np.sin(2 * np.pi * x) + t * y
    assert np.array_equal(read(tmp_path, {"u": u.T}, case=plane).u, u)


@pytest.mark.parametrize(
    ("keys", "exact"),
    [
        ({"initial": "sin(pi*x + 1)"}, lambda fade, x: fade * np.sin(np.pi * x + 1)),
        ({"initial": "cos(pi*x)", "boundary": "no-flux"}, lambda fade, x: fade * np.cos(np.pi * x)),
        ({"initial": "sin(pi*x) + x", "boundary": "dirichlet"}, lambda fade, x: fade * np.sin(np.pi * x) + x),
        (
            {"initial": "sin(pi*(x - y))", "domain": [[-1, 1], [-1, 1]]},
            lambda fade, x, y: fade**2 * np.sin(np.pi * (x - y)),
        ),
    ],
)
def test_the_reference_elsewhere_is_the_exact_solution(keys, exact):
    case = case_of(equation="u_t = 0.1*laplace(u)", **keys)
    grid = np.arange(7) / 7, *np.random.default_rng(0).uniform(-1, 1, (case.definition.problem.dimensions, 9))
    t, *space = np.ix_(*grid)
    np.testing.assert_allclose(reference_at(case, *grid), exact(np.exp(-0.1 * np.pi**2 * t), *space), atol=1e-8)
    with pytest.raises(InputError, match="even times"):
        reference_at(case, np.array([0, 1 / np.pi, 1 / np.e]), *grid[1:])


def test_a_prediction_gets_a_run_s_scores_a_table_of_its_own_and_is_never_lost(tmp_path):
    out, truth = tmp_path / "out", load_reference(GENTLE).u
    t, x = np.arange(100) / 100, -np.cos(np.linspace(0, np.pi, 90))
    np.savez(tmp_path / "a.npz", u=1.01 * truth.T)
    np.savez(tmp_path / "b.npz", u=1.02 * reference_at(GENTLE, t, x), t=t, x=x)
    np.savez(tmp_path / "c.npz", u=np.nan * truth)

    def score(file, name, *more):
        return spinodal("score", tmp_path / file, "--case", CASE, "--name", name, "--out", out, *more)

    assert score("a.npz", "torch", "--seconds", "2min", "--no-report")[0] == 0
    assert score("a.npz", "torch", "--no-report", "--seconds", 120)[0] == 0
    assert "built-in" in score("a.npz", "APM")[1]
    code, output = score("c.npz", "torch", "--no-report")
    assert code == 2 and "--seed" in output
    assert score("c.npz", "torch", "--seed", 1, "--no-report")[0] == 0
    code, output = score("b.npz", "other")
    assert code == 0 and "Self-reported" in output
    other, first, failed = records(out)
    assert (first.scores.rel_l2, other.scores.rel_l2) == pytest.approx((0.01, 0.02))
    assert (first.clocks.train, failed.status, other.method.changed) == (120, "diverged", {"grid": "100×89"})
    assert first.scores.energy and len(list(out.glob("report/figures/solution-*.png"))) == 2
    assert spinodal("verify", out)[0] == 0
    assert spinodal("publish", out, "--to", tmp_path / "site")[0] == 0
    assert all(result.record.is_self_reported for result in load_results([tmp_path / "site"]))
