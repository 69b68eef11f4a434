"""The order of the report's parts."""

from tracker.report import statistics
from tracker.report.contact_sheet import draw_contact_sheet
from tracker.report.content import Content
from tracker.report.methods import methods
from tracker.report.mri import draw_mri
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
            statistics.draw_growth(sheets, content)
            statistics.draw_comparison(sheets, content)
            statistics.draw_agreement(sheets, content)
            draw_warnings(sheets, content)
            draw_contact_sheet(sheets, content)
            statistics.draw_diversity(sheets, content)
            draw_mri(sheets, content)
            sheets.heading("Methods", followed_by=110)
            sheets.paragraph(methods(content), size=8.5)
        return sheets.pdf(f"{content.experiment}, {content.day}")
