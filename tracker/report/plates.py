"""A heat map of each plate on its latest day, which shows an edge that dries or a row missed."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.collections import EllipseCollection
from matplotlib.colors import LogNorm

from tracker.naming import natural_order
from tracker.report.sheets import Sheets
from tracker.report.style import FAINT, INK, MUTED, short_time
from tracker.statistics.labs import TIME
from tracker.statistics.results import Results
from tracker.wells import Well, plate_and_well, smallest_plate

MOST_PLATES, FEWEST_WELLS = 12, 4


def _plates(results: Results) -> list[tuple[str, pd.DataFrame]]:
    """Each plate's latest round. Clones that share a well must be on plates of their own."""
    rows = results.rows[~results.rows.is_pooled]
    wells = {org_id: plate_and_well(org_id)[1] for org_id in rows.org_id.unique()}
    rows = rows.assign(well=[wells[org_id] for org_id in rows.org_id]).dropna(subset="well")
    plates = []
    for plate, own in rows.groupby("plate"):
        is_shared = own.groupby("org_id").clone.nunique().max() > 1
        for clone, part in own.groupby("clone") if is_shared else [("", own)]:
            latest = part[(part[TIME] == part[TIME].iloc[-1]).all(axis=1)]
            latest = latest[latest.lab == latest.lab.mode().min()]
            if part.org_id.nunique() >= FEWEST_WELLS:
                gone = part[~part.org_id.isin(latest.org_id)].drop_duplicates("org_id")
                gone = gone.assign(area_mm2=np.nan, analysed=False, left_out=None)
                plates.append((f"{plate} {clone}".strip() or "Plate", pd.concat([latest, gone])))
    return sorted(plates, key=lambda plate: natural_order(plate[0]))


def draw_plates(sheets: Sheets, results: Results) -> None:
    plates = _plates(results)
    sizes = pd.concat(
        [pd.Series(dtype=float), *(rows.area_mm2[rows.analysed] for _, rows in plates)]
    )
    if sizes.empty:
        return
    scale = LogNorm(sizes.quantile(0.02) / 1.02, sizes.quantile(0.98) * 1.02, clip=True)
    width = (sheets.width - 16) / 2 if len(plates) > 1 else sheets.width * 0.8
    height = width * 0.68 + 26
    sheets.heading(
        "Plates",
        height,
        f"Area in mm², from {scale.vmin:.2g} (dark) to {scale.vmax:.2g} (light). A cross is a"
        " measurement that is left out, and a dash an organoid without a picture on that day.",
    )
    for place, (name, rows) in enumerate(plates[:MOST_PLATES]):
        if place % 2 == 0:
            sheets.make_room(height)
            sheets.y += height
        first = rows.iloc[0]
        x, y = sheets.left + place % 2 * (width + 16), sheets.y - height
        title = f"{name}, day {short_time(first.day, first.stage)}, {first.lab}"
        sheets.text(x, y, title, 8.5, width=width)
        _wells(sheets, rows, scale, x, y + 14, width)
    sheets.rest_is_elsewhere(len(plates), MOST_PLATES, "plates")


def _wells(
    sheets: Sheets, rows: pd.DataFrame, scale: LogNorm, x: float, y: float, width: float
) -> None:
    high, wide = smallest_plate(list(rows.well))
    pitch = (width - 10) / wide

    def centre(well: Well) -> tuple[float, float]:
        return x + 10 + (well.column + 0.5) * pitch, y + 9 + (well.row + 0.5) * pitch

    colours: dict[Well, object] = {Well(r, c): "white" for r in range(high) for c in range(wide)}
    size = min(8, pitch * 0.3)
    for well, area, analysed in zip(rows.well, rows.area_mm2, rows.analysed, strict=True):
        share = float(scale(area)) if analysed else 1
        colours[well] = colormaps["cividis"](share) if analysed else "white"
        text = (
            f"{area:.{2 if area < 9.995 else 1}f}"
            if analysed
            else "\u00d7"
            if area > 0
            else "\u2013"
        )
        if wide <= 12 or not analysed:
            across, down = centre(well)
            colour = INK if share > 0.55 else "white"
            sheets.text(across, down - size * 0.55, text, size, color=colour, ha="center")
    sheets.page.add_collection(
        EllipseCollection(
            0.92 * pitch,
            0.92 * pitch,
            0,
            units="points",
            offsets=[centre(well) for well in colours],
            offset_transform=sheets.page.transData,
            facecolors=list(colours.values()),
            edgecolors=FAINT,
            linewidths=0.4,
        ),
        autolim=False,
    )
    for row in range(high):
        sheets.text(x, centre(Well(row, 0))[1] - 3, str(Well(row, 0))[0], 6, color=MUTED)
    for column in range(wide):
        sheets.text(centre(Well(0, column))[0], y, str(column + 1), 5.5, color=MUTED, ha="center")
