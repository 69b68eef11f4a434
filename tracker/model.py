"""The things that the tracker knows of, in the manual's words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Literal, NamedTuple

from tracker.naming import file_name, name_key, organoid_key
from tracker.treatments import Dose

PHOTO, MRI = "photo", "mri"
MANUAL, IMPORTED = "manual", "imported"
"""The `model` of an outline that a person drew, and of an area from a table."""
RETAKE_FLAGS = ("no_organoid", "cut_by_frame", "out_of_focus", "bad_exposure")
FAULTS_OF_THE_PICTURE = ("out_of_focus", "bad_exposure", "cystic")
Light = Literal["", "transmitted", "other", "dark"]
"""Of one channel's file: what it says of itself or, failing that, whether its ground is dark."""
ONE_CHANNEL = 2
"""The least rank of a file with an export mark."""
MEASURES = {
    "area": ("area_mm2", "Area (mm²)"),
    "diameter": ("equivalent_diameter_um", "Equivalent diameter (µm)"),
    "max_diameter": ("max_diameter_um", "Largest diameter (µm)"),
    "min_diameter": ("min_diameter_um", "Smallest diameter (µm)"),
    "major_axis": ("major_axis_um", "Major axis (µm)"),
    "minor_axis": ("minor_axis_um", "Minor axis (µm)"),
    "perimeter": ("perimeter_um", "Perimeter (µm)"),
    "perimeter_area_ratio": ("perimeter_area_ratio_per_um", "Perimeter over area (1/µm)"),
    "elongation": ("elongation", "Elongation"),
    "sphericity": ("sphericity", "Sphericity"),
    "solidity": ("solidity", "Solidity"),
    "darkness": ("darkness", "Darkness"),
    # A ratio needs values above zero, which the pale share and the buds need not be.
    "dense_share": ("dense_share", "Share of tissue that is not pale"),
    "lobes": ("lobes", "Lobes: the body and its buds"),
}
"""What can be compared, each with its column and its title."""


@dataclass(frozen=True, slots=True)
class Label:
    """What a picture shows, spelt as the user typed it."""

    org_id: str
    clone: str
    day: float
    lab: str
    stage: str = ""
    objective: str = ""

    @property
    def organoid(self) -> str:
        """The same for every spelling of one organoid of an experiment."""
        return f"{name_key(self.clone)}|{organoid_key(self.org_id)}"

    @property
    def slot(self) -> tuple[str, float, str, str]:
        """Organoid, day, lab and stage: of all labels that share these, one measurement counts."""
        return self.organoid, self.day, name_key(self.lab), self.stage

    def __str__(self) -> str:
        parts = (self.org_id, self.clone, f"d{self.day:02g}", self.lab, self.stage, self.objective)
        return "_".join(filter(None, parts))


@dataclass(frozen=True, slots=True)
class Name:
    """What a file's name or a table's row says."""

    label: Label | None
    suffix: str = ""
    """The words after the lab that are neither a stage nor an objective, as typed."""
    take: str = ""
    """The retake mark, such as the 2 of `_2` or ` (2)`."""
    variant: str = ""
    """The export marks and extension, which tell apart the files of one capture."""
    rank: int = 0
    """Of one capture's files, the lowest rank is measured."""
    stem: str = ""
    """Without a label: the name without its variant."""
    problem: str = ""
    """Why there is no label."""

    @property
    def channel(self) -> str:
        """Such as `ch01`, `c2` or `bright`, if the file is one channel of its capture."""
        marks = self.variant.rpartition(".")[0]
        if re.search(r"overlay|c\d+[-+]\d", marks):
            return ""
        if numbered := re.search(r"(?<![a-z])(ch?)(\d+)(x\d)?", marks):
            # With the position of a crop, ZEN counts its channels from 0, as LAS X does.
            return f"ch{int(numbered[2]):02}" if numbered[3] else numbered[0]
        named = re.search(r"-\d\d+_(?!(?:org|raw|sv|z\d+)(?:_|$))([a-z][^_]*)", marks)
        return named[1] if named and not re.search(r"x\d+-", marks) else ""


class Feature(NamedTuple):
    name: str
    unit: str
    value: float


@dataclass(frozen=True)
class Outline:
    """An outline and its features, in pixels. Without an organoid the area is None."""

    model: str
    flags: tuple[str, ...] = ()
    confidence: float | None = None
    organoid_count: int | None = None
    blur: float | None = None
    x: int = 0
    y: int = 0
    area_px: float | None = None
    patch_png: bytes | None = None
    features: tuple[Feature, ...] = ()
    others: tuple["Outline", ...] = ()
    """The picture's smaller objects."""

    def among(self, others: Sequence["Outline"]) -> "Outline":
        flags = ("several_organoids",) * bool(others) + self.flags
        return replace(self, flags=flags, organoid_count=1 + len(others), others=tuple(others))


