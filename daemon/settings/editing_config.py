"""Changes to `config.toml` that the page makes. Its comments and layout stay."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any

import tomlkit

from daemon.errors import UserError
from daemon.paths import absolute
from daemon.settings.calibrating import write_config
from daemon.settings.config import Config, load_config
from daemon.settings.toml_files import parse, read_text, set_key


def _written(config: Config, text: str) -> Config:
    parse(text, Config, config.path)
    write_config(config, text)
    return load_config(config.path)


def _as_typed(folder: Path, config: Config) -> str:
    """Within the lab's folder it is relative, so that the two can move together."""
    home = config.path.parent
    return folder.relative_to(home).as_posix() if folder.is_relative_to(home) else str(folder)


def set_microscope(config: Config, folder: Path, lab: str, in_use: Sequence[Path]) -> Config:
    """Other watch folders stay, except a first one that holds no experiment."""
    folder, current = absolute(folder), load_config(config.path)
    if folder in (Path(folder.anchor), Path.home(), Path.home().parent):
        raise UserError(
            f"All pictures below {folder} would be measured. Choose a folder within it."
        )
    watch = [folder]
    for place, other in enumerate(current.watch):
        is_kept = place or any(home.is_relative_to(other) for home in in_use)
        if is_kept and folder.is_relative_to(other):
            watch[0] = other
        elif is_kept and not other.is_relative_to(folder):
            watch.append(other)
    document = tomlkit.parse(read_text(config.path))
    if tuple(watch) != current.watch:
        set_key(document, "watch", [_as_typed(one, config) for one in watch])
    set_key(document, "lab", lab.strip())
    return _written(config, tomlkit.dumps(document))


def add_pattern(
    config: Config, folder: Path, pattern: str, lab: str | None, seeded: date | None
) -> Config:
    fields: dict[str, Any] = {"folder": _as_typed(folder, config), "pattern": pattern}
    body = tomlkit.dumps(fields | {key: v for key, v in (("lab", lab), ("seeded", seeded)) if v})
    text = read_text(config.path)
    return _written(config, text if body in text else f"{text.rstrip()}\n\n[[pattern]]\n{body}")
