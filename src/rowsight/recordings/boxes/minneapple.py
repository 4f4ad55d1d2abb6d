"""MinneApple data: beside `images/`, `masks/` gives each apple's pixels an id of their own."""

import logging
from pathlib import Path

import numpy as np
from scipy import ndimage

from rowsight.errors import RowsightError
from rowsight.recordings.boxes.box_set import BoxedImage, BoxSet, boxed
from rowsight.recordings.images import list_images, open_image, upright_size_wh
from rowsight.recordings.splits import split_named

CLASS = "apple"

log = logging.getLogger(__name__)


def read(folder: Path, mask_folders: list[Path]) -> BoxSet:
    splits: dict[str, list[BoxedImage]] = {}
    for masks in mask_folders:
        by_stem = {path.stem: path for path in list_images(masks)}
        part = splits.setdefault(split_named(*masks.relative_to(folder).parts), [])
        for image in list_images(masks.with_name("images")):
            if image.stem in by_stem:
                part.append(_read_mask(image, by_stem[image.stem]))
            else:
                log.warning("%s has no mask in %s, so it is left out", image, masks)
    return BoxSet((CLASS,), splits)


def _read_mask(image: Path, path: Path) -> BoxedImage:
    with open_image(path) as mask:
        ids = np.asarray(mask)
    if ids.ndim == 3:  # an id is a colour
        ids = (ids[..., :3].astype(np.int32) << [16, 8, 0]).sum(axis=2)
    if ids.shape[::-1] != (size := upright_size_wh(image)):
        raise RowsightError(f"{path}: is {ids.shape[::-1]} pixels, and its image is {size}")
    found = ndimage.find_objects(np.searchsorted(np.union1d(ids, 0), ids))
    xyxy = np.array([(x.start, y.start, x.stop, y.stop) for y, x in found], float)
    return boxed(image, size, xyxy, [CLASS] * len(found), path)
