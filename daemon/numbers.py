"""Numbers as any locale writes them."""

import re
from collections.abc import Iterable


def decimal_mark(cells: Iterable[object]) -> str | None:
    """The mark that the table's numbers prove, if they prove one: 1.234 alone does not."""
    proven = set()
    for text in (cell for cell in cells if isinstance(cell, str)):
        marks = re.findall(r"[.,]", text)
        if len(marks) > 1 and len(set(marks)) == 1:
            proven.add("." if marks[0] == "," else ",")
        elif marks and not re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text):
            proven.add(marks[-1])
    return proven.pop() if len(proven) == 1 else None


def to_number(cell: object, decimal: str | None) -> float:
    """Raises ValueError with what is wrong."""
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        return float(cell)
    text = str(cell).removeprefix("'")
    mark = decimal_mark([text]) or decimal
    if not mark and re.search(r"[.,]", text):
        raise ValueError(
            "could have a decimal mark or a thousands separator;"
            " save it without separators, or as xlsx"
        )
    grouping = r"[\s'\u2019" + ("," if mark == "." else "." if mark else "") + "]"
    whole = rf"\d+|\d{{1,3}}(?:{grouping}\d{{2,3}})*{grouping}\d{{3}}"
    if not re.fullmatch(
        rf"[-+]?(?=[.,]?\d)(?:{whole})?(?:{re.escape(mark or '.')}\d*)?(?:[eE][-+]?\d+)?", text
    ):
        raise ValueError("is not a number")
    return float(re.sub(grouping, "", text).replace(",", "."))


def small_number(cell: object) -> float:
    """Where a thousand or more is not to be expected, a lone mark is the decimal one."""
    return to_number(cell, next(iter(re.findall("[.,]", str(cell))[-1:]), None))
