"""Auto-numbered pictures get their wells, and a slip is caught before it counts."""

import random
import time
from datetime import date, datetime, timedelta
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.slips import figures
from tests.browsing import request, token
from tests.support import DAY, about, encoded, needs_data, pdf_text, rendered, wait_for
from tracker.model import Label
from tracker.record.progress import progress_of
from tracker.store.rounds import Event, Plan, Shot

WELLS = [f"{row}{column}" for row in "ABC" for column in range(1, 5)]
SIZES = dict(zip(WELLS, random.Random(1).sample(range(30_000, 90_000, 5000), 12), strict=True))


@pytest.fixture
def plate(lab):
    lab("experiment", "new", "B1")
    lab.put("B1/samples.csv", b"organoid,clone\nA1-B4,wt\nC1-C4,ko")
    return lab


def take(lab, wells, folder="day", names=None, growth=1, days_ago=1):
    """Ten seconds apart, from noon. A well that ends in ! gets a blurred picture."""
    noon = datetime.now().replace(hour=12, minute=0, second=0) - timedelta(days_ago)
    for number, well in enumerate(wells):
        name = names[number] if names else f"image{number + 1:04}.jpg"
        when = (datetime.now() - noon).total_seconds() / DAY - number * 10 / DAY
        area = round(SIZES[well.rstrip("!")] * growth)
        lab.photograph(f"../{folder}/{name}", area, when, blur=14 * well.endswith("!"))


def name(lab, *options, folder="day", day=5, status=0):
    return lab(
        "round",
        lab.folder / folder,
        "--experiment",
        "B1",
        "--lab",
        "LabA",
        "--day",
        day,
        *options,
        status=status,
    )


def assert_in_place(lab, wells=WELLS, day=5, growth=1):
    rows = dict(lab.rows("SELECT org_id, area_px FROM measurements WHERE day = ?", day))
    assert sorted(rows) == sorted(wells)
    assert [rows[well] for well in wells] == about(*(SIZES[well] * growth for well in wells))


@pytest.mark.parametrize(
    ("order", "wells"),
    [
        ("rows", WELLS),
        ("columns", sorted(WELLS, key=lambda well: well[::-1])),
        ("snake", WELLS[:4] + WELLS[7:3:-1] + WELLS[8:]),
    ],
)
def test_a_folder_is_named_in_the_order_taken_and_one_undo_takes_it_back(plate, order, wells):
    take(plate, wells)
    said = name(plate, "--order", order)
    assert_in_place(plate)
    assert plate.rows(
        "SELECT DISTINCT experiment, clone FROM measurements WHERE org_id = 'C2'"
    ) == [("B1", "ko")]
    assert "no picture that still needs a name" in name(plate, status=1)
    plate.undo(said)
    assert plate.areas() == []
    name(plate, "--order", order)
    assert_in_place(plate)


def test_exports_and_a_retake_take_no_well_of_their_own(plate):
    take(plate, [*WELLS[:3], "A4!", *WELLS[3:]], names=[f"Snap-{n}.jpg" for n in range(8, 21)])
    plate("ingest", plate.folder / "day")  # as under the daemon, the export is stored later
    export = encoded(rendered(SIZES["A2"]), ".tif")
    plate.put("../day/Snap-9-Image Export-01/Snap-9-Image Export-01.tif", export)
    name(plate)
    assert_in_place(plate)
    assert plate.states()["Snap-11.jpg"] == "superseded"
    assert "relabelled by hand" not in pdf_text(plate("report", "--experiment", "B1").strip())


def test_times_decide_the_order_unless_they_are_those_of_a_copy(plate):
    take(plate, WELLS, names=[f"image{n % 100:02}.jpg" for n in range(95, 107)], days_ago=3)
    name(plate, day=2)
    assert_in_place(plate, day=2)
    for number, well in sorted(enumerate(WELLS, start=1), key=lambda pair: str(pair[0])):
        plate.photograph(f"../day/Snap-{number}.jpg", round(SIZES[well] * 1.2))
    name(plate)
    assert_in_place(plate, growth=1.2)


@pytest.mark.parametrize(
    ("wells", "message", "remedy"),
    [
        (
            WELLS[:5] + WELLS[6:],
            "11 pictures for 12 wells. By the sizes, probably B2 was missed",
            "B2",
        ),
        (
            WELLS[:7] + WELLS[6:],
            "B3 was photographed twice, the second time as image0008.jpg",
            None,
        ),
        (WELLS[:2] + WELLS[3:9] + WELLS[8:], "A3 was missed", None),
    ],
)
def test_a_slip_names_nothing_and_is_located(plate, wells, message, remedy):
    plate.import_rows(
        [
            (well, "ko" if well >= "C" else "wt", 0, "LabA", size / 1e5)
            for well, size in SIZES.items()
        ],
        "--experiment",
        "B1",
    )
    take(plate, wells, growth=1.2)
    assert message in name(plate, day=2, status=1)
    assert plate.rows("SELECT * FROM measurements WHERE day = 2") == []
    if remedy:
        name(plate, "--skip", remedy.lower(), day=2)
        assert_in_place(plate, wells, 2, 1.2)


