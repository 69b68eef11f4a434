"""CSV that Excel opens as it should."""

import re

import pandas as pd


def as_csv(table: pd.DataFrame) -> bytes:
    """A leading apostrophe keeps a spreadsheet from running a name as a formula."""

    def inert(cell: object) -> object:
        return (
            f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+\-@]|[\t\r]", cell) else cell
        )

    texts = {
        column: table[column].map(inert) for column in table.select_dtypes(["object", "string"])
    }
    text: str = table.assign(**texts).rename(columns=inert).to_csv(index=False)
    return text.encode("utf-8-sig")
