"""What to type to make a row's runs again."""

import json
import shlex

from reports.analysis.ranking import Board, Row
from reports.render.escaping import INVISIBLE
from reports.render.leaderboard import seed_ranges
from reports.store.naming import setting_text


def rerun_commands(board: Board, row: Row) -> list[str]:
    """A command for each unbroken stretch of seeds."""
    budget = board.budget
    if board.question == "self-reported":
        return []
    start = [
        *("spinodal", "run", "--method", row.method.file or row.method.name, "--case", case_argument(board)),
        *(("--steps", str(budget.steps)) if budget.steps else ("--seconds", f"{budget.seconds:.12g}")),
    ]
    end = ["--tuned"] * (board.question == "tuned")
    for key, value in sorted(row.method.chosen.items()):
        if key not in suite_only_settings(row):
            end += ["--set", f"{key}={setting_text(value)}"]
    commands = (
        shlex.join([*start, "--seeds", f"{first}-{last}", *end, "--device", board.hardware.kind])
        for first, last in seed_ranges(row.seeds)
    )
    # Quotes do not stop a terminal from acting on a pasted control character.
    return [INVISIBLE.sub("\ufffd", command) for command in commands]


def suite_only_settings(row: Row) -> list[str]:
    """The changed settings that `--set` would read as a sweep."""
    return [key for key, value in row.method.changed.items() if "," in setting_text(value)]


def case_argument(board: Board) -> str:
    return board.case.name if board.built_in_case == board.case.name else f"{board.case.name}.toml"


def case_file(board: Board) -> str:
    def text(value: object) -> str:
        if isinstance(value, dict):
            return "{ " + ", ".join(f"{key} = {text(item)}" for key, item in value.items()) + " }"
        return json.dumps(value, ensure_ascii=False)

    keys = board.case.definition.model_dump()
    return "\n".join(f"{key if key.isascii() else text(key)} = {text(value)}" for key, value in keys.items())
