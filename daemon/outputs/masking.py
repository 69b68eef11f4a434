"""`segment`: masks for any pictures, with no tracker."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np

from daemon.errors import UserError
from daemon.ingest.receipts import check_note
from daemon.outputs.saving import make_output_folder
from daemon.readers.files import read_picture
from daemon.worker.photo import outline_of, segmenter_for
from daemon.worker.pool import usable_cores


def write_masks(
    files: Sequence[Path], out: Path, model: Path | None
) -> Iterator[tuple[Path, str | Exception]]:
    """Yields, for each file, its area and flags or what went wrong."""
    if any(
        file.suffix.lower() == ".png" and file.parent.resolve() == out.resolve() for file in files
    ):
        raise UserError(
            f"The masks would overwrite the pictures in {out}. Give another folder with --out."
        )
    segmenter = segmenter_for(model)
    make_output_folder(out)

    def write(file: Path) -> str | Exception:
        try:
            segmentation = segmenter.segment(read_picture(file).pixels)
            _, png = cv2.imencode(".png", segmentation.outline.mask().view(np.uint8) * 255)
            (out / f"{file.stem}.png").write_bytes(png.tobytes())
        except (UserError, OSError) as error:
            return error
        flags = outline_of(segmentation, "").flags
        return f"{segmentation.outline.area_px} px{check_note(flags)}"

    with ThreadPoolExecutor(usable_cores()) as threads:
        yield from zip(files, threads.map(write, files), strict=True)
