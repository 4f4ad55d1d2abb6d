"""The boom's geometry and lags, and the odometry's scale, from the marks of a water run."""

from collections.abc import Mapping

import numpy as np

from rowsight.errors import RowsightError
from rowsight.weeding.water_run import MIN_SPEED_GAIN_M_S

_MIN_MARKS = 8
_MAX_MISFIT_MM = 15
_LAG_NOISE_MS = 10


def fit_boom(marks: Mapping[str, np.ndarray], nozzles: int) -> dict[str, object]:
    """From the columns of a mark sheet to config keys.

    A mark begins where the nozzle was one opening lag after its command, and likewise ends.
    """
    nozzle, yaw = marks["nozzle"], marks["yaw_mrad"] / 1000
    if odd := set(nozzle.tolist()) ^ set(range(nozzles)):
        raise RowsightError(
            f"the config has nozzles 0 to {nozzles - 1}, and each needs a measured mark: "
            f"check nozzle {min(odd):g}"
        )
    _, repeats = np.unique(nozzle, return_counts=True)
    if (
        len(nozzle) < _MIN_MARKS
        or repeats.max() < 2
        or np.ptp(marks["open_mm_s"]) < 1000 * MIN_SPEED_GAIN_M_S
    ):
        raise RowsightError(f"measure at least {_MIN_MARKS} marks, both slow ones and fast ones")

    ones, zeros = np.ones_like(yaw), np.zeros_like(yaw)
    swing = (marks["left_mm"] - marks["y_mm"]) * yaw
    starts = [marks["open_x_mm"], ones, -ones / 2, marks["open_mm_s"] / 1000, zeros]
    ends = [marks["close_x_mm"], ones, ones / 2, zeros, marks["close_mm_s"] / 1000]
    along, along_misfit = _solve(
        np.hstack([starts, ends]).T,
        np.r_[marks["start_mm"] + swing, marks["end_mm"] + swing],
        [f"mark {n:g}: {name}" for name in ("start_mm", "end_mm") for n in marks["mark"]],
    )
    scale, x_mm, length_mm, *lags = along.tolist()
    if not 0.5 <= scale <= 2:
        raise RowsightError(f"the tape gives {scale:.2g} times the odometry; is it in millimetres?")
    if min(lags) < -_LAG_NOISE_MS:
        raise RowsightError("the marks come before their commands; are the odometry's stamps late?")

    # The tape need not lie quite along the robot's first heading.
    across, across_misfit = _solve(
        np.column_stack([nozzle[:, None] == np.arange(nozzles), marks["start_mm"]]),
        marks["left_mm"] - scale * marks["y_mm"] - x_mm * yaw,
        [f"mark {n:g}: left_mm" for n in marks["mark"]],
    )
    return {
        "odometry.scale": round(scale, 4),
        "boom.x_mm": round(x_mm, 1),
        "boom.nozzles_y_mm": across[:-1].round(1).tolist(),
        "boom.spray_length_mm": round(max(length_mm, 0), 1),
        "boom.open_lag_ms": round(max(lags[0] / scale, 0), 1),
        "boom.close_lag_ms": round(max(lags[1] / scale, 0), 1),
        "calibration.boom_error_mm": round(2 * max(along_misfit, across_misfit), 1),
    }


def _solve(terms: np.ndarray, measured: np.ndarray, names: list[str]) -> tuple[np.ndarray, float]:
    """Least squares: the unknowns, and the standard deviation of one measurement."""
    unknowns = np.linalg.lstsq(terms, measured, rcond=None)[0]
    misfit = np.abs(terms @ unknowns - measured)
    if misfit.max() > _MAX_MISFIT_MM:
        raise RowsightError(
            f"{names[misfit.argmax()]} is {misfit.max():.0f} mm from where the other marks put it; "
            "measure it again, or clear that mark"
        )
    return unknowns, float(np.sqrt(misfit @ misfit / max(len(measured) - len(unknowns), 1)))
