"""`init`: a new lab folder."""

from pathlib import Path

from daemon.paths import shipped_file


def set_up_folder(config_path: Path) -> bool:
    """False if the config was there already."""
    is_new = not config_path.exists()
    if is_new:
        config_path.parent.mkdir(parents=True, exist_ok=True)
        config_path.write_bytes(shipped_file("config.toml").read_bytes())
    for name in ("inbox", "reports"):
        (config_path.parent / name).mkdir(exist_ok=True)
    return is_new
