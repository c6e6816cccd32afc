"""Figures of one run."""

import contextlib
import itertools
import math

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.colors import Colormap
from matplotlib.figure import Figure

from references.inputs import InputError
from references.solver.solution import Reference, load_reference
from reports.analysis.paper import published_times
from reports.render.figures import style
from reports.render.figures.style import FAINT, INK, MUTED, SMALL
from reports.render.leaderboard import scientific
from reports.render.palette import Colours
from reports.render.portraits import Portrait
from reports.store.fields import Field, read_field
from reports.store.record import Record, Scores

MOST_WINDOWS_SHADED = 16
LEFT = 0.52
# Bands, like a contour plot's, can be read off against the key and compress far better than a gradient.
SOLUTION_COLOURS = sns.color_palette("vlag", as_cmap=True).resampled(21)
ERROR_DECADES = 3
ERROR_COLOURS = sns.color_palette("rocket_r", as_cmap=True).resampled(2 * ERROR_DECADES)
REFERENCE: dict = {"color": INK, "linewidth": 0.6, "linestyle": (0, (3, 2)), "zorder": 3}


def solution(portrait: Portrait, colours: Colours) -> Figure:
    """The solution, the reference and the error: over t and x above profiles, or on the plane at a few times."""
    assert portrait.result.field_file is not None
    field, reference = read_field(portrait.result.field_file), load_reference(portrait.board.case)
    truth = field.of(reference)
    reach = float(f"{np.abs(truth).max():.2g}")
    error = np.log10(np.abs(field.u - truth).clip(style.SMALLEST, style.LARGEST))
    top = math.ceil(error.max())
    maps = [
        ("Solution", field.u, SOLUTION_COLOURS, (-reach, reach)),
        ("Reference", truth, SOLUTION_COLOURS, (-reach, reach)),
        ("Absolute error", error, ERROR_COLOURS, (top - ERROR_DECADES, top)),
    ]
    is_plane = field.u.ndim == 3
    figure = _titled(portrait, 3.1 if is_plane else 4.7)
    lowest = 0.3 if is_plane else 1.97
    for index, (name, values, palette, limits) in enumerate(maps):
        bottom = lowest + 0.8 * (2 - index)
        style.write(figure, LEFT, bottom + 0.66, name, size=SMALL)
        if is_plane:
            _snapshots(figure, bottom, field, values, palette, limits, is_lowest=index == 2)
        else:
            axes = style.panel(figure, LEFT, bottom, 2.4, 0.63)
            _map(axes, values, palette, limits, *field.grid)
            _label(axes, "t" if index == 2 else None, "x")
    _key(figure, lowest + 0.8, 1.43, SOLUTION_COLOURS, [style.short_number(value) for value in (-reach, 0, reach)])
    _key(figure, lowest, 0.63, ERROR_COLOURS, [style.power_of_ten(top + power) for power in range(-ERROR_DECADES, 1)])
    if not is_plane:
        _profiles(style.panel(figure, LEFT, 0.3, 2.4, 1.15), portrait, field, reference)
    return figure


def overview(portrait: Portrait, colours: Colours) -> Figure:
    """The solution alone."""
    assert portrait.result.field_file is not None
    field, figure = read_field(portrait.result.field_file), _titled(portrait, 1.5)
    reach = float(f"{min(np.abs(field.u).max(), style.LARGEST):.2g}") or 1
    if field.u.ndim == 3:
        _snapshots(figure, 0.4, field, field.u, SOLUTION_COLOURS, (-reach, reach), is_lowest=True)
    else:
        axes = style.panel(figure, LEFT, 0.3, 2.4, 0.85)
        _map(axes, field.u, SOLUTION_COLOURS, (-reach, reach), *field.grid)
        _label(axes, "t", "x")
    _key(figure, 0.3, 0.85, SOLUTION_COLOURS, [style.short_number(value) for value in (-reach, 0, reach)])
    return figure


def _map(axes: Axes, values: np.ndarray, palette: Colormap, limits: tuple[float, float], *grid: np.ndarray) -> None:
    for number, axis in enumerate(grid):
        if np.ptp(np.diff(axis)) > 1e-3 * np.diff(axis).mean():  # A self-reported grid need not be even.
            nearest = np.interp(np.linspace(axis[0], axis[-1], 512), axis, np.arange(len(axis)))
            values = np.take(values, np.rint(nearest).astype(int), number)
    axes.imshow(
        values.clip(*limits).T,
        cmap=palette,
        vmin=limits[0],
        vmax=limits[1],
        extent=(grid[0][0], grid[0][-1], grid[1][0], grid[1][-1]),
        origin="lower",
        aspect="auto",
        interpolation="bilinear",
        interpolation_stage="data",
    )


