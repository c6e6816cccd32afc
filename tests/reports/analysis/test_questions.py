"""Tuned, untuned, controlled and self-reported tables, and what is said of them."""

import pytest
from synthetic_runs import CASE1, GPU, make_record, seeds, unsaved

from reports.analysis import studies
from reports.analysis.ranking import rank
from reports.analysis.significance import seeds_needed, separate
from reports.render import sheets, summary
from reports.render.frames import run_rows
from reports.render.leaderboard import lines, notes
from reports.render.rerun import rerun_commands
from reports.store.record import ANY_HARDWARE, Budget

EFFORT = {"trials": 24, "seconds": 15, "confirmed": 3, "confirming_seconds": 60, "cases": ["a", "b"]}


def tuned(equation="cahn-hilliard", **more):
    tuning = {"effort": EFFORT | {"equations": [equation]}, "device": "cpu", "keys": ["width"], "is_stale": False}
    return {"changed": {"width": 24}, "method": {"question": "tuned", "tuning": tuning | more}}


def boards(*groups):
    return rank(unsaved([record for group in groups for record in group]))


def test_each_question_has_its_table_and_rows_are_marked():
    groups = [
        *(seeds("apm", [0.3]), seeds("apm", [0.2], changed={"width": 24}), seeds("apm", [0.01], **tuned())),
        *(seeds("b", [0.02], **tuned("kdv")), seeds("c", [0.03], **tuned(is_stale=True))),
        seeds("d", [0.04], method={"question": "tuned"}),
    ]
    first, second = boards(*groups)
    assert [(line["method"].text, line["tuning"].text) for line in lines(first)[:4]] == [
        ("apm", "24×15 s"), ("b ‡", "24×15 s"), ("c §", "24×15 s"), ("d †", "none"),
    ]  # fmt: skip
    assert [row.label for row in second.rows] == ["apm (width=24)", "apm"]
    assert notes(first)[0].startswith("Tuned:") and notes(second)[0].startswith("Untuned:")
    assert "--tuned" in rerun_commands(first, first.rows[0])[0] and studies.headline([first, second]) == [first]
    frame = run_rows(unsaved([record for group in groups for record in group]))
    assert (frame.tuned.sum(), frame.tuning_seconds.max()) == (3, 2 * (24 * 15 + 3 * 60))
    assert lines(boards(seeds("apm", [0.1], hardware=GPU, **tuned()))[0])[0]["method"].text == "apm ‡"


def test_a_controlled_table_gives_each_rung_s_gain_with_its_spread():
    def rung(name, errors, optimizer="soap", **changed):
        return seeds(
            name, errors, changed={"optimizer": optimizer, "width": 24} | changed, method={"question": "controlled"}
        )

    under_lm, under_soap = boards(
        rung("causal", [0.2, 0.4]), rung("causal-potential", [0.1, 0.2]), rung("causal-potential", [0.01], windows=9),
        rung("causal", [0.1], "lm"), rung("apm", [0.2], "lm"),
    )  # fmt: skip
    (ladder,) = studies.ladders([under_soap])
    assert [[line[0], *line[3:5]] for line in sheets.gains(ladder).cells] == [
        ["causal", "", ""], ["causal-potential", "2×", "1.8 to 2.5"], ["causal-potential (windows=9)", "15×", ""],
    ]  # fmt: skip
    assert "All have optimizer=lm, width=24," in notes(under_lm)[1]


def test_time_to_accuracy_is_what_was_really_spent():
    runs = [
        seeds("apm", [error], case=CASE1, seconds=s, train=min(s, 41))
        for s, error in ((4, 9e-3), (15, 2e-3), (60, 5e-4))
    ]
    sheet = sheets.time_to_accuracy(studies.budget_studies(boards(*runs))[0])
    assert dict(zip(sheet.headings[1:5], sheet.cells[0][1:5], strict=True)) == {
        "1e-2": "≤ 4 s", "1e-3": "41 s", "1e-4": "–", "APM-PINN's paper, 5.0e-3": "15 s",
    }  # fmt: skip


@pytest.mark.parametrize("rows", [2, 13, 21])
def test_the_seeds_needed_are_just_enough_for_a_lone_winner(rows):
    for count, is_enough in ((seeds_needed(rows), True), (seeds_needed(rows) - 1, False)):
        alike = (seeds(f"m{index}", range(1, count + 1), snapshots=1) for index in range(1, rows))
        (board,) = boards(seeds("winner", [0.01] * count, snapshots=1), *alike)
        assert bool(separate(board).between(*board.rows[:2])) is is_enough
        assert any("Too few seeds" in note for note in notes(board)) is not is_enough


def test_the_summary_says_who_won_by_how_much_and_where_apm_stands():
    found = boards(*(seeds(name, [error], case=CASE1) for name, error in (("a", 1e-5), ("apm", 1e-3), ("c", 0.3))))
    assert summary.verdicts(found) == [
        "case1, 60 s, network track: a wins with 1.0e-5; apm is next, at 100 times that (on one seed). "
        "2 of 3 rows are 4 times better than holding still.",
        "case1, 60 s: APM-PINN is number 2 with 1.0e-3, 5 times better than its paper's 5.0e-3.",
    ]


def test_a_self_reported_row_is_shown_under_timed_ones_and_takes_no_rank():
    claimed = make_record("torch", 1e-9, hardware=ANY_HARDWARE, budget=Budget(), method={"question": "self-reported"})
    timed, _ = boards(seeds("apm", [0.1]), [claimed])
    assert [(line["rank"].text, line["method"].text) for line in lines(timed)[:2]] == [
        ("1", "apm"), ("", "torch, self-reported"),
    ]  # fmt: skip
