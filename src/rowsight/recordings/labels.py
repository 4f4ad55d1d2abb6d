"""Label images, and the maps from their ids or colours to Rowsight's classes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import ExifTags, ImageOps

from rowsight.classes import CLASS_NAMES, IGNORE
from rowsight.errors import RowsightError
from rowsight.recordings.images import open_image
from rowsight.settings import read_yaml

CLASS_IDS = {name: index for index, name in enumerate(CLASS_NAMES)} | {"ignore": IGNORE}
_UNKNOWN = 254
_QUARTER_TURNS = {6: -1, 8: 1}  # by EXIF orientation


@dataclass(frozen=True)
class LabelMap:
    """Classes by id, or by colour as 0xRRGGBB. `other` is the class of whatever is not listed."""

    classes: Mapping[int, int]
    by_colour: bool = False
    other: int = _UNKNOWN

    @classmethod
    def parse(cls, text: str) -> "LabelMap":
        """Read a list such as `0=soil,1=weed` or `#00ff00=crop,other=soil`, or a YAML file."""
        if "=" in text and not Path(text).is_file():
            entries = [entry.partition("=")[::2] for entry in text.split(",") if entry.strip()]
        elif isinstance(content := read_yaml(Path(text)), dict):
            entries = [(str(key), str(name)) for key, name in content.items()]
        else:
            raise RowsightError(f"{text}: expected lines such as 0: soil or '#00ff00': crop")

        ids: dict[int, int] = {}
        colours: dict[int, int] = {}
        other = _UNKNOWN
        for key, name in ((key.strip().lower(), name.strip().lower()) for key, name in entries):
            if name not in CLASS_IDS:
                raise RowsightError(f"{text}: '{name}' is not one of {', '.join(CLASS_IDS)}")
            if key == "other":
                other = CLASS_IDS[name]
                continue
            if re.fullmatch("#[0-9a-f]{6}", key):
                table, value = colours, int(key[1:], 16)
            elif key.isdecimal() and int(key) < 2**16:
                table, value = ids, int(key)
            else:
                raise RowsightError(f"{text}: '{key}' is no id, #rrggbb colour or 'other'")
            if table.setdefault(value, CLASS_IDS[name]) != CLASS_IDS[name]:
                raise RowsightError(f"{text}: '{key}' is given two classes")
        if bool(ids) == bool(colours):
            raise RowsightError(f"{text}: list either ids or colours")
        return cls(colours or ids, bool(colours), other)


OWN_IDS = LabelMap({index: index for index in CLASS_IDS.values()})


def read_labels(path: Path, label_map: LabelMap, image_path: Path) -> np.ndarray:
    """HxW class ids that line up with the upright image.

    Labelling tools draw on the upright image. A label whose shape shows that it was drawn on the
    stored pixels instead is turned with them.
    """
    with open_image(path) as label:
        upright = ImageOps.exif_transpose(label)
        in_colour = label_map.by_colour or upright.mode in ("RGB", "RGBA", "LA", "CMYK")
        values = np.asarray(upright.convert("RGB") if in_colour else upright)
    if in_colour:
        red, green, blue = np.moveaxis(values.astype(np.int32), -1, 0)
        in_colour = label_map.by_colour or bool(((red != green) | (red != blue)).any())
        values = red << 16 | green << 8 | blue if in_colour else red

    labels = np.full(values.shape, label_map.other, np.uint8)
    if in_colour == label_map.by_colour:
        for value, class_id in label_map.classes.items():
            np.copyto(labels, class_id, where=values == value)
    else:
        labels[values != 0] = _UNKNOWN
    if (unknown := values[labels == _UNKNOWN]).size:
        what = f"colour #{unknown.max():06x}" if in_colour else f"id {unknown.max()}"
        raise RowsightError(f"{path}: unknown {what}; give its class with --label-map")

    with open_image(image_path) as image:
        stored_hw = image.size[::-1]
        orientation = image.getexif().get(ExifTags.Base.Orientation) if image.format != "PNG" else 1
    if labels.shape == stored_hw != stored_hw[::-1] and orientation in _QUARTER_TURNS:
        labels = np.ascontiguousarray(np.rot90(labels, _QUARTER_TURNS[orientation]))
    return labels
