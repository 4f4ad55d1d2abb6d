import json
import shutil
from pathlib import Path

import pytest

from helpers import rowsight, summary, table
from rowsight import messages, shipped
from rowsight.recordings.bags import write_bag
from rowsight.recordings.images import write_image
from rowsight.trays.config import TrayConfig
from tray_helpers import photo, tray_config_file


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    out = tmp_path_factory.mktemp("simulated")
    options = "--trays", 8, "--days", 24, 30, "--seed", 3, "--bag", "--photos"
    assert rowsight("simulate", "trays", *options, "--out", out) == 0
    return out


def test_under_heavy_overlap_the_grader_beats_the_cyclegan_and_a_green_threshold(simulated):
    truth = summary(simulated)["simulated"]
    own, *rivals = truth["models"].values()
    assert list(truth["models"]) == ["seedling", "seedling-cyclegan", "green"]
    assert truth["canopy"] > 0.7
    assert own["refused_trays"] == 0
    assert own["accuracy"] > max(0.94, *(rival["accuracy"] + 0.05 for rival in rivals))
    assert (simulated / "report.html").read_text().count("<img") == 8


def test_commands_pick_the_healthy_cells_and_no_other(simulated):
    commands = table(simulated / "commands.csv")
    assert len({(c["tray_id"], c["row"], c["column"]) for c in commands}) == len(commands) == 8 * 72
    assert all((c["command"] == "pick") == (c["grade"] == "healthy") for c in commands)
    assert (
        sum(int(line["picked"]) for line in table(simulated / "trays.csv"))
        == summary(simulated)["picks"]
    )


def test_the_bag_replays_to_the_same_commands(simulated, tmp_path):
    assert (
        rowsight("replay", simulated / "belt", "--config", "transplanter", "--out", tmp_path) == 0
    )
    assert table(tmp_path / "commands.csv") == table(simulated / "commands.csv")


def test_the_photos_are_a_labelled_folder(simulated, capsys):
    assert rowsight("evaluate", "seedling", simulated / "photos", "--json") == 0
    accuracy = summary(simulated)["simulated"]["models"]["seedling"]["accuracy"]
    assert json.loads(capsys.readouterr().out)["accuracy"] == pytest.approx(accuracy, abs=0.02)


def test_a_folder_replays_with_its_refusals_and_its_names_stay_text(tmp_path):
    write_image(tmp_path / "in/<b>1.png", photo(2).rgb)
    write_image(tmp_path / "in/<b>2.png", photo(2).rgb[300:])
    (tmp_path / "in/<b>3.png").write_text("nothing")
    assert rowsight("replay", tmp_path / "in", "--config", "transplanter", "--out", tmp_path) == 0
    assert (summary(tmp_path)["frames"], summary(tmp_path)["skipped"]) == (
        3,
        {"partial": 1, "bad_image": 1},
    )
    assert [line["cause"] for line in table(tmp_path / "trays.csv")] == ["", "partial", "bad_image"]
    assert "&lt;b&gt;2.png" in (tmp_path / "report.html").read_text()


def test_taught_corners_are_kept_in_the_config_and_checked_by_the_doctor(tmp_path, capsys):
    config = shutil.copy(shipped.CONFIGS / "transplanter.yaml", tmp_path)
    write_image(tmp_path / "a/a.png", photo(2).rgb)
    write_image(tmp_path / "b/a.png", photo(2).rgb[1:])
    assert rowsight("calibrate", "tray", tmp_path / "a/a.png", "--config", config) == 0
    assert TrayConfig.load(config).tray.taught_grid().corners == pytest.approx(
        photo(2).grid.corners, abs=8
    )
    assert "# each hand's cell" in Path(config).read_text()
    assert rowsight("doctor", "--config", config, "--bag", tmp_path / "a") == 0
    assert "they are over r1c1 r1c2" in capsys.readouterr().out
    assert rowsight("doctor", "--config", config, "--bag", tmp_path / "b") == 1
    assert "corners were taught in (600, 900)" in capsys.readouterr().out


def test_the_doctor_finds_a_camera_on_another_clock(tmp_path, capsys):
    with write_bag(tmp_path / "bag", compress=False) as write:
        write("/camera/image_raw", 10**18, messages.image(photo(2).rgb, 0))
    assert (
        rowsight("doctor", "--config", tray_config_file(tmp_path), "--bag", tmp_path / "bag") == 1
    )
    assert "this computer's clock" in capsys.readouterr().out


@pytest.mark.parametrize(("job", "config"), [("trays", "demo"), ("weeding", "transplanter")])
def test_another_jobs_config_is_named(tmp_path, capsys, job, config):
    assert rowsight("simulate", job, "--config", config, "--out", tmp_path) == 1
    assert f"where one for {job} is needed" in capsys.readouterr().err


def test_a_config_of_version_1_opens():
    config = TrayConfig.load(Path(__file__).parents[1] / "released/transplanter-1.yaml")
    assert (config.tray.layout, config.hands.places) == ((12, 6), (1, 2, 3, 4, 5, 6))
