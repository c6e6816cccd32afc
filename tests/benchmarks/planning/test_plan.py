"""Suites, options and settings: what is run, under which id, and what is refused."""

import contextlib
import json
import shutil

import pytest
from commands import CASE, TOY, spinodal
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.planning.catalog import built_in_methods, find_method, load_method
from benchmarks.planning.plan import list_jobs, read_blocks, read_options, read_shard
from benchmarks.planning.settings import Assignment, defaults_of, sweeps
from benchmarks.planning.sources import imported_files
from benchmarks.planning.suite import built_in_suites
from references.inputs import InputError
from reports.store.record import Hardware

CPU = Hardware(kind="cpu", model="Some CPU", slice="1 core")
APM = load_method(find_method("apm"))


def plan(suite="quick", *assignments, hardware=CPU, **options):
    blocks = read_blocks(str(suite), read_options(**options), list(map(Assignment.parse, assignments)))
    return [job.run for job in list_jobs(blocks, hardware)]


def ids(*arguments, **options):
    return [run.id for run in plan(*arguments, **options)]


@pytest.mark.parametrize("name", built_in_suites())
def test_every_suite_plans(name):
    assert plan(name)


def test_the_standard_suites_hold_every_method():
    assert (len(plan()), len(plan("gpu"))) == (2 * len(built_in_methods()), 42 * len(built_in_methods()))
    code, output = spinodal("run", "--method", "apm", "--seconds", "10,20", "--seeds", "3-4", "--dry-run")
    assert code == 0 and "8 runs, 8 to run: 120 s of device time" in output


def test_names_ignore_capitals_and_budgets_may_have_units():
    typed = "run QUICK --method APM --case Case1 --seconds 60s,2min,100,200 --set APM.optimizer=SOAP --dry-run"
    code, output = spinodal(*typed.split())
    assert code == 0 and "apm optimizer=soap, case1" in output and "4 to run: 480 s" in output
    assert (
        "2 to run: 300 steps"
        in spinodal("run", "--method", "apm", "--case", "case1", "--steps", "100,200steps", "--dry-run")[1]
    )


def test_methods_take_turns_and_each_seed_starts_with_the_next():
    runs = plan(methods=["apm", "causal", "tcas"], cases=["case1"], seeds=3)
    assert "".join(f"{run.method.name[0]}{run.seed}" for run in runs) == "a0c0t0c1t1a1t2a2c2"


def test_a_method_s_own_optimizer_is_not_called_adam(tmp_path):
    text = "import optax\nfrom methods.apm import Apm\nfrom methods.parts.optimizers import FirstOrder\nclass A(Apm):\n"
    (tmp_path / "own.py").write_text(text + "    def descent(self): return FirstOrder(optax.lion(1e-4), 1e-4, 10)")
    (tmp_path / "same.py").write_text(text + "    def descent(self): return super().descent()")
    runs = plan(methods=[str(tmp_path / "own.py"), str(tmp_path / "same.py")], cases=["case1"])
    assert [run.method.optimizer for run in runs] == ["its own", "adam"]


def test_an_id_ignores_order_and_spelling():
    assert ids(methods=["apm", "causal"]) == ids(methods=["causal", "apm", "apm"], cases=["case2", "case1"])
    assert ids(methods=["apm"]) == ids("quick", "width=64.0", "apm.initial-weight=1e2", methods=["apm"])


def test_before_tracing_an_id_follows_the_code_and_the_request(tmp_path):
    method, helper, case = tmp_path / "toy.py", tmp_path / "toy_helper.py", tmp_path / "gentle.toml"
    method.write_text(TOY.read_text() + "\nimport toy_helper\n")
    helper.write_text("")
    shutil.copy(CASE, case)
    base = {"methods": [str(method)], "cases": [str(case)]}
    found = ids(**base) + ids("quick", "scale=2", **base) + ids(seconds=16, **base) + ids(steps=15, **base)
    found += ids(seeds="1-1", **base) + ids(hardware=CPU.model_copy(update={"model": "Other"}), **base)
    method.write_bytes(b"\xef\xbb\xbf" + method.read_bytes().replace(b"\n", b"\r\n"))
    helper.write_text('"""Only a docstring."""  # And a comment.\n')
    assert ids(**base) == found[:1]
    for path, line in ((method, "\nA = 1"), (helper, "B = 1"), (case, "end_time = 2")):
        path.write_bytes(path.read_bytes() + line.encode())
        found += ids(**base)
    assert len(set(found)) == len(found) == 9


def test_a_method_s_source_is_what_it_imports():
    used = imported_files(APM.path)
    assert {"methods/apm.py", "methods/parts/calculus/jets.py", "references/problem.py"} <= used.keys()
    assert "methods/bc_pinn.py" not in used


def test_groups_sweeps_and_overrides(tmp_path):
    suite = tmp_path / "ma suite é.toml"
    shutil.copy(CASE, tmp_path / "here.toml")
    text = 'cases = "here.toml"\nseconds = 1\n[[group]]\nmethods = ["apm", "causal"]\nset.apm.split = [1, 3]\n'
    suite.write_bytes(("\ufeff" + text + '[[group]]\nmethods = "tcas"\nsteps = 1e3\n').replace("\n", "\r\n").encode())

    def summary(*arguments, **options):
        return [(run.method.name, run.method.changed, str(run.budget)) for run in plan(suite, *arguments, **options)]

    assert summary() == [
        ("tcas", {}, "1000 steps"), ("apm", {"split": 1}, "1 s"), ("apm", {"split": 3}, "1 s"), ("causal", {}, "1 s"),
    ]  # fmt: skip
    assert summary(methods=["tcas"], seconds=5) == [("tcas", {}, "5 s")]
    assert summary("split=4", methods=["apm"]) == [("apm", {"split": 4}, "1 s")]


