"""Each column of a leaderboard, on a table worked out by hand; and what may share a row or a board."""

import io
import math
import re

import pytest
from rich.console import Console
from synthetic_runs import CASE1, GENTLE, GPU, METHODS, field, make_record, seeds, unsaved

from references.cases import Case
from reports.analysis.ranking import loss_misleads, rank
from reports.render import frames, leaderboard, tables
from reports.render.terminal import print_leaderboard
from reports.store.record import Snapshot

DOUBLE = {"optimizer": "soap", "precision": "float64"}
RECORDS = [
    # Median 0.02, mean 0.03, SD √((4 + 1 + 9)e-4 / 2) = 0.026458.
    make_record("apm", 0.06, 0, case=CASE1, train=58, steps=300),
    make_record("apm", 0.01, 1, case=CASE1, train=59, steps=100),
    make_record("apm", 0.02, 2, case=CASE1, train=61, steps=800),
    # The failure is the greatest of four errors, so the median is (0.02 + 0.04) / 2. Its cost is left out.
    make_record("mine", 0.001, 0, case=CASE1, train=40, steps=10, method=DOUBLE, parameters=650),
    make_record("mine", 0.02, 1, case=CASE1, train=50, steps=20, method=DOUBLE, parameters=650),
    make_record("mine", 0.04, 2, case=CASE1, train=60, steps=60, method=DOUBLE, parameters=650),
    make_record("mine", None, 3, case=CASE1, train=1, steps=1, method=DOUBLE, parameters=650),
    make_record("still", 0.457, 0, case=CASE1, loss=1e-4),
    make_record("broken", None, 0, case=CASE1, status="crashed", stop_reason="out of memory", parameters=None),
]
BY_HAND = {
    "rank": ["1", "2", "3", "4", "", ""],
    "method": ["apm", "mine", "still *!", "broken *", "held still", "spectral solver"],
    "seeds": ["3", "4", "1", "1", "", ""],
    "failed": ["0", "1", "0", "1", "", ""],
    "median": ["2.00e-2", "3.00e-2", "4.57e-1", "inf", "4.57e-1", "3.00e-11"],
    "min": ["1.00e-2", "1.00e-3", "4.57e-1", "inf", "", ""],
    "max": ["6.00e-2", "inf", "4.57e-1", "inf", "", ""],
    "mean": ["3.00e-2 ± 2.6e-2", "inf", "4.57e-1", "inf", "", ""],
    "published": ["5.00e-3", "", "", "", "", ""],
    "seconds": ["59.0", "50.0", "60.0", "60.0", "", "1.5"],
    "steps": ["300", "20", "1,000", "1,000", "", ""],
    "optimizer": ["adam", "soap", "adam", "adam", "", ""],
    "precision": ["float32", "float64", "float32", "float32", "", ""],
    "parameters": ["12,345", "650", "12,345", "", "", ""],
    "causes": ["", "seed 3 diverged: the loss is not finite", "", "seed 0 crashed: out of memory", "", ""],
}


def printed(records, width=80):
    console = Console(file=io.StringIO(), width=width)
    print_leaderboard(unsaved(records), console)
    return console.file.getvalue()


def every_format(records):
    boards = rank(unsaved(records))
    return [
        " ".join(printed(records).split()),
        tables.leaderboard_markdown(boards),
        tables.leaderboard_latex(boards),
        frames.csv_text(frames.leaderboard_rows(boards)),
    ]


@pytest.mark.parametrize("column", BY_HAND)
def test_column_by_hand(column):
    (board,) = rank(unsaved(RECORDS))
    assert [line[column].text for line in leaderboard.lines(board)] == BY_HAND[column]


def test_markdown_puts_each_figure_under_its_heading():
    heading, _, *rows = tables.markdown_table(*rank(unsaved(RECORDS))).split("\n\n")[0].splitlines()
    cells = [[cell.strip().replace("\\", "") for cell in row.split("|")[1:-1]] for row in [heading, *rows[:4]]]
    assert {column[0]: list(column[1:]) for column in zip(*cells, strict=True)} == {
        leaderboard.COLUMNS[column]: texts[:4] for column, texts in BY_HAND.items()
    }


def test_latex_and_terminal_rows_by_hand():
    row = r"1 & apm & 3 & 0 & 2.00e-2 & 1.00e-2 & 6.00e-2 & 5.00e-3 & 59.0 & 300 & adam & float32 & 12,345 \\"
    assert row in re.sub(r"~\\cite\{\w+\}", "", tables.leaderboard_latex(rank(unsaved(RECORDS)))).splitlines()
    shown = [" ".join(line.split()) for line in printed(RECORDS, 120).splitlines()]
    assert "# Method n Fail Median Min Max Secs Steps Optimizer Bits Params" in shown
    assert "2 mine 4 1 3.00e-2 1.00e-3 inf 50.0 20 soap 64 650" in shown


def test_csv_by_hand():
    frame = frames.leaderboard_rows(rank(unsaved(RECORDS)))
    expected = {"rank": 1, "n": 3, "failed": 0, "median": 0.02, "min": 0.01, "max": 0.06, "mean": 0.03}
    expected |= {"sd": math.sqrt(7e-4), "published": 0.005005, "train_seconds": 59, "steps": 300}
    assert frame.iloc[0][list(expected)].to_dict() == pytest.approx(expected)
    assert list(frame["no_better_than_still"][:4]) == [False, False, True, True]
    assert list(frame["low_loss_wrong_solution"][:4]) == [False, False, True, False]
    assert list(frame["median"][4:]) == [0.457, 3e-11]
    assert frame["rank"][4:].isna().all()


