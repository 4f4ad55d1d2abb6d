"""The JSON file that LabelMe and X-AnyLabeling keep beside each image."""

from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
from pydantic import Base64Bytes, BaseModel, Field

from rowsight.errors import RowsightError
from rowsight.files import write_json
from rowsight.recordings.drawings.drawing import MARK, Drawing, Shape, ellipse, rectangle, tidy
from rowsight.settings import read_json, validate

_VERSION = "5.0.0"  # of LabelMe, whose format this is
_MAX_SHAPES = 100_000

_Pixels = Annotated[float, Field(gt=-1e6, lt=1e6)]


class _Shape(BaseModel):
    label: str
    points: list[tuple[_Pixels, _Pixels]] = Field(min_length=1)
    shape_type: str | None = None
    mask: Base64Bytes | None = None


class _File(BaseModel):
    shapes: list[_Shape] = Field(max_length=_MAX_SHAPES)
    width: int | None = Field(None, alias="imageWidth")
    height: int | None = Field(None, alias="imageHeight")
    flags: dict[str, object] | None = None
    checked: bool = False


def read(path: Path) -> Drawing:
    file = validate(_File, read_json(path), path)
    size = (file.width, file.height) if file.width and file.height else None
    is_marked = bool((file.flags or {}).get(MARK)) and not file.checked
    return Drawing(str(path), size, [_shape(shape, path) for shape in file.shapes], is_marked)


def _shape(stored: _Shape, path: Path) -> Shape:
    label, points, kind = tidy(stored.label), np.array(stored.points), stored.shape_type
    if kind == "circle":
        return ellipse(label, points[0], np.linalg.norm(points[-1] - points[0]).repeat(2))
    if kind == "rectangle":
        return rectangle(label, [*points.min(axis=0), *points.max(axis=0)])
    if kind == "mask":
        png = np.frombuffer(stored.mask or b"?", np.uint8)
        if (mask := cv2.imdecode(png, cv2.IMREAD_GRAYSCALE)) is None:
            raise RowsightError(f"{path}: the mask of a '{label}' is damaged")
        corner = np.floor(points.min(axis=0))
        return Shape(label, "mask", np.array([corner, corner + mask.shape[::-1]]), mask > 0)
    is_open = len(points) < 3 or kind in ("linestrip", "points")
    return Shape(label, "line" if is_open else "polygon", points)


def write(image: Path, drawing: Drawing, note: str = "") -> None:
    """Beside the image. A mask is written as its box."""
    width, height = drawing.size_wh or (None, None)
    kinds = {"mask": "rectangle", "line": "points"}
    shapes = [
        {
            "label": shape.label,
            "points": shape.points.round(2).tolist(),
            "shape_type": kinds.get(shape.kind, shape.kind),
            "group_id": None,
            "flags": {},
        }
        for shape in drawing.shapes
    ]
    content: dict[str, object] = {
        "version": _VERSION,
        "flags": {MARK: drawing.is_marked},
        "description": note,
    }
    content |= {"shapes": shapes, "imagePath": image.name, "imageData": None}
    write_json(image.with_suffix(".json"), content | {"imageHeight": height, "imageWidth": width})