@dataclass(frozen=True)
class Original:
    """Where a picture's pixels can be had. Without a path, only its preview is on this PC."""

    path: str
    sha256: str | None
    frame: tuple[int, int]
    preview_jpeg: bytes


@dataclass(frozen=True)
class Picture:
    """Pixels, whatever the file's name or tags."""

    key: str
    width: int
    height: int
    preview_jpeg: bytes
    is_mask: bool = False


@dataclass(frozen=True)
class Reading:
    """All that was learnt from one file's content."""

    sha256: str
    picture: Picture
    outline: Outline
    stated_um_per_px: float | None = None
    stated_time: float | None = None
    modality: str = PHOTO
    may_be_unfinished: bool = False
    """It ends in zeros, as a copy that is still under way does."""
    offered_um_per_px: float | None = None
    """A scale that the file suggests, and that only a person can confirm."""
    light: Light = ""


@dataclass(frozen=True)
class File:
    """A path and its bytes, as a scan of the folder found them."""

    path: str
    experiment_id: int | None
    """None only while the file is still arriving in a folder that is new."""
    folder: str
    """Within its experiment, with forward slashes."""
    signature: str
    """Changes whenever the file or one of its sidecars does."""
    modified: float
    noticed: float


@dataclass(frozen=True)
class Sample:
    """A row of the sample sheet, as typed. Without an organoid it describes a whole clone."""

    organoid: str = ""
    clone: str = ""
    plate: str = ""
    condition: str = ""
    control: str = ""
    genotype: str = ""
    treatment: str = ""
    dose: str = ""
    details: tuple[tuple[str, str], ...] = ()
    """The heading and value of each further column."""


@dataclass(frozen=True)
class Description:
    """What follows for one organoid from its name, the sample sheet and `experiment.toml`."""

    organoid_id: int
    condition: str
    control: str | None
    line: str
    """Its clone, without a treatment that is part of the clone's name."""
    background: str
    """Its genotype if the sheet gives one, and otherwise its line."""
    plate: str
    treatment: str
    dose: Dose | None
    details: dict[str, str]
    is_control_assumed: bool = False
    siblings: str = ""
    """The name of the group whose sizes show what to expect of it."""


@dataclass(frozen=True)
class Contradiction:
    """Between an organoid's name and the sample sheet."""

    message: str
    namesakes: tuple[str, ...] = ()
    """The clones under which the sheet lists this organoid's id."""


@dataclass(frozen=True)
class TableRow:
    place: str
    name: Name
    area_px: float | None
    area_um2: float | None
    sample: Sample = Sample()
    experiment: str = ""
    dish: str = ""
    others: tuple["TableRow", ...] = ()
    """The smaller organoids of its dish."""


@dataclass(frozen=True, slots=True, eq=False)
class Source:
    """Where a number comes from: a file as it was when it was read, or a row of a table."""

    id: int
    key: str
    experiment_id: int
    name: Name
    path: str
    folder: str = ""
    origin: str = ""
    """Empty if it was recorded here, otherwise the tracker that it was merged from."""
    modality: str = PHOTO
    picture_id: int | None = None
    picture_key: str | None = None
    width: int | None = None
    height: int | None = None
    is_mask: bool = False
    modified: float = 0
    noticed: float = 0
    merged: float | None = None
    successor_id: int | None = None
    """The source that this one became when its file was renamed, moved or given other tags."""
    is_withdrawn: bool = False
    """Deleted while held, or part of an import that was undone."""
    former_state: str | None = None
    """What format 1 made of it, which later rules do not overturn unasked."""
    former_capture: str | None = None
    reading_id: int = 0
    outline_id: int = 0
    captured: float = 0
    captured_at: str | None = None
    time_is_stated: bool = False
    stated_um_per_px: float | None = None
    stated_area_um2: float | None = None
    # Of the picture's first outline, so that a new model does not change which take counts.
    area_px: float | None = None
    flags: str = ""
    blur: float | None = None
    flags_as_a_dish: str = ""
    offered_um_per_px: float | None = None
    light: Light = ""


@dataclass(frozen=True, slots=True)
class Scale:
    um_per_px: float
    calibration: str
    """The config's entry, or `file` or `table`."""


class Doubt(NamedTuple):
    """A warning about the name under which a measurement counts."""

    kind: str
    message: str


@dataclass(frozen=True, slots=True)
class Verdict:
    """What follows for one source from the facts and the calibrations."""

    source_id: int
    first_source_id: int
    """The source that it was before any move."""
    reading_id: int
    capture_id: int
    experiment_id: int
    label: Label | None
    outline_id: int
    scale: Scale | None
    exclusion: str | None
    is_relabelled: bool
    state: str
    reason: str | None = None
    counts: bool = False
    question: str | None = None
    rival_id: int | None = None
    """The source that counts in its place, or that it replaced."""
    doubts: tuple[Doubt, ...] = ()


