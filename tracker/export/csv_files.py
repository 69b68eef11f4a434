"""CSV that Excel opens as it should, in which users' text stays text."""

import re
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    import pandas as pd


def as_csv(table: "pd.DataFrame") -> bytes:
    texts = {
        column: table[column].map(inert) for column in table.select_dtypes(["object", "string"])
    }
    text: str = table.assign(**texts).rename(columns=inert).to_csv(index=False)
    return text.encode("utf-8-sig")


Cell = TypeVar("Cell")


def inert(cell: Cell) -> Cell | str:
    """A leading apostrophe keeps a spreadsheet from running a name as a formula."""
    return f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+\-@]|[\t\r]", cell) else cell
