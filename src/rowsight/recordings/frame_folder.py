"""Folders of frames: Rowsight's own layout, CWFID, Sugar Beets 2016 and BoniRob drives."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from rowsight.camera.bands import Band, size_wh
from rowsight.classes import CROP, SOIL, WEED
from rowsight.errors import RowsightError
from rowsight.files import copy_file, file_digest
from rowsight.recordings.images import is_grey, list_images, read_image, write_image
from rowsight.recordings.labels import OWN_IDS, LabelMap, read_labels
from rowsight.recordings.synthetic import Origin, read_mark

UNCLASSED_PLANT = 3

_GREEN_CROP_RED_WEED = LabelMap({0: SOIL, 0x00FF00: CROP, 0xFF0000: WEED}, by_colour=True)
_SUGAR_BEET_IDS = LabelMap({0: SOIL, 10000: CROP}, other=WEED)


@dataclass(frozen=True)
class Layout:
    """The subfolders of one kind of folder."""

    rgb: str
    nir: str = "nir"
    labels: str = "labels"
    label_map: LabelMap = OWN_IDS
    nir_in_green: bool = False
    """Red and blue hold the red band, and green holds NIR."""
    plant_masks: str | None = None
    """Images that are black on all vegetation, including what the labels leave out."""


_CWFID = Layout("images", "", "annotations", _GREEN_CROP_RED_WEED, True, "masks")
_SUGAR_BEETS = Layout("images/rgb", "images/nir", "annotations/dlp/iMapCleaned", _SUGAR_BEET_IDS)
_COLOUR_LABELS = "annotations/dlp/colorCleaned"


@dataclass(frozen=True)
class FrameFiles:
    layout: Layout
    rgb: Path
    nir: Path | None = None
    labels: Path | None = None
    plant_mask: Path | None = None

    @cached_property
    def origin(self) -> Origin | None:
        """How a synthetic frame was made; None for a real one."""
        return read_mark(self.rgb)

    @cached_property
    def bands(self) -> tuple[Band, ...]:
        if self.origin:
            return tuple(band for band in self.origin.bands if band != "NIR" or self.nir)
        if self.layout.nir_in_green or (self.nir and is_grey(self.rgb) and is_grey(self.nir)):
            return ("R", "NIR")
        return ("R", "G", "B", "NIR") if self.nir else ("R", "G", "B")

    def digest(self) -> str:
        """Identifies the image, under any name."""
        return file_digest(self.rgb)

    def read(self, bands: Sequence[Band]) -> tuple[np.ndarray, np.ndarray | None]:
        """The RGB image and, if `bands` has it, the NIR image."""
        if missing := [band for band in bands if band not in self.bands]:
            raise RowsightError(f"{self.rgb}: the model reads {missing[0]}, which this frame lacks")
        rgb = read_image(self.rgb, colour=True, allow_grey=len(set(bands) - {"NIR"}) < 2)
        if self.layout.nir_in_green:
            return rgb, rgb[..., 1].copy()
        if "NIR" not in bands or self.nir is None:
            return rgb, None
        return rgb, self._matching(read_image(self.nir, colour=False), self.nir, rgb)

    def read_labels(self, rgb: np.ndarray, *, for_training: bool = False) -> np.ndarray:
        """Class ids. For training, vegetation that the labels show as soil is `UNCLASSED_PLANT`."""
        assert self.labels
        labels = read_labels(self.labels, self.layout.label_map, self.rgb)
        self._matching(labels, self.labels, rgb)
        if for_training and self.plant_mask:
            plants = self._matching(read_image(self.plant_mask, colour=False), self.plant_mask, rgb)
            labels[(plants == 0) & (labels == SOIL)] = UNCLASSED_PLANT
        return labels

    def copy_to(self, folder: Path) -> Path:
        """Put its images in a frame folder, and return the RGB image's new path."""
        copy_file(self.rgb, copy := folder / "rgb" / self.rgb.name)
        if self.nir:
            copy_file(self.nir, folder / "nir" / f"{self.rgb.stem}{self.nir.suffix}")
        elif self.layout.nir_in_green and (nir := self.read(["NIR"])[1]) is not None:
            write_image(folder / "nir" / f"{self.rgb.stem}.png", nir)
        return copy

    def _matching(self, image: np.ndarray, path: Path, rgb: np.ndarray) -> np.ndarray:
        if size_wh(image) != size_wh(rgb):
            raise RowsightError(f"{path}: its size is {size_wh(image)}, not {size_wh(rgb)}")
        return image


