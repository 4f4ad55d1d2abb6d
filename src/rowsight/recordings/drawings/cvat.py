"""The format "CVAT for images 1.1": one XML file for a task, alone or in its ZIP archive."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO
from xml.etree.ElementTree import Element, ElementTree, ParseError, SubElement, indent, iterparse
from zipfile import BadZipFile, ZipFile

import cv2
import numpy as np

from rowsight.camera.bands import MAX_PIXELS
from rowsight.errors import RowsightError
from rowsight.files import atomic, write_json
from rowsight.recordings.drawings.drawing import MARK, Drawing, Shape, ellipse, rectangle, tidy

_EXPORT_AS = "in CVAT, export as 'CVAT for images 1.1'"
_CORNERS = ("xtl", "ytl", "xbr", "ybr")
_MAX_BYTES = 1_000_000_000


def read(path: Path) -> dict[str, Drawing]:
    """By the stem of each image's name."""
    drawings: dict[str, Drawing] = {}
    try:
        with _opened(path) as file:
            for _, element in iterparse(file):
                if element.tag == "image":
                    name = PurePosixPath(element.attrib["name"].replace("\\", "/"))
                    if name.stem in drawings:
                        raise RowsightError(f"{path}: two images are named '{name.stem}'")
                    drawings[name.stem] = _drawing(element, f"{path}, {name.name}")
                    element.clear()
    except (ParseError, BadZipFile, LookupError, ValueError) as error:
        raise RowsightError(f"{path}: cannot be read ({error!r:.80}); {_EXPORT_AS}") from None
    if not drawings:
        raise RowsightError(f"{path}: lists no images; {_EXPORT_AS}")
    return drawings


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    if path.suffix.lower() != ".zip":
        path = path / "annotations.xml" if path.is_dir() else path
        _check_length(path, path.stat().st_size)
        with path.open("rb") as file:
            yield file
        return
    with ZipFile(path) as archive:
        found = [
            m for m in archive.infolist() if PurePosixPath(m.filename).name == "annotations.xml"
        ]
        if len(found) != 1:
            raise RowsightError(f"{path}: holds no single annotations.xml; {_EXPORT_AS}")
        _check_length(path, found[0].file_size)
        with archive.open(found[0]) as file:
            yield file


def _check_length(path: Path, size: int) -> None:
    if size > _MAX_BYTES:
        raise RowsightError(f"{path}: over {_MAX_BYTES} bytes, too large for labels")


def _drawing(image: Element, source: str) -> Drawing:
    """Within a layer, a smaller shape covers a larger."""
    layered = [(int(each.get("z_order", 0)), _shape(each)) for each in image if each.tag != "tag"]
    layered.sort(key=lambda entry: (entry[0], -entry[1].area))
    is_marked = any(tag.get("label") == MARK for tag in image.iter("tag"))
    size = int(image.attrib["width"]), int(image.attrib["height"])
    return Drawing(source, size, [shape for _, shape in layered], is_marked)


def _shape(element: Element) -> Shape:
    label = tidy(element.attrib["label"])

    def numbers(*keys: str) -> np.ndarray:
        text = ",".join(element.attrib[key] for key in keys).replace(";", ",")
        if not (np.abs(values := np.array(text.split(","), float)) <= MAX_PIXELS).all():
            raise ValueError(f"a '{label}' has impossible numbers")
        return values

    match element.tag:
        case "box":
            shape = rectangle(label, numbers(*_CORNERS))
        case "ellipse":
            shape = ellipse(label, numbers("cx", "cy"), numbers("rx", "ry"))
        case "mask":
            corner, size = numbers("left", "top"), numbers("width", "height").astype(int)
            if (runs := numbers("rle").astype(int)).sum() != size.prod() or runs.sum() > MAX_PIXELS:
                raise ValueError(f"the mask of a '{label}' does not fill its box")
            mask = (np.arange(len(runs)) % 2 == 1).repeat(runs).reshape(size[::-1])
            return Shape(label, "mask", np.array([corner, corner + size]), mask)
        case _:
            points = numbers("points").reshape(-1, 2)
            return Shape(label, "polygon" if element.tag == "polygon" else "line", points)
    if clockwise_deg := float(element.get("rotation", 0)):
        turn = cv2.getRotationMatrix2D(shape.corners.mean(axis=0).tolist(), -clockwise_deg, 1)
        return Shape(label, "polygon", shape.corners @ turn[:, :2].T + turn[:, 2])
    return shape


def write(path: Path, drawings: Mapping[str, Drawing]) -> None:
    """Polygons and rectangles, by each image's file name."""
    root = Element("annotations")
    SubElement(root, "version").text = "1.1"
    for number, (name, drawing) in enumerate(sorted(drawings.items())):
        width, height = map(str, drawing.size_wh or ())
        image = SubElement(root, "image", id=str(number), name=name, width=width, height=height)
        if drawing.is_marked:
            SubElement(image, "tag", label=MARK, source="auto")
        for shape in drawing.shapes:
            where = {"points": ";".join(f"{x:.2f},{y:.2f}" for x, y in shape.points)}
            if shape.kind == "rectangle":
                where = {key: f"{n:.2f}" for key, n in zip(_CORNERS, shape.xyxy, strict=True)}
            usual = {"label": shape.label, "source": "auto", "occluded": "0", "z_order": "0"}
            SubElement(image, "box" if shape.kind == "rectangle" else "polygon", usual | where)
    indent(root)
    with atomic(path) as draft:
        ElementTree(root).write(draft, "utf-8", xml_declaration=True)


def write_label_list(path: Path, colours: Mapping[str, tuple[int, int, int]]) -> None:
    """To paste into the "Raw" tab of a new task."""
    labels = [
        {"name": name, "color": f"#{bytes(colour).hex()}", "type": "any", "attributes": []}
        for name, colour in colours.items()
    ]
    write_json(path, [*labels, {"name": MARK, "color": "#ffffff", "type": "tag", "attributes": []}])
