"""Folders of tray photos, each with its labels beside it or in `labels/`."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rowsight.camera.bands import size_wh
from rowsight.errors import RowsightError
from rowsight.files import file_digest
from rowsight.recordings.drawings import labelme
from rowsight.recordings.images import SUFFIXES, photos_in, read_image
from rowsight.recordings.splits import split_folders
from rowsight.recordings.tray_labels import SHEET_SUFFIXES, WORDS, Marks, Words, read_sheet
from rowsight.trays import label_image
from rowsight.trays.finder import TrayError, TrayFinder
from rowsight.trays.grades import HEALTHY, SKIP, UNKNOWN, Layout
from rowsight.trays.grid import Grid


class Labelling(NamedTuple):
    """What a user says of a folder's trays."""

    layout: Layout | None = None
    rectified: bool = False
    corners: object = None
    words: Words = WORDS


class LabelledTray(NamedTuple):
    rgb: np.ndarray
    grid: Grid
    labels: np.ndarray


@dataclass(frozen=True)
class TrayFiles:
    rgb: Path
    labels: Path | None

    def digest(self) -> str:
        return file_digest(self.rgb)

    def read(self, given: Labelling, finder: TrayFinder) -> LabelledTray:
        rgb, labels, grid = self.read_labels(given, finder)
        return LabelledTray(rgb, grid or self._place(rgb, labels.shape, given, finder), labels)

    def read_labels(
        self, given: Labelling, finder: TrayFinder
    ) -> tuple[np.ndarray, np.ndarray, Grid | None]:
        """The photo, its labels and, if shapes mark them, its grid."""
        rgb = read_image(self.rgb, colour=True)
        if self.labels is None:
            return rgb, np.full(given.layout or (), UNKNOWN), None
        if (suffix := self.labels.suffix.lower()) == ".json":
            (drawing := labelme.read(self.labels)).check_size(size_wh(rgb))
            marks = Marks.of(drawing, given.words)
            grid = marks.grid()
            if given.layout and (grid is None or grid.layout != given.layout):
                grid = self._place(rgb, given.layout, given, finder)
            if grid is None:
                raise RowsightError(
                    f"{self.labels}: its shapes do not mark a whole grid; give --tray"
                )
            grid = Grid.filling(grid.layout, rgb) if grid.fills(rgb) else grid
            return rgb, marks.on(grid), grid
        if suffix in SHEET_SUFFIXES:
            labels = read_sheet(self.labels, given.words)
        elif (
            picks := label_image.read(read_image(self.labels, colour=True), given.layout)
        ) is None:
            raise RowsightError(
                f"{self.labels}: not a label image of green and yellow cells with red edges"
            )
        else:
            labels = np.where(picks, HEALTHY, SKIP)
        if given.layout not in (None, labels.shape):
            raise RowsightError(
                f"{self.labels}: has {Layout(*labels.shape)} cells, not {given.layout}"
            )
        return rgb, labels, None

    def _place(
        self, rgb: np.ndarray, shape: tuple[int, ...], given: Labelling, finder: TrayFinder
    ) -> Grid:
        try:
            return finder.place(
                rgb, Layout.parse(shape), rectified=given.rectified, corners=given.corners
            )
        except TrayError as error:
            raise error.of(self.rgb) from None


def find_trays(folder: Path) -> list[TrayFiles]:
    """Every photo must have one label file, with the same name."""
    if not (photos := photos_in(folder)):
        raise RowsightError(
            f"{folder}: no photos of trays" if folder.is_dir() else f"{folder}: no such folder"
        )
    written = {".json", *SHEET_SUFFIXES}
    labels = defaultdict(list)
    for place, suffixes in ((photos[0].parent, written), (folder / "labels", written | SUFFIXES)):
        for path in sorted(place.glob("*")):
            if path.suffix.lower() in suffixes:
                labels[path.stem].append(path)
    for photo in photos:
        if not (found := labels[photo.stem]):
            raise RowsightError(
                f"{photo}: no .json, .csv or .xlsx of that name, nor an image in labels/"
            )
        if len(found) > 1:
            raise RowsightError(f"{photo}: has two label files, {found[0]} and {found[1]}")
    return [TrayFiles(photo, labels[photo.stem][0]) for photo in photos]


def find_tray_splits(folder: Path) -> dict[str, list[TrayFiles]]:
    """The parts that subfolders name; otherwise one part, `all`."""
    named = {name: find_trays(path) for name, path in split_folders(folder).items()}
    return named or {"all": find_trays(folder)}
