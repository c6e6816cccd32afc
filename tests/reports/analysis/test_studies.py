"""The rank test, the studies across boards, the comparison with the paper, and rerun commands."""

import math
import shlex
import tomllib

import pytest
from synthetic_runs import CASE1, GENTLE, GPU, field, make_record, seeds, unsaved

from references.cases import Case, Definition
from reports.analysis import paper, studies
from reports.analysis.ranking import rank
from reports.analysis.significance import separate
from reports.render import rerun

SOAP = {"changed": {"optimizer": "soap"}}


def boards(*groups):
    return rank(unsaved([record for group in groups for record in group]))


def test_rank_test_by_hand():
    (board,) = boards(seeds("a", [1, 2, 3, 4, 5]), seeds("b", [6, 8, 10, 12, 14]), seeds("c", [7, 9, 11, 13, 15]))
    a, b, c = board.rows
    separation = separate(board)
    # Two of the 252 ways to split ten ranks are as extreme, and two of the three pairs share that p.
    assert separation.adjusted[frozenset((a, b))] == pytest.approx(2 / 252 * 3 / 2)
    assert [separation.between(*pair) for pair in ((a, b), (c, a), (b, c))] == [True, True, False]


def test_the_correction_can_withhold_a_separation():
    apart = [seeds("a", [1, 2, 3, 4]), seeds("b", [5, 6, 7, 8])]
    for groups, expected in ((apart, True), ([*apart, seeds("c", [0.5, 4.4, 4.6, 9])], False)):
        (board,) = boards(*groups)
        assert separate(board).between(board.rows[0], board.rows[-1]) is expected


def test_too_few_seeds_give_no_verdict():
    (board,) = boards(seeds("a", [1, 2, 3]), seeds("b", [4, 5, 6, 7, 8]))
    assert separate(board).between(*board.rows) is None


@pytest.mark.parametrize("count", [5, 21])
def test_failures_rank_last_and_tie(count):
    (board,) = boards(seeds("a", range(1, count + 1)), *(seeds(name, [None] * count, snapshots=1) for name in "bc"))
    a, b, c = board.rows
    assert (separate(board).between(a, b), separate(board).between(b, c)) == (True, False)


def test_five_seeds_can_separate_thirteen_methods():
    (board,) = boards(field(cases=[GENTLE], snapshots=1))
    assert separate(board).between(board.rows[0], board.rows[-1])


def test_smallest_budget_by_hand():
    errors = {240: [1e-4, 2e-5, 1], 15: [0.5, 0.001, 0.02], 60: [0.01, 0.002, None]}
    groups = [seeds("apm", values, seconds=seconds, train=seconds) for seconds, values in errors.items()]
    (study,) = studies.budget_studies(boards(*groups, seeds("apm", [1e-9], hardware=GPU)))
    assert study.targets == [1e-2, 1e-3, 1e-4]
    assert [study.seconds_to("apm", target) for target in study.targets] == [60, 240, 240]
    assert study.seconds_to("apm", 1e-5) is None


def test_seconds_and_steps_are_never_one_curve():
    assert not studies.budget_studies(boards(seeds("apm", [1]), seeds("apm", [1], budget_steps=5)))


def test_a_ladder_for_each_optimizer():
    plain = [seeds("apm", [0.01]), seeds("standard", [1]), seeds("causal", [0.5]), seeds("tcas", [0.1])]
    default, soap = studies.ladders(boards(*plain, seeds("apm", [0.2], **SOAP), seeds("causal", [0.1], **SOAP)))
    assert [row.label for row in default.rows] == ["standard", "causal", "apm"]
    assert [default.gain(index) for index in range(3)] == [None, 2, 50]
    assert (soap.condition, soap.gain(1)) == ("optimizer=soap", 0.5)


def test_grid_by_hand():
    assert not studies.grids(boards(seeds("apm", [1]), seeds("causal", [1], **SOAP)))
    (grid,) = studies.grids(boards(seeds("apm", [1]), seeds("apm", [2], **SOAP), seeds("causal", [3], **SOAP)))
    medians = {name: {key: row.median for key, row in tried.items()} for name, tried in grid.cells.items()}
    assert medians == {"causal": {"soap": 3}, "apm": {"adam": 1, "soap": 2}}


