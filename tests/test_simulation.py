import json

import numpy as np
import pytest

from helpers import config_file, rowsight, summary, table
from rowsight.motion import Pose
from rowsight.percentiles import Latencies
from rowsight.reports.field_map import COLOURS, FieldMap
from rowsight.reports.samples import Samples
from rowsight.weeding.ground_map import Dose

DRIVE = ("--seconds", 3, "--speed-m-s", 0.8, "--rate-hz", 10, "--route", "straight")


def check(out):
    truth = summary(out)["simulated"]
    assert truth["crops"] > 10
    assert truth["crops_wetted"] == 0
    assert truth["weeds_hit"] > 0.6 * truth["weeds"] > 0


def test_a_simulated_drive_hits_weeds_spares_crops_and_replays_from_its_bag(tmp_path):
    assert rowsight("simulate", "weeding", *DRIVE, "--bag", "--out", tmp_path) == 0
    check(tmp_path)
    assert rowsight("replay", tmp_path / "field", "--config", "demo", "--out", tmp_path / "b") == 0
    assert table(tmp_path / "b/commands.csv") == table(tmp_path / "commands.csv")


def test_a_turned_and_tilted_camera_with_a_distorting_lens_aims_true(tmp_path):
    lens = {
        "image_width": 1100,
        "image_height": 1300,
        "camera_matrix": [2100, 0, 560, 0, 2100, 640, 0, 0, 1],
        "distortion_coefficients": [-0.3, 0.1, 0, 0, 0],
    }
    (tmp_path / "lens.yaml").write_text(json.dumps(lens))
    stream = {"calibration": "lens.yaml"}
    camera = {"rgb": stream, "nir": stream, "mount": {"yaw_deg": 80, "pitch_deg": -8}}
    options = ("--config", config_file(tmp_path, camera=camera), "--heading-deg", 130)
    assert rowsight("simulate", "weeding", *DRIVE, *options, "--out", tmp_path) == 0
    check(tmp_path)


def test_on_fallow_every_plant_is_a_weed(tmp_path):
    path = config_file(tmp_path, crop="none", model="vegetation", camera={"nir": None})
    assert rowsight("simulate", "weeding", *DRIVE, "--config", path, "--out", tmp_path) == 0
    truth = summary(tmp_path)["simulated"]
    assert truth["crops_wetted"] > 0.9 * truth["crops"] > 10
    assert truth["weeds_hit"] > 0.9 * truth["weeds"]


def test_benchmark_times_masks_and_the_pipeline(capsys):
    assert rowsight("benchmark", "--frames", 2, "--json") == 0
    timings = json.loads(capsys.readouterr().out)["timings"]
    models = ["carrot", "sugar-beet", "vegetation", "sugar-beet", "seedling", "apple"]
    assert [row["model"] for row in timings] == models
    assert all(row["p99_ms"] >= row["median_ms"] > 0 for row in timings)


def test_the_map_of_a_long_drive_stays_small_and_keeps_its_patches():
    field = FieldMap(Pose(0, 0, 0, 0), 0.002)
    for x in range(0, 10_000, 50):
        field.treat(np.array([[x, 0], [x + 0.02, 0], [x + 0.02, 0.5], [x, 0.5]]), Dose.SPRAYED)
    strips = field.strips()
    assert not field.shows_wetted_crops
    assert sum(strip[..., 0].size for strip in strips) < 8e6
    wet = np.hstack([(strip == COLOURS["sprayed"]).all(axis=-1).any(axis=0) for strip in strips])
    assert np.count_nonzero(np.diff(wet.astype(int), prepend=0) == 1) == 200


def test_latencies_and_samples_summarise_long_runs():
    latencies, samples = Latencies("test"), Samples()
    for number in range(1, 1001):
        latencies.add(number / 10)
        samples.offer(lambda number=number: np.full((8, 8), number // 4, np.uint8))
    result = latencies.summary()
    assert [result[key] for key in ("median", "p99", "max")] == pytest.approx([50, 99, 100], 0.005)
    assert len(set(samples.jpegs())) == 6
