"""What import-linter cannot see."""

import re

import pytest

from tests.support import ROOT

SQL = re.compile(r"\b(SELECT|INSERT INTO|DELETE FROM|PRAGMA)\b|\bUPDATE \w+ SET\b")
RAW_ACCESS = re.compile(
    r"\b(tracker|tracker\(\)|ours|theirs|past)\.(db\.\w+|execute|rows|column|value|fetch|table|insert)\b"
    r"|\bRow\b"
)
OUTSIDE_THE_STORE = [
    path
    for package in ("daemon", "tracker", "models")
    for path in (ROOT / package).rglob("*.py")
    if ROOT / "tracker/store" not in path.parents
]


@pytest.mark.parametrize("forbidden", [SQL, RAW_ACCESS], ids=["SQL", "untyped rows"])
def test_only_the_store_touches_the_database(forbidden):
    assert forbidden.search((ROOT / "tracker/store/union.py").read_text("utf-8"))
    assert [p.name for p in OUTSIDE_THE_STORE if forbidden.search(p.read_text("utf-8"))] == []
