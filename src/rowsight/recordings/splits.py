"""The train, val and test parts of a labelled data set."""

import logging
from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path
from typing import Protocol, TypeVar

from pydantic import RootModel

from rowsight.errors import RowsightError
from rowsight.recordings.dataset_note import DatasetNote, refuse_prelabels
from rowsight.recordings.frame_folder import FrameFiles, find_frames, trailing_number
from rowsight.recordings.labels import LabelMap
from rowsight.settings import read_yaml, validate

_SPLIT_WORDS = {
    "train": ("train", "training"),
    "val": ("val", "valid", "validation"),
    "test": ("test", "testing"),
}
SPLITS = tuple(_SPLIT_WORDS)
_SPLIT_FILE = "train_test_split.yaml"

log = logging.getLogger(__name__)


class _Files(Protocol):
    @property
    def rgb(self) -> Path: ...

    def digest(self) -> str: ...


Files = TypeVar("Files", bound=_Files)


def split_named(*names: str) -> str:
    """The split of the last name that has one, as `instances_val2017` has; else `all`."""
    for name in reversed(names):
        words = "".join(c if c.isalpha() else " " for c in name.lower()).split()
        for split, spellings in _SPLIT_WORDS.items():
            if set(words) & set(spellings):
                return split
    return "all"


def split_folders(folder: Path) -> dict[str, Path]:
    """The subfolders that are named as splits, in any usual spelling."""
    refuse_prelabels(folder)
    found: dict[str, Path] = {}
    for split, spellings in _SPLIT_WORDS.items():
        for path in sorted(folder.glob("*/")):
            if path.name.lower() in spellings and found.setdefault(split, path) != path:
                raise RowsightError(f"{folder}: has both {found[split].name}/ and {path.name}/")
    return found


def find_splits(
    folder: Path, label_map: LabelMap | None = None, *, whole: bool = True
) -> dict[str, list[FrameFiles]]:
    """The parts that subfolders or a split file name; otherwise one part, `all`."""
    splits = _listed_splits(
        folder, partial(find_frames, labelled=True, label_map=label_map, whole=whole)
    )
    for name in splits.keys() & {"val", "test"}:
        if made := [frame for frame in splits[name] if frame.origin]:
            log.warning("%d synthetic frames are left out of %s: %s", len(made), name, made[0].rgb)
            splits[name] = [frame for frame in splits[name] if not frame.origin]
    return splits


def _listed_splits(
    folder: Path, find: Callable[[Path], list[FrameFiles]]
) -> dict[str, list[FrameFiles]]:
    if named := split_folders(folder):
        return {name: find(path) for name, path in named.items()}
    frames = find(folder)
    if not (listing := folder / _SPLIT_FILE).is_file():
        return {"all": frames}
    numbers = validate(RootModel[dict[str, set[int]]], read_yaml(listing), listing).root
    if unknown := numbers.keys() - set(SPLITS):
        raise RowsightError(f"{listing}: '{unknown.pop()}' is not one of {', '.join(SPLITS)}")
    splits = {n: [f for f in frames if trailing_number(f.rgb) in numbers[n]] for n in numbers}
    return {name: part for name, part in splits.items() if part}


def held_out_frames(
    folder: Path, split: str | None = None, label_map: LabelMap | None = None
) -> tuple[str, list[FrameFiles]]:
    """One split and its name: by default `test`, else `val`, else `all` frames."""
    return pick_split(folder, find_splits(folder, label_map), split)


def pick_split(
    folder: Path, splits: dict[str, list[Files]], split: str | None
) -> tuple[str, list[Files]]:
    split = split or next((name for name in ("test", "val") if name in splits), "all")
    splits["all"] = list({f.rgb: f for part in splits.values() for f in part}.values())
    if not splits.get(split):
        raise RowsightError(f"{folder}: no frames in a '{split}' split")
    _warn_of_model_labels(folder, splits[split])
    return split, splits[split]


def for_training(
    folder: Path, splits: dict[str, list[Files]], validation_share: float
) -> tuple[list[Files], list[Files]]:
    """Training and validation frames. The test split is read only to find leaks."""
    frames, validation = splits.get("train") or splits.get("all", []), splits.get("val", [])
    frames = without_leaks(frames, splits.get("test", []))
    if not validation and (count := int(len(frames) * validation_share)):
        # The last frames, since neighbours in a drive show the same plants.
        frames, validation = frames[:-count], frames[-count:]
    if not (frames := without_leaks(frames, validation)):
        raise RowsightError(f"{folder}: no frames to train on")
    _warn_of_model_labels(folder, frames + validation)
    return frames, validation


def _warn_of_model_labels(folder: Path, used: Sequence[_Files]) -> None:
    if count := len(DatasetNote.of(folder).model_labelled & {files.rgb.stem for files in used}):
        log.warning("%d of these images are model-labelled, and nobody has checked them", count)


def count_trained_on(held_out: Sequence[_Files], trained_on: Collection[str]) -> int:
    """How many of these a model has seen, with a warning if any."""
    if seen := [files.rgb for files in held_out if files.digest() in trained_on]:
        log.warning("%d of these images trained the model, such as %s", len(seen), seen[0])
    return len(seen)


def without_leaks(train: list[Files], held_out: list[Files]) -> list[Files]:
    """Drop, and name, each training image that is also held out."""
    twins = {frame.digest(): frame for frame in held_out}
    kept = []
    for frame in train:
        if twins and (twin := twins.get(frame.digest())):
            log.warning("%s is also held out (as %s), so it is not trained on", frame.rgb, twin.rgb)
        else:
            kept.append(frame)
    return kept
