"""The new pictures, small and side by side."""

from tracker.naming import counted
from tracker.report.content import Content
from tracker.report.pictures import draw_picture
from tracker.report.sheets import Sheets
from tracker.report.style import ALERT, INK, MUTED, short_time

SHEET_COLUMNS = 6


def draw_contact_sheet(sheets: Sheets, content: Content) -> None:
    shown = content.contact_sheet
    new = int((content.new.picture_id.notna() & (content.new.modality == "photo")).sum())
    if shown.empty:
        return
    part = (
        f"The latest {len(shown)} of {new:,} new pictures."
        if new > len(shown)
        else f"{counted(new, 'new picture')}."
    )
    columns = SHEET_COLUMNS if len(shown) > 12 else 3
    pitch = (sheets.width + 4) / columns
    width = pitch - 4
    sheets.heading(
        "Contact sheet", width, f"{part} The outline is yellow; a name with ! has an open warning."
    )
    for place, row in enumerate(shown.to_dict("records")):
        if place % columns == 0:
            sheets.make_room(0.75 * width + 22)
            sheets.y += 0.75 * width + 22
        x, bottom = sheets.left + place % columns * pitch, sheets.y - 20
        draw_picture(
            sheets, content.thumbnails[row["source_id"]], x, bottom - 2 - 0.75 * width, width
        )
        warned = row["source_id"] in content.warned
        sheets.text(
            x,
            bottom,
            f"{'! ' * warned}{row['org_id']} {row['clone']}",
            6,
            bold=True,
            width=width,
            color=ALERT if warned else INK,
        )
        size = f"{row['area_mm2']:.2f} mm²" if row["area_mm2"] > 0 else "no size"
        sheets.text(
            x,
            bottom + 8,
            f"d{short_time(row['day'], row['stage'])} {row['lab']} \u00b7 {size}",
            5.5,
            width=width,
            color=MUTED,
        )
