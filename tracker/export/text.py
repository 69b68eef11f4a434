"""Users' text stays text in a spreadsheet."""

import re
from typing import TypeVar

Cell = TypeVar("Cell")


def inert(cell: Cell) -> Cell | str:
    """A leading apostrophe keeps a spreadsheet from running a name as a formula."""
    return f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+\-@]|[\t\r]", cell) else cell
