"""The files of `compare`."""

from collections.abc import Iterator

import pandas as pd

from tracker.export.csv_files import as_csv
from tracker.export.dictionary import dictionary
from tracker.export.figures import comparison_plots, figure_files
from tracker.export.tables import analysis_tables, provenance
from tracker.report.across_batches import draw_across_batches, legend_of_superplot
from tracker.report.methods import methods
from tracker.statistics.results import Results


def comparison_files(
    results: Results, sources: pd.DataFrame, paper: str
) -> Iterator[tuple[str, bytes]]:
    """Each file's path within the folder, and its content."""
    tables = analysis_tables(results) | {"provenance": provenance(sources)}
    for title, table in (tables | {"dictionary": dictionary(tables)}).items():
        yield f"{title}.csv", as_csv(table)
    text = f"{methods(results, sources)}\n\nSuperPlot: {legend_of_superplot(results)}\n"
    yield "methods.txt", text.encode("utf-8-sig")
    for name, content in figure_files(comparison_plots(results), ("svg", "pdf")):
        yield f"figures/{name}", content
    yield "report.pdf", draw_across_batches(results, sources, paper)
