"""`rowsight calibrate`: measurements in, keys of the machine's config out."""

import io
import logging
import math
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq

from rowsight.camera import board
from rowsight.camera.bands import size_wh
from rowsight.camera.calibration import Intrinsics
from rowsight.camera.ground_fit import BoardView, fit_ground
from rowsight.errors import RowsightError
from rowsight.files import atomic, write_bytes
from rowsight.recordings.frame_folder import find_frames
from rowsight.recordings.images import read_image
from rowsight.settings import validate
from rowsight.weeding.boom_fit import fit_boom
from rowsight.weeding.config import WeedingConfig
from rowsight.weeding.mark_sheet import read_sheet

MAX_PHOTOS = 100

_MAX_ERROR_MM, _MAX_MISALIGNMENT_PX = 3, 2

log = logging.getLogger(__name__)

Corners = dict[int, np.ndarray]


def calibrate_ground(
    folder: Path, path: Path, board_mm: complex, square_mm: float, *, keep_lens: bool
) -> dict[str, Any]:
    """Fit the camera to a folder of board photos, and return the keys that were set."""
    camera = _own_config(path).camera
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
    edited = _edited(path, keys)
    if lens_file:
        _replace(lens_file, _dump(fit.lens.as_ros_file()))
    _replace(path, edited)
    return keys


def calibrate_marks(sheet: Path, path: Path) -> dict[str, Any]:
    """Fit the boom to a water run's sheet, and return the keys that were set."""
    nozzles, marks = len(_own_config(path).boom.nozzles_y_mm), read_sheet(sheet)
    try:
        keys = fit_boom(marks, nozzles)
    except RowsightError as error:
        raise RowsightError(f"{sheet}: {error}") from None
    _replace(path, _edited(path, keys))
    return keys


def _own_config(path: Path) -> WeedingConfig:
    if not path.is_file():
        raise RowsightError(f"{path}: no such file; calibration is written into your own config")
    return WeedingConfig.load(path)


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


def _edited(path: Path, keys: Mapping[str, Any]) -> bytes:
    """The config with dotted keys set and its comments kept, if it is then still valid."""
    content = YAML().load(path)
    for key, value in keys.items():
        *sections, name = key.split(".")
        section = content
        for heading in sections:
            if section.get(heading) is None:
                section[heading] = CommentedMap()
            section = section[heading]
        if isinstance(value, list):
            value = CommentedSeq(value)
            value.fa.set_flow_style()
        if name in section:
            section[name] = value
        else:  # not last, where it would follow the blank line that ends the section
            section.insert(max(len(section) - 1, 0), name, value)
    content["calibration"].pop("simulated", None)
    text = _dump(content)
    validate(WeedingConfig, YAML(typ="safe").load(text), path)
    return text


def _dump(content: Any) -> bytes:
    yaml, text = YAML(), io.BytesIO()
    yaml.width = 100
    yaml.dump(content, text)
    return text.getvalue()


def _replace(path: Path, text: bytes) -> None:
    """What was there is kept beside it, as .bak."""
    if not path.exists():
        write_bytes(path, text)
        return
    shutil.copy2(path, f"{path}.bak")
    with atomic(path.resolve(), durable=True) as draft:
        draft.write_bytes(text)
        shutil.copymode(path, draft)
