"""Masks and overlays for a folder of frames."""

from pathlib import Path

from rowsight import parallel
from rowsight.errors import RowsightError
from rowsight.recordings.frame_folder import FrameFiles, find_frames
from rowsight.recordings.images import write_image
from rowsight.reports.overlay import overlay
from rowsight.weeding.segmenter import Segmenter


def segment_folder(
    segmenter: Segmenter, folder: Path, out: Path, px_per_mm: float | None = None
) -> int:
    """Write `out/masks` and `out/overlays`, and return the number of frames."""
    frames = find_frames(folder)
    if out.resolve() == folder.resolve() and (folder / "masks").exists():
        raise RowsightError(f"{folder / 'masks'}: exists in the input folder; use another --out")

    def work(frame: FrameFiles) -> None:
        rgb, nir = frame.read(segmenter.bands_read(frame.bands))
        mask = segmenter.segment(rgb, nir, px_per_mm=px_per_mm).mask
        write_image(out / "masks" / f"{frame.rgb.stem}.png", mask)
        write_image(out / "overlays" / f"{frame.rgb.stem}.jpg", overlay(rgb, mask))

    return len(list(parallel.each(work, frames, "segmenting")))
