"""The rule itself, on made-up facts: no files, no database and no model."""

from itertools import permutations

import pytest

from daemon.naming.file_names import identify
from tracker.decisions import Exclude, Replace, Step
from tracker.model import Source
from tracker.record.identity import Rules
from tracker.record.rebuild import derive
from tracker.record.scales import Scales

HOUR, DAY = 3600, 86_400
NOON = 1_800_000_000


class ByName:
    """A picture's key starts with the letter of the organoid in it, and then that of its view."""

    def same_organoid(self, one, other):
        return one.picture_key[0] == other.picture_key[0]

    def same_view(self, one, other):
        return one.picture_key[:2] == other.picture_key[:2]

    def resaved(self, one, other):
        return False


def file(ending=".jpg", shows="aa", after=0, day=2, **facts):
    name = identify(f"org01_wt_d{day}_LabA{ending}")
    usual = {"width": 1024, "height": 768, "area_px": 50_000, "path": f"x{ending}"}
    return usual | facts | {"name": name, "picture_key": shows, "captured": NOON + after}


def states(*files, decisions=()):
    """`files` are in order of arrival. A decision is the place of its file, and what it says."""
    keys = [facts["picture_key"] for facts in files]
    sources = [
        Source(
            place + 1,
            f"key{place}",
            1,
            noticed=place,
            picture_id=keys.index(keys[place]) + 1,
            **facts,
        )
        for place, facts in enumerate(files)
    ]
    steps = [Step(what, "", 1, place + 1, id=n) for n, (place, what) in enumerate(decisions)]
    verdicts = derive(sources, steps, Rules([], {}), Scales((), {}), ByName())
    verdicts.sort(key=lambda verdict: verdict.source_id)
    return " ".join(
        "counts" if v.counts else (v.question or v.state).partition(":")[0] for v in verdicts
    )


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (file(), file("_2.jpg", "ab", 60), "superseded counts"),
        (file(), file(".jpg", "ab", 3 * HOUR), "superseded counts"),
        (file(flags="out_of_focus"), file("_2.jpg", "bb", 60), "superseded counts"),
        (file(), file("_2.jpg", "ab", 60, flags="cut_by_frame"), "counts superseded"),
        (file(flags="doubtful_outline"), file("_2.jpg", "bb", 60), "counts look"),
        (file(), file("_2.jpg", "bb", 60), "counts look"),
        (file(), file("_2.jpg", "bb", -60), "counts look"),
        (file(), file("_2.jpg", "ab", 5 * HOUR), "counts sitting"),
        (file(flags="no_organoid"), file("_2.jpg", "ab", DAY), "counts sitting"),
        (file(), file(".jpg", "ab", 60, folder="plate2"), "counts folder"),
        (file(flags="out_of_focus"), file(".jpg", "bb", 60, folder="plate2"), "counts folder"),
        (file(), file(".jpg", "ab", 60, origin="elsewhere"), "counts merged"),
        (file(), file(".jpg", "ab", 30 * DAY), "counts batch"),
        (file(), file(" - Copy.jpg", "aa", 30 * DAY, folder="backup"), "counts duplicate"),
        (file(), file(".tif", "aa2", 30 * DAY), "counts duplicate"),
        (file(), file(".jpg", "aa2", 60, width=512, height=384), "counts duplicate"),
        (file(".jpg"), file(".czi", "aa2", 1), "duplicate counts"),
        (file(), file(".tif", "bb", 10), "counts look"),
        (file("_ch00.tif"), file("_ch01.tif", "zz", 10), "channel channel"),
        (file("_ch00.tif", light="other"), file("_ch01.tif", "zz", 10), "duplicate counts"),
        (file("_ch00.tif"), file("_ch01.tif", "zz", 10, folder="plate2"), "counts folder"),
        (file(flags="no_organoid"), file(".png", "zz", 10, is_mask=True), "counts mask"),
        (file(), file("_after.jpg", "bb", 10), "counts counts"),
        (file(), file("_afternoon.jpg", "bb", 10), "counts suffix"),
    ],
)
def test_two_files_of_one_name(first, second, expected):
    assert states(first, second) == expected


def test_a_retake_of_both_channels_is_one_more_capture():
    glow = {"light": "other"}
    first = file("_ch00.tif", "aa", flags="out_of_focus"), file("_ch01.tif", "za", 1, **glow)
    second = file("_ch00.tif", "ab", 30), file("_ch01.tif", "zb", 31, **glow)
    assert states(*first, *second) == "superseded duplicate counts duplicate"


def test_the_last_retake_counts_in_any_order_of_arrival():
    takes = [file(flags="out_of_focus"), file("_2.jpg", "bb", 60), file("_3.jpg", "bc", 120)]
    for order in permutations(takes):
        assert order[states(*order).split().index("counts")] is takes[-1]


def test_an_exclusion_does_not_let_another_plate_in():
    files = file(), file(".jpg", "bb", 60, folder="plate2")
    assert states(*files, decisions=[(0, Exclude("mould"))]) == "measured folder"


def test_a_retake_that_a_person_vouched_for_can_itself_be_retaken_or_excluded():
    files = file(), file("_2.jpg", "bb", DAY), file("_3.jpg", "bc", DAY + 60)
    vouched = (1, Replace(("key0",)))
    assert states(*files, decisions=[vouched]) == "superseded superseded counts"
    assert states(*files[:2], decisions=[vouched, (1, Exclude("no"))]) == "counts measured"
