"""Between a mask of class ids and polygons that a person can correct."""

from collections.abc import Mapping

import cv2
import numpy as np

from rowsight.classes import CLASS_NAMES, SOIL
from rowsight.errors import RowsightError
from rowsight.recordings.drawings.drawing import Drawing, Shape

MAX_POLYGONS = 1000
"""More would be a model's noise, and slow the tools down."""

_TOLERANCE_PX, _LEAST_AREA_PX = 0.7, 6
_SUBPIXEL_BITS = 4


def outlines(mask: np.ndarray) -> list[Shape]:
    """Largest first. A gap between leaves is a `soil` polygon on top of its plant."""
    found = []
    for class_id, name in enumerate(CLASS_NAMES):
        region = (mask == class_id).view(np.uint8)
        if class_id == SOIL:  # only what plants enclose
            region = np.pad(region, 1, constant_values=1)
            region = cv2.floodFill(region, None, (0, 0), (0,))[1][1:-1, 1:-1]  # type: ignore[call-overload]
        contours, tree = cv2.findContours(region, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
        for number, contour in enumerate(contours):
            if tree[0, number, 3] < 0 and (area := cv2.contourArea(contour)) >= _LEAST_AREA_PX:
                found.append((area, name, contour))
    found.sort(key=lambda entry: -entry[0])
    shapes = (
        Shape(name, "polygon", cv2.approxPolyDP(contour, _TOLERANCE_PX, True)[:, 0] + 0.5)
        for _, name, contour in found[:MAX_POLYGONS]
    )
    return [shape for shape in shapes if len(shape.points) >= 3]


def painted(drawing: Drawing, size_wh: tuple[int, int], ids: Mapping[str, int]) -> np.ndarray:
    """HxW class ids, by the shapes' labels in lower case. What no shape covers is soil."""
    mask = np.full(size_wh[::-1], SOIL, np.uint8)
    for shape in drawing.shapes:
        if (class_id := ids.get(shape.label.casefold())) is None:
            raise RowsightError(
                f"{drawing.source}: {shape.label!r:.40} is not one of {', '.join(ids)}; "
                "give its class with --label-map"
            )
        if shape.kind == "line":
            raise RowsightError(
                f"{drawing.source}: a '{shape.label}' is a line or point, not an area"
            )
        if shape.kind == "polygon":
            corners = np.rint((shape.points - 0.5) * 2**_SUBPIXEL_BITS).astype(np.int32)
            cv2.fillPoly(mask, [corners], (class_id,), shift=_SUBPIXEL_BITS)
            continue
        box = np.rint(shape.xyxy).astype(int).reshape(2, 2)
        (left, top), (right, bottom) = inside = box.clip(0, size_wh)
        (x0, y0), (x1, y1) = (inside - box[0]).clip(min=0)
        covered = np.s_[:] if shape.mask is None else shape.mask[y0:y1, x0:x1]
        if left < right and top < bottom:
            mask[top:bottom, left:right][covered] = class_id
    return mask
