"""A start from a file, as people save one."""

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from references.cases import Definition, load_case
from references.inputs import InputError

X = np.linspace(-1, 1, 33)
BETWEEN = np.array([-0.77, 0.01, 0.93])


def wave(x):
    return 0.2 + np.sin(np.pi * x) + 0.3 * np.cos(2 * np.pi * x)


def loaded(folder, name, more="", options=""):
    (folder / "case.toml").write_text(
        f'equation = "u_t = laplace(u)"\ninitial = {{ file = "{name}"{options} }}\n{more}'
    )
    return load_case(str(folder / "case.toml")).definition


def lines(form, x=X):
    return "".join(form.format(x=a, u=b) for a, b in zip(x.tolist(), wave(x).tolist(), strict=True))


SAVERS = {
    "column.csv": lambda path: np.savetxt(path, wave(X[:-1])),
    "with the right end.txt": lambda path: np.savetxt(path, wave(X)),
    "row.csv": lambda path: np.savetxt(path, [wave(X[:-1])], delimiter=","),
    "spaces.dat": lambda path: np.savetxt(path, np.c_[X, wave(X)], header="x u"),
    "pandas.csv": lambda path: pd.DataFrame({"u": wave(X), "x": X}).to_csv(path),
    "excel.csv": lambda path: path.write_text(
        "x;u\r\n" + lines("{x};{u}\r\n").replace(".", ",") + ";\r\n", "utf-8-sig"
    ),
    "unicode.txt": lambda path: path.write_text(lines('"{x}"\t"{u}"\n', X[::-1]), "utf-16"),
    "middles.csv": lambda path: path.write_text(lines("{x}, {u},\n", np.linspace(-1, 1, 1001)[1::2])),
    "start.npy": lambda path: np.save(path, wave(X[:-1]).astype(np.float32)),
    "start.npz": lambda path: np.savez(path, x=X, u0=wave(X)),
    "start.mat": lambda path: savemat(path, {"x": X, "u0": wave(X)[:, None], "nu": 0.1}),
}


@pytest.mark.parametrize("name", SAVERS)
def test_any_way_of_saving_gives_the_same_start_and_a_case_that_stands_alone(tmp_path, name):
    SAVERS[name](tmp_path / name)
    text = loaded(tmp_path, name).model_dump_json()
    assert name not in text
    np.testing.assert_allclose(Definition.model_validate_json(text).problem.initial(BETWEEN), wave(BETWEEN), atol=1e-6)


@pytest.mark.parametrize("boundary", ["no-flux", "dirichlet"])
def test_between_walls_the_start_goes_through_every_sample(tmp_path, boundary):
    np.save(tmp_path / "u.npy", np.exp(X))
    np.testing.assert_allclose(loaded(tmp_path, "u.npy", f'boundary = "{boundary}"').problem.initial(X), np.exp(X))


def test_on_the_plane_a_matrix_and_a_list_of_points_agree(tmp_path):
    x, y = np.meshgrid(X, X[::2], indexing="ij")
    u = wave(x) * np.cos(np.pi * y + 1)
    np.save(tmp_path / "u.npy", u)
    pd.DataFrame({"y": y.ravel(), "x": x.ravel(), "u": u.ravel()}).sample(frac=1, random_state=0).to_csv(
        tmp_path / "u.csv"
    )
    for name in ("u.npy", "u.csv"):
        problem = loaded(tmp_path, name, "domain = [[-1, 1], [-1, 1]]").problem
        np.testing.assert_allclose(problem.initial(BETWEEN, -BETWEEN), wave(BETWEEN) * np.cos(1 - np.pi * BETWEEN))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no numbers"),
        ("1\n2\nnan\n1.5\n", "finite"),
        ("1,2\n3,4\n5\n", "one length"),
        ("0,1\n0,25\n0,3\n0,2\n", "decimal points or separators"),
        ("0\n0\n1\n0\n0\n", "right_end"),
        ("".join(f"{value}\n" for value in X), "not periodic.*no-flux"),
        (lines("{x},{u}\n", X + 1), "positions run from 0 to 2"),
    ],
)
def test_an_ambiguous_or_wrong_file_is_refused_with_the_cause(tmp_path, text, message):
    (tmp_path / "u.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        loaded(tmp_path, "u.csv")


@pytest.mark.parametrize("text", ["x,u\n" + lines("{x},\n"), "x\n" + lines("{x}\n")])
def test_positions_alone_are_never_taken_for_values(tmp_path, text):
    (tmp_path / "u.csv").write_text(text)
    with pytest.raises(InputError, match="no values beside them"):
        loaded(tmp_path, "u.csv", 'boundary = "no-flux"')
