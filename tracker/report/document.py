"""The order of the report's parts."""

from tracker.report import batch_pages, comparisons
from tracker.report.bands import draw_bands
from tracker.report.contact_sheet import draw_contact_sheet
from tracker.report.content import Content
from tracker.report.methods import daily_methods
from tracker.report.mri import draw_mri
from tracker.report.plates import draw_plates
from tracker.report.sheets import Sheets
from tracker.report.style import house_style
from tracker.report.summary import draw_summary
from tracker.report.warnings import draw_warnings


def draw(content: Content, paper: str) -> bytes:
    with house_style():
        sheets = Sheets(paper)
        draw_summary(sheets, content)
        if not content.sources.empty or content.unsettled:
            sheets.new_page()
            results = content.results
            draw_warnings(sheets, content)
            if len(results.sizes):
                draw_bands(sheets, content.bands)
                draw_plates(sheets, results)
                batch_pages.draw_growth(sheets, results)
                comparisons.draw_growth_rates(sheets, results)
                comparisons.draw_comparisons(sheets, results)
            comparisons.draw_yield(sheets, results)
            batch_pages.draw_agreement(sheets, results)
            draw_contact_sheet(sheets, content)
            batch_pages.draw_diversity(sheets, results)
            draw_mri(sheets, content)
            sheets.heading("Methods", followed_by=110)
            sheets.paragraph(daily_methods(content), size=8.5)
        return sheets.pdf(f"{content.experiment}, {content.day}")
