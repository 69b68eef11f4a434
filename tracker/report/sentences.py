"""What the comparisons of one day say, in words. The PDFs and the page share these."""

import math

import pandas as pd

from tracker.naming import counted, listing
from tracker.report.endpoints import day_title
from tracker.report.style import p_equals
from tracker.statistics.results import Results
from tracker.treatments import Dose

MOST_NAMED = 3


def headline(results: Results, time: int) -> str:
    """One sentence. A difference is called clear only by the adjusted p."""
    rows, when = results.compared_at(time), day_title(results, time)
    if rows.empty:
        table, at = results.by_day.dropna(subset="mean"), results.panel.times.iloc[time]
        means = table["mean"][(table.day == at.day) & (table.stage == at.stage)]
        if means.empty or results.measure != "area":
            return ""
        sizes = " to ".join(dict.fromkeys(f"{size:.2f}" for size in (means.min(), means.max())))
        whose = "the conditions' mean areas are" if len(means) > 1 else "the mean area is"
        return f"On {when} {whose} {sizes} mm², and nothing is compared."
    clear = rows[rows.p_holm < 0.05].sort_values("ratio", key=lambda r: -abs(r.map(math.log)))
    named = MOST_NAMED if len(clear) <= MOST_NAMED else 1
    parts = [
        f"{row.condition} is {_in_words(results, row.ratio)} {row.control}"
        for row in clear.head(named).itertuples()
    ]
    if len(clear) > named:
        parts.append(f"{len(clear) - named} more conditions differ clearly, but by less")
    if len(unclear := rows[rows.p_holm >= 0.05]):
        controls = unclear.control.unique()
        control = controls[0] if len(controls) == 1 else "their controls"
        parts.append(
            f"{subject(unclear.condition, 'shows', 'show')} no clear difference from {control}"
        )
    if len(withheld := rows[rows.p.isna()]):
        parts.append(f"{subject(withheld.condition, 'cannot', 'cannot')} be tested")
    what = "" if results.measure == "area" else f", in {results.measure.replace('_', ' ')}"
    return f"On {when}{what}, {'; '.join(parts)}."


def _in_words(results: Results, ratio: float) -> str:
    shapes = (
        "elongation",
        "sphericity",
        "solidity",
        "perimeter_area_ratio",
        "darkness",
        "dense_share",
        "lobes",
    )
    less, more, much = (
        ("lower", "higher", "high") if results.measure in shapes else ("smaller", "larger", "large")
    )
    if ratio >= 2:
        return f"{ratio:.1f} times as {much} as"
    return (
        f"{abs(ratio - 1):.{0 if abs(ratio - 1) > 0.02 else 1}%} {less if ratio < 1 else more} than"
    )


def subject(conditions: "pd.Series[str]", one: str, several: str) -> str:
    names = list(conditions.unique())
    who = listing(names) if len(names) <= MOST_NAMED else counted(len(names), "condition")
    return f"{who} {one if len(names) == 1 else several}"


def left_out_sentence(results: Results, time: int) -> str:
    logs = results.logs
    out, odd = int((~logs.analysed).sum()), int((logs.analysed & logs.is_warned).sum())
    if not (out or odd):
        return ""
    rows = results.compared_at(time)
    depending, ending = rows.condition[rows.depends], ""
    if len(depending):
        ending = (
            f"; the conclusion on {listing(list(depending), 3)} depends on"
            f" {'them' if out + odd > 1 else 'it'}"
        )
    elif rows.p.notna().all() and len(rows) and not rows.caveats.str.contains("frame cuts").any():
        ending = (
            f"; no conclusion on {day_title(results, time)} depends on"
            f" {'them' if out + odd > 1 else 'it'}"
        )
    parts = [
        f"leave out {counted(out, 'measurement')} that may be no true size" * bool(out),
        f"keep {odd if out else counted(odd, 'measurement')} with {'another' if out else 'a'}"
        " warning" * bool(odd),
    ]
    return f"The statistics {' and '.join(filter(None, parts))}{ending}."


def control_sentence(results: Results) -> str:
    if not (assumed := results.plan.assumed):
        return ""
    verb = "is the control by its name" if len(assumed) == 1 else "are controls by their names"
    return f"{listing(assumed)} {verb}, as no other is declared."


def dose_sentences(results: Results) -> list[str]:
    sentences = []
    for row in results.doses.itertuples():
        parts = [f"{row.name} against {row.control}, day {row.day:g}:"]
        if row.p_trend == row.p_trend:
            what = "growth" if row.baseline_day == row.baseline_day else "area"
            parts.append(
                f"each step in dose multiplies {what} by {row.ratio_per_step:.2f} (test for trend"
                f" among {row.level}, {p_equals(row.p_trend)})."
            )
        if row.ec50 > 0:
            ec50, low, high = (Dose(v, row.unit) for v in (row.ec50, row.ec50_low, row.ec50_high))
            parts.append(f"The EC50 is {ec50} (95% interval {low} to {high}).")
        sentences.append(" ".join(filter(None, [*parts, row.remark])))
    return sentences


def slowest_sentence(results: Results) -> str:
    """Of the last phase in which growth was compared."""
    table = results.comparisons
    rates = table[table.measure == "growth_rate"].dropna(subset="ratio")
    if rates.empty:
        return ""
    last = rates[rates.phase == rates.phase.max()]
    row = last.nsmallest(1, "ratio").iloc[0]
    days = f"From day {row.first_day:g} to {row.day:g}"
    if row.ratio >= 1:
        return f"{days}, no condition grew more slowly than its control."
    lag = f"{1 - row.ratio:.2%} a day"
    who = (
        f"{row.condition} grew slowest against its control, and" if len(last) > 1 else row.condition
    )
    if not row.p_holm < 0.05:
        return f"{days}, {who} fell behind {row.control} by {lag}, which is no clear difference."
    ends = " to ".join(f"{1 - end:.2%}" for end in (row.high, row.low))
    return f"{days}, {who} fell behind {row.control} by {lag} (95% interval {ends})."
