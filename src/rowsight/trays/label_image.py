"""Label images as in Zhang et al.'s CycleGAN method: green picks, yellow skips, red cell edges."""

import cv2
import numpy as np

from rowsight.trays.grades import Layout

GREEN, YELLOW, RED = (0, 255, 0), (255, 255, 0), (255, 0, 0)
_EDGE_SHARE = 1 / 12  # of a cell, on each side
_MIDDLE_PX = 8


def draw(pick: np.ndarray, cell_px: int = 24) -> np.ndarray:
    image = np.where(pick[..., None], GREEN, YELLOW).astype(np.uint8)
    image = image.repeat(cell_px, axis=0).repeat(cell_px, axis=1)
    edge = max(round(cell_px * _EDGE_SHARE), 1)
    for view in (image, image.swapaxes(0, 1)):
        view[(np.arange(len(view)) + edge) % cell_px < 2 * edge] = RED
    return image


def green_share(image: np.ndarray, layout: Layout) -> np.ndarray:
    """How green the middle of each cell is, from 0 for yellow or red to 1."""
    size = (layout.columns * _MIDDLE_PX, layout.rows * _MIDDLE_PX)
    red, green, _ = cv2.split(cv2.resize(image, size, interpolation=cv2.INTER_AREA))
    cells = cv2.subtract(green, red).reshape(layout.rows, _MIDDLE_PX, layout.columns, _MIDDLE_PX)
    return cells[:, 2:-2, :, 2:-2].mean(axis=(1, 3)) / 255


def read(image: np.ndarray, layout: Layout | None) -> np.ndarray | None:
    """The picks of a painted label image, if it is one. Its red lines tell the layout."""
    red, green, blue = cv2.split(image.astype(np.int16))
    filled = (green > blue + 60) & (green > red - 80)
    if layout is None:
        bands = (filled.mean(axis=axis) > 0.4 for axis in (1, 0))
        layout = Layout(*(int((np.diff(band * 1, prepend=0) > 0).sum()) for band in bands))
    if filled.mean() < 0.4 or min(layout) < 1 or max(layout) < 2:
        return None
    picks = np.where((filled & (red < 0.75 * green))[..., None], GREEN, YELLOW).astype(np.uint8)
    return green_share(picks, layout) > 0.5
