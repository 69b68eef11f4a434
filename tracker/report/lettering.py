"""Fits text into a width, in points."""

import unicodedata
from functools import cache

from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.ft2font import LoadFlags

BODY, LEADING = 8.0, 1.4


@cache
def _advance(character: str, bold: bool) -> float:
    if unicodedata.east_asian_width(character) in "WF":
        return 1.0
    font = get_font(
        findfont(FontProperties(family=["DejaVu Sans"], weight="bold" if bold else "normal"))
    )
    font.set_size(100, 72)
    return font.load_char(ord(character), LoadFlags.NO_HINTING).linearHoriAdvance / 65536 / 100


def text_width(text: str, size: float, bold: bool = False) -> float:
    return size * sum(_advance(character, bold) for character in text)


def shortened(text: str, width: float, size: float, bold: bool = False) -> str:
    """Cuts from the middle, since names tend to differ at their ends."""
    text = " ".join(text.split())
    keep = len(text)
    shown = text
    while keep > 1 and (excess := text_width(shown, size, bold) / width) > 1:
        keep = min(keep - 1, int(keep / excess))
        shown = f"{text[: (keep + 1) // 2]}\u2026{text[len(text) - keep // 2 :]}"
    return shown


def wrapped(
    text: str, width: float, size: float = BODY, most_lines: int | None = None
) -> list[str]:
    lines = [""]
    for word in (shortened(word, width, size) for word in text.split()):
        if lines[-1] and text_width(f"{lines[-1]} {word}", size) > width:
            lines.append(word)
        else:
            lines[-1] = f"{lines[-1]} {word}".strip()
    if most_lines and len(lines) > most_lines:
        return [*lines[: most_lines - 1], lines[most_lines - 1].rpartition(" ")[0] + " \u2026"]
    return lines
