"""Each job's labelled images, as `rowsight check` needs them."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from rowsight.classes import CLASS_NAMES, CROP, WEED
from rowsight.config_file import Job
from rowsight.findings import Finding
from rowsight.inference.settings import InferenceSettings
from rowsight.recordings.boxes.box_set import BoxedImage
from rowsight.recordings.boxes.folders import read_box_set
from rowsight.recordings.dataset_note import DatasetNote
from rowsight.recordings.frame_folder import FrameFiles
from rowsight.recordings.images import images_under, list_images, visible_under
from rowsight.recordings.labels import LabelMap
from rowsight.recordings.splits import find_splits
from rowsight.recordings.tray_folder import Labelling, TrayFiles, find_tray_splits
from rowsight.trays.finder import TrayFinder
from rowsight.trays.grades import LABEL_NAMES, UNKNOWN

Splits = Mapping[str, list[Any]]
Read = tuple[np.ndarray, Mapping[str, int]]


class Reader(ABC):
    data: Path
    unit: str
    needed: tuple[str, ...] = ()
    """The classes without which training fails."""

    @abstractmethod
    def splits(self) -> Splits: ...

    @abstractmethod
    def read(self, files: Any) -> Read:
        """The image, and how much of each class it shows."""

    def strays(self, splits: Splits) -> Iterator[Finding]:
        """Files without a partner, if `splits` lets them pass."""
        yield from ()


class FrameReader(Reader):
    unit, needed = "plant pixels", ("crop", "weed")

    def __init__(self, data: Path, label_map: LabelMap | None) -> None:
        self.data, self._label_map = data, label_map

    def splits(self) -> Splits:
        return find_splits(self.data, self._label_map, whole=False)

    def read(self, files: FrameFiles) -> Read:
        rgb, _ = files.read(files.bands)
        labels = files.read_labels(rgb) if files.labels else np.empty(0)
        return rgb, {
            CLASS_NAMES[kind]: int(np.count_nonzero(labels == kind)) for kind in (CROP, WEED)
        }

    def strays(self, splits: Splits) -> Iterator[Finding]:
        frames: list[FrameFiles] = [frame for part in splits.values() for frame in part]
        has_nir = any(frame.nir for frame in frames)
        for frame in frames:
            if not frame.labels:
                yield Finding("FAIL", "pairs", f"{frame.rgb}: has no label")
            if has_nir and not frame.nir:
                yield Finding("FAIL", "pairs", f"{frame.rgb}: has no NIR image, and others have")
        paired = {path for frame in frames for path in (frame.nir, frame.labels) if path}
        for folder in sorted({path.parent for path in paired}):
            for path in list_images(folder):
                if path not in paired:
                    yield Finding("warn", "pairs", f"{path}: belongs to no image")


class TrayReader(Reader):
    unit = "cells"

    def __init__(self, data: Path, given: Labelling) -> None:
        self.data, self._given, self._finder = data, given, TrayFinder(InferenceSettings())

    def splits(self) -> Splits:
        return find_tray_splits(self.data)

    def read(self, files: TrayFiles) -> Read:
        rgb, _, labels = files.read(self._given, self._finder)
        return rgb, Counter(LABEL_NAMES[label] for label in labels.flat if label != UNKNOWN)


class BoxReader(Reader):
    unit = "boxes"

    def __init__(self, data: Path) -> None:
        self.data = data

    def splits(self) -> Splits:
        box_set = read_box_set(self.data)
        self.needed = box_set.classes
        return box_set.splits

    def read(self, files: BoxedImage) -> Read:
        return files.read(), Counter(files.classes)


def job_of_data(data: Path) -> Job:
    """By its note or, without one, by the kind of label file that it has most of."""
    if job := DatasetNote.of(data).job:
        return job
    paths = visible_under(data)
    kinds = Counter(path.suffix.lower() for path in paths)
    masks = sum(path.parent.name in ("labels", "annotations") for path in images_under(data))
    sheets = kinds[".json"] + kinds[".csv"] + kinds[".xlsx"]
    votes: dict[Job, int] = {"weeding": masks + 1, "trays": sheets, "orchard": kinds[".txt"]}
    return max(votes, key=votes.__getitem__) if data.is_dir() else "orchard"
