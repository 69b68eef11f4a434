"""The files that the tracker lists, set against those on the disk."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from tracker.database import Tracker
from tracker.recording import needing_attention


def known_signatures(tracker: Tracker, retry_failed: bool = False) -> dict[str, str]:
    """Leaves out files that were held unread, since a new config or version may take them."""
    unfinished = "('waiting', 'held', 'failed')" if retry_failed else "('waiting', 'held')"
    return dict(
        tracker.execute(
            f"SELECT path, signature FROM seen_files WHERE coalesce(state, '') NOT IN {unfinished}"
        )
    )


def missing_from(tracker: Tracker, folders: Iterable[Path]) -> list[str]:
    """The waiting, held and failed files in and below `folders` that are no longer there."""
    prefixes = tuple(os.path.join(folder, "") for folder in folders)
    listed = needing_attention(tracker) if prefixes else []
    return [
        path for path in listed if path.startswith(prefixes) and not os.path.exists(_on_disk(path))
    ]


def _on_disk(path: str) -> str:
    """Undoes the escapes under which a name in an unknown encoding is stored."""
    return re.sub(r"\\u(dc[89a-f][0-9a-f])", lambda code: chr(int(code[1], 16)), path)
