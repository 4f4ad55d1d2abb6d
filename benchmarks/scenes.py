"""Inputs of all sizes for the sweep, on seeds that nothing was tuned on."""

import itertools
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from rowsight import messages, shipped
from rowsight.classes import CROP, WEED
from rowsight.files import write_json
from rowsight.recordings.bags import write_bag
from rowsight.settings import read_yaml
from rowsight.simulation.camera import JAI
from rowsight.simulation.drive import Drive
from rowsight.simulation.field import PX_PER_MM
from rowsight.simulation.ground import Ground, Tile
from rowsight.simulation.orchard.row import Row
from rowsight.simulation.plants import draw_beet, draw_weed, paste
from rowsight.simulation.robot import SimulatedRobot
from rowsight.simulation.soil import draw_soil
from rowsight.simulation.trays.photo import photograph
from rowsight.simulation.trays.sowing import Crop
from rowsight.streams import Input, Received
from rowsight.weeding.config import WeedingConfig
from rowsight.workflows.benchmark import TRAY

Size = tuple[int, int]
VGA, USUAL, LARGE = (640, 480), (1296, 966), (5184, 3864)
SEED = 808

COVERS = {"bare soil": (0, 0), "a usual field": (12, 32), "a weed carpet": (12, 1000)}
COVERS["full canopy"] = (1200, 3000)
"""Beets and weeds to a square metre."""

_TILE_WH = (4096, 2048)


@cache
def ground(cover: str) -> Ground:
    rng = np.random.default_rng(SEED)
    pixels = draw_soil(rng, *_TILE_WH, PX_PER_MM)
    labels, area_m2 = np.zeros(_TILE_WH[::-1], np.uint8), np.prod(_TILE_WH) / PX_PER_MM**2 / 1e6
    for kind, draw, density in zip(
        (CROP, WEED), (draw_beet, draw_weed), COVERS[cover], strict=True
    ):
        sprites = itertools.cycle([draw(rng, PX_PER_MM) for _ in range(40)])
        for x, y in rng.integers(_TILE_WH, size=(round(density * area_m2), 2)):
            labels[paste(pixels, next(sprites), x, y)] = kind
    tile = Tile(pixels[..., :3].copy(), pixels[..., 3].copy(), labels, labels.astype(np.uint16))
    return Ground(cover, 1, lambda _: tile, PX_PER_MM)


def weeder(folder: Path, size: Size = USUAL, nozzles: int = 18, **more: Any) -> Path:
    """The demo's config, with a camera that sees the same ground in other pixels."""
    focal = JAI.camera_matrix[0] * size[0] / JAI.image_width
    matrix = [focal, 0, size[0] / 2, 0, focal, size[1] / 2, 0, 0, 1]
    lens = {"image_width": size[0], "image_height": size[1], "camera_matrix": {"data": matrix}}
    write_json(folder / "lens.yaml", lens)
    settings = read_yaml(shipped.CONFIGS / "demo.yaml") | more
    for sensor in ("rgb", "nir"):
        settings["camera"][sensor]["calibration"] = "lens.yaml"
    width_mm = 450 / max(nozzles, 18)
    places = (np.arange(nozzles) - (nozzles - 1) / 2) * width_mm
    settings["boom"] |= {"nozzles_y_mm": places.tolist(), "spray_width_mm": width_mm}
    write_json(path := folder / "weeder.yaml", settings)
    return path


def robot(config: Path, cover: str, frames: int) -> SimulatedRobot:
    drive = Drive(seconds=frames / Drive.rate_hz, speed_m_s=1, seed=SEED)
    return SimulatedRobot(WeedingConfig.load(config), drive, ground(cover))


def field_frame(folder: Path, size: Size, cover: str, x_m: float = 0.5) -> list[np.ndarray]:
    """RGB, NIR and labels."""
    machine = robot(weeder(folder, size), cover, 1)
    pose = replace(machine.drive.pose_in_field(machine.drive.start_ns), x=x_m)
    return [machine.photograph(layer, pose) for layer in ("rgb", "nir", "labels")]


@cache
def tray(size: Size, day: int = 20) -> np.ndarray:
    return photograph(Crop(TRAY, day), np.random.default_rng([SEED, day]), size[::-1]).rgb


@cache
def tree(size: Size) -> np.ndarray:
    """Views side by side, so that a larger image has more apples of the same size."""
    view = Row(3, 2.0, SEED).view(1.0).rgb
    return cv2.copyMakeBorder(view, 0, size[1], 0, size[0], cv2.BORDER_WRAP)[: size[1], : size[0]]


def still_frames(images: Iterable[np.ndarray]) -> Iterable[Received]:
    for number, rgb in enumerate(images, 1):
        yield Received("rgb", number * 10**8, messages.image(rgb, number * 10**8))


def write_uncompressed(folder: Path, inputs: dict[str, Input], sent: Iterable[Received]) -> Path:
    with write_bag(folder, compress=False) as write:
        for role, arrival_ns, message in sent:
            write(inputs[role].topic, arrival_ns, message)
    return folder
