import csv
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from daemon.naming.file_names import identify
from tests.support import DATA, encoded, needs_data, rendered, unique
from tracker.model import Label


@needs_data
def test_names_as_they_really_turn_up(lab):
    with (DATA / "names.csv").open(encoding="utf-8") as file:
        cases = list(csv.DictReader(file))
    for case in cases:
        lab.put(case["path"], encoded(unique(rendered(), case["path"])))
    lab.ingest()
    assert lab.states() == {
        Path(c["path"]).name: c["outcome"] for c in cases if c["outcome"] != "ignored"
    }
    expected = {
        (c["org_id"], c["clone"], float(c["day"]), c["lab"], c["stage"])
        for c in cases
        if c["outcome"] == "measured"
    }
    assert set(lab.rows("SELECT org_id, clone, day, lab, stage FROM measurements")) == expected
    assert all(
        "[org_id]_[clone]_d[day]_[lab]" in r
        for r in lab.column("SELECT reason FROM files WHERE state = 'held'")
    )


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("o1_wt_d4,5_Lab_10X.tif", Label("o1", "wt", 4.5, "Lab", "", "10x")),
        (
            "o1_wt_Day 4_Lab_2.5x_after-embedding_2.tif",
            Label("o1", "wt", 4, "Lab", "after_embedding", "2.5x"),
        ),
        ("o1_wt_d4_Lab - Kopie (3).tif", Label("o1", "wt", 4, "Lab")),
        ("o1_wt_d4_Lab_RAW_ch00.tif", Label("o1", "wt", 4, "Lab")),
        ("o1_wt_d4_Lab_c0x0-1388y0-1040.tiff", Label("o1", "wt", 4, "Lab")),
        ("o1_wt_d4_C1.tif", Label("o1", "wt", 4, "C1")),
        ("o1_Mu\u0308ller_d4_Lab.tif", Label("o1", "Müller", 4, "Lab")),
        ("o1_H9_D2_d10.tif", None),
        ("o1_wt_d4_10x.tif", None),
        ("o1_wt_d4_5_Lab.tif", None),
        ("o1_wt_d20270104_Lab.tif", None),
    ],
)
def test_more_names(name, label):
    assert identify(name).label == label


@given(
    st.text()
    | st.lists(
        st.sampled_from(["_", "d", "2", ".", "c1", " ", "(", ")", "x", "²", "tif", "org", "-"])
    ).map("".join)
)
def test_any_name_gives_a_label_or_a_reason(name):
    parsed = identify(name + ".jpg")
    assert (parsed.label is None) == bool(parsed.problem)


words = st.from_regex(r"[A-BE-Wé$=][A-Z0-9-]{0,5}[A-W]", fullmatch=True).filter(
    lambda w: w not in ("RAW", "ORG")
)


@given(words, st.lists(words, min_size=1, max_size=3), st.integers(0, 800), words)
def test_a_label_survives_being_written_as_a_name(org_id, clone, half_days, lab):
    label = Label(org_id, "_".join(clone), half_days / 2, lab)
    assert identify(f"{label}.jpg").label == label
