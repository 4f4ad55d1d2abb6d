import itertools
import json
from pathlib import Path

import pytest

from helpers import rowsight, summary, table
from orchard_helpers import DEPTH, INFO, RGB, orchard_config_file, view
from rowsight import RowsightError
from rowsight.orchard.config import OrchardConfig
from rowsight.recordings.bags import write_bag
from rowsight.recordings.images import write_image
from rowsight.simulation.orchard.drive import RowDrive, SimulatedCamera
from rowsight.weeding.config import WeedingConfig

TOPICS = {"rgb": RGB, "depth": DEPTH, "info": INFO}
FRAMES = 8


@pytest.fixture(scope="module")
def received():
    return list(itertools.islice(SimulatedCamera(RowDrive()).read(TOPICS), 3 * FRAMES))


def replayed(folder, received):
    with write_bag(folder / "bag", compress=False) as write:
        for role, arrival_ns, message in received:
            write(TOPICS[role], arrival_ns, message)
    config = orchard_config_file(folder)
    assert rowsight("replay", folder / "bag", "--config", config, "--out", folder / "out") == 0
    return summary(folder / "out")


def test_the_demo_counts_each_visible_apple_once_though_it_reverses(tmp_path):
    assert rowsight("demo", "orchard", "--out", tmp_path) == 0
    result, rows = summary(tmp_path), table(tmp_path / "commands.csv")
    truth = result["simulated"]
    assert truth["visible"] > 200
    assert max(truth["missed"], truth["counted_twice"]) <= 0.03 * truth["visible"]
    assert truth["median_diameter_error_mm"] < 5
    assert [int(row["id"]) for row in rows] == list(range(1, result["count"] + 1))
    assert not result["warnings"]
    assert "data:image/jpeg" in (tmp_path / "report.html").read_text()


def test_a_simulated_bag_replays_to_the_same_apples(tmp_path):
    drive = "--trees", 1, "--speed-m-s", 1.5, "--rate-hz", 8
    assert rowsight("simulate", "orchard", *drive, "--bag", "--out", tmp_path / "a") == 0
    assert (
        rowsight("replay", tmp_path / "a/row", "--config", "orchard", "--out", tmp_path / "b") == 0
    )
    first, second = (table(tmp_path / name / "commands.csv") for name in "ab")
    assert first == second
    assert len(first) > 20


@pytest.mark.parametrize(("lacking", "cause"), [("depth", "no images"), ("info", "no CameraInfo")])
def test_the_count_goes_on_without_depth_and_says_why(tmp_path, received, lacking, cause):
    result = replayed(tmp_path, [entry for entry in received if entry.role != lacking])
    assert (result["frames"], result["skipped"], result["median_diameter_mm"]) == (FRAMES, {}, None)
    assert result["count"] > 10
    assert cause in result["warnings"][0]


def test_depth_may_come_after_its_colour_image(tmp_path, received):
    result = replayed(
        tmp_path, [received[n + k] for n in range(0, 3 * FRAMES, 3) for k in (2, 1, 0)]
    )
    assert (result["skipped"], result["warnings"]) == ({}, [])
    assert result["median_diameter_mm"] == pytest.approx(74, abs=6)


def test_photos_are_counted_if_they_overlap_and_a_warning_says_if_not(tmp_path, received):
    for number, (_, _, message) in enumerate(received[2::3]):
        write_image(tmp_path / f"drive/{number + 6}.jpg", message.data.reshape(704, 1280, 3))
    (tmp_path / "drive/9b.jpg").touch()
    for seed in range(4):
        write_image(tmp_path / f"apart/{seed}.jpg", view(seed).rgb)
    for name in ("drive", "apart"):
        assert (
            rowsight(
                "replay", tmp_path / name, "--config", "orchard", "--out", tmp_path / f"{name}-out"
            )
            == 0
        )
    drive, apart = (summary(tmp_path / f"{name}-out") for name in ("drive", "apart"))
    assert (drive["frames_lost"], drive["skipped"]) == (0, {"bad_image": 1})
    assert "9b.jpg" in drive["warnings"][0]
    assert drive["count"] > 10
    assert "use rowsight detect" in apart["warnings"][0]


def test_doctor_names_a_missing_depth_stream(tmp_path, received, capsys):
    replayed(tmp_path, [entry for entry in received if entry.role != "depth"])
    capsys.readouterr()
    assert (
        rowsight(
            "doctor", "--config", tmp_path / "orchard.yaml", "--bag", tmp_path / "bag", "--json"
        )
        == 1
    )
    levels = [finding["level"] for finding in json.loads(capsys.readouterr().out)["findings"]]
    assert levels == ["ok", "ok", "ok", "FAIL", "ok"]


def test_a_config_serves_one_job():
    with pytest.raises(RowsightError, match="a config for orchard, where one for weeding"):
        WeedingConfig.load("orchard")
    assert (
        OrchardConfig.load(Path(__file__).parents[1] / "released/orchard-1.yaml").model == "apple"
    )
