"""CSV that Excel opens as it should."""

import re
from pathlib import Path

import pandas as pd


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """A leading apostrophe keeps a spreadsheet from running a name as a formula."""

    def inert(cell: object) -> object:
        return (
            f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+\-@]|[\t\r]", cell) else cell
        )

    texts = {
        column: table[column].map(inert) for column in table.select_dtypes(["object", "string"])
    }
    table.assign(**texts).to_csv(path, index=False, encoding="utf-8-sig")
