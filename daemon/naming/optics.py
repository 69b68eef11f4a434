"""What a scale and an objective can be, in names, files and the config alike."""

import re

from daemon.numbers import small_number

# No light microscope is outside this range; a value there is in another unit.
SMALLEST_UM_PER_PX, LARGEST_UM_PER_PX = 0.01, 100.0


def objective_named(text: str) -> str | None:
    """`10X`, `x10` and `10x` all give `10x`."""
    found = re.fullmatch(
        r"(\d{1,3}(?:[.,]\d+)?)\s?[x\u00d7]|[x\u00d7](\d{1,3}(?:[.,]\d+)?)", text.strip().lower()
    )
    return f"{small_number(found[1] or found[2]):g}x" if found else None
