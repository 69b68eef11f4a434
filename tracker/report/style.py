"""Colours, fonts and number formats."""

import logging
import math
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from fontTools import subset
from matplotlib import font_manager

from tracker.naming import in_words

INK, MUTED, FAINT, PANEL = "#1c2429", "#5b666e", "#cfd6db", "#f1f4f6"
ALERT, OUTLINE = "#b83a00", "#ffd500"

# Okabe and Ito's palette. Markers differ too, so that nothing rests on colour alone.
_COLOURS = ("#222222", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_MARKERS = "os^DvP<X>"
LAB_LINES = ("-", "--", ":", "-.")
_FONTS_FOR_OTHER_SCRIPTS = (
    "Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "Nirmala UI", "Arial Unicode MS",
    "WenQuanYi Micro Hei", "WenQuanYi Zen Hei", "Droid Sans Fallback", "Noto Sans CJK JP",
)  # fmt: skip


def series_style(place: int) -> dict[str, Any]:
    """The first 36 differ by the shape and filling of their marker alone, and so in grey."""
    turn, shape = divmod(place, len(_MARKERS))
    return {
        "color": _COLOURS[place % len(_COLOURS)],
        "marker": _MARKERS[shape],
        "fillstyle": ("full", "none", "left", "top")[turn % 4],
    }


# No PDF viewer reads a font's layout tables, and trimming them costs a fifth of a second a file.
getattr(subset.Options, "_drop_tables_default", []).extend(["GDEF", "GPOS", "GSUB", "MATH", "kern"])


@contextmanager
def house_style() -> Iterator[None]:
    installed = set(font_manager.get_font_names())
    settings: dict[Any, Any] = {
        "font.family": [
            "DejaVu Sans",
            *(name for name in _FONTS_FOR_OTHER_SCRIPTS if name in installed),
        ],
        "font.size": 7.5,
        "text.parse_math": False,  # a $ in a clone's name stays a $
        "text.color": INK,
        "pdf.fonttype": 42,  # searchable
        "svg.fonttype": "none",
        "lines.markeredgewidth": 0.7,
        "image.composite_image": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": MUTED,
        "axes.linewidth": 0.6,
        "axes.titlesize": 8.5,
        "axes.titlelocation": "left",
        "axes.titley": 1.0,
        "axes.unicode_minus": False,
        "legend.frameon": False,
        "lines.markersize": 3.5,
        "lines.linewidth": 1.2,
    }
    for name in ("fontTools", "matplotlib"):
        logging.getLogger(name).setLevel(logging.ERROR)
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def number(value: float, digits: int = 2) -> str:
    return "\u2013" if math.isnan(value) else f"{value:.{digits}f}"


def interval(low: float, high: float, digits: int = 2) -> str:
    return "\u2013" if math.isnan(low) else f"{low:.{digits}f} to {high:.{digits}f}"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else number(p, 3)


def p_equals(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def day_range(days: Collection[float]) -> str:
    first, last = min(days), max(days)
    return f"day {first:g}" if first == last else f"days {first:g} to {last:g}"


def short_time(day: float, stage: str) -> str:
    return f"{day:g} {in_words(stage)}".strip()
