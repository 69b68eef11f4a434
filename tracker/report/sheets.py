"""Flows text, tables and plots down pages. Positions are in points from the top left."""

import io
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from tracker.report.lettering import BODY, LEADING, shortened, text_width, wrapped
from tracker.report.style import FAINT, INK, MUTED, PANEL

PAPERS = {"a4": (595.28, 841.89), "letter": (612.0, 792.0)}
MARGIN, FOOT = 42, 50


class Sheets:
    def __init__(self, paper: str) -> None:
        self._paper_width, self._paper_height = PAPERS[paper]
        self.left, self.width = float(MARGIN), self._paper_width - 2 * MARGIN
        self._pages: list[Axes] = []
        self.y = 0.0
        self.new_page()

    @property
    def page(self) -> Axes:
        """Covers the whole sheet."""
        return self._pages[-1]

    @property
    def room(self) -> float:
        return self._paper_height - FOOT - self.y

    def new_page(self) -> None:
        page = Figure((self._paper_width / 72, self._paper_height / 72)).add_axes((0, 0, 1, 1))
        page.set(xlim=(0, self._paper_width), ylim=(self._paper_height, 0), autoscale_on=False)
        page.set_axis_off()
        self._pages.append(page)
        self.y = MARGIN

    def make_room(self, height: float) -> None:
        if height > self.room:
            self.new_page()

    def text(
        self,
        x: float,
        y: float,
        text: str,
        size: float = BODY,
        *,
        bold: bool = False,
        width: float | None = None,
        **style: Any,
    ) -> None:
        """`y` is the top of the line."""
        shown = shortened(text, width, size, bold) if width else text
        self.page.text(
            x, y + size * 0.9, shown, size=size, weight="bold" if bold else "normal", **style
        )

    def lines(
        self, x: float, y: float, lines: Sequence[str], size: float = BODY, colour: str = INK
    ) -> None:
        for place, line in enumerate(lines):
            self.text(x, y + place * size * LEADING, line, size, color=colour)

    def box(
        self, x: float, y: float, width: float, height: float, colour: str = PANEL, **style: Any
    ) -> None:
        look: dict[str, Any] = {"facecolor": colour, "linewidth": 0, "zorder": -1} | style
        self.page.add_artist(Rectangle((x, y), width, height, **look))

    def title(self, title: str, subtitle: str) -> None:
        self.text(self.left, self.y, title, 19, bold=True, width=self.width)
        self.text(self.left, self.y + 26, subtitle, 9, color=MUTED, width=self.width)
        self.y += 46

    def heading(self, title: str, followed_by: float = 60, remark: str = "") -> None:
        self.make_room(45 + followed_by + (30 if remark else 0))
        self.y += 14 if self.y > MARGIN else 0
        self.text(self.left, self.y, title, 12, bold=True, width=self.width)
        self.y += 20
        if remark:
            self.paragraph(remark, MUTED)

    def paragraph(self, text: str, colour: str = INK, size: float = BODY, gap: float = 5) -> None:
        for line in wrapped(text, self.width, size):
            self.make_room(size * LEADING)
            self.text(self.left, self.y, line, size, color=colour)
            self.y += size * LEADING
        self.y += gap

    def rest_is_elsewhere(self, total: int, shown: int, what: str) -> None:
        if total > shown:
            self.paragraph(f"{shown} of {total} {what} are shown. The CSV files have all.", MUTED)

    def table(
        self,
        headings: Sequence[str],
        shares: Sequence[float] | None,
        rows: Sequence[Sequence[str]],
        text_columns: int = 1,
        most_lines: int = 1,
    ) -> None:
        """The first `text_columns` stand left and the others right. The last text column wraps.

        Without `shares`, the others get the width that they need, and the text columns the rest.
        """
        size = 7.5
        shares = shares or self._fitting(headings, rows, text_columns, size)
        widths = [self.width * share / sum(shares) for share in shares]

        def draw(cells: Sequence[str], bold: bool = False) -> float:
            x, height = self.left, size * LEADING
            for column, (cell, width) in enumerate(zip(cells, widths, strict=True)):
                if column >= text_columns:
                    self.text(
                        x + width - 3,
                        self.y + 2,
                        cell,
                        size,
                        bold=bold,
                        width=width - 4,
                        ha="right",
                    )
                elif most_lines > 1 and not bold:
                    lines = wrapped(cell, width - 8, size, most_lines)
                    self.lines(x + 3, self.y + 2, lines, size)
                    height = max(height, len(lines) * size * LEADING)
                else:
                    self.text(x + 3, self.y + 2, cell, size, bold=bold, width=width - 6)
                x += width
            return height + 3

        for place, row in enumerate(rows):
            tallest = (
                max(
                    len(wrapped(c, w - 8, size, most_lines))
                    for c, w in zip(row, widths, strict=True)
                )
                if most_lines > 1
                else 1
            )
            needed = tallest * size * LEADING + 3
            if place == 0 or needed > self.room:
                self.make_room(needed + 30)
                self.y += draw(headings, bold=True)
                self.box(self.left, self.y - 0.6, self.width, 0.6, MUTED)
            height = draw(row)
            if place % 2:
                self.box(self.left, self.y, self.width, height)
            self.y += height
        self.y += 6

    def _fitting(
        self, headings: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int, size: float
    ) -> list[float]:
        needed = [
            7
            + max(text_width(heading, size, bold=True), *(text_width(cell, size) for cell in cells))
            for heading, *cells in zip(headings, *rows, strict=True)
        ]
        texts, numbers = needed[:text_columns], needed[text_columns:]
        while sum(texts) > max(self.width / 4, self.width - sum(numbers)):
            texts[texts.index(max(texts))] -= 1
        return texts + numbers

    def plot(self, x: float, width: float, height: float, bottom: float = 30) -> Axes:
        """Axes at the current height, whose labels fit within the given width and height."""
        left, top = 38, 16
        return self.page.figure.add_axes(
            (
                (x + left) / self._paper_width,
                1 - (self.y + height - bottom) / self._paper_height,
                (width - left - 6) / self._paper_width,
                (height - top - bottom) / self._paper_height,
            )
        )

    def plots(self, count: int, columns: int, height: float) -> list[Axes]:
        panels = []
        for first in range(0, count, columns):
            self.make_room(height)
            width = self.width / columns
            panels += [
                self.plot(self.left + width * at, width, height)
                for at in range(min(columns, count - first))
            ]
            self.y += height
        return panels

    def pdf(self, title: str) -> bytes:
        buffer = io.BytesIO()
        y = self._paper_height - 26
        with PdfPages(buffer, metadata={"Title": title, "Creator": "organoid-watch"}) as document:
            for place, page in enumerate(self._pages, start=1):
                page.plot(
                    [self.left, self.left + self.width], [y - 11] * 2, color=FAINT, linewidth=0.5
                )
                page.text(self.left, y, shortened(title, self.width - 80, 7), size=7, color=MUTED)
                page.text(
                    self.left + self.width,
                    y,
                    f"Page {place} of {len(self._pages)}",
                    size=7,
                    color=MUTED,
                    ha="right",
                )
                document.savefig(page.figure)
        return buffer.getvalue()
