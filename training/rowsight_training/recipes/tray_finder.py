"""Trains the shipped `tray-finder` on simulated photos.

python -m rowsight_training.recipes.tray_finder --out models/tray-finder.onnx
"""

import argparse
import math
from pathlib import Path

import cv2
import numpy as np
import torch

from rowsight.inference.model_file import FinderMetadata, ModelFile, TrainingData
from rowsight.simulation.trays.photo import Tray, draw_bench, expose
from rowsight.simulation.trays.sowing import Crop
from rowsight.trays.grades import Layout
from rowsight.trays.grid import BEYOND_IMAGE, scaling, transform
from rowsight_training.loop import LossOf, Run, checkpoint_of, fit
from rowsight_training.onnx_weights import known_answer, load_folded, to_graph, weights_of
from rowsight_training.trays import nursery
from rowsight_training.trays.networks import FinderNetwork

_PATCH_PX, _STRIDE = 192, 4
_PITCH_PX, _LEAST_PITCH_FOR_CELLS = (6, 36), 11
_NO_TRAY, _NEIGHBOUR, _CUT, _RECTIFIED, _ASKEW = 0.06, 0.15, 0.2, 0.08, 0.25  # shares of patches
_CLOSE_LOOK = 0.4  # the share of patches at the size of the finder's second look
_FULL_CANOPY = 0.3  # the share of trays, on top of the nursery's own
_CELL_WEIGHT = 2.0


def _tray(rng: np.random.Generator) -> Tray:
    layout = Layout(int(rng.integers(5, 15)), int(rng.integers(3, 11)))
    is_hidden = rng.random() < _FULL_CANOPY
    crop = Crop(layout, rng.uniform(25, 30)) if is_hidden else nursery.any_crop(layout, rng)
    return Tray.grow(crop, rng, px=int(rng.integers(28, 40)))


def _pose(layout: Layout, pitch: float, rng: np.random.Generator) -> np.ndarray:
    """Image from grid."""
    degrees = 90 * rng.integers(4) + rng.normal(0, 40 if rng.random() < _ASKEW else 3)
    matrix = np.eye(3)
    matrix[:2] = cv2.getRotationMatrix2D((0, 0), degrees, pitch)
    matrix[0] *= math.exp(rng.normal(0, 0.3 if rng.random() < _ASKEW else 0.04))
    matrix[2, :2] = rng.normal(0, 0.008, 2)
    centring = np.eye(3)
    centring[:2, 2] = -rng.uniform(0, 1, 2) * layout[::-1]
    return scaling(1, _PATCH_PX / 2) @ matrix @ centring


def _sample(tray: Tray, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """A patch; where its grids and the middles of their cells are; and what each pixel counts."""
    layout_xy, pitch = np.array(tray.grid.layout[::-1]), math.exp(rng.uniform(*np.log(_PITCH_PX)))
    pitch = rng.normal(24, 1.5) if rng.random() < _CLOSE_LOOK else pitch
    poses = [_pose(tray.grid.layout, pitch, rng)]
    if rng.random() < _NEIGHBOUR:
        beside, axis = np.eye(3), rng.integers(2)
        beside[axis, 2] = rng.choice([-1, 1]) * (layout_xy[axis] + rng.uniform(0.6, 2.5))
        poses.insert(0, poses[0] @ beside)
    image = draw_bench(rng, _PATCH_PX, _PATCH_PX)
    pixels = np.indices(image.shape[:2])[::-1].transpose(1, 2, 0) + 0.5
    inside, middles = np.zeros((2, _PATCH_PX, _PATCH_PX), np.float32)
    for pose in poses if rng.random() > _NO_TRAY else ():
        image = tray.put_on(image, pose)
        x, y = transform(np.linalg.inv(pose), pixels).astype(np.float32).transpose(2, 0, 1)
        own = (x > 0) & (y > 0) & (x < layout_xy[0]) & (y < layout_xy[1])
        inside[own] = 1
        middles[own] = 0.5 - (np.cos(math.tau * x[own]) + np.cos(math.tau * y[own])) / 4

    image = expose(image, rng)
    beyond = (inside == 0) & (rng.random() < _RECTIFIED)
    for axis in np.flatnonzero(rng.random(2) < _CUT):
        offset = (pixels[..., axis] - _PATCH_PX / 2) * rng.choice([-1, 1])
        beyond |= offset + rng.normal(0, 0.05) * pixels[..., 1 - axis] > rng.uniform(10, 90)
    image[beyond], inside[beyond] = BEYOND_IMAGE, 0
    size = (_PATCH_PX // _STRIDE,) * 2
    truth = np.stack([cv2.resize(m, size, interpolation=cv2.INTER_AREA) for m in (inside, middles)])
    counted = _CELL_WEIGHT * (truth[0] > 0.99) * (pitch > _LEAST_PITCH_FOR_CELLS)
    weights = np.stack([np.ones(size), counted]).astype(np.float32)
    return image.transpose(2, 0, 1), truth.clip(0, 1), weights


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the tray finder on simulated photos.")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--minutes", type=float, default=22)
    parser.add_argument("--from", dest="source", help="go on from a finder's weights")
    parser.add_argument("--resume", action="store_true")
    args = parser.parse_args()

    torch.manual_seed(0)
    network = FinderNetwork(pretrained=not args.source)
    trays = nursery.Nursery(_tray, reuse=30, seed=0)
    if args.source:
        rng, source = np.random.default_rng(0), ModelFile.load(args.source, FinderMetadata)
        patches = np.stack([_sample(_tray(rng), rng)[0] for _ in range(32)])
        load_folded(network, weights_of(source.graph), torch.tensor(patches))
    run = Run(checkpoint_of(args.out), args.minutes, None, 0, 10, 2e-3, args.resume)
    if fit(LossOf(network), lambda n, rng: _sample(trays(n, rng), rng), run, "tray finder"):
        card = nursery.known_input()
        metadata = FinderMetadata(
            architecture=network.architecture,
            known_answer=known_answer(network, card),
            training_data=TrainingData(description=nursery.CREDIT, licence=nursery.LICENCE),
        )
        ModelFile(args.out.stem, to_graph(network, card), metadata).save(args.out)
        run.checkpoint.unlink()


if __name__ == "__main__":
    main()
