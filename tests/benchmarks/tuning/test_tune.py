import json
import math
import shutil
import tomllib

import pandas as pd
import pytest
from commands import CASE, ROOT, TOY, records, spinodal, toy_run
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.execution.devices import any_cpu
from benchmarks.planning.catalog import built_in_methods, load_method
from benchmarks.planning.plan import list_jobs, read_blocks, read_options
from benchmarks.planning.settings import Assignment, build, defaults_of
from benchmarks.planning.tuned import read_tuned, tuned_settings
from benchmarks.tuning.search import search
from benchmarks.tuning.space import Space
from methods.parts.pinn import Pinn
from references.cases import load_case
from references.inputs import InputError
from reports.store.record import Effort

PROBLEM = load_case("case1").definition.problem
EFFORT = Effort(trials=24, seconds=1, confirmed=3, confirming_seconds=4, cases=["a"], equations=["e"])
SUBCLASS = """
from dataclasses import dataclass
from methods.{} import {} as Parent
from methods.parts.optimizers import FirstOrder
import optax

@dataclass(frozen=True)
class Mine(Parent):
    {}
"""


def space_of(name):
    return Space(load_method(built_in_methods()[name]), "cpu")


def subclass(tmp_path, module, kind, body="pass"):
    (tmp_path / "mine.py").write_text(SUBCLASS.format(module, kind, body))
    return Space(load_method(tmp_path / "mine.py"), "cpu")


def anatomy(method):
    """Which parts it has."""
    if not isinstance(method, Pinn):
        return method.optimizer
    parts = method.training(PROBLEM)
    kinds = [parts.network, parts.ansatz, parts.form, parts.criterion, parts.sampler, parts.marching]
    kinds += [*parts.weightings, *parts.constraints]
    switches = method.windows > 1, method.modes > 0, method.exact_start, method.warm_start, method.gated
    return [type(part) for part in kinds], switches, all(part.weight > 0 for part in parts.constraints)


@pytest.mark.parametrize("name", built_in_methods())
@settings(max_examples=12)
@given(st.data())
def test_no_place_in_the_space_changes_a_method_s_parts(name, data):
    space = space_of(name)
    place = {key: data.draw(st.sampled_from([axis.low, 1, axis.high])) for key, axis in space.axes.items()}
    chosen = space.settings(place | {"optimizer": data.draw(st.sampled_from(space.optimizers))})
    assert anatomy(build(space.file, chosen)) == anatomy(build(space.file, {}))
    assert name not in ("marquardt", "ssbroyden", "gauss-newton") or not {"optimizer", "precision"} & chosen.keys()


def test_searches_start_from_the_same_points_one_for_each_optimizer():
    def starts(name):
        space, shared = space_of(name), ("optimizer", "precision", "width", "depth", "modes", "learning_rate")
        return [[(defaults_of(space.file) | space.settings(place))[key] for key in shared] for place in space.starts()]

    assert starts("apm") == starts("tcas") == starts("rba")
    assert [start[:2] for start in starts("apm")] == [
        ["soap", "float32"], ["lm", "float64"], ["ssbroyden", "float64"], ["adam", "float32"],
    ]  # fmt: skip


def test_a_subclass_inherits_ranges_and_keeps_an_optimizer_of_its_own(tmp_path):
    assert subclass(tmp_path, "causal_potential", "CausalPotential").axes == space_of("causal-potential").axes
    epsilon = subclass(tmp_path, "apm", "Apm", "epsilon: float = 10").axes["epsilon"]
    assert (epsilon.starts, epsilon.high) == ((10,), 10)
    assert subclass(tmp_path, "marquardt", "Marquardt", "optimizer: str = 'lm'").optimizers == ["lm"]
    own = subclass(tmp_path, "apm", "Apm", "def descent(self): return FirstOrder(optax.lion(1e-3), 1e-3, 10)")
    assert "optimizer" not in own.settings(own.starts()[0])
    with pytest.raises(InputError, match="no setting can be searched"):
        _ = Space(load_method(TOY), "cpu").axes


def played(space):
    """A search of a bowl whose bottom is SOAP at width 36."""
    trials = []
    for asked in search(space, EFFORT):
        for trial in asked:
            chosen = defaults_of(space.file) | trial.settings
            trial.errors = {
                "a": 1e-4 * (1 + 99 * math.log(chosen["width"] / 36) ** 2) * 9 ** (chosen["optimizer"] != "soap")
            }
        trials += asked
    return trials