def test_lost_wells_are_passed_over_and_plates_kept_apart(plate):
    plate.put("B1/samples.csv", b"plate,organoid,clone\n1,A1-A4,wt\n2,A1-A3,ko")
    plate.put("B1/experiment.toml", f"seeded = {date.today() - timedelta(5)}".encode())
    take(plate, WELLS[:3], "early", days_ago=3)
    assert "Say which plate it is: 1 and 2" in name(plate, folder="early", status=1)
    plate(
        "round", plate.folder / "early", "--experiment", "B1", "--lab", "LabA", "--plate", "plate2"
    )
    plate.end("plate2-A2", "lost")
    take(plate, ["A1", "A3"], growth=1.2)
    name(plate, "--plate", 2)
    assert sorted(key[1:] for key in plate.counted()) == [
        ("plate2-A1", 2), ("plate2-A1", 5), ("plate2-A2", 2), ("plate2-A3", 2), ("plate2-A3", 5),
    ]  # fmt: skip


def test_without_a_day_it_follows_from_the_date_of_the_rounds_own_pictures(plate):
    def name_undated(folder, status=0):
        return plate("round", plate.folder / folder, "--experiment=B1", "--lab=LabA", status=status)

    plate.put("B1/experiment.toml", f"seeded = {date.today() - timedelta(9)}".encode())
    for first, day, growth in ((1, 2, 1), (13, 6, 1.2)):
        names = [f"image{first + number:04}.jpg" for number in range(12)]
        take(plate, WELLS, names=names, growth=growth, days_ago=9 - day)
        name_undated("day")
        assert_in_place(plate, day=day, growth=growth)
    take(plate, WELLS, "copied", growth=1.4)
    for path in sorted((plate.folder / "copied").iterdir()):
        path.touch()
    assert "dates are those of a copy" in name_undated("copied", status=1)
    take(plate, WELLS[:6], "two", growth=1.45, days_ago=2)
    take(plate, WELLS[6:], "two/later", growth=1.45, days_ago=1)
    assert "dates run from" in name_undated("two", status=1)


def press(lab, path, /, **form):
    assert request(lab, path, {"token": token(lab), **form})[0] == 303


def cue(lab):
    return request(lab, "/")[1].decode().partition('data-cue="')[2].partition('"')[0]


def start_daemon(lab):
    daemon = lab.start()
    wait_for(lambda: "Review page:" in lab.printed())
    return daemon


def start_round(lab, day=5):
    request(lab, "/round/new")
    press(lab, "/round/new", experiment=1, day=day, lab="LabA")


def save_slowly(lab, name, well):
    """Returns what finishes the file."""
    whole = encoded(rendered(SIZES[well]))
    path = lab.put(name, whole[:5000])
    lab.wait_for_state(path, "waiting")
    return lambda: path.write_bytes(whole)


def test_a_picture_that_is_measured_early_waits_for_those_before_it(plate):
    plate.put("B1/samples.csv", b"organoid,clone\nA1-A3,wt")
    plate.configure("[watcher]\ngive_up_seconds = 600")
    start_daemon(plate)
    start_round(plate)
    save_slowly(plate, "A1_wt_d02_LabA.jpg", "C1")
    plate.wait_for_state(plate.photograph("image1.jpg", SIZES["A1"], days_ago=60 / DAY), "held")
    finish_second = save_slowly(plate, "image2.jpg", "A2")
    plate.wait_for_state(plate.photograph("image3.jpg", SIZES["A3"], blur=14), "held")
    assert cue(plate) == "A2"
    finish_second()
    wait_for(lambda: cue(plate) == "Retake A3")

    finish_last = save_slowly(plate, "image4.jpg", "A3")
    start_round(plate, day=7)
    finish_last()
    wait_for(plate.areas)
    assert_in_place(plate, WELLS[:3])
    assert cue(plate) == "A1"

    finish_first = save_slowly(plate, "image1.jpg", "B1")  # the microscope counts from 1 again
    plate.wait_for_state(plate.photograph("image2.jpg", SIZES["B2"], blur=14), "held")
    assert cue(plate) == "A1"
    finish_first()
    wait_for(lambda: cue(plate) == "Retake A2")


