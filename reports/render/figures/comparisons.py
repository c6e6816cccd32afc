"""Figures that compare methods."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from reports.analysis.paper import published_error
from reports.analysis.ranking import Board, Row
from reports.analysis.studies import BudgetStudy, Grid, Ladder
from reports.render.figures import style
from reports.render.figures.style import COLUMN_WIDTH, ERROR, INK, MUTED, SMALL
from reports.render.leaderboard import scientific
from reports.render.palette import Colours

MAX_ROWS, MAX_CURVES = 30, 30
LABEL_WIDTH = 34
MARKERS = "osD^vPX<>ph*d"
HELD_STILL: dict = {"color": MUTED, "linewidth": 0.7, "linestyle": (0, (3, 2)), "label": "held still"}


def leaderboard(board: Board, colours: Colours) -> Figure:
    rows = board.rows[:MAX_ROWS]
    title = board.contest + board.track_note + _the_best(len(rows), len(board.rows))
    return _seeds_by_row(board, rows, [row.label for row in rows], title, colours)


def ladder(ladder: Ladder, colours: Colours) -> Figure:
    rows = ladder.rows[:MAX_ROWS]
    names = [row.method.name for row in rows]
    labels = names if len(set(names)) == len(names) else [row.label for row in rows]
    title = ", ".join(filter(None, [f"Ablation: {ladder.board.contest}", ladder.condition]))
    figure = _seeds_by_row(ladder.board, rows, labels, title, colours)
    medians = style.drawable(row.median for row in rows)
    figure.axes[0].plot(medians, range(len(rows)), color=MUTED, linewidth=0.5, zorder=1, scalex=False)
    return figure


def budget(study: BudgetStudy, colours: Colours) -> Figure:
    curves = dict(itertools.islice(study.curves.items(), MAX_CURVES))
    labels = [*(style.wrapped(label, 26) for label in curves), "held still"]
    heights = np.array([0.215 if "\n" in label else 0.12 for label in labels])
    legend_height = max(column.sum() for column in np.array_split(heights, 2))
    board = study.boards[0]
    title = f"{board.case_label}: error against time{board.question_note}{_the_best(len(curves), len(study.curves))}"
    figure = style.new_figure(2.65 + legend_height, title, f"{board.hardware}; median and range")
    axes = style.panel(figure, 0.5, 0.4 + legend_height, 2.75, 1.9)
    handles, drawn = [], [style.drawable([board.held_still])]
    for points, marker in zip(curves.values(), itertools.cycle(MARKERS)):
        rows = sorted((row for _, row in points), key=lambda row: row.seconds)
        amounts = style.drawable(row.seconds for row in rows)
        low, median, high = (style.drawable(errors) for errors in zip(*map(_spread, rows), strict=True))
        colour = colours[rows[0].method.name]
        dashes = "--" if rows[0].method.chosen else "-"
        handles += axes.plot(amounts, median, dashes, color=colour, marker=marker, markersize=3.2, mew=0)
        axes.vlines(amounts, low, high, color=colour, linewidth=0.6)
        drawn += [low, high]
    handles.append(axes.axhline(drawn[0][0], **HELD_STILL))
    style.log_axis(axes, "y", np.concatenate(drawn), most=8)
    style.log_axis(axes, "x", style.drawable(row.seconds for points in curves.values() for _, row in points))
    axes.set(xlabel="Training time really spent (s)", ylabel=ERROR)
    axes.grid(axis="y")
    corner = (0.3 / COLUMN_WIDTH, legend_height / figure.get_figheight())
    figure.legend(handles, labels, loc="upper left", bbox_to_anchor=corner, ncols=2, labelspacing=0.3)
    return figure


def optimizers(grid: Grid, colours: Colours) -> Figure:
    strategies = list(grid.cells)[:MAX_ROWS]
    medians = [
        [row.median if (row := grid.cells[strategy].get(name)) else None for name in grid.optimizers]
        for strategy in strategies
    ]
    labels, left, pitch = _row_labels(strategies)
    board, height = grid.boards[0], max(pitch, 0.2) * len(labels)
    title = f"{board.case_label}, {board.budget}: median error by optimizer"
    figure = style.new_figure(height + 0.65, title, str(board.hardware))
    axes = style.panel(figure, left, 0.3, COLUMN_WIDTH - left - 0.06, height)
    # A failure takes the colour of the worst finite error.
    errors = np.array([style.drawable(line) for line in medians])
    first, last = style.decades(errors)
    failed = np.array(medians, dtype=float) == np.inf
    sns.heatmap(
        np.where(failed, last, np.log10(errors)),
        annot=[[scientific(median, 2) for median in line] for line in medians],
        xticklabels=[style.wrapped(name, 12) for name in grid.optimizers],
        yticklabels=labels,
        **{"fmt": "", "annot_kws": {"size": SMALL}, "linewidths": 1, "cbar": False},
        **{"cmap": "crest_r", "vmin": first, "vmax": last, "ax": axes},
    )
    axes.tick_params(length=0, labelrotation=0)
    return figure


def _the_best(shown: int, count: int) -> str:
    return f" (best {shown} of {count})" if shown < count else ""


def _spread(row: Row) -> tuple[float, float, float]:
    """The least, median and greatest error, the range being that of the runs that finished."""
    return row.errors[0], row.median, row.errors[max(0, len(row.errors) - len(row.failures) - 1)]


def _row_labels(names: Sequence[str]) -> tuple[list[str], float, float]:
    """The labels, the margin that they need and the height of a row."""
    labels = [style.wrapped(name, LABEL_WIDTH) for name in names]
    margin = 0.12 + max(style.text_width(line) for label in labels for line in label.split("\n"))
    return labels, min(max(margin, 0.5), 2), 0.23 if any("\n" in label for label in labels) else 0.16


def _seeds_by_row(board: Board, rows: Sequence[Row], names: list[str], title: str, colours: Colours) -> Figure:
    labels, left, pitch = _row_labels(names)
    height, right = pitch * (len(rows) + 0.4), 0.52 if any(row.failures for row in rows) else 0.12
    figure = style.new_figure(height + 0.85, title, str(board.hardware))
    axes = style.panel(figure, left, 0.5, COLUMN_WIDTH - left - right, height)
    places = [place for place, row in enumerate(rows) for _ in row.errors]
    errors = style.drawable(error for row in rows for error in row.errors)
    published = style.drawable(published_error(board, row) for row in rows)
    still = style.drawable([board.held_still])
    style.log_axis(axes, "x", np.concatenate([errors, published, still]), most=8)
    if np.isfinite(errors).any():
        palette = {place: colours[row.method.name] for place, row in enumerate(rows)}
        dots = {"s": 14, "alpha": 0.75, "linewidth": 0, "zorder": 3, "legend": False}
        sns.scatterplot(x=errors, y=places, hue=places, palette=palette, ax=axes, **dots)
    medians = style.drawable(row.median for row in rows)
    handles = [
        Line2D([], [], marker="o", linestyle="", color=MUTED, markersize=3.7, mew=0, label="seed"),
        *axes.plot(medians, range(len(rows)), "|", color=INK, markersize=7.5, mew=0.8, zorder=4, label="median"),
        axes.axvline(still[0], **HELD_STILL),
    ]
    if np.isfinite(published).any():
        hollow: dict[str, Any] = {"color": INK, "markersize": 3.5, "mew": 0.6, "mfc": "none", "zorder": 5}
        handles += axes.plot(published, range(len(rows)), "D", label="published", **hollow)
    for place, row in enumerate(rows):
        if row.failures:
            note = f"{len(row.failures)}/{len(row.results)} failed"
            axes.text(1.02, place, note, transform=axes.get_yaxis_transform(), va="center", size=SMALL, color=MUTED)
    axes.set_yticks(range(len(rows)), labels)
    axes.set(ylim=(len(rows) - 0.3, -0.7), xlabel=ERROR)
    axes.tick_params(axis="y", length=0)
    axes.grid()
    sns.despine(ax=axes, left=True)
    figure.legend(handles=handles, loc="lower right", bbox_to_anchor=(0.97, 0.04 / figure.get_figheight()), ncols=4)
    return figure