def _snapshots(
    figure: Figure,
    bottom: float,
    field: Field,
    values: np.ndarray,
    palette: Colormap,
    limits: tuple[float, float],
    is_lowest: bool,
) -> None:
    t, *space = field.grid
    for column, index in enumerate(np.unique(np.rint(np.array([0, 0.2, 0.6, 1]) * (len(t) - 1)).astype(int))):
        left = LEFT + 0.605 * column
        axes = style.panel(figure, left, bottom, 0.585, 0.63)
        _map(axes, values[index], palette, limits, *space)
        if column:
            axes.set_yticks([])
        else:
            _label(axes, None, "y")
        axes.set_xticks([])
        if is_lowest:
            style.write(figure, left + 0.29, bottom - 0.12, f"t = {t[index]:.3g}", size=SMALL, ha="center")


def training(portrait: Portrait, colours: Colours) -> Figure:
    """Error, mass and energy against t, above the loss and the time points against steps."""
    record, colour = portrait.result.record, colours[portrait.row.method.name]
    has_times = any(snapshot.arrays.get("times") for snapshot in record.history)
    lower = 1.85 * bool(record.history)
    figure = _titled(portrait, 0.35 + lower + 2.5 * bool(record.scores))
    if record.scores:
        panels = [style.panel(figure, LEFT, lower + bottom, 2.76, 0.62) for bottom in (1.8, 1.05, 0.3)]
        _conserved(panels, portrait, record.scores, colour)
    if record.history:
        losses = style.panel(figure, LEFT, *((1.08, 2.76, 0.68) if has_times else (0.3, 2.76, 1.46)))
        _losses(losses, record, colour)
        _label(losses, None if has_times else "Steps", "Loss")
        if has_times:
            _time_points(style.panel(figure, LEFT, 0.3, 2.76, 0.66), record, colour, losses.get_xlim())
    return figure


def _titled(portrait: Portrait, height: float) -> Figure:
    record = portrait.result.record
    outcome = f"error {scientific(record.scores.rel_l2)}" if record.scores else record.status
    return style.new_figure(height, portrait.row.label, f"{portrait.board.contest}, seed {record.seed}: {outcome}")


def _label(axes: Axes, x: str | None, y: str) -> None:
    """Stacked panels share the lowest one's x axis. Fixed places spare measuring the ticks."""
    width, height = np.array(axes.get_position().size) * axes.figure.bbox.size / axes.figure.dpi
    axes.set_ylabel(y, style="italic" if len(y) == 1 else "normal")
    axes.yaxis.set_label_coords((-0.26 if len(y) == 1 else -0.39) / width, 0.5)
    axes.xaxis.set_label_coords(0.5, -0.16 / height)
    if axes.get_yscale() == "linear":
        style.plain_axis(axes.yaxis)
    if x is None:
        axes.set_xticks([])
    else:
        axes.set_xlabel(x, style="italic" if len(x) == 1 else "normal")
        style.plain_axis(axes.xaxis, 5)


def _key(figure: Figure, bottom: float, height: float, palette: Colormap, labels: list[str]) -> None:
    """A colour bar, at a tenth of the cost of one with axes of its own."""
    bands = palette(np.arange(palette.N))
    style.bands(figure, 2.98, bottom, 0.07, height, bands)
    for label, share in zip(labels, np.linspace(0, 1, len(labels)), strict=True):
        style.write(figure, 3.08, bottom + share * height, label, size=SMALL, va="center")


