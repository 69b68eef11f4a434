"""Changes to an experiment's two files that the page makes. People's comments stay."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit

from daemon.errors import ConfigError, UserError
from daemon.settings.experiment_files import (
    FILE_NAME,
    TEMPLATE,
    ExperimentFile,
    read_design,
    sheet_in,
)
from daemon.settings.toml_files import parse, read_text, set_key
from daemon.tables.layouts import Layout, as_sheet, layout_of, samples_from
from daemon.tables.samples import remarks_in
from tracker.model import Design


def stamp_of(folder: Path | None) -> str:
    """Changes whenever either file does. Empty if there is neither."""
    stamps = []
    with suppress(ConfigError):
        for file in filter(None, [folder / FILE_NAME, sheet_in(folder)] if folder else []):
            with suppress(OSError):
                stamps.append(str(file.stat().st_mtime_ns))
    return "-".join(stamps)


def as_written(folder: Path | None, stored: Design) -> tuple[Design, str]:
    """The files' design, or else the stored one and what is wrong with them."""
    try:
        return (read_design(folder) if folder else None) or stored, ""
    except ConfigError as error:
        return stored, str(error)


def texts_for(
    folder: Path | None, settings: Mapping[str, Any], layout: Layout | None
) -> dict[str, bytes]:
    """The new content of each file that changes, checked. A setting of None is removed."""
    path = folder / FILE_NAME if folder else None
    before = read_text(path) if path and path.exists() else TEMPLATE
    known = parse(before, ExperimentFile, path or Path(FILE_NAME)).model_dump(mode="json")
    document = tomlkit.parse(before)
    for key, value in settings.items():
        if (None if known[key] == [] else known[key]) != (
            str(value) if key == "seeded" and value else value
        ):
            set_key(document, key, value)
    parse(text := tomlkit.dumps(document), ExperimentFile, Path("The experiment"))
    texts, sheet = {FILE_NAME: text.encode()}, sheet_in(folder) if folder else None
    if layout is not None:
        old = design.samples if folder and (design := read_design(folder)) else ()
        if layout_of(samples_from(as_sheet(layout, []))) != layout_of(old):
            if sheet and sheet.suffix.lower() != ".csv":
                raise UserError(f"The layout is in {sheet}. Change it there, in Excel.")
            content = as_sheet(layout, remarks_in(sheet) if sheet else [])
            texts[sheet.name if sheet else "samples.csv"] = content
    return texts


def write(folder: Path, texts: Mapping[str, bytes]) -> None:
    """The sheet first, as Excel may have it open."""
    for name, content in reversed(list(texts.items())):
        path = folder / name
        if not path.exists() or path.read_bytes() != content:
            try:
                path.write_bytes(content)
            except PermissionError as error:
                raise UserError(
                    f"{path} cannot be written. Close it in Excel, and save again."
                ) from error