@dataclass(frozen=True)
class Measurement:
    """A picture or a table's row, with its organoid, day, lab, stage, scale and size."""

    source_id: int
    key: str
    capture_id: int
    experiment_id: int
    experiment: str
    organoid_id: int | None
    org_id: str | None
    clone: str | None
    day: float | None
    lab: str | None
    stage: str
    objective: str
    modality: str
    origin: str
    path: str
    folder: str
    take: str
    sha256: str | None
    captured: float | None
    captured_at: str | None
    recorded_at: str
    picture_id: int | None
    picture_key: str | None
    width: int | None
    height: int | None
    outline_id: int
    model: str
    flags: str
    confidence: float | None
    organoid_count: int | None
    is_pooled: bool
    members: int
    """How many objects its sizes are the mean of."""
    um_per_px: float | None
    offered_um_per_px: float | None
    area_px: float | None
    area_um2: float | None
    area_mm2: float | None
    volume_mm3: float | None
    equivalent_diameter_um: float | None
    sphericity: float | None
    solidity: float | None
    state: str
    reason: str | None
    counts: bool
    exclusion: str | None
    question: str | None
    rival_id: int | None

    @property
    def label(self) -> Label | None:
        if self.org_id is None or self.clone is None or self.day is None or self.lab is None:
            return None
        return Label(self.org_id, self.clone, self.day, self.lab, self.stage, self.objective)

    @property
    def name(self) -> str:
        return str(self.label or file_name(self.path))

    @property
    def frame(self) -> tuple[int, int] | None:
        """The width and height of its photograph. None for a scan or a table's row."""
        is_photograph = self.modality == PHOTO
        return (self.width, self.height) if is_photograph and self.width and self.height else None


@dataclass(frozen=True)
class Organoid:
    id: int
    org_id: str
    clone: str
    experiment_id: int
    experiment: str


@dataclass(frozen=True)
class ProtocolEvent:
    day: float
    name: str


@dataclass(frozen=True)
class SizeGate:
    first_day: float
    last_day: float
    min_diameter_um: float | None = None
    max_diameter_um: float | None = None


@dataclass(frozen=True)
class Design:
    """What `experiment.toml` and the sample sheet say."""

    control: str | None = None
    batch: str | None = None
    events: tuple[ProtocolEvent, ...] = ()
    size_gates: tuple[SizeGate, ...] = ()
    stages: tuple[str, ...] = ()
    seeded: date | None = None
    primary_day: float | None = None
    pooled_from_day: float | None = None
    wells: int | None = None
    """Of each plate."""
    samples: tuple[Sample, ...] = field(default=(), compare=False)
    sheet: str = ""
    """A digest of `samples`, which is quicker to compare."""

    @property
    def plates(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(sample.plate for sample in self.samples if sample.plate))

    def is_pooled(self, day: float) -> bool:
        """Whether organoids share dishes by then, and so cannot be told apart."""
        return self.pooled_from_day is not None and day >= self.pooled_from_day


@dataclass(frozen=True)
class Listing:
    """A table as people read it."""

    headings: list[str]
    rows: list[list[str]]
    notes: list[str]


@dataclass(frozen=True)
class Summary:
    """A comparison in words, for the page and the terminal."""

    sentences: list[str]
    requests: list[str]
    legend: str
    tables: dict[str, Listing]


@dataclass(frozen=True)
class Calibration:
    """One entry of the config: a scale, and the pictures that it is for."""

    lab: str
    image_size: tuple[int, int] | None
    """None for any size, as stitched pictures have."""
    um: float
    px: float
    """A length in µm and in pixels."""
    objective: str | None = None
    usual_objective: str | None = None
    days: tuple[float, float] | None = None
    from_date: date | None = None
    until_date: date | None = None

    @property
    def um_per_px(self) -> float:
        return self.um / self.px

    @property
    def scope(self) -> tuple[object, ...]:
        """The same for two entries of which one is a correction of the other."""
        dates = self.from_date, self.until_date
        return name_key(self.lab), self.image_size, self.objective, self.days, dates

    def __str__(self) -> str:
        parts = [
            self.lab,
            "{} x {}".format(*self.image_size) if self.image_size else "any size",
            self.objective or self.usual_objective,
            "days {:g} to {:g}".format(*self.days) if self.days else None,
            f"from {self.from_date}" if self.from_date else None,
            f"until {self.until_date}" if self.until_date else None,
        ]
        return ", ".join(filter(None, parts))


REFERENCE_STUDY = (
    Calibration("LabA", (1024, 768), 500, 158, usual_objective="5x"),
    Calibration("LabB", (1388, 1040), 500, 167, usual_objective="5x"),
)
