"""Fitting a camera's lens and mount to photos of a board that lies on flat ground."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np
from scipy.optimize import approx_fprime, least_squares

from rowsight.camera.calibration import Intrinsics
from rowsight.camera.ground import GroundProjection, Mount
from rowsight.motion import as_xy

_MOUNT_KEYS = ("x_mm", "y_mm", "height_mm", "roll_deg", "pitch_deg", "yaw_deg")
_CORNER_SIGMA_PX, _TAPE_SIGMA_MM = 0.3, 5
_CENTRE_SIGMA = 0.05  # of the image's width
_DISTORTION_SIGMAS = (1, 2, 0.01, 0.01, 2)


class BoardView(NamedTuple):
    pixels: np.ndarray
    places: np.ndarray
    """On the board, as front + i left."""


@dataclass(frozen=True)
class GroundFit:
    lens: Intrinsics
    mount: Mount
    misfits_mm: list[float]
    """For each photo, the root mean square of its corners' distances from where they should be."""
    doubt_mm: float
    """Three standard deviations of the least certain point in view."""


@np.errstate(all="ignore")  # photos that contradict each other can put the camera on the ground
def fit_ground(
    views: Sequence[BoardView],
    board: complex,
    size_wh: tuple[int, int],
    height_mm: float,
    lens: Intrinsics | None,
) -> GroundFit:
    """`board` is the centre of the first view's board in `base_link`; the others lie anywhere.

    A given `lens` is kept. Otherwise `height_mm` fixes the focal length, which boards that all
    lie in one plane cannot tell from the height.
    """
    first, centre = views[0], (np.array(size_wh) - 1) / 2
    px_per_m = np.linalg.norm(first.pixels.std(axis=0)) / first.places.std()
    # The focal length, the principal point and the distortion.
    guess = np.empty(0) if lens else np.r_[px_per_m * height_mm / 1000, centre, np.zeros(5)]
    sigmas = np.r_[np.inf, [_CENTRE_SIGMA * size_wh[0]] * 2, _DISTORTION_SIGMAS][: len(guess)]
    camera_size = len(_MOUNT_KEYS) + len(guess)

    def camera(values: np.ndarray) -> tuple[Intrinsics, Mount]:
        numbers = values.tolist()
        mount = Mount.model_construct(**dict(zip(_MOUNT_KEYS, numbers, strict=False)))
        return lens or _lens(size_wh, *numbers[len(_MOUNT_KEYS) : camera_size]), mount

    def corners(values: np.ndarray) -> list[np.ndarray]:
        poses = [(board.real, board.imag, 0), *values[camera_size:].reshape(-1, 3)]
        return [
            as_xy(complex(x, y) + np.exp(1j * turn) * view.places)
            for (x, y, turn), view in zip(poses, views, strict=True)
        ]

    def residuals(values: np.ndarray) -> np.ndarray:
        fitted, mount = camera(values)
        misses = fitted.pixels(mount.rays_to(np.vstack(corners(values)))) - seen
        priors = (values[len(_MOUNT_KEYS) : camera_size] - guess) / sigmas
        tape = 0 if lens else (mount.height_mm - height_mm) / _TAPE_SIGMA_MM
        return np.r_[misses.ravel() / _CORNER_SIGMA_PX, priors, tape]

    seen = np.vstack([view.pixels for view in views])
    start = np.r_[_first_mount(lens or _lens(size_wh, *guess), first, board), guess]
    rough = GroundProjection(*camera(start))
    start = np.hstack([start, *(_board_pose(rough, view) for view in views[1:])])
    solution = least_squares(residuals, start, x_scale="jac", max_nfev=200)
    values, (fitted, mount) = solution.x, camera(solution.x)

    projection = GroundProjection(fitted, mount)
    misfits = [
        1000 * np.sqrt(np.mean(np.sum((projection.to_ground(view.pixels) - true) ** 2, axis=1)))
        for view, true in zip(views, corners(values), strict=True)
    ]
    scale = np.linalg.norm(solution.jac, axis=0)
    covariance = np.linalg.pinv((solution.jac / scale).T @ (solution.jac / scale)) / np.outer(
        scale, scale
    )

    def outline_px(own: np.ndarray) -> np.ndarray:
        moved, held = camera(own)
        return moved.pixels(held.rays_to(projection.outline)).ravel()

    slopes = approx_fprime(values[:camera_size], outline_px, 1e-6)
    variances = np.einsum("ij,jk,ik->i", slopes, covariance[:camera_size, :camera_size], slopes)
    doubt_px = 3 * np.sqrt(variances.reshape(-1, 2).sum(axis=1).max() * np.mean(solution.fun**2))
    keys: dict[str, Any] = Mount.keys_of(mount.base_from_optical, mount.position)
    return GroundFit(
        fitted, Mount.model_construct(**keys), misfits, float(doubt_px / projection.px_per_mm)
    )


def _lens(
    size_wh: tuple[int, int], focal: float, x: float, y: float, *distortion: float
) -> Intrinsics:
    return Intrinsics.model_construct(
        image_width=size_wh[0],
        image_height=size_wh[1],
        camera_matrix=(focal, 0, x, 0, focal, y, 0, 0, 1),
        distortion_coefficients=distortion,
    )


def _first_mount(lens: Intrinsics, view: BoardView, board: complex) -> list[float]:
    points = np.pad(as_xy(board + view.places), ((0, 0), (0, 1)))
    _, turn, shift = cv2.solvePnP(points, lens.rays(view.pixels), np.eye(3), np.zeros(4))
    base_from_optical = cv2.Rodrigues(turn)[0].T
    keys = Mount.keys_of(base_from_optical, -base_from_optical @ shift.ravel())
    return [keys[key] for key in _MOUNT_KEYS]


def _board_pose(projection: GroundProjection, view: BoardView) -> tuple[float, float, float]:
    ground = projection.to_ground(view.pixels) @ [1, 1j]
    turn = float(np.angle(np.vdot(view.places - view.places.mean(), ground - ground.mean())))
    centre = ground.mean() - np.exp(1j * turn) * view.places.mean()
    return centre.real, centre.imag, turn