def test_runs_frame_by_hand():
    frame = frames.run_rows(unsaved(RECORDS)).set_index("run")
    expected = {"method": "apm", "case": "case1", "seed": 0, "status": "ok", "rel_l2": 0.06}
    expected |= {"train_seconds": 58, "compile_seconds": 2.5, "steps": 300, "max_error": 0.12}
    assert frame.loc[RECORDS[0].id, list(expected)].to_dict() == expected
    assert frame.loc[RECORDS[-1].id, "rel_l2"] == math.inf
    assert len(frame) == len(RECORDS)


def test_every_format_gives_yardsticks_causes_and_the_short_budget():
    for text in every_format(RECORDS):
        for phrase in (
            "held still",
            "spectral solver",
            "out of memory",
            "So short a budget is not the paper's",
        ):
            assert phrase in text


def test_a_full_length_budget_is_not_called_short():
    for text in every_format([make_record(budget_steps=400_000), make_record(seconds=3600, steps=400_000)]):
        assert "short" not in text


@pytest.mark.parametrize(
    "other",
    [
        {"hardware": GPU},
        {"hardware": {"kind": "cpu", "model": "Test CPU", "slice": "unpinned"}},
        {"seconds": 61},
        {"budget_steps": 60},
        {"case": CASE1},
        {"case": Case("gentle", CASE1.definition)},
    ],
)
def test_never_on_one_board(other):
    first, second = rank(unsaved([make_record(), make_record(seed=1, **other)]))
    assert first.title != second.title


@pytest.mark.parametrize(
    "other",
    [{"changed": {"width": 32}}, {"version": "b" * 16}, {"method": {"settings": {"width": 1}}}],
)
def test_never_in_one_row(other):
    (board,) = rank(unsaved([make_record(), make_record(seed=1, **other)]))
    assert len({row.label for row in board.rows}) == 2


def test_step_budgets_rank_within_one_optimizer():
    soap = {"changed": {"optimizer": "soap"}}
    assert len(rank(unsaved([make_record(budget_steps=9), make_record(budget_steps=9, **soap)]))) == 2
    assert len(rank(unsaved([make_record(), make_record(**soap)]))) == 1


def test_a_built_in_name_on_another_definition_gets_no_published_figure():
    (board,) = rank(unsaved([make_record(case=Case("case1", GENTLE.definition))]))
    assert board.case_label.startswith("case1 @")
    assert "published" not in leaderboard.shown_columns(leaderboard.lines(board))


def test_equal_medians_share_a_rank():
    (board,) = rank(unsaved([make_record(name, error) for name, error in zip("abcd", (1, 2, 2, 3), strict=True)]))
    assert [board.rank(row) for row in board.rows] == [1, 2, 2, 4]


def test_the_typical_seed_is_the_median_or_the_nearest_that_finished():
    def typical(errors):
        return rank(unsaved(seeds("apm", errors)))[0].rows[0].typical.record.seed

    assert [typical([3, 1, 2]), typical([4, 2, 3, 1]), typical([None, None, 5, None])] == [2, 1, 2]


def test_a_high_loss_in_an_early_window_misleads_nobody():
    history = [Snapshot(seconds=i, steps=i, window=i, losses={"total": loss}) for i, loss in enumerate((5, 1e-7))]
    assert not loss_misleads(make_record(error=0.4, history=history))
    assert loss_misleads(make_record(error=0.4, history=history[1:]))


@pytest.mark.parametrize("width", [30, 60, 80, 200])
def test_the_terminal_never_cuts_a_figure(width):
    long = {"changed": {"a_long_setting_name": "x" * 40}, "method": {"optimizer": "levenberg-marquardt"}}
    records = field(cases=[CASE1], methods=METHODS[3:6], snapshots=1)
    records += seeds("mass-preserving", [1.23e-10, 4.56e-10], case=CASE1, steps=12_345_678, **long)
    text = printed(records, width)
    assert {"1.23e-10", "4.56e-10", "12,345,678", "3.00e-11"} <= set(text.split())
    assert "…" not in text
    assert max(map(len, text.splitlines())) <= max(width, 60)


def test_rows_under_the_reference_s_own_error_tie_and_keep_their_exact_scores():
    records = [make_record(name, error) for name, error in (("a", 1e-14), ("b", 1e-13), ("c", 1e-3))]
    (board,) = rank(unsaved(records))
    shown = [(line["rank"].text, line["median"].text[0]) for line in leaderboard.lines(board)[:3]]
    assert shown == [("1", "<"), ("1", "<"), ("3", "1")]
    assert list(frames.leaderboard_rows([board])["median"][:2]) == [1e-14, 1e-13]


def test_tracks_are_ranked_apart_with_the_networks_first():
    records = [make_record("basis", 1e-9, method={"track": "hybrid"}), make_record("net", 1e-3)]
    boards = rank(unsaved(records))
    assert [(board.track, board.rows[0].label, board.rank(board.rows[0])) for board in boards] == [
        ("network", "net", 1), ("hybrid", "basis", 1),
    ]  # fmt: skip
    assert "hybrid track" in boards[1].title and leaderboard.HYBRID in leaderboard.notes(boards[1])
    assert dict(frames.run_rows(unsaved(records))[["method", "track"]].values) == {"basis": "hybrid", "net": "network"}
