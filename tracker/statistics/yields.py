"""What became of each condition's organoids."""

import pandas as pd

from tracker.record.edits import FATES


def yields(organoids: pd.DataFrame) -> pd.DataFrame:
    """By people's marks. An organoid can be both cystic and harvested; `sound` ones were never
    marked lost, fused or cystic.
    """
    marks = organoids[["condition"]].assign(
        organoids=1,
        **{fate: organoids.fate == fate for fate in FATES},
        cystic=organoids.cystic_from_day.notna(),
    )
    marks["sound"] = ~(marks.lost | marks.fused | marks.cystic)
    table = marks.groupby("condition", as_index=False).sum()
    return table.assign(share_sound=table.sound / table.organoids)