def find_frames(
    folder: Path, *, labelled: bool = False, label_map: LabelMap | None = None, whole: bool = True
) -> list[FrameFiles]:
    """In natural order. If `labelled`, each must have a label, or some if not `whole`."""
    layout = _layout(folder)
    layout = replace(layout, label_map=label_map or layout.label_map)
    images = sorted(list_images(folder / layout.rgb), key=natural_order)
    if not images:
        raise RowsightError(f"{folder}: no images, either in it or in an rgb/ folder")

    def partners(subfolder: str | None) -> list[Path | None]:
        return _pair(images, list_images(folder / subfolder) if subfolder else [])

    labels = partners(layout.labels if labelled else None)
    if labelled and None in labels and (whole or not any(labels)):
        is_drawn = (bare := images[labels.index(None)]).with_suffix(".json").exists()
        raise RowsightError(
            f"{bare}: no label in {folder / layout.labels} ({labels.count(None)} of {len(images)} "
            "images have none)" + "; `rowsight import-labels` reads drawn shapes" * is_drawn
        )
    columns = zip(images, partners(layout.nir), labels, partners(layout.plant_masks), strict=True)
    return [FrameFiles(layout, *paths) for paths in columns]


def trailing_number(path: Path) -> int | None:
    numbers = re.findall("[0-9]+", path.stem)
    return int(numbers[-1]) if numbers else None


def _layout(folder: Path) -> Layout:
    if not folder.is_dir():
        raise RowsightError(f"{folder}: no such folder")
    if (folder / "rgb").is_dir():
        return Layout("rgb")
    if (folder / _SUGAR_BEETS.rgb).is_dir():
        if (folder / _SUGAR_BEETS.labels).is_dir():
            return _SUGAR_BEETS
        return replace(_SUGAR_BEETS, labels=_COLOUR_LABELS, label_map=_GREEN_CROP_RED_WEED)
    if (folder / "camera/jai/rgb").is_dir():
        return Layout("camera/jai/rgb", "camera/jai/nir")
    if images := list_images(folder / "images"):
        is_cwfid = all(re.fullmatch("[0-9]+_image", path.stem) for path in images)
        return _CWFID if is_cwfid else Layout("images")
    return Layout(".")


def _pair(images: list[Path], others: list[Path]) -> list[Path | None]:
    """Each image's partner: the file of equal name, or else of equal trailing number."""
    by_name, image_names = _by_name(others), _by_name(images)
    rivals = _by_number(path for path in images if path.stem not in by_name)
    spare = _by_number(path for path in others if path.stem not in image_names)

    def partner(image: Path) -> Path | None:
        number = trailing_number(image)
        if image.stem in by_name or number is None or not spare[number]:
            return by_name.get(image.stem)
        if len(clash := rivals[number] + spare[number]) > 2:
            names = ", ".join(path.name for path in clash[:4])
            raise RowsightError(f"{image}: cannot tell which of {names} belong together")
        return spare[number][0]

    return [partner(image) for image in images]


def _by_name(paths: list[Path]) -> dict[str, Path]:
    named: dict[str, Path] = {}
    for path in paths:
        if named.setdefault(path.stem, path) != path:
            raise RowsightError(f"{path}: {named[path.stem].name} has the same name; keep one")
    return named


def _by_number(paths: Iterable[Path]) -> dict[int | None, list[Path]]:
    numbered = defaultdict(list)
    for path in paths:
        numbered[trailing_number(path)].append(path)
    return numbered


def natural_order(path: Path) -> str:
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(24), path.stem)
