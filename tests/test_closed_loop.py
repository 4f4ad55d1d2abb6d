"""The whole pipeline on true masks, scored by what really gets wet."""

import json

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import POINT_TOOL, config, config_file, rowsight, summary, table, write_frames
from rowsight.simulation.drive import Drive
from rowsight.simulation.ground import Ground, Tile
from rowsight.simulation.true_masks import TrueMasks
from rowsight.workflows.simulate.weeding import simulate

SMALL_LENS = {
    "image_width": 432,
    "image_height": 322,
    "camera_matrix": [717, 0, 215.5, 0, 717, 160.5, 0, 0, 1],
}


@pytest.fixture(scope="module")
def camera(tmp_path_factory):
    path = tmp_path_factory.mktemp("lens") / "lens.json"
    path.write_text(json.dumps(SMALL_LENS))
    return {"rgb": {"calibration": str(path)}, "nir": None}


def field_of(labels):
    """Ground at 1 px/mm."""
    rgb = np.random.default_rng(0).normal((80, 60, 40), 12, (*labels.shape, 3)).clip(0).astype("u1")
    ids = cv2.connectedComponents((labels == 2).view("u1"))[1] + (labels == 1) * 60_000
    tile = Tile(rgb, rgb[..., 0], labels, ids.astype(np.uint16))
    return Ground("discs", 1, lambda _: tile, 1)


def random_field(rng, weeds, crops):
    labels = np.zeros((800, 1500), np.uint8)
    for class_id, count, radii in ((2, weeds, (5, 30)), (1, crops, (6, 40))):
        for x, y in rng.integers(0, (1500, 800), (count, 2)).tolist():
            cv2.circle(labels, (x, y), int(rng.integers(*radii)), class_id, -1)
    return field_of(labels)


@settings(max_examples=5)
@given(st.integers(0, 10**6))
def test_no_crop_is_wetted_on_any_field_rig_or_drive_with_poor_sensors(
    camera, tmp_path_factory, seed
):
    rng = np.random.default_rng(seed)
    width, count = rng.uniform(15, 60), int(rng.integers(2, 8))
    mount = {
        "x_mm": rng.uniform(0, 500),
        "height_mm": rng.uniform(600, 1000),
        "yaw_deg": rng.uniform(-180, 180),
    }
    boom = {
        "x_mm": mount["x_mm"] - rng.uniform(300, 600),
        "nozzles_y_mm": (np.arange(count) - count / 2 + 0.5) * width * rng.uniform(0.8, 1.1),
        "spray_width_mm": width,
        "spray_length_mm": rng.uniform(0, 30),
        "open_lag_ms": rng.uniform(0, 60),
        "close_lag_ms": rng.uniform(0, 60),
        "min_pulse_ms": rng.uniform(2, 20),
        "crop_margin_mm": rng.choice([0, 10, 20]),
    }
    tool = POINT_TOOL | {"reach_x_mm": [boom["x_mm"], boom["x_mm"] + 100], "crop_margin_mm": 0}
    machine = config(
        camera=camera | {"mount": mount}, boom=boom, point_tool=tool if seed % 3 else None
    )
    drive = Drive(
        seconds=11,
        speed_m_s=rng.uniform(0.2, 2),
        heading_deg=rng.uniform(-180, 180),
        rate_hz=rng.uniform(12, 20),
        seed=seed,
        route="mixed",
        noisy=True,
        odometry_hz=20,
        slip_percent=rng.choice([-2, 2]),
        height_error_mm=rng.choice([-30, 30]),
        stamp_jitter_ms=5,
    )
    out = tmp_path_factory.mktemp("run")
    result = simulate(machine, TrueMasks(), drive, out, random_field(rng, 500, 40))
    assert result["warnings"] == []
    assert result["crop_area_hit"] == 0
    assert result["ground_sprayed"] > 0.02


@pytest.mark.parametrize(("speed", "heading"), [(0.4, 200), (2, 77)])
def test_weeds_in_reach_are_hit_to_millimetres_through_turns_stops_and_reversing(
    robot, tmp_path, speed, heading
):
    drive = Drive(14, speed, heading, rate_hz=16, route="mixed", noisy=True)
    result = simulate(config(), TrueMasks(), drive, tmp_path, robot.ground)
    truth = result["simulated"]
    assert truth["weeds_reachable_hit"] >= 0.98 * truth["weeds_reachable"] > 25
    assert (truth["crops_wetted"], result["sprayed_twice"]) == (0, pytest.approx(0, abs=0.002))
    assert truth["edge_error_mm"]["p99"] <= 5
    assert result["schedules"]["too_slow"] > 100


def test_the_same_weeds_are_treated_at_headings_0_90_and_180(camera, tmp_path):
    ground, hits = random_field(np.random.default_rng(1), 40, 0), set()
    for heading in (0, 90, 180):
        drive = Drive(3, 0.8, heading, rate_hz=12)
        truth = simulate(config(camera=camera), TrueMasks(), drive, tmp_path, ground)["simulated"]
        hits.add((truth["weeds_reachable"], truth["weeds_reachable_hit"]))
    [(reachable, hit)] = hits
    assert hit == reachable > 15