def test_a_live_round_survives_a_restart_and_counts_only_while_it_fits(plate):
    def save(number, well, is_running=True):
        path = plate.photograph(f"image{number:04}.jpg", SIZES[well])
        if is_running:
            wait_for(lambda: plate.states().get(path.name) not in (None, "waiting"))

    plate.put("B1/samples.csv", b"organoid,clone\nA1-B2,wt")
    daemon = start_daemon(plate)
    start_round(plate)
    save(1, "A1")
    press(plate, "/round/1", action="pause")
    save(2, "C4")
    press(plate, "/round/1", action="resume")
    daemon.kill()
    daemon.wait()
    save(3, "C3", is_running=False)
    start_daemon(plate)
    wait_for(lambda: cue(plate) == "B1")
    press(plate, "/round/1", action="retake")
    save(4, "A2")
    press(plate, "/round/1", action="jump 3")
    save(5, "B2")
    assert (cue(plate), plate.areas()) == ("B1", [])
    press(plate, "/round/1", action="skip")
    assert_in_place(plate, ["A1", "A2", "B2"])
    save(6, "C1")
    wait_for(lambda: plate.areas() == [])
    assert cue(plate) == "Check the plate"
    press(plate, "/round/1", action="count")
    assert_in_place(plate, ["A1", "A2", "B2"])
    assert [file for file, state in plate.states().items() if state == "held"] == [
        "image0002.jpg",
        "image0006.jpg",
    ]


def test_a_list_whose_last_picture_is_deleted_or_saved_over_and_that_ends_by_itself(plate):
    def save(number, well):
        path = plate.photograph(f"image{number}.jpg", SIZES[well])
        newest = "SELECT area_px FROM measurement_details ORDER BY source_id DESC LIMIT 1"
        wait_for(lambda: plate.column(newest) == about(SIZES[well]))
        return path

    plate.put("B1/samples.csv", b"organoid,clone\norg1-org3,wt")
    daemon = start_daemon(plate)
    start_round(plate)
    save(1, "A1")
    save(2, "C4").unlink()
    wait_for(lambda: cue(plate) == "org2")
    save(3, "C3")
    save(3, "A2")
    assert cue(plate) == "org3"
    save(4, "A3")
    wanted = about(*(SIZES[well] for well in WELLS[:3]))
    assert wait_for(plate.areas) == wanted
    plate("undo", plate("history").split()[0])
    assert plate.areas() == []
    press(plate, "/round/1", action="confirm")
    assert plate.areas() == wanted

    daemon.kill()
    daemon.wait()
    with mock.patch("time.time", return_value=time.time() + 3600):
        plate.photograph("image5.jpg", SIZES["B1"])
        plate.ingest()
    assert plate.areas() == wanted
    assert plate.column("SELECT ended > 0 FROM rounds") == [1]
    assert plate.states()["image5.jpg"] == "held"


def test_a_round_of_dishes_takes_a_cut_organoid_for_no_fault(plate):
    plate.put("B1/experiment.toml", b"pooled_from_day = 5")
    plate.put("B1/samples.csv", b"organoid,clone\nA1-A2,wt")
    for number, area in ((1, 30_000), (2, 40_000)):
        dish = ((0.05, 0.5, 70_000), (0.45, 0.3, area), (0.75, 0.6, area))
        plate.photograph(f"../day/image{number}.jpg", days_ago=2 - number / 100, organoids=dish)
    assert "Faulty" not in name(plate)
    assert plate.areas() == about(30_000, 40_000)


ACTIONS = ["picture"] * 6 + ["blurred", "skip", "back", "retake", "jump", "later", "earlier"]


@given(st.lists(st.tuples(st.sampled_from(ACTIONS), st.integers(0, 5)), max_size=25))
def test_no_picture_is_lost_and_a_round_fits_only_with_every_well_settled(steps):
    plan = Plan(tuple(Label(well, "wt", 5, "A") for well in WELLS[:6]))
    shots = [
        Shot(at, f"{at}", f"image{at:04}", at, at, False, flags, flags, 1, False, None)
        for at, (what, _) in enumerate(steps)
        if what in ("picture", "blurred")
        for flags in ["out_of_focus" * (what == "blurred")]
    ]
    events = [
        Event(at, what, well)
        for at, (what, well) in enumerate(steps)
        if what not in ("picture", "blurred")
    ]
    progress = progress_of(plan, 0, shots[::-1], events)
    assert list(progress.placed) == shots
    assert not progress.fits or {*progress.placed.values(), *progress.skipped} == set(range(6))
    if not events and not any(shot.flags for shot in shots):
        assert list(progress.placed.values()) == list(range(len(shots)))


@needs_data
def test_slips_in_the_studys_real_rounds_are_found():
    found = figures(every=12)
    assert found["false alarms"] <= 1
    assert found["rounds held back wrongly"] == 0
    assert found["missed: found"] >= 0.97
    assert found["missed: within two wells"] >= 0.74
