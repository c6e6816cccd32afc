"""Runs and rankings as pandas frames, at full precision, and as CSV."""

import json
from collections.abc import Sequence
from typing import Any

import pandas as pd

from reports.analysis.paper import Comparison, published_error
from reports.analysis.ranking import Board, Row, error_of, final_loss, loss_misleads, rank
from reports.render.escaping import spreadsheet
from reports.render.leaderboard import SHORT_BUDGET, TUNING_MARKS, causes, is_short, tuning_marks
from reports.store.merging import Result

OTHER_SCORES = ("max_error", "mass_drift", "energy_error", "energy_rise")
COUNTS = ("rank", "n", "failed", "steps", "budget_steps", "parameters", "peak_memory_bytes", "version", "tuning_trials")


def csv_text(frame: pd.DataFrame) -> str:
    text_columns = frame.select_dtypes(exclude=["number", "bool"]).columns
    safe = {
        column: frame[column].map(lambda cell: spreadsheet(cell) if isinstance(cell, str) else cell)
        for column in text_columns
    }
    return frame.assign(**safe).to_csv(index=False, lineterminator="\n")


def run_rows(results: Sequence[Result]) -> pd.DataFrame:
    """A row per run. A failed run has an infinite `rel_l2`, and no other scores. An unranked one has none."""
    rows = [
        _run(board, row, result)
        for board in rank(results, with_unranked=True)
        for row in board.rows
        for result in row.results
    ]
    return _frame(sorted(rows, key=lambda run: run["run"]))


def leaderboard_rows(boards: Sequence[Board]) -> pd.DataFrame:
    """The ranked rows of each board, then its two yardsticks, which have no rank."""
    rows = []
    for board in boards:
        entries = [
            *(_standing(board, row) for row in board.rows),
            {"method": "held still", "median": board.held_still},
            {
                "method": "spectral solver",
                "median": board.solver_error,
                "train_seconds": board.solver_seconds,
            },
        ]
        note = SHORT_BUDGET if is_short(board) else ""
        rows += [{"case": board.case.name, **entry, **_contest(board), "note": note} for entry in entries]
    return _frame(rows)


def comparison_rows(comparisons: Sequence[Comparison]) -> pd.DataFrame:
    return _frame(
        [
            {
                "source": item.published.source,
                "method": item.published.method,
                "case": item.published.case,
                "setting": item.published.setting,
                "t": item.published.time or "all",
                "published": item.published.rel_l2,
                "published_sd": item.published.sd,
                "ours": item.ours,
                "verdict": item.verdict,
                "n": item.row and len(item.row.results),
                "steps": item.row and item.row.steps,
                "variant": item.row and item.row.label,
                "board": item.board and item.board.title,
            }
            for item in comparisons
        ]
    )


def _frame(rows: list[dict[str, Any]]) -> pd.DataFrame:
    frame = pd.DataFrame(rows)
    # Without the nullable type, one missing count turns a whole column into floats.
    gapped = [column for column in COUNTS if column in frame and frame[column].isna().any()]
    return frame.astype(dict.fromkeys(gapped, "Int64"))


def _or_nan(value: float | None) -> float:
    return float("nan") if value is None else value


def _contest(board: Board) -> dict[str, Any]:
    return {
        "budget_seconds": board.budget.seconds,
        "budget_steps": board.budget.steps,
        "track": board.track,
        "question": board.question,
        "hardware": str(board.hardware),
        "case_hash": board.case.definition.fingerprint,
        "board": board.title,
    }


def _tuning(board: Board, row: Row) -> dict[str, Any]:
    tuning, marks = row.method.tuning, tuning_marks(board, row)
    return {
        "tuned": tuning is not None,
        "tuning_trials": tuning.effort.trials if tuning else 0,
        "tuning_seconds": tuning.effort.device_seconds if tuning else 0.0,
        "tuning_note": " ".join(TUNING_MARKS[mark] for mark in marks),
    }


def _standing(board: Board, row: Row) -> dict[str, Any]:
    return {
        "rank": board.rank(row),
        "method": row.method.name,
        "variant": row.label,
        "n": len(row.results),
        "failed": len(row.failures),
        "median": row.median,
        "min": row.errors[0],
        "max": row.errors[-1],
        "mean": row.mean,
        "sd": row.sd,
        "published": published_error(board, row),
        "train_seconds": row.seconds,
        "steps": row.steps,
        "optimizer": row.method.optimizer,
        "precision": row.method.precision,
        "parameters": row.parameters,
        **_tuning(board, row),
        "within_reference_error": board.is_at_floor(row.median),
        "no_better_than_still": board.learnt_nothing(row),
        "low_loss_wrong_solution": bool(row.misleading_seeds),
        "causes": causes(row),
        "source_hash": row.method.source_hash,
        "version": row.method.version,
    }


def _run(board: Board, row: Row, result: Result) -> dict[str, Any]:
    record = result.record
    return {
        "run": record.id,
        "method": record.method.name,
        "case": record.case_name,
        "seed": record.seed,
        "status": record.status,
        "rel_l2": error_of(record) if record.is_ranked else float("nan"),
        "train_seconds": record.clocks.train or (float("nan") if record.is_self_reported else 0.0),
        "compile_seconds": record.clocks.compile,
        "steps": record.steps,
        "variant": row.label,
        "optimizer": record.method.optimizer,
        "precision": record.method.precision,
        "parameters": record.parameters,
        **_tuning(board, row),
        "self_reported": record.is_self_reported,
        "stop_reason": record.stop_reason,
        **{name: _or_nan(getattr(record.scores, name, None)) for name in OTHER_SCORES},
        "final_loss": final_loss(record),
        "low_loss_wrong_solution": loss_misleads(record),
        "held_still": record.yardsticks.held_still,
        **{f"{name}_seconds": time for name, time in record.clocks if name not in ("train", "compile")},
        "probe_seconds": record.probe_seconds,
        "peak_memory_bytes": record.peak_memory_bytes,
        **_contest(board),
        "changed": json.dumps(record.method.changed, sort_keys=True, ensure_ascii=False),
        "settings": json.dumps(record.method.settings, sort_keys=True, ensure_ascii=False),
        "source_hash": record.method.source_hash,
        "version": record.method.version,
        "fingerprint": record.fingerprint,
        "commit": record.provenance.commit,
        "finished": record.provenance.finished,
        "other_attempts": "; ".join(result.set_aside),
    }