def _profiles(axes: Axes, portrait: Portrait, field: Field, reference: Reference) -> None:
    end = portrait.board.case.definition.end_time
    times = published_times(portrait.board.built_in_case) or [share * end for share in (0.1, 0.25, 0.5, 1)]
    for time, colour in zip(times, sns.color_palette("viridis", len(times)), strict=True):
        index = np.abs(field.grid[0] - time).argmin()
        shown = field.grid[0][index] / end
        u = field.u[index].clip(-style.LARGEST, style.LARGEST)
        axes.plot(field.grid[1], u, color=colour, linewidth=1.4, alpha=0.8, label=f"{shown * end:.3g}")
        if field.truth is None:
            axes.plot(reference.x, reference.u[round(shown * (len(reference.t) - 1))], **REFERENCE)
        else:
            axes.plot(field.grid[1], field.truth[index], **REFERENCE)
    axes.set_xlim(portrait.board.case.definition.region.ranges[0])
    _label(axes, "x", "u")
    axes.legend(loc="upper left", bbox_to_anchor=(1.03, 1), title="t", handlelength=0.8, title_fontsize=SMALL)
    axes.text(0, 1.03, "Profiles; the reference is dashed", transform=axes.transAxes, size=SMALL)


def _conserved(panels: list[Axes], portrait: Portrait, scores: Scores, colour: str) -> None:
    problem = portrait.board.case.definition.problem
    errors = style.drawable(scores.rel_l2_by_time)
    truth = None
    # Without maps to draw, two curves are not worth solving the case for.
    if portrait.result.field_file:
        with contextlib.suppress(InputError):
            truth = load_reference(portrait.board.case)
    drift = np.clip(scores.mass or [], -style.LARGEST, style.LARGEST)
    drift -= drift[:1] if truth is None or truth.mass is None else truth.mass[0]
    # Long ticks would run into the axis's name.
    size = np.abs(drift).max(initial=0)
    power = int(np.floor(np.log10(size))) if 1e-300 < size < 0.1 else 0
    curves = {
        "Error": errors,
        f"Mass drift / 1e{power}" if power else "Mass drift": drift / 10.0**power,
        "Energy": np.clip(scores.energy or [], -style.LARGEST, style.LARGEST),
    }
    style.log_axis(panels[0], "y", errors, most=4)
    panels[1].axhline(0, **REFERENCE)
    if truth and truth.energy is not None:
        panels[2].plot(truth.t, truth.energy, label="reference", **REFERENCE)
        panels[2].legend(loc="upper right")
    for axes, (name, values) in zip(panels, curves.items(), strict=True):
        axes.plot(np.linspace(0, problem.end_time, len(values)), values, color=colour)
        if not len(values):
            axes.text(
                0.03,
                0.1,
                "not declared, or finer than the scoring grid",
                transform=axes.transAxes,
                size=SMALL,
                color=MUTED,
            )
        axes.set_xlim(0, problem.end_time)
        _label(axes, "t" if name == "Energy" else None, name)


def _losses(axes: Axes, record: Record, colour: str) -> None:
    # A method may come back to a window.
    windows = [list(visit) for _, visit in itertools.groupby(record.history, lambda snapshot: snapshot.window)]
    if len(windows) > MOST_WINDOWS_SHADED:
        windows = [record.history]
    style.log_axis(axes, "y", style.drawable(snapshot.losses.get("total") for snapshot in record.history), 4)
    steps: list[float] = []
    losses: list[float | None] = []
    start = 0
    for index, snapshots in enumerate(windows):
        # None breaks the line between windows.
        steps += [*(snapshot.steps for snapshot in snapshots), snapshots[-1].steps]
        losses += [*(snapshot.losses.get("total") for snapshot in snapshots), None]
        if index % 2:
            axes.axvspan(start, snapshots[-1].steps, color=FAINT, linewidth=0)
        start = snapshots[-1].steps
    axes.plot(steps, style.drawable(losses), color=colour, marker="o", markersize=1.5, mew=0)
    axes.set_xlim(0, 1.01 * max(1, *steps))
    if len(windows) > 1:
        note = f"{len(windows)} windows, shaded in turn"
        axes.text(1, 1.02, note, transform=axes.transAxes, size=SMALL, color=MUTED, ha="right")


def _time_points(axes: Axes, record: Record, colour: str, limits: tuple[float, float]) -> None:
    points = [
        (snapshot.steps, time)
        for snapshot in record.history
        for time in snapshot.arrays.get("times", [])
        if time is not None
    ]
    steps, times = np.array(points, dtype=float).reshape(-1, 2).T
    axes.plot(steps, times, "_", color=colour, markersize=2.5, mew=0.35)
    end = record.case_definition.end_time
    axes.set(xlim=limits, ylim=(-0.02 * end, 1.02 * end))
    _label(axes, "Steps", "Time points")