def against(table, *groups, setting=None):
    found = paper.compare(boards(*groups))
    return [
        item for item in found if item.published.source.endswith(table) and setting in (None, item.published.setting)
    ]


def apm(errors, **options):
    return seeds("apm", errors, **{"case": CASE1, "budget_steps": 400_000, "steps": 400_000} | options)


@pytest.mark.parametrize(
    ("records", "verdict"),
    [
        (apm([0.01, 0.01]), "reproduced"),
        (apm([0.0026, 0.0026]), "reproduced"),
        (apm([0.0101, 0.0101]), "worse"),
        (apm([0.005, None]), "worse"),
        (apm([0.0024, 0.0024]), "better"),
        (apm([0.005, 0.005], budget_steps=None), "reproduced"),
        (apm([0.005]), "no verdict: one seed"),
        (apm([0.005, 0.005], budget_steps=399_999), "no verdict: shortened"),
        (apm([0.005, 0.005], budget_steps=None, steps=100_000), "no verdict: shortened"),
        (apm([0.005, 0.005], **SOAP), "no verdict: other optimizer"),
        (apm([0.005, 0.005], changed={"width": 256}), "no verdict: other settings"),
        (apm([0.005, 0.005], changed={"times": 8}), "not run"),
    ],
)
def test_verdict_on_table_5(records, verdict):
    (item,) = against("Table 5", records)
    assert item.verdict == verdict
    assert (item.ours is None) == (verdict == "not run")


def test_the_most_faithful_run_is_compared_not_the_best():
    (item,) = against("Table 5", apm([0.3, 0.3]), apm([1e-4, 1e-4], **SOAP), apm([0.005, 0.005], budget_steps=9))
    assert (item.ours, item.verdict) == (0.3, "worse")


@pytest.mark.parametrize(
    ("table", "setting", "changed"),
    [
        ("Table 8", "32 times per window", {"times": 32}),
        ("Table 9", "8 windows", {"windows": 8}),
        ("Table 10", "threshold 1.1", {"threshold": 1.1}),
        ("Table 11", "split 3:1", {"split": 3.0}),
    ],
)
def test_sensitivity_rows_find_their_settings(table, setting, changed):
    found = against(table, apm([0.1, 0.1], changed=changed, budget_steps=800_000))
    assert [(item.published.setting, item.verdict) for item in found if item.row] == [(setting, "worse")]


def test_rows_at_one_time_use_that_time():
    record = make_record(case=CASE1)
    scores = record.scores.model_copy(update={"rel_l2_by_time": list(range(201))})
    assert [item.ours for item in against("Table 4", [record.model_copy(update={"scores": scores})])] == [
        4, 24, 74, 100, 194
    ]  # fmt: skip
    assert against("Table 4", apm([None]))[0].ours == math.inf


def test_lookalikes_are_not_compared():
    other_case = apm([0.1], case=Case("case1", GENTLE.definition))
    assert not paper.compare(boards(other_case, apm([0.1], method={"file": "apm.py"})))


def test_rerun_command_of_a_built_in():
    (board,) = boards(seeds("apm", [1, 2, 3], case=CASE1, **SOAP))
    assert rerun.rerun_commands(board, *board.rows) == [
        "spinodal run --method apm --case case1 --seconds 60 --seeds 0-2 --set optimizer=soap --device cpu"
    ]


def test_rerun_commands_of_a_users_method():
    changed = {"gated": True, "note": "a b; $(c)", "rate": 1e-5, "sizes": [1, 2]}
    options = {"budget_steps": 50, "changed": changed, "method": {"file": "my net.py"}}
    (board,) = boards([make_record("mine", seed=seed, **options) for seed in (0, 1, 7)])
    first, second = map(shlex.split, rerun.rerun_commands(board, *board.rows))
    assert first[2:10] == [
        "--method",
        "my net.py",
        "--case",
        "gentle.toml",
        "--steps",
        "50",
        "--seeds",
        "0-1",
    ]
    assert second[9:16] == ["7-7", "--set", "gated=true", "--set", "note=a b; $(c)", "--set", "rate=1e-05"]
    assert rerun.suite_only_settings(*board.rows) == ["sizes"]
    assert Definition.model_validate(tomllib.loads(rerun.case_file(board))) == GENTLE.definition
