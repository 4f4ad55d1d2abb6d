import shutil

import pytest

from helpers import config, config_file
from rowsight import RowsightError, shipped
from rowsight.config_file import job_of
from rowsight.weeding.config import WeedingConfig

DEMO = (shipped.CONFIGS / "demo.yaml").read_text()


@pytest.mark.parametrize(
    "name", [n for n in shipped.names(shipped.CONFIGS, ".yaml") if job_of(n) == "weeding"]
)
def test_shipped_configs_load_with_their_models(name):
    loaded = WeedingConfig.load(name)
    assert loaded.load_segmenter().crop == loaded.crop


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_config_saved_on_windows_is_the_same(tmp_path, encoding):
    (tmp_path / "a.yaml").write_bytes(DEMO.replace("\n", "\r\n").encode(encoding))
    (tmp_path / "b.yaml").write_text(DEMO)
    assert WeedingConfig.load(tmp_path / "a.yaml") == WeedingConfig.load(tmp_path / "b.yaml")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("crop_margin_mm", "crop_margin", "boom: unknown key 'crop_margin'.*'crop_margin_mm'"),
        ("height_mm: 860", "height_mm: 0.86", "camera.mount.height_mm"),
        ("open_lag_ms: 25", "open_lag_ms: 2,5", "boom.open_lag_ms.*2,5"),
        ("open_lag_ms: 25", "open_lag_ms: .nan", "boom.open_lag_ms"),
        ("open_lag_ms: 25", "close_lag_ms: 25", "duplicate key"),
        ("212.5, 187.5,", "212,5, 187,5,", "nozzles_y_mm.*decimal"),
        ("format_version: 1", "format_version: 2", "format_version"),
        ("crop: sugar-beet", "", "crop: Field required"),
        ("  x_mm: -100", "\tx_mm: -100", "not valid YAML"),
        (DEMO, "", "is empty"),
    ],
    ids=lambda text: text[:24],
)
def test_a_faulty_config_is_refused_by_file_and_cause(tmp_path, old, new, cause):
    (tmp_path / "a.yaml").write_text(DEMO.replace(old, new))
    with pytest.raises(RowsightError, match=f"a.yaml: .*{cause}"):
        WeedingConfig.load(tmp_path / "a.yaml")


def test_paths_are_relative_to_the_file(tmp_path):
    shutil.copy(shipped.MODELS / "sugar-beet.onnx", tmp_path / "mine.onnx")
    assert (
        WeedingConfig.load(config_file(tmp_path, model="mine.onnx")).load_segmenter().name == "mine"
    )


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"model": "carrot"}, "is for crop 'carrot'"),
        ({"model": "vegetation"}, "is for crop 'none'"),
        ({"camera": {"nir": None}}, "reads NIR"),
    ],
)
def test_a_model_that_does_not_fit_the_machine_is_refused(changes, cause):
    with pytest.raises(RowsightError, match=cause):
        config(**changes).load_segmenter()


@pytest.mark.parametrize(
    ("changes", "reasons"),
    [
        ({}, []),
        ({"acknowledge_model": "carrot"}, ["acknowledge_model: sugar-beet"]),
        ({"crop": "none", "model": "vegetation"}, ["acknowledge_model: vegetation"]),
        ({"crop": "carrot", "model": "carrot", "acknowledge_model": None}, []),
        ({"calibration": {"simulated": False, "ground_error_mm": 0.5}}, ["calibrate marks"]),
    ],
)
def test_only_a_calibrated_machine_with_a_proven_or_acknowledged_model_may_arm(changes, reasons):
    machine = config(**changes)
    found = machine.unfit_to_arm(machine.load_segmenter())
    assert all(text.endswith(reason) for text, reason in zip(found, reasons, strict=True))


def test_the_template_for_real_machines_cannot_arm_as_it_is():
    template = WeedingConfig.load("machine")
    assert len(template.unfit_to_arm(template.load_segmenter())) == 3