def test_the_optimizer_is_a_setting_of_every_method_that_has_a_choice():
    optimizers = {run.method.name: run.method.optimizer for run in plan("quick", "optimizer=soap")}
    assert {name for name, optimizer in optimizers.items() if optimizer != "soap"} <= {"gauss-newton"}


@pytest.mark.parametrize("count", [1, 3, 50])
def test_shards_divide_a_suite(count):
    whole = ids()
    assert sorted(run for index in range(count) for run in whole[read_shard(f"{index + 1}/{count}")]) == sorted(whole)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--method amp", "Did you mean 'apm'"),
        ("--case case_1", "Did you mean 'case1'"),
        ("quik", "Did you mean 'quick'"),
        ("--method absent.py", "absent.py: no such"),
        ("--seconds 0", "--seconds: Input should be greater than 0"),
        ("--seconds nan", "--seconds: Input should be a finite"),
        ("--steps 1,500", "write 1500, or '1, 500'"),
        ("--seconds 10,000", "write 10000"),
        ("--set points=2,048", "write 2048"),
        ("--seconds 5parsecs", "--seconds: write a number"),
        ("--steps 1.5", "--steps: Input should be a valid integer"),
        ("--steps 5 --seconds 5", "not both"),
        ("--seeds 5-2", "--seeds: write a count"),
        ("--seeds 1000000000", "over the limit of 20,000"),
        ("--shard 3/2", "from 1 to N"),
        ("--set widht=3", "Did you mean 'width'"),
        ("--method causal --set split=3", "unknown setting 'split'"),
        ("--method causal --set apm.split=3", "unknown method 'apm'"),
        ("--set optimizer=sope", "Did you mean 'soap'"),
        ("--set apm.width=true", "'apm.width': Input should be a valid integer"),
        ("--set apm.split=nan", "'apm.split': Input should be a finite"),
        ("--set width", "KEY=VALUE"),
        ("--method tcas --set points=3", "points must be at least slabs"),
        ("--method standard --set optimizer=ssbroyden", "its limit is 20,000 weights"),
    ],
)
def test_bad_input_is_refused_before_any_training(tmp_path, arguments, message):
    code, output = spinodal("run", *arguments.split(), "--out", tmp_path / "out")
    assert (code, output.count("\n")) == (2, 1) and message in output, output
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("def broken(:", "SyntaxError"),
        ("\nimport absent_package", "line 2"),
        ("raise SystemExit", "SystemExit"),
        ("x = 1", "defines 0"),
        ("from methods.parts.interface import Method\nclass A(Method): pass", "must define advance, init, predict"),
        ("from methods.apm import Apm\nclass A(Apm):\n    width: int = 3", "put @dataclass"),
        ("from methods.apm import Apm\nclass A(Apm):\n    width = 3", "give setting 'width' its type"),
    ],
)
def test_a_broken_method_file_is_refused(tmp_path, text, message):
    (tmp_path / "mine.py").write_text(text)
    code, output = spinodal("run", "--method", tmp_path / "mine.py", "--dry-run")
    assert code == 2 and "mine.py" in output and message in output, output


@pytest.mark.parametrize(("text", "message"), [("[[group]]\nsecnds = 3", "Did you mean 'seconds'"), ("", "empty")])
def test_a_bad_suite_is_named(tmp_path, text, message):
    (tmp_path / "suite.toml").write_text(text)
    with pytest.raises(InputError, match=f"suite.toml.*{message}"):
        plan(tmp_path / "suite.toml")


@given(st.lists(st.floats(1e-9, 1e9), min_size=1, max_size=4, unique=True))
def test_a_sweep_keeps_its_values(values):
    assert sweeps([APM], [Assignment.parse("apm.split = " + ", ".join(map(repr, values)))]) == [{"split": values}]


@given(st.sampled_from(sorted(defaults_of(APM))), st.text('0123456789.,-e[]{}"=truefalsni ', max_size=8))
def test_any_assignment_is_read_or_refused(key, text):
    with contextlib.suppress(InputError):
        (sweep,) = sweeps([APM], [Assignment.parse(f"{key}={text}")])
        assert json.dumps(sweep[key], allow_nan=False) != "[]"


VALUES = [
    "0",
    "2",
    "2.0",
    "-1",
    "nan",
    "true",
    '"apm"',
    '"1-2"',
    "[]",
    "[1, 2]",
    '["case1"]',
    "{a = 1}",
    "[{}]",
    "2020-01-01",
]


@given(
    st.dictionaries(
        st.sampled_from(["cases", "seeds", "seconds", "steps", "set", "set.width", "group"]),
        st.sampled_from(VALUES),
        max_size=2,
    )
)
def test_any_suite_is_planned_or_refused_by_name(tmp_path_factory, keys):
    suite = tmp_path_factory.getbasetemp() / "any.toml"
    suite.write_text('methods = "causal"\n' + "".join(f"{key} = {value}\n" for key, value in keys.items()))
    try:
        assert plan(suite)
    except InputError as error:
        assert "any.toml" in str(error)
