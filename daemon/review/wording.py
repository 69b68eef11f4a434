"""Messages name the shell's remedy, and on the page they name its own buttons."""

import re

_ON_THE_PAGE = [
    (r"Add a \[\[calibration\]\] to the config, or run: .*?--px LENGTH", "Choose Calibrate."),
    (r" Only if it is from the reference study's own microscope, run: \S+ calibrate \S+", ""),
    (r"confirm it with --um \S+ --px 1", "confirm it there"),
    (r"Run `organoid-watch restore`", "Stop the program and start it again"),
    (r"set the experiment's pooled_from_day", "give the day of pooling under Set-up"),
    (r"Add `--pieces .*", "Keep the largest, or say that each is an organoid."),
    (r"the config has no single", "there is no single"),
    (r"the config's ([\d.]+)", r"your calibration's \1"),
    (r"add an \[\[event\]\] to experiment\.toml", "add an event to the experiment, under Set-up"),
    (r"Say what it is on the review page, or with `organoid-watch answer`", "Say what it is"),
    (r"Run `organoid-watch experiment new NAME` and move .*? its name\.", "Say which it is."),
    (r", or retry with `organoid-watch ingest FILE`", ""),
    (r"on the page, or rename it to \[org_id\].*?\.jpg", "here, or start a round before you save"),
    (r"Give a name of the form \[org_id\].*?, as in (\S+)\.jpg", r"Give a name such as \1"),
    (r"no part of \[org_id\]_\[clone\]_d\[day\]_\[lab\]", "no usual part of a name"),
    (r"rename the file; if not", "give it the right name; if not"),
    (
        r"Name one in experiment\.toml, or each .*? samples\.csv",
        "Name one in the experiment, under Set-up",
    ),
    (r"Add a samples\.csv there", "Give them their conditions, under Set-up"),
    (r", on its page or in samples\.csv", ", under Set-up"),
    (r"add it to `stages` in experiment\.toml", "add it to the experiment's stages, under Set-up"),
    (r" \(--lab\)", ""),
]


def for_page(message: str | None) -> str:
    for pattern, replacement in _ON_THE_PAGE:
        message = re.sub(pattern, replacement, message or "")
    return message or ""
