import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import T0, bag_of, config_file, rowsight
from rowsight import RowsightError
from rowsight.config_file import CaptureSettings
from rowsight.inference.model_file import model_id
from rowsight.messages import stamp_ns
from rowsight.recordings.captures import CaptureFolder
from rowsight.recordings.dataset_note import DatasetNote
from rowsight.recordings.images import read_image
from rowsight.workflows.capture.keeper import Keeper, Pace
from rowsight.workflows.capture.shots import Shot

RELEASED = Path(__file__).parents[1] / "released"


def shot(number, doubt=0.1, level=100, pose=None):
    noise = np.random.default_rng(number).integers(-20, 20, (48, 64, 3))
    facts = {"job": "weeding", "stamp_ns": T0 + number * 10**9, "shares": (0.1, 0.1, 0)}
    facts |= {"doubt": doubt, "pose": pose, "px_per_mm": 0.1}
    return Shot((level + noise).astype(np.uint8), None, facts)


def kept(folder, shots, **settings):
    keeper = Keeper(folder, CaptureSettings(**settings))
    for each in shots:
        keeper.offer(each, "model")
    return sorted((note.stamp_ns - T0) // 10**9 for note in CaptureFolder(folder).notes().values())


def test_a_bag_gives_frames_with_nir_pose_and_model_id(drive, tmp_path):
    bag, out = bag_of(drive, tmp_path / "bag"), tmp_path / "out"
    machine = config_file(tmp_path, crop="maize")  # the model need not be for this crop
    assert rowsight("capture", bag, "--config", machine, "--out", out) == 0
    notes = CaptureFolder(out).notes()
    images = {(role, round(stamp_ns(m), -8)): m for role, _, m in drive}
    for name, note in notes.items():
        for role in ("rgb", "nir"):
            saved = read_image(out / role / f"{name}.png", colour=role == "rgb")
            assert saved.tobytes() == images[role, round(note.stamp_ns, -8)].data.tobytes()
        assert note.model_id == model_id("sugar-beet")
        assert note.px_per_mm == pytest.approx(2.5)
        assert note.pose[0] == pytest.approx(0.8 * (note.stamp_ns - T0) / 1e9, abs=0.01)
    assert len(notes) >= 3

    assert rowsight("capture", bag, "--config", machine, "--out", out) == 0
    assert CaptureFolder(out).notes() == notes


def test_the_doubtful_and_the_unusual_outlast_the_rest(tmp_path):
    special = {7: shot(7, doubt=0.9), 21: shot(21, doubt=0.8), 13: shot(13, doubt=0.02, level=200)}
    chosen = kept(tmp_path, [special.get(n) or shot(n) for n in range(40)], frames=4)
    assert set(special) < set(chosen)


def test_of_one_view_only_the_most_doubtful_frame_stays(tmp_path):
    along = [shot(n, doubt, pose=(0.1 * n, 0, 0)) for n, doubt in enumerate([0.1, 0.5, 0.2])]
    still = [shot(50)._replace(facts=shot(n).facts) for n in (50, 51)]
    assert kept(tmp_path, [*along, shot(9, pose=(2, 0, 0)), *still]) == [1, 9, 50]


@given(st.lists(st.tuples(st.floats(0, 1), st.integers(30, 220)), max_size=8), st.integers(13, 60))
def test_the_budget_holds_after_every_frame(tmp_path_factory, frames, budget_kb):
    folder = tmp_path_factory.mktemp("capture")
    keeper = Keeper(folder, CaptureSettings(frames=3, budget_mb=budget_kb / 1000))
    for number, (doubt, level) in enumerate(frames):
        keeper.offer(shot(number, doubt, level), "model")
        assert 0 < sum(path.stat().st_size for path in folder.glob("*/*")) <= 1000 * budget_kb
        assert len(list(folder.glob("rgb/*"))) <= 3


def test_nobodys_work_is_deleted(tmp_path):
    kept(tmp_path, [shot(0), shot(1)])
    labelled = min(tmp_path.glob("rgb/*.png"))
    labelled.with_suffix(".json").write_text("{}")
    (own := tmp_path / "rgb/own.png").write_bytes(labelled.read_bytes())
    with pytest.raises(RowsightError, match="over the budget already"):
        kept(tmp_path, [], frames=1)
    assert kept(tmp_path, [shot(n, 0.9, 50 * n) for n in (2, 3, 4)], frames=2)[0] == 0
    assert own.exists()


def test_the_notes_of_format_1_open_and_a_newer_one_is_named(tmp_path):
    kept(tmp_path, [shot(0)])
    [path] = tmp_path.glob("notes/*")
    assert json.loads(path.read_text())["format_version"] == 1
    shutil.copy(RELEASED / "capture-note-1.json", path)
    [note] = CaptureFolder(tmp_path).notes().values()
    assert (note.pose, note.thumbnail) == ((0.6, 0.01, -0.009), bytes(range(256)) * 9)
    shutil.copy(RELEASED / "dataset-1.json", tmp_path / "dataset.json")
    assert DatasetNote.of(tmp_path).model_labelled == {"a"}
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 2}))
    with pytest.raises(RowsightError, match="format_version"):
        CaptureFolder(tmp_path).notes()


def test_the_pace_follows_the_stamps_also_after_a_jump_back():
    pace = Pace(2)
    assert [s for s in (5, 5.2, 5.5, 5.9, 1, 1.1) if pace.admits(int(s * 1e9))] == [5, 5.5, 1]
