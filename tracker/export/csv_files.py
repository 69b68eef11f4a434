"""CSV that Excel opens as it should."""

import pandas as pd

from tracker.export.text import inert


def as_csv(table: pd.DataFrame) -> bytes:
    texts = {
        column: table[column].map(inert) for column in table.select_dtypes(["object", "string"])
    }
    text: str = table.assign(**texts).rename(columns=inert).to_csv(index=False)
    return text.encode("utf-8-sig")
