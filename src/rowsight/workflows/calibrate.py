"""`rowsight calibrate`: measurements in, keys of the machine's config out."""

import logging
import math
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from rowsight.camera import board
from rowsight.camera.bands import size_wh
from rowsight.camera.calibration import Intrinsics
from rowsight.camera.ground_fit import BoardView, fit_ground
from rowsight.errors import RowsightError
from rowsight.recordings.frame_folder import find_frames
from rowsight.recordings.images import read_image
from rowsight.trays.config import TrayConfig
from rowsight.trays.finder import TrayError, TrayFinder
from rowsight.weeding.boom_fit import fit_boom
from rowsight.weeding.config import WeedingConfig
from rowsight.weeding.mark_sheet import read_sheet
from rowsight.workflows.config_editing import dump_yaml, edited, own_config, replace_file

MAX_PHOTOS = 100

_MAX_ERROR_MM, _MAX_MISALIGNMENT_PX = 3, 2

log = logging.getLogger(__name__)

Corners = dict[int, np.ndarray]


def calibrate_ground(
    folder: Path, path: Path, board_mm: complex, square_mm: float, *, keep_lens: bool
) -> dict[str, Any]:
    """Fit the camera to a folder of board photos, and return the keys that were set."""
    camera = own_config(path, WeedingConfig).camera
    lens = None
    if keep_lens:
        if not camera.rgb.calibration:
            raise RowsightError(f"{path}: --keep-lens needs camera.rgb.calibration")
        lens = Intrinsics.load(camera.rgb.calibration)
    size, photos = _find_boards(folder, lens, with_nir=bool(camera.nir))
    views = [
        BoardView(np.array(list(rgb.values())), board.corner_places(list(rgb), square_mm))
        for rgb, _ in photos.values()
    ]
    fit = fit_ground(views, board_mm / 1000, size, camera.stated_mount.height_mm, lens)
    misfit_mm, worst = max(zip(fit.misfits_mm, photos, strict=True))
    if not misfit_mm <= _MAX_ERROR_MM / 2:
        raise RowsightError(
            f"{worst}: its corners are {misfit_mm:.1f} mm out; does the board lie flat, on the "
            "same level ground in every photo?"
        )
    if not (error_mm := misfit_mm + fit.doubt_mm) <= _MAX_ERROR_MM:
        raise RowsightError(
            f"{folder}: parts of the view are known only to {error_mm:.1f} mm; add photos with the "
            "board in the image's corners"
        )

    keys: dict[str, Any] = {f"camera.mount.{k}": v for k, v in fit.mount.model_dump().items()}
    if camera.nir:
        keys["camera.nir_from_rgb"] = _align(folder, list(photos.values()))
    keys["calibration.ground_error_mm"] = math.ceil(10 * error_mm) / 10
    lens_file = None if keep_lens else path.with_name(f"{path.stem}.lens.yaml")
    if lens_file:
        keys["camera.rgb.calibration"] = lens_file.name
    text = edited(path, keys, WeedingConfig)
    if lens_file:
        replace_file(lens_file, dump_yaml(fit.lens.as_ros_file()))
    replace_file(path, text)
    return keys


def calibrate_marks(sheet: Path, path: Path) -> dict[str, Any]:
    """Fit the boom to a water run's sheet, and return the keys that were set."""
    nozzles, marks = len(own_config(path, WeedingConfig).boom.nozzles_y_mm), read_sheet(sheet)
    try:
        keys = fit_boom(marks, nozzles)
    except RowsightError as error:
        raise RowsightError(f"{sheet}: {error}") from None
    replace_file(path, edited(path, keys, WeedingConfig))
    return keys


def calibrate_tray(photo: Path, path: Path, corners: object) -> dict[str, Any]:
    """Teach where trays stop: at given corners, or where one is found in the photo."""
    config, rgb = own_config(path, TrayConfig), read_image(photo, colour=True)
    try:
        grid = TrayFinder(config.inference).place(rgb, config.tray.layout, corners=corners)
    except TrayError as error:
        raise TrayError(error.cause, f"{photo}: {error}") from None
    keys = {"tray.corners_px": grid.corners.round(1).tolist(), "tray.image_px": [*size_wh(rgb)]}
    replace_file(path, edited(path, keys, TrayConfig))
    return keys


def _find_boards(
    folder: Path, lens: Intrinsics | None, *, with_nir: bool
) -> tuple[tuple[int, int], dict[Path, tuple[Corners, Corners]]]:
    """The images' size, and the corners in each photo's RGB and NIR image."""
    frames = find_frames(folder)
    if len(frames) > MAX_PHOTOS:
        raise RowsightError(f"{folder}: {len(frames)} photos; the limit is {MAX_PHOTOS}")
    size, photos = lens.size_wh if lens else None, {}
    for frame in frames:
        if with_nir and not frame.nir:
            raise RowsightError(
                f"{frame.rgb}: the config has camera.nir, but this has no NIR image"
            )
        found: list[Corners] = [{}, {}]
        for index, file in enumerate(filter(None, (frame.rgb, frame.nir if with_nir else None))):
            grey = read_image(file, colour=False)
            if (size := size or size_wh(grey)) != size_wh(grey):
                raise RowsightError(f"{file}: its size is {size_wh(grey)}, not {size}")
            found[index] = board.find_corners(grey)
        if found[0]:
            photos[frame.rgb] = found[0], found[1]
        elif photos:
            log.warning("%s shows too little of the board, and is left out", frame.rgb)
        else:
            raise RowsightError(f"{frame.rgb}: the first photo must show the board, and does not")
    assert size
    return size, photos


def _align(folder: Path, photos: list[tuple[Corners, Corners]]) -> list[list[float]]:
    pairs = np.array([(rgb[n], nir[n]) for rgb, nir in photos for n in rgb.keys() & nir.keys()])
    if len(pairs) < sum(len(rgb) for rgb, _ in photos) / 2:
        raise RowsightError(
            f"{folder}: the board hardly shows in NIR; print it with toner, not ink"
        )
    rgb = cv2.convertPointsToHomogeneous(pairs[:, 0]).reshape(-1, 3)
    affine = np.linalg.lstsq(rgb, pairs[:, 1], rcond=None)[0]
    off_px = np.percentile(np.linalg.norm(rgb @ affine - pairs[:, 1], axis=1), 95)
    if off_px > _MAX_MISALIGNMENT_PX:
        raise RowsightError(
            f"{folder}: RGB and NIR stay {off_px:.1f} px apart; was each pair taken together, "
            "through one lens?"
        )
    return affine.T.round(6).tolist()
