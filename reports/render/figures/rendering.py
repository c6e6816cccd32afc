"""From a figure's kind and subject to the bytes of its files."""

import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from reports.render.figures import comparisons, diagnostics
from reports.render.figures.style import THEME
from reports.render.palette import Colours

COMPARISONS: dict[str, Callable[[Any, Colours], Figure]] = {
    "leaderboard": comparisons.leaderboard,
    "ladder": comparisons.ladder,
    "budget": comparisons.budget,
    "optimizers": comparisons.optimizers,
}
DIAGNOSTICS = {"solution": diagnostics.solution, "training": diagnostics.training, "overview": diagnostics.overview}


def render(kind: str, subject: Any, colours: Colours, formats: Sequence[str]) -> dict[str, bytes]:
    dpi = 300 if kind in COMPARISONS else 200
    with _themed(kind):
        figure = (COMPARISONS | DIAGNOSTICS)[kind](subject, colours)
        return {suffix: _png(figure, dpi) if suffix == "png" else _pdf(figure, dpi) for suffix in formats}


def drawn(kind: str, subject: Any, colours: Colours) -> Figure:
    """The figure itself, with the ticks made that would otherwise take on the caller's style."""
    with _themed(kind):
        figure = (COMPARISONS | DIAGNOSTICS)[kind](subject, colours)
        figure.set_dpi(200)
        FigureCanvasAgg(figure).draw()
    return figure


@contextmanager
def _themed(kind: str) -> Iterator[None]:
    # Some journals refuse Type 3 fonts, but embedding TrueType would double the time of the many diagnostics.
    font_type = 42 if kind in COMPARISONS else 3
    with matplotlib.style.context(["default", THEME | {"pdf.fonttype": font_type}]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def _png(figure: Figure, dpi: int) -> bytes:
    """With a palette, which is a third of the size and quicker to compress."""
    figure.set_dpi(dpi)
    canvas, file = FigureCanvasAgg(figure), io.BytesIO()
    canvas.draw()
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    image = image.quantize(method=Image.Quantize.FASTOCTREE)
    # Quantizing averages the paper with the palest ink, which would tint it grey.
    palette, paper = image.getpalette() or [], 3 * int(np.asarray(image)[0, 0])
    image.putpalette([*palette[:paper], 255, 255, 255, *palette[paper + 3 :]])
    image.save(file, "png", dpi=(dpi, dpi))
    return file.getvalue()


def _pdf(figure: Figure, dpi: int) -> bytes:
    file = io.BytesIO()
    # Without a date, the same figure is the same file.
    figure.savefig(file, format="pdf", dpi=dpi, metadata={"CreationDate": None})
    return file.getvalue()
