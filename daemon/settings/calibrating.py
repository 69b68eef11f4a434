"""Writes a calibration into the config, keeping its comments."""

from pathlib import Path
from typing import Any

import tomlkit

from daemon.errors import UserError
from daemon.paths import absolute
from daemon.settings.calibration import Calibration
from daemon.settings.config import Config, load_config
from daemon.settings.toml_files import parse, read_text
from tracker.database import Tracker
from tracker.naming import name_key


def only_image_size(tracker: Tracker, lab: str) -> tuple[int, int]:
    sizes = tracker.execute(
        "SELECT DISTINCT width, height FROM captures c JOIN pictures p ON p.id = picture_id"
        " JOIN labs l ON l.id = lab_id WHERE l.key = ? AND modality = 'photo'",
        name_key(lab),
    ).fetchall()
    if len(sizes) != 1:
        raise UserError(
            f"The tracker has {len(sizes)} image sizes for {lab}."
            " Give one with --image-size, as in 1024x768."
        )
    return sizes[0][0], sizes[0][1]


def _tidy(value: Any) -> Any:
    if isinstance(value, list):
        return [_tidy(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def save_calibration(config_path: Path, scope: dict[str, Any], um: float, px: float) -> Calibration:
    """An entry for the very same pictures is corrected; otherwise one is added."""
    path = absolute(config_path)
    entries = load_config(path).calibration
    bar = tomlkit.value(f"{{ um = {_tidy(um)}, px = {_tidy(px)} }}")
    fields = {key: _tidy(value) for key, value in scope.items() if value} | {"scale_bar": bar}
    new = parse(tomlkit.dumps(fields), Calibration, Path("The calibration"))
    document: Any = tomlkit.parse(read_text(path))
    if same := [place for place, entry in enumerate(entries) if entry.scope == new.scope]:
        for place in same:
            document["calibration"][place].pop("um_per_px", None)
            document["calibration"][place]["scale_bar"] = bar
        text = tomlkit.dumps(document)
    else:
        text = f"{tomlkit.dumps(document).rstrip()}\n\n[[calibration]]\n{tomlkit.dumps(fields)}"
    checked = parse(text, Config, path)
    # Written in place, so that its owner and permissions stay. The old text is never cut first.
    with path.open("r+", encoding="utf-8") as file:
        file.write(text)
        file.truncate()
    return checked.calibration[same[0] if same else -1]
