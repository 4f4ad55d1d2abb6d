"""COCO data: one JSON file a split, with boxes as left, top, width and height in pixels."""

from collections import defaultdict
from pathlib import Path, PurePosixPath

import numpy as np
from pydantic import AliasChoices, BaseModel, ConfigDict, Field, FiniteFloat

from rowsight.errors import RowsightError
from rowsight.recordings.boxes.box_set import BoxedImage, BoxSet, boxed
from rowsight.recordings.images import images_under, upright_size_wh
from rowsight.recordings.splits import split_named
from rowsight.settings import read_json, validate


class _Image(BaseModel):
    id: int | str
    file_name: str = Field(validation_alias=AliasChoices("file_name", "filename"))
    width: int | None = None
    height: int | None = None


class _Annotation(BaseModel):
    image_id: int | str
    category_id: int
    bbox: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
    iscrowd: bool = False


class _Category(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    id: int
    name: str = Field(min_length=1)


class _File(BaseModel):
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category]


def read(folder: Path, files: list[Path]) -> BoxSet | None:
    """None if no file is a COCO file. Crowd regions and unused categories are left out."""
    by_name: dict[str, list[Path]] = defaultdict(list)
    for image in images_under(folder):
        if image.parent.name != "masks":
            by_name[image.name].append(image)
    splits: dict[str, dict[Path, BoxedImage]] = {}
    classes: dict[str, None] = {}
    for path in files:
        if content := _parse(path):
            split = split_named(*path.relative_to(folder).with_suffix("").parts)
            images = _images(path, content, by_name, split)
            splits.setdefault(split, {}).update((image.rgb, image) for image in images)
            used = {name for image in images for name in image.classes}
            classes |= {c.name: None for c in content.categories if c.name in used}
    parts = {split: list(images.values()) for split, images in splits.items()}
    return BoxSet(tuple(classes), parts) if parts else None


def _parse(path: Path) -> _File | None:
    content = read_json(path)
    is_coco = isinstance(content, dict) and {"annotations", "categories"} <= content.keys()
    return validate(_File, content, path) if is_coco else None


def _images(
    path: Path, content: _File, by_name: dict[str, list[Path]], split: str
) -> list[BoxedImage]:
    names = {category.id: category.name for category in content.categories}
    marks: dict[str, list[_Annotation]] = {str(entry.id): [] for entry in content.images}
    if len(marks) < len(content.images):
        raise RowsightError(f"{path}: two images have the same id")
    for mark in content.annotations:
        if mark.category_id not in names or str(mark.image_id) not in marks:
            raise RowsightError(
                f"{path}: category {mark.category_id} or image {mark.image_id} is not listed"
            )
        if not mark.iscrowd:
            marks[str(mark.image_id)].append(mark)
    images = []
    for entry in content.images:
        image, own = _locate(entry.file_name, by_name, split, path), marks[str(entry.id)]
        size = upright_size_wh(image)
        if entry.width and entry.height and size != (entry.width, entry.height):
            raise RowsightError(
                f"{path}: gives {entry.width}x{entry.height} for {image}, which is "
                f"{size[0]}x{size[1]} upright; it was resized, or labelled without its rotation"
            )
        xyxy = np.array([mark.bbox for mark in own], float).reshape(-1, 4)
        xyxy[:, 2:] += xyxy[:, :2]
        images.append(boxed(image, size, xyxy, [names[mark.category_id] for mark in own], path))
    return images


def _locate(file_name: str, by_name: dict[str, list[Path]], split: str, source: Path) -> Path:
    """By its name; among namesakes, by the folders in its name, then by its split."""
    wanted = PurePosixPath(file_name.replace("\\", "/"))
    found = by_name[wanted.name]
    found = [p for p in found if p.parts[-len(wanted.parts) :] == wanted.parts] or found
    if len(found) > 1:
        found = [p for p in found if split_named(*p.parts[:-1]) == split] or found
    if len(found) != 1:
        cause = f"could be {found[0]} or {found[1]}" if found else "is not in the data set's folder"
        raise RowsightError(f"{source}: the image '{file_name}' {cause}")
    return found[0]
