"""What the figures share. Margins are set in inches, since automatic layout doubles the time to draw."""

import math
import textwrap
from collections.abc import Iterable
from typing import Any

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator
from matplotlib.transforms import Affine2D

from reports.render.escaping import one_line

COLUMN_WIDTH = 3.4
FONT_SIZE, SMALL = 7, 6
INK, MUTED, FAINT = "#222222", "#666666", "#e6e6e6"
ERROR = "Relative L² error"
SMALLEST, LARGEST = 1e-30, 1e30
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")

THEME: dict[Any, Any] = {
    **sns.axes_style("ticks"),
    **{f"{part}.labelsize": SMALL for part in ("xtick", "ytick")},
    **{f"{axis}tick.major.{key}": value for axis in "xy" for key, value in (("size", 2), ("width", 0.5), ("pad", 2))},
    **{"font.family": "DejaVu Sans", "font.size": FONT_SIZE, "axes.labelpad": 2},
    **{"axes.linewidth": 0.5, "axes.spines.top": False, "axes.spines.right": False},
    **{"lines.linewidth": 1, "grid.color": FAINT, "grid.linewidth": 0.5},
    **{"legend.fontsize": SMALL, "legend.frameon": False, "legend.borderaxespad": 0, "legend.borderpad": 0},
    **{"legend.handlelength": 1.6, "legend.handletextpad": 0.5, "legend.columnspacing": 1},
    # A $ in a user's name is not mathematics.
    "text.parse_math": False,
}


def new_figure(height: float, title: str, subtitle: str) -> Figure:
    figure = Figure(figsize=(COLUMN_WIDTH, height))
    write(figure, 0.04, height - 0.12, one_line(title, 58), size=FONT_SIZE + 0.5)
    write(figure, 0.04, height - 0.24, one_line(subtitle, 72), size=SMALL, color=MUTED)
    return figure


def write(figure: Figure, left: float, bottom: float, text: str, **options: Any) -> None:
    figure.text(left / COLUMN_WIDTH, bottom / figure.get_figheight(), text, **options)


def panel(figure: Figure, left: float, bottom: float, width: float, height: float) -> Axes:
    tall = figure.get_figheight()
    axes = figure.add_axes((left / COLUMN_WIDTH, bottom / tall, width / COLUMN_WIDTH, height / tall))
    # Left to itself, matplotlib measures every tick on every draw to place a title that we never set.
    axes.set_title("", y=1)
    return axes


def bands(figure: Figure, left: float, bottom: float, width: float, height: float, colours: np.ndarray) -> None:
    """A stack of coloured rectangles."""
    edges = np.linspace(bottom, bottom + height, len(colours) + 1)
    corners = [[(left, low), (left + width, low), (left + width, edges[-1]), (left, edges[-1])] for low in edges[:-1]]
    inches = Affine2D().scale(1 / COLUMN_WIDTH, 1 / figure.get_figheight()) + figure.transFigure
    figure.add_artist(PolyCollection(corners, facecolors=colours, linewidths=0, transform=inches))


def text_width(line: str) -> float:
    """In inches, as a tick's label."""
    return text_to_path.get_text_width_height_descent(line, FontProperties(size=SMALL), False)[0] / 72


def wrapped(label: str, width: int) -> str:
    """At most two lines. The middle goes first, since variants differ at the end."""
    line = one_line(label)
    if len(line) > 2 * width - 8:
        line = f"{line[: width - 5]}…{line[4 - width :]}"
    lines = textwrap.wrap(line, width, break_on_hyphens=False)
    return "\n".join(lines) if len(lines) <= 2 else f"{line[:width]}\n{line[width:]}"


def drawable(values: Iterable[float | None]) -> np.ndarray:
    """Values for a logarithmic axis; what is missing or infinite leaves a gap."""
    array = np.array(list(values), dtype=float)
    return np.where(np.isfinite(array), array.clip(SMALLEST, LARGEST), np.nan)


def power_of_ten(exponent: float) -> str:
    return "10" + str(round(exponent)).translate(SUPERSCRIPTS) if round(exponent) else "1"


def decades(values: np.ndarray) -> tuple[int, int]:
    """The powers of ten that enclose the values."""
    finite = values[np.isfinite(values)]
    low, high = (finite.min(), finite.max()) if finite.size else (1, 1)
    first = math.floor(math.log10(low))
    return first, max(first + 1, math.ceil(math.log10(high)))


def log_axis(axes: Axes, name: str, values: np.ndarray, most: int = 6) -> None:
    """A logarithmic axis around the values, labelled without mathtext, which is slow."""
    first, last = decades(values)
    low, high = 10.0**first, 10.0**last
    if last - first > 2:
        # Two ticks are left even when the axis stops at the data.
        low, high = np.nanmin(values), np.nanmax(values)
    margin = (high / low) ** 0.05
    axes.set(**{f"{name}scale": "log", f"{name}lim": (low / margin, high * margin)})
    first, last = math.ceil(math.log10(low / margin)), math.floor(math.log10(high * margin))
    axis = axes.xaxis if name == "x" else axes.yaxis
    powers = range(last, first - 1, -math.ceil((last - first + 1) / most))
    axis.set_major_locator(FixedLocator([10.0**power for power in powers]))
    axis.set_major_formatter(FuncFormatter(lambda value, _: power_of_ten(math.log10(value))))
    axis.set_minor_locator(NullLocator())


def plain_axis(axis: Axis, most: int = 3) -> None:
    """Few ticks, each written out in full: an offset in the corner is easily missed."""
    axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 2.5, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda value, _: short_number(value)))


def short_number(value: float) -> str:
    text = f"{value:,.7g}" if value == 0 or 1e-3 <= abs(value) < 1e7 else f"{value:.2e}"
    mantissa, _, exponent = text.partition("e")
    return (f"{float(mantissa):g}e{int(exponent)}" if exponent else text).replace("-", "−")
