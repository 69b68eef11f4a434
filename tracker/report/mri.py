"""The MRI pages, which appear only where there are scans."""

import pandas as pd

from tracker.naming import counted, natural_order
from tracker.report.axes import day_axis
from tracker.report.content import Content
from tracker.report.lettering import shortened
from tracker.report.sheets import Sheets
from tracker.report.style import MUTED, number, series_style
from tracker.statistics.cysts import NEAREST_PHOTO_DAYS, REPEAT_CAVEAT


def draw_mri(sheets: Sheets, content: Content) -> None:
    scans = content.scans
    if scans.empty:
        return
    sheets.heading(
        "MRI",
        200,
        f"{counted(len(scans), 'scan')} of {counted(scans.organoid_id.nunique(), 'organoid')}."
        " Each line is an organoid.",
    )
    _plots(sheets, content)
    if tests := content.diffusion.to_dict("records"):
        sheets.heading("Diffusion, cystic against non-cystic", remark=REPEAT_CAVEAT)
        rows = [
            [
                t["measure"].removeprefix("mean_"),
                f"{t['n_cystic']} / {t['n_compact']}",
                f"{t['mean_cystic']:.4g}",
                f"{t['mean_compact']:.4g}",
                number(t["auc"]),
                f"{t['p_holm_sidak']:.2g}",
            ]
            for t in tests
        ]
        sheets.table(
            ["Map", "Scans", "Cystic", "Non-cystic", "ROC AUC", "p (Holm-Šídák)"], [1] * 6, rows
        )
    _slices(sheets, content)


def _plots(sheets: Sheets, content: Content) -> None:
    scans, pairs = content.scans.sort_values("day"), content.scans_with_photos
    clones = sorted(set(scans.clone), key=natural_order)
    measures = {
        m: label
        for m, label in (("volume_mm3", "Volume (mm³)"), ("cyst_fraction", "Cyst fraction"))
        if scans[m].notna().any()
    }
    panels = sheets.plots(len(measures) + bool(len(pairs)), 2, 170)
    for axes, (measure, label) in zip(panels, measures.items(), strict=False):
        handles = {}
        for (clone, _, _), own in scans.groupby(["clone", "org_id", "lab"]):
            [handles[shortened(clone, 70, 6)]] = axes.plot(
                own.day,
                own[measure],
                linewidth=0.7,
                markersize=2.5,
                **series_style(clones.index(clone)),
            )
        axes.set(ylabel=label, ylim=(0, None))
        day_axis(axes, scans.day)
        axes.legend(list(handles.values())[:8], list(handles)[:8], fontsize=6, loc="upper left")
    if len(pairs):
        for clone, own in pairs.groupby("clone"):
            panels[-1].plot(
                own.area_mm2, own.volume_mm3, linestyle="", **series_style(clones.index(clone))
            )
        panels[-1].set(
            xlabel=f"Brightfield area within {NEAREST_PHOTO_DAYS} days (mm²)",
            ylabel="MRI volume (mm³)",
        )


def _slices(sheets: Sheets, content: Content) -> None:
    shown = [
        scan for scan in content.scans.to_dict("records") if scan["source_id"] in content.thumbnails
    ]
    width = (sheets.width - 10) / 2
    sheets.heading(
        "Latest scans",
        width / 3,
        "Sagittal, coronal and axial. The organoid is outlined in yellow and cysts in blue.",
    )
    for place, scan in enumerate(shown):
        if place % 2 == 0:
            sheets.make_room(width / 3 + 26)
            sheets.y += width / 3 + 26
        x, bottom = sheets.left + place % 2 * (width + 10), sheets.y - 24
        extent = (x, x + width, bottom - 2, bottom - 2 - width / 3)
        sheets.page.imshow(
            content.thumbnails[scan["source_id"]].pixels(),
            extent=extent,
            aspect="auto",
            interpolation="none",
        )
        sheets.text(
            x,
            bottom,
            f"{scan['org_id']} {scan['clone']}, day {scan['day']:g}",
            7,
            bold=True,
            width=width,
        )
        figures = {
            "volume_mm3": "{:.2f} mm³",
            "cyst_fraction": "{:.0%} cyst",
            "compactness": "compactness {:.2f}",
        }
        sheets.text(
            x,
            bottom + 9,
            ", ".join(
                form.format(scan[key]) for key, form in figures.items() if pd.notna(scan[key])
            ),
            7,
            color=MUTED,
        )
