"""Where files are: the stored spelling of a path, and what the package ships."""

import os
from pathlib import Path

DEEPEST_FOLDER = 50


def absolute(path: Path) -> Path:
    """The one spelling under which a path is stored, however it was reached."""
    return Path(os.path.realpath(path.expanduser()))


def shipped_file(name: str) -> Path:
    """A wheel carries the file inside this package; a checkout has it at the top."""
    package = Path(__file__).parent
    return (package.parent if (package.parent / "pyproject.toml").exists() else package) / name