def test_a_search_improves_on_its_starts_repeats_itself_and_confirms_on_fresh_seeds():
    trials = played(space_of("causal-potential"))
    assert [trial.stage for trial in trials] == ["defaults", *["start"] * 4, *["proposal"] * 19, *["confirmation"] * 3]
    assert trials == played(space_of("causal-potential"))
    assert [trial.score for trial in trials[24:]] == sorted(trial.score for trial in trials[:24])[:3]
    assert trials[24].score < min(trial.score for trial in trials[:5]) - 0.5
    assert [(trial.seed(0), trial.seed(1), trial.seconds) for trial in trials[23:25]] == [(100, 100, 1), (101, 102, 4)]


def test_from_tuning_to_a_marked_table(tmp_path):
    source = TOY.read_text().replace("scale: float", "scale: Annotated[float, Search(0.001, 0.3)]")
    source = source.replace(
        "import os", "import os\nfrom typing import Annotated\nfrom methods.parts.search import Search"
    )
    (mine := tmp_path / "mine.py").write_text(source)
    tune = ["tune", mine, "--case", CASE, "--trials", 2, "--seconds", 0.05, "--out", tmp_path / "tuning"]
    code, output = spinodal(*tune)
    assert code == 0, output
    written, made = (tmp_path / "mine.tuned.toml").read_text(), records(tmp_path / "tuning")
    found, table = tomllib.loads(written)["cpu"], pd.read_csv(tmp_path / "tuning/trials/mine-cpu.csv")
    assert list(table.stage) == ["defaults", "proposal", "confirmation", "confirmation"]
    assert math.log10(found["error"]) == pytest.approx(table.mean_log_error[2:].min(), abs=0.01)
    assert found["effort"]["trials"] == 2 and {run.seed for run in made} == {100, 101}
    assert spinodal(*tune)[0] == 0 and records(tmp_path / "tuning") == made
    assert (tmp_path / "mine.tuned.toml").read_text() == written

    mine.write_text(source.replace("0.99 * params", "0.98 * params"))
    other = ("--case", "convection", "--method", TOY, "--steps", 5, "--tuned")
    code, output = spinodal(*toy_run(tmp_path / "out", *other, method=mine))
    assert code == 0 and all(text in output for text in ("toy *†", "‡§", "2×0.05 s", "Tuned: this table")), output
    assert all(run.method.changed == found["settings"] for run in records(tmp_path / "out") if run.method.tuning)


def test_tuned_settings_apply_only_when_asked_for_and_give_way_to_set():
    def apm(*typed, **options):
        blocks = read_blocks(None, read_options(methods=["apm"], **options), [*map(Assignment.parse, typed)])
        return list_jobs(blocks, any_cpu().hardware)[0].run

    found = read_tuned(load_method(built_in_methods()["apm"])).cpu.settings
    plain, tuned, changed = apm(), apm(tuned=True), apm("width=7", tuned=True)
    assert (plain.method.changed, plain.method.tuning, plain.budget.seconds) == ({}, None, 15)
    assert (tuned.method.changed, tuned.method.chosen) == (found, {})
    assert (changed.method.changed, changed.method.chosen) == (found | {"width": 7}, {"width": 7})


def test_the_shipped_settings_are_those_of_the_best_confirmed_trials():
    trials = pd.read_csv(ROOT / "reports/published/trials.csv").query("stage == 'confirmation'")
    for name, confirmed in trials.groupby("method"):
        best = confirmed.changed[confirmed.mean_log_error.idxmin()]
        assert tuned_settings(load_method(built_in_methods()[name]), "cpu")[0] == json.loads(best)


def test_a_damaged_settings_file_is_named_before_any_trial(tmp_path):
    shutil.copy(TOY, tmp_path)
    (tmp_path / "toy.tuned.toml").write_text("[cpu]\nwidth = 3")
    for command in (["tune", tmp_path / "toy.py"], toy_run(tmp_path / "out", "--tuned", method=tmp_path / "toy.py")):
        code, output = spinodal(*command)
        assert code == 2 and "toy.tuned.toml" in output
