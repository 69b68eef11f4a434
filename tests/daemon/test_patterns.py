"""Old archives, named by the habit of their day."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from daemon.naming.patterns import Pattern
from tests.support import wait_for

PATTERN = "{experiment}/Day {day}/{clone}/{organoid}"


def keys(lab):
    return lab.rows(
        "SELECT experiment, replace(upper(org_id), 'A0', 'A'), clone, day, lab FROM measurements"
        " ORDER BY 1, 2, 4"
    )


@pytest.mark.parametrize("place", ["inbox", "elsewhere"])
def test_an_archive_is_previewed_named_and_taken_back(lab, place):
    for number, path in enumerate(
        [
            "Jan/Day 2/wt/A1.jpg",
            "Jan/day 05/WT/a01.JPG",
            "Jan/DAY5/wt/A02.jpg",
            "Feb/Day 2/wt/A1.jpg",
            "Jan/x.jpg",
        ]
    ):
        lab.photograph(f"../{place}/{path}", 40_000 + 1000 * number)
    command = ["ingest", lab.folder / place, "--pattern", PATTERN, "--lab", "LabA"]
    preview = lab(*command, "--dry-run").replace("\\", "/")
    assert "Jan/day 05/WT/a01.JPG: a01_WT_d05_LabA in Jan" in preview
    assert "Jan/x.jpg: not named, as it does not fit" in preview
    assert (lab.states(), list(lab.inbox.glob("*/experiment.toml"))) == ({}, [])
    said = lab(*command)
    named = [
        ("Feb", "A1", "wt", 2),
        ("Jan", "A1", "wt", 2),
        ("Jan", "A1", "wt", 5),
        ("Jan", "A2", "wt", 5),
    ]
    assert [key[:4] for key in keys(lab)] == named
    assert "1 held, 4 measured" in said
    assert "undo" not in lab(*command)
    lab.undo(said)
    lab.ingest()
    assert keys(lab) == []


def test_a_date_stands_for_the_day_and_the_sheet_gives_the_clone(lab):
    lab("experiment", "new", "B1")
    lab.put("B1/samples.csv", b"organoid,clone\nA1-A6,H9")
    lab.photograph("B1/2026-03-11/well A3.jpg")
    command = [
        "ingest",
        lab.inbox / "B1",
        "--pattern",
        "{date}/well {organoid}.jpg",
        "--lab",
        "LabA",
    ]
    assert "no seeding date" in lab(*command, status=1)
    lab.put("B1/experiment.toml", b"seeded = 2026-03-01")
    lab(*command)
    assert keys(lab) == [("B1", "A3", "H9", 10, "LabA")]


def test_a_pattern_that_gives_two_pictures_one_name_holds_the_second(lab):
    for plate, area in (("p1", 40_000), ("p2", 60_000)):
        lab.photograph(f"{plate}/wt A1 d2.jpg", area)
    said = lab("ingest", lab.inbox, "--pattern", "*/{clone} {organoid} {day}", "--lab", "LabA")
    assert "1 held, 1 measured" in said


def test_a_watch_folders_pattern_names_held_and_later_files_until_undone(lab):
    lab.start()
    lab.wait_for_state(lab.photograph("old/wt/A1-2.jpg"), "held")
    lab.configure(
        '[[pattern]]\nfolder = "inbox/old"\npattern = "{clone}/{organoid}-{day}"\nlab = "LabA"'
    )
    wait_for(lambda: keys(lab))
    lab("undo", 1)
    lab.wait_for_state(lab.photograph("old/wt/A2-2.jpg"), "measured")
    assert keys(lab) == [("inbox", "A2", "wt", 2, "LabA")]


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("{clone}/{organoid}", "needs {organoid}, and {day}"),
        ("{colne}/{organoid}_{day}", "has {colne}"),
        ("{clone}{organoid}_{day}", "nothing between clone and organoid"),
        ("{clone/{organoid}_{day}", "not closed"),
    ],
)
def test_a_bad_pattern_is_explained(lab, pattern, message):
    assert message in lab("ingest", lab.inbox, "--pattern", pattern, "--lab", "A", status=1)


@pytest.mark.parametrize(
    ("pattern", "path", "result"),
    [
        ("{clone}_{organoid}_{day}", "H9_KO_A1_d07.tif", ("H9_KO", "A1", 7)),
        ("{day}/{organoid}_{clone}", "7/A1_wt_c1.tif", ("wt_c1", "A1", 7)),
        (
            "{day}/{clone} {organoid}",
            "7/wt A1-Image Export-01/wt A1-Image Export-01_c1.tif",
            ("wt", "A1", 7),
        ),
        (
            "Plate 01/{clone}/{day}/{well}",
            "plate 1/wt/20260311/A1.jpg",
            ("wt", "A1", date(2026, 3, 11)),
        ),
        ("{date}/{clone}/{organoid}", "11.03.2026/wt/A1.jpg", ("wt", "A1", date(2026, 3, 11))),
        ("{date}/{clone}/{organoid}", "03-11-2026/wt/A1.jpg", "either of two dates"),
        ("{day}/{clone}-{organoid}", "7/B2A-2-A1.jpg", "in two ways"),
    ],
)
def test_what_a_pattern_reads(pattern, path, result):
    if isinstance(result, str):
        with pytest.raises(ValueError, match=result):
            Pattern(pattern).match(path)
    else:
        match = Pattern(pattern).match(path)
        assert (match.fields["clone"], match.fields["organoid"], match.day) == result


words = st.text("abQ0139ü+", min_size=1, max_size=6)


@given(words, words, words, st.integers(0, 400), st.sampled_from([str.upper, str.lower]))
def test_a_path_written_by_a_pattern_is_read_back(experiment, clone, organoid, day, case):
    match = Pattern(PATTERN).match(f"{experiment}/{case('Day')} {day:03}/{clone}/{organoid}.tif")
    assert [match.fields[key] for key in ("experiment", "clone", "organoid")] == [
        experiment,
        clone,
        organoid,
    ]
    assert match.day == day
