"""The real BoniRob drive, with the shipped config and model."""

import shutil
from itertools import combinations

import numpy as np
import pytest

from helpers import rowsight, summary, table
from rowsight.camera.bands import BANDS
from rowsight.camera.ground import GroundProjection
from rowsight.classes import CROP, WEED
from rowsight.motion import Now, Pose, PoseHistory, transform_points
from rowsight.recordings.bonirob import BonirobDrive
from rowsight.recordings.frame_folder import find_frames
from rowsight.recordings.images import write_image
from rowsight.simulation.plants import paste
from rowsight.weeding.config import WeedingConfig
from rowsight.weeding.controller import Controller
from rowsight.weeding.intake import Intake
from rowsight.weeding.perception import Perception
from rowsight_training.recipes.sugar_beet import read_cut_outs, read_drive

CONFIG = WeedingConfig.load("bonirob")


@pytest.fixture(scope="module")
def recorded(data):
    """The poses, and frames 1 to 5 with their poses."""
    intake, poses = Intake(CONFIG, use_nir=True), PoseHistory(10**9)
    read = BonirobDrive(data / "bonirob/drive").read(intake.inputs)
    events = [intake.receive(role, message, arrival) for role, arrival, message in read]
    pairs = [event for event in events if event and not isinstance(event, Pose)]
    for pose in (event for event in events if isinstance(event, Pose)):
        poses.add(pose)
    return poses, [(pair, poses.at(pair.stamp_ns)) for pair in pairs[1:]], intake.geometry


@pytest.fixture(scope="module")
def sightings(recorded):
    """The beets of each frame, mapped on its own."""
    _, frames, geometry = recorded
    perception, beets = Perception(CONFIG, CONFIG.load_segmenter()), []
    for pair, pose in frames:
        controller, now = Controller(CONFIG), Now(pair.stamp_ns, 0)
        controller.step(pose, now)
        controller.step(perception.observe(pair, geometry).observation, now)
        beets += [p for p in controller.tracker.plants.values() if p.kind == "crop"]
    return [np.array([p.x_m, p.y_m]) for p in beets if p.area_mm2 > 200]


def spray_distance(out, poses, point):
    boom, distances = CONFIG.boom, [np.inf]
    for row in table(out / "commands.csv"):
        nozzle = np.array([boom.x_mm, boom.nozzles_y_mm[int(row["nozzle"])]]) / 1000
        wet = int(row["open_ns"]) + 25 * 10**6, int(row["close_ns"]) + 20 * 10**6
        for pose in filter(None, map(poses.at, range(*wet, 10**6))):
            distances.append(np.linalg.norm(transform_points(pose.odom_from_base, nozzle) - point))
    return min(distances)


def test_repeat_sightings_agree(sightings):
    gaps = sorted(np.linalg.norm(a - b) for a, b in combinations(sightings, 2))
    assert len(sightings) == 8
    assert gaps[1] < 0.015
    assert gaps[2] > 0.1


def test_beets_stay_crop_in_raw_files_whose_nir_is_not_aligned(data):
    segmenter, drive = CONFIG.load_segmenter(), data / "bonirob/drive"
    for files, (_, labels) in zip(find_frames(drive), read_drive(drive), strict=True):
        on_beets = segmenter.segment(*files.read(BANDS)).mask[labels == CROP]
        assert np.mean(on_beets == WEED) < 0.01


def test_each_beet_is_mapped_once_and_none_is_sprayed(data, recorded, sightings, tmp_path):
    assert rowsight("replay", data / "bonirob/drive", "--config", "bonirob", "--out", tmp_path) == 0
    result = summary(tmp_path)
    assert (result["frames"], result["mapped"], result["skipped"]["no_pose"]) == (6, 5, 1)
    assert result["plants"]["crop"] == 6
    assert min(spray_distance(tmp_path, recorded[0], beet) for beet in sightings) > 0.05


def test_held_out_weeds_pasted_between_the_rows_are_sprayed(data, recorded, sightings, tmp_path):
    poses, frames, geometry = recorded
    cut_outs = read_cut_outs(data / "bonirob/weeds", held_out=True)
    weeds = [weed for weed in cut_outs if 250 < np.count_nonzero(weed.alpha) < 4000][:24]
    start = frames[0][1].odom_from_base
    spots = [(0.09 * (n // 3), 0.14 - 0.09 * (n % 3)) for n in range(len(weeds))]
    places = transform_points(start, np.array(spots))

    drive = shutil.copytree(
        data / "bonirob/drive", tmp_path / "drive", copy_function=shutil.copyfile
    )
    for folder in drive.glob("camera/jai/*"):
        folder.chmod(0o755)
    for files, (_, pose) in zip(find_frames(drive)[1:], frames, strict=True):
        original = np.dstack(files.read(["R", "G", "B", "NIR"]))
        in_base = transform_points(np.linalg.inv(pose.odom_from_base), places)
        for sensor, path, bands in (("rgb", files.rgb, np.s_[:3]), ("nir", files.nir, 3)):
            pixels = GroundProjection(geometry.intrinsics[sensor], geometry.mount).to_pixels(
                in_base
            )
            image = original.copy()
            for weed, (x, y) in zip(weeds, np.rint(pixels).astype(int), strict=True):
                paste(image, weed, x, y)
            write_image(path, image[..., bands].copy())

    assert rowsight("replay", drive, "--config", "bonirob", "--out", tmp_path) == 0
    assert len(weeds) == 24
    missed = [place for place in places if spray_distance(tmp_path, poses, place) > 0.02]
    plants = table(tmp_path / "plants.csv")
    doubts = [(float(p["x_m"]), float(p["y_m"])) for p in plants if p["kind"] == "uncertain"]
    assert len(missed) <= 1
    assert all(any(np.linalg.norm(place - doubt) < 0.02 for doubt in doubts) for place in missed)
    assert min(spray_distance(tmp_path, poses, beet) for beet in sightings) > 0.05
