import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rowsight import RowsightError, messages
from rowsight.camera.calibration import Intrinsics
from rowsight.camera.ground import GroundProjection, Mount
from rowsight.camera.registration import Registration

LENSES = [
    ("plumb_bob", ()),
    ("plumb_bob", (-0.28, 0.08, 0.001, -0.002, 0)),
    ("rational_polynomial", (0.3, -0.1, 0.001, 0.001, 0.01, 0.5, -0.05, 0.02)),
    ("equidistant", (-0.02, 0.01, 0, 0)),
]


def lens(focal=1000, model="plumb_bob", coefficients=(), centre=(640, 480)):
    return Intrinsics(
        image_width=1281,
        image_height=961,
        camera_matrix=(focal, 0, centre[0], 0, focal, centre[1], 0, 0, 1),
        distortion_model=model,
        distortion_coefficients=coefficients,
    )


@pytest.mark.parametrize(
    ("angles", "pixel", "ground"),
    [
        ({}, (640, 480), (0.3, 0.1)),
        ({}, (640, 380), (0.4, 0.1)),
        ({}, (540, 480), (0.3, 0.2)),
        ({"yaw_deg": 90}, (640, 380), (0.3, 0.2)),
        ({"pitch_deg": 10}, (640, 480), (0.3 - 0.1763, 0.1)),
        ({"roll_deg": 10}, (640, 480), (0.3, 0.1 + 0.1763)),
    ],
)
def test_the_mount_follows_its_documented_signs(angles, pixel, ground):
    projection = GroundProjection(lens(), Mount(x_mm=300, y_mm=100, height_mm=1000, **angles))
    assert projection.to_ground(np.array([pixel])) == pytest.approx(np.array([ground]), abs=1e-4)


@given(st.sampled_from(LENSES), st.floats(-10, 10), st.floats(-15, 15), st.floats(-180, 180))
def test_pixels_return_from_the_ground_to_where_they_were(optics, roll, pitch, yaw):
    mount = Mount(height_mm=600, roll_deg=roll, pitch_deg=pitch, yaw_deg=yaw)
    projection = GroundProjection(lens(1000, *optics), mount)
    pixels = np.random.default_rng(0).uniform(0, (1280, 960), (50, 2))
    assert np.abs(projection.to_pixels(projection.to_ground(pixels)) - pixels).max() < 0.01


def test_barrel_distortion_pulls_the_ground_towards_the_centre():
    projection = GroundProjection(lens(coefficients=(-0.2, 0, 0, 0)), Mount(height_mm=1000))
    expected = 640 + 500 * (1 - 0.2 * 0.5**2)
    assert projection.to_pixels(np.array([[0, -0.5]]))[0] == pytest.approx([expected, 480])


def test_a_view_of_the_horizon_is_refused():
    with pytest.raises(RowsightError, match="horizon"):
        GroundProjection(lens(), Mount(height_mm=1000, pitch_deg=-80))


def test_camera_info_takes_binning_and_region_into_account():
    info = messages.camera_info(lens(), 1)
    assert Intrinsics.from_camera_info(info, "/info") == lens()
    info.binning_x = info.binning_y = 2
    info.roi.x_offset, info.roi.width, info.roi.height = 100, 800, 600
    binned = Intrinsics.from_camera_info(info, "/info")
    assert binned.size_wh == (400, 300)
    assert binned.matrix[0].tolist() == [500, 0, 269.75]


def test_an_uncalibrated_camera_is_named():
    info = messages.build("sensor_msgs/msg/CameraInfo", width=640, height=480)
    with pytest.raises(RowsightError, match=r"/left/camera_info.*not calibrated"):
        Intrinsics.from_camera_info(info, "/left/camera_info")


@pytest.mark.parametrize("coefficients", [(), (-0.05, 0, 0, 0)])
def test_registration_moves_a_nir_spot_onto_its_rgb_pixel(coefficients):
    rgb, nir = lens(), lens(1010, coefficients=coefficients, centre=(643, 478))
    x, y = np.rint(nir.pixels(rgb.rays(np.array([[1200.0, 100.0]])))[0] * 16).astype(int)
    image = cv2.circle(np.zeros((961, 1281), np.uint8), (x, y), 96, 255, -1, cv2.LINE_AA, 4)
    spot = cv2.moments(Registration(rgb, nir).align(image))
    centre = spot["m10"] / spot["m00"], spot["m01"] / spot["m00"]
    assert centre == pytest.approx((1200, 100), abs=0.25)
