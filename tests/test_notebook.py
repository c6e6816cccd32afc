import nbclient
import nbformat
from commands import ROOT, records


def test_the_example_goes_from_an_equation_and_a_weighting_to_a_ranked_table(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    notebook = nbformat.read(ROOT / "examples" / "from-an-idea-to-a-table.ipynb", as_version=4)
    checks = """
import jax
assert list(table["rank"].dropna()) == [1, 2] and table["median"][1] < 0.01
assert abs(residual).max() < 0.1 * abs(run.derivative("u_t", t, x)).max()
assert sum(leaf.size for leaf in jax.tree.leaves(run.weights)) == run.record.parameters
assert run.history.steps.iloc[-1] == 1500 and run.history.loss_total.iloc[-1] < run.history.loss_total.iloc[0]
assert api.draw("leaderboard").get_figwidth() == 3.4
again = api.run_suite(methods=FadingPinn, cases=fisher, steps=1500, settings=shared, report=False)
assert list(again.run) == [run_id]
"""
    notebook.cells.append(nbformat.v4.new_code_cell(checks))
    nbclient.execute(notebook, cwd=tmp_path)
    assert {(run.method.name, run.case_name) for run in records(tmp_path / "results")} == {
        ("fading-pinn", "fisher"),
        ("causal", "fisher"),
    }
    assert any("image/png" in output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", []))
