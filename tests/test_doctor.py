import json

import cv2
import pytest

from helpers import MS, bag_of, config, config_file, rowsight
from rowsight import messages
from rowsight.camera.decoding import ImageDecoder
from rowsight.simulation.drive import Drive
from rowsight.simulation.true_masks import TrueMasks
from rowsight.workflows.simulate.weeding import simulate


@pytest.fixture
def examine(tmp_path, capsys):
    def run(received=None, **changes):
        bag = ("--bag", bag_of(received, tmp_path / "bag")) if received else ()
        code = rowsight("doctor", "--config", config_file(tmp_path, **changes), *bag, "--json")
        result = json.loads(capsys.readouterr().out)
        assert code == bool(result["faults"])
        assert all(finding["mend"] for finding in result["findings"] if finding["level"] != "ok")
        lines = [f"{f['level']} {f['subject']}: {f['text']}" for f in result["findings"]]
        return "\n".join(lines), result

    return run


def test_a_sound_machine_and_bag_have_no_faults(examine, drive):
    report, result = examine(drive)
    assert result["faults"] == 0
    assert "ok /camera/rgb/image_raw: 6.0 Hz, rgb8" in report
    for subject in ("stamp skew", "rgb focus", "nir exposure", "odometry", "resolution", "boom"):
        assert f"ok {subject}" in report


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"boom": {"x": 1}}, "FAIL config"),
        ({"crop": "maize"}, "FAIL model: model 'sugar-beet' is for crop"),
        ({"crop": "carrot", "model": "carrot"}, "warn licence: non-commercial"),
        ({"camera": {"mount": {"height_mm": 1500}}}, "warn resolution: 1.4 px/mm"),
        (
            {"crop": "carrot", "model": "carrot", "camera": {"mount": {"height_mm": 1500}}},
            "FAIL resolution",
        ),
        ({"calibration": None}, "FAIL arming: the camera is not calibrated"),
        ({"boom": {"nozzles_y_mm": [0, 250]}}, "margin leaves the view never open: 1"),
        ({"boom": {"x_mm": 600}}, "FAIL top safe speed: 0.00"),
    ],
)
def test_a_fault_of_the_machine_is_named(examine, changes, expected):
    assert expected in examine(**changes)[0]


def repainted(paint):
    def change(message):
        image = ImageDecoder(colour=message.encoding == "rgb8").decode(message)
        return messages.image(paint(image), messages.stamp_ns(message))

    return change


def restamped(shift_ms):
    def change(message):
        header = messages.header(messages.stamp_ns(message) + shift_ms * MS, "")
        return type(message)(
            **vars(message) | {"header": messages.build("std_msgs/msg/Header", **header)}
        )

    return change


def without_twist(message):
    return messages.build(message.__msgtype__, header=message.header, pose=message.pose)


@pytest.mark.parametrize(
    ("role", "change", "expected"),
    [
        ("nir", lambda message: None, "FAIL /camera/nir/image_raw: no messages"),
        ("nir", restamped(40), "FAIL stamp skew: RGB and NIR are stamped 40.3 ms apart"),
        ("odometry", restamped(10**6), "FAIL /odom: stamped by another clock"),
        ("odometry", without_twist, "FAIL odometry: the poses move 1.58 m"),
        (
            "odometry",
            lambda m: m if m.header.stamp.nanosec < 700 * MS else None,
            "FAIL /odom: its newest",
        ),
        ("rgb", repainted(lambda image: cv2.GaussianBlur(image, (0, 0), 3)), "warn rgb focus"),
        ("rgb", repainted(lambda image: image // 9 * 4), "warn rgb exposure"),
        ("rgb", repainted(lambda image: image[..., 0]), "FAIL rgb image: the colour image is mono"),
        ("rgb", repainted(lambda image: image[:480]), "FAIL rgb image: the image is 1296x480"),
    ],
)
def test_a_fault_in_a_stream_is_named(examine, drive, role, change, expected):
    sent = [m._replace(message=change(m.message)) if m.role == role else m for m in drive]
    assert expected in examine([m for m in sent if m.message])[0]


def test_at_the_top_safe_speed_no_weed_is_too_late_and_well_above_it_many_are(
    examine, robot, tmp_path
):
    slow_valves = {"open_lag_ms": 250, "close_lag_ms": 250}
    top = examine(boom=slow_valves)[1]["top_speed_m_s"]
    for speed, hit in ((top, (0.85, 1)), (1.4 * top, (0, 0.3))):
        drive = Drive(2, speed, weave_m=0)
        result = simulate(config(boom=slow_valves), TrueMasks(), drive, tmp_path, robot.ground)
        assert hit[0] <= result["weed_area_hit"] <= hit[1]
        assert result["crop_area_hit"] == 0