def test_a_carpet_of_weeds_is_dosed_once_through_a_stop_and_a_long_reverse(camera, tmp_path):
    machine = config(camera=camera, boom={"x_mm": 50, "nozzles_y_mm": [25, 0, -25]})
    drive = Drive(11, 0.6, rate_hz=12, route="stops", noisy=True)
    result = simulate(
        machine, TrueMasks(), drive, tmp_path, field_of(np.full((800, 1500), 2, "u1"))
    )
    assert result["weed_area_hit"] > 0.98
    assert result["sprayed_twice"] < 0.002


def test_the_truth_shows_a_wetted_crop_and_late_edges_when_the_aim_is_off(camera, tmp_path):
    machine = config(camera=camera, boom={"crop_margin_mm": 0})
    ground, drive = random_field(np.random.default_rng(2), 150, 40), Drive(3, 1, slip_percent=15)
    result = simulate(machine, TrueMasks(), drive, tmp_path, ground)
    assert result["crop_area_hit"] > 0 < result["simulated"]["crops_wetted"]
    assert result["simulated"]["edge_error_mm"]["median"] > 10


def test_small_weeds_are_struck_once_at_their_centres_and_large_ones_sprayed(camera, tmp_path):
    labels = np.zeros((800, 6000), np.uint8)
    small = [(x, 400 + (-1) ** x * 90) for x in range(301, 4000, 151)]
    for centre in small:
        cv2.circle(labels, centre, 6, 2, -1)
    for x in range(400, 4000, 500):
        cv2.circle(labels, (x, 400), 20, 2, -1)
    drive = Drive(11, 0.6, 40, rate_hz=12, route="stops", noisy=True)
    result = simulate(
        config(camera=camera, point_tool=POINT_TOOL), TrueMasks(), drive, tmp_path, field_of(labels)
    )
    landed = []
    for strike in table(tmp_path / "strikes.csv"):
        pose = drive.pose_in_field(int(strike["fire_ns"]) + 40 * 10**6)
        landed.append(
            1000 * pose.to_odom(complex(float(strike["x_m"]), float(strike["y_m"]))) + 400j
        )
    misses = np.abs(np.array(landed)[:, None] - np.array(small) @ [1, 1j])
    assert misses.min(axis=1).max() < 3
    assert misses.argmin(axis=1).tolist() == list(range(len(landed)))
    assert len(landed) == result["strikes"] > 20
    assert {row["nozzle"] for row in table(tmp_path / "commands.csv")} <= {"7", "8", "9", "10"}


def test_the_point_tool_spares_a_weed_beside_a_crop(camera, tmp_path):
    labels = np.zeros((800, 1500), np.uint8)
    for x, gap in ((400, 12), (700, 30)):
        cv2.circle(labels, (x, 400), 6, 2, -1)
        cv2.circle(labels, (x, 420 + gap), 20, 1, -1)
    machine, drive = config(camera=camera, point_tool=POINT_TOOL), Drive(2, 0.5, 50, rate_hz=12)
    result = simulate(machine, TrueMasks(), drive, tmp_path, field_of(labels))
    assert result["weeds"] == {"sprayed": 0, "near_crop": 1, "struck": 1}


def test_a_busy_point_tool_keeps_its_cycle_and_reach_and_counts_what_it_misses(camera, tmp_path):
    labels = np.zeros((800, 1500), np.uint8)
    for x, y in np.ndindex(10, 6):
        cv2.circle(labels, (300 + 60 * x, 270 + 50 * y), 6, 2, -1)
    machine = config(camera=camera, point_tool=POINT_TOOL)
    result = simulate(machine, TrueMasks(), Drive(2.4, 0.5, rate_hz=12), tmp_path, field_of(labels))
    strikes = table(tmp_path / "strikes.csv")
    assert np.diff([int(strike["fire_ns"]) for strike in strikes]).min() >= 100 * 10**6
    assert max(abs(float(strike["x_m"])) for strike in strikes) <= 0.06
    assert result["weeds"] == {"sprayed": 0, "struck": len(strikes), "too_late": 60 - len(strikes)}
    assert len(strikes) >= 12


def test_a_strip_of_labelled_frames_is_driven_over_once(scene, tmp_path, capsys):
    frames = write_frames(tmp_path / "frames", [scene, [image[::-1] for image in scene]])
    options = ("--ground", frames, "--rate-hz", 10, "--route", "straight", "--out", tmp_path)
    assert rowsight("simulate", "weeding", *options, "--config", config_file(tmp_path)) == 0
    result = summary(tmp_path)
    assert result["distance_m"] == pytest.approx(2 * 0.386 + 0.207, abs=0.02)
    assert result["weed_area_hit"] > 0.8
    assert result["crop_area_hit"] == 0
    write_frames(frames, [scene, [image[:500] for image in scene]])
    assert rowsight("simulate", "weeding", *options) == 1
    assert "rgb_00001.png: a strip needs frames of one size" in capsys.readouterr().err


def test_carrots_on_a_strip_of_real_test_frames(data, tmp_path):
    def run(*options):
        strip = ("--config", "carrot", "--ground", data / "cwfid", "--out", tmp_path)
        assert rowsight("simulate", "weeding", *strip, *options) == 0
        return summary(tmp_path)

    result, ideal = run(), run("--true-masks")
    assert result["weed_area_reachable"] >= 0.45
    assert result["weed_area_hit"] >= 0.9
    assert result["crop_area_hit"] <= 0.025  # the aim is 0.01, but the model misjudges one seedling
    assert result["ground_sprayed"] <= 1.3 * ideal["ground_sprayed"]
    assert ideal["crop_area_hit"] == 0
