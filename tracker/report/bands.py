"""Keep or discard: this batch over the band of earlier ones, in words and as growth charts."""

import pandas as pd
from matplotlib.axes import Axes

from tracker.naming import counted, listing
from tracker.report.axes import day_axis, log_axis
from tracker.report.lettering import shortened
from tracker.report.sentences import subject
from tracker.report.sheets import Sheets
from tracker.report.style import ALERT, INK, MUTED, short_time
from tracker.statistics.band import FEWEST_BATCHES

MOST_CHARTS = 24
_WORDS = {
    ("size", -1): "too small",
    ("size", 1): "too large",
    ("spread", 1): "too uneven in size",
    ("yield", -1): "low in yield",
}
_TITLES = {"size": "Area (mm²)", "spread": "SD of ln(area)", "yield": "Yield (share)"}


def _latest(bands: pd.DataFrame) -> pd.DataFrame:
    taken = bands.dropna(subset="value").sort_values(["day", "stage_order"], kind="stable")
    return taken.drop_duplicates(["name", "lab", "measure"], keep="last")


def _batches(counts: "pd.Series[int]") -> str:
    least, most = int(counts.min()), int(counts.max())
    return f"{f'{least} to ' * (least < most)}{counted(most, 'earlier batch')}"


def band_sentence(bands: pd.DataFrame) -> str:
    latest = _latest(bands)
    if latest.empty:
        return ""
    judged = latest[latest.batches >= FEWEST_BATCHES]
    if judged.empty:
        most = latest.batches.max()
        return (
            f"There are too few earlier batches to judge this one by ({most} of the"
            f" {FEWEST_BATCHES} needed)."
        )
    if len(outside := judged[judged.outside != 0].drop_duplicates(["name", "measure"])):
        said = [
            f"{subject(own.name, 'is', 'are')} {_WORDS[key]}"
            for key, own in outside.groupby(["measure", "outside"], sort=False)
        ]
        return f"This batch is outside the band of {_batches(outside.batches)}: {'; '.join(said)}."
    lacking = sorted(set(latest.name) - set(judged.name))
    measures = [measure for measure in _TITLES if measure in set(judged.measure)]
    return (
        f"In {listing(measures)}, this batch is within the band of {_batches(judged.batches)}"
        + (f"; {listing(lacking, 3)} cannot be judged, for too few of those." if lacking else ".")
    )


def band_alarms(bands: pd.DataFrame) -> list[tuple[str, str]]:
    """A title and a message for each measure that is outside its band on its latest day."""
    alarms = []
    for _, own in _latest(bands).query("outside != 0").groupby(["measure", "outside"]):
        row, *others = own.itertuples()
        fact = {
            "size": f"Its mean area is {row.value:.3g} mm², and the band is {row.low:.3g} to"
            f" {row.high:.3g}.",
            "spread": f"The standard deviation of ln(area) is {row.value:.2f}, and the band ends at"
            f" {row.high:.2f}.",
            "yield": f"Of its organoids, {row.value:.0%} have a picture and are not marked cystic,"
            f" and the band starts at {row.low:.0%}. If some were harvested, mark them.",
        }[row.measure]
        alarms.append(
            (
                f"{row.name}, day {short_time(row.day, row.stage)}, {row.lab}"
                f"{f', and {len(others)} more' * bool(others)}:"
                f" {_WORDS[row.measure, row.outside]}",
                f"{fact} The band rests on {counted(row.batches, 'earlier batch')}. Decide whether"
                " to keep this batch."
                + f" Likewise: {listing([other.name for other in others])}."
                * bool(others),
            )
        )
    return alarms


def draw_bands(sheets: Sheets, bands: pd.DataFrame) -> None:
    charted = [
        own for _, own in bands.groupby(["name", "lab"]) if (own.batches >= FEWEST_BATCHES).any()
    ]
    if not charted:
        return
    sheets.heading(
        "This batch among earlier ones",
        140,
        "The grey band is where a normal batch of this clone lies on this microscope, judging by"
        f" {_batches(bands.batches[bands.middle > 0])}. Points outside it are ringed.",
    )
    charted.sort(key=lambda own: not own.outside.any())
    # Of many clones, those that are even and sound show their size alone.
    whole = [
        own for own in charted if len(charted) <= 3 or own.outside[own.measure != "size"].any()
    ]
    panels = [(own, measure) for own in whole for measure in _TITLES]
    panels += [(own, "size") for own in charted if not any(own is other for other in whole)]
    shown = panels[:MOST_CHARTS]
    for axes, (own, measure) in zip(sheets.plots(len(shown), 3, 125), shown, strict=True):
        _chart(axes, own[own.measure == measure], measure)
        day_axis(axes, own.day)
        name = (
            f"{own.name.iat[0]}, {own.lab.iat[0]}" if bands.lab.nunique() > 1 else own.name.iat[0]
        )
        axes.set_title(shortened(name, 125, 7.5), size=7.5)
    sheets.rest_is_elsewhere(len(panels), MOST_CHARTS, "charts")


def _chart(axes: Axes, rows: pd.DataFrame, measure: str) -> None:
    band, outside = rows.dropna(subset="middle"), rows[rows.outside != 0]
    low = band.low * (measure != "spread")
    high = band.high if measure != "yield" else 1
    axes.fill_between(band.day, low, high, color=MUTED, alpha=0.2, linewidth=0)
    axes.vlines(band.day, low, high, MUTED, alpha=0.3, linewidth=0.8)
    axes.plot(band.day, band.middle, color=MUTED, linewidth=0.6, linestyle="--")
    axes.plot(rows.day, rows.value, "o-", color=INK, markersize=2.5, linewidth=1)
    axes.plot(outside.day, outside.value, "o", color=ALERT, fillstyle="none", markersize=7)
    shown = pd.concat([rows.value, band.low, band.high])
    if measure == "size":
        log_axis(axes, shown.min(), shown.max(), _TITLES[measure])
    else:
        top = shown.max() * 1.1 if measure == "spread" and shown.max() > 0 else 1.06
        axes.set(ylim=(0, top), ylabel=_TITLES[measure])
