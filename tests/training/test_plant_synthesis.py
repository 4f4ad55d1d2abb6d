import json
import shutil

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from helpers import iou, rowsight, write_frames
from rowsight import Segmenter
from rowsight.camera.bands import BANDS
from rowsight.classes import CROP, WEED
from rowsight.inference.model_file import GeneratorMetadata, ModelFile
from rowsight.recordings.frame_folder import find_frames
from rowsight.recordings.splits import find_splits
from rowsight_training.frame_sets import FrameSets
from rowsight_training.plants import generator as painting
from rowsight_training.plants.cutouts import Cutout, plants_in, read_stack
from rowsight_training.plants.experiment import bench
from rowsight_training.plants.experiment.plan import Plan
from rowsight_training.plants.outlines import new_plants
from rowsight_training.plants.presets import PRESETS
from rowsight_training.segmenter import samples

SMALL = {"sides_px": (48, 48), "widths": (16, 16, 16, 8), "hidden": 8, "width": 8}


@pytest.fixture(scope="module", autouse=True)
def small_networks():
    with pytest.MonkeyPatch.context() as patch:
        for name, preset in PRESETS.items():
            patch.setitem(PRESETS, name, preset._replace(**SMALL, learning_rate=3e-3))
        yield


def field(seed):
    """Grainy green crops and olive weeds on brown, and one crop that is mostly outside."""
    rng = np.random.default_rng(seed)
    labels = np.zeros((128, 160), np.uint8)
    for kind, y in ((CROP, 35), (WEED, 85)):
        for x in (30, 80, 130):
            axes = rng.integers(8, 18, 2).tolist()
            cv2.ellipse(labels, (x, y), axes, rng.uniform(0, 180), 0, 360, kind, cv2.FILLED)
    cv2.circle(labels, (55, 133), 18, CROP, cv2.FILLED)
    colours = np.array([[90, 70, 50, 80], [40, 150, 40, 210], [90, 120, 30, 160]])
    grain = rng.normal(0, 3, (*labels.shape, 1)) * np.where(labels, 3, 1)[..., None]
    pixels = (colours[labels] + grain).clip(0, 255).astype(np.uint8)
    return pixels[..., :3], pixels[..., 3], labels


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    folder = tmp_path_factory.mktemp("real")
    write_frames(folder / "train", map(field, range(8)))
    write_frames(folder / "test", map(field, range(8, 10)))
    return folder


@pytest.fixture(scope="module")
def spade(real, tmp_path_factory):
    out = tmp_path_factory.mktemp("spade") / "spade.onnx"
    assert rowsight("train", "spade", real, "--out", out, "--steps", 60, "--licence", "CC0") == 0
    return out


def synthesize(real, spade, out, *options):
    return rowsight("synthesize", "plants", real, "--generator", spade, "--out", out, *options)


def stacks(folder):
    return [read_stack(frame, BANDS) for frame in find_frames(folder, labelled=True)]


def test_a_generator_learns_each_class_and_leaves_the_rest_alone(real, spade, tmp_path):
    assert {path.name for path in (spade.parent / "spade-sheets").iterdir()} >= {"000060.jpg"}
    assert synthesize(real, spade, tmp_path / "made") == 0
    pairs = list(zip(stacks(real / "train"), stacks(tmp_path / "made"), strict=True))
    for (before, labels), (after, same_labels) in pairs:
        assert np.array_equal(labels, same_labels)
        assert np.array_equal(before[labels == 0], after[labels == 0])
        assert np.array_equal(before[110:], after[110:])
        for kind in (CROP, WEED):
            old, new = (pixels[:110][labels[:110] == kind] for pixels in (before, after))
            assert (old != new).mean(axis=0).min() > 0.7
            assert new.mean(axis=0) == pytest.approx(old.mean(axis=0), abs=20)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("crop", [{CROP}] * 2), ("weed", [{WEED}] * 2), ("mixed", [{CROP, WEED}, set()])],
)
def test_each_set_repaints_what_the_paper_says(real, spade, tmp_path, name, expected):
    assert synthesize(real, spade, tmp_path, "--set", name, "--style", real) == 0
    pairs = zip(stacks(real / "train"), stacks(tmp_path), strict=True)
    changed = [set(labels[(old != new).any(axis=2)]) for (old, labels), (new, _) in pairs]
    assert changed == expected * 4


def test_added_plants_are_labelled_where_they_are_painted(real, spade, tmp_path):
    assert synthesize(real, spade, tmp_path, "--add", 4) == 0
    for (before, old), (after, new) in zip(stacks(real / "train"), stacks(tmp_path), strict=True):
        assert np.array_equal(before[new == 0], after[new == 0])
        added = (old == 0) & (new > 0)
        assert after[added, 3].mean() > before[added, 3].mean() + 40


@given(st.integers(0, 10**6), st.integers(1, 300), st.integers(1, 300))
def test_new_outlines_fit_their_boxes_in_any_frame(seed, height, width):
    plants = [plant for kind in (CROP, WEED) for plant in plants_in(field(0)[2], kind)]
    frame = np.zeros((height, width))
    for plant in new_plants(plants, 2, frame.shape, np.random.default_rng(seed)):
        assert frame[plant.box].shape == plant.mask.shape
        assert plant.mask.max() == 1


@pytest.mark.parametrize("stride", [1, 2])
def test_labels_follow_the_pixels_through_every_augmentation(real, stride):
    shares = [(find_frames(real / "train", labelled=True), 1)]
    sampler = samples.PatchSampler(shares, ["NIR"], 0.5, samples.AUGMENTATIONS, 64, stride)
    for seed in range(30):
        reduced, sharp, labels = sampler(seed, np.random.default_rng(seed))
        for nir in (cv2.resize(reduced[0], labels.shape), sharp[..., 0]):
            assert iou(nir > 1.5 * np.median(nir[labels == 0]), labels > 0) > 0.8


def test_a_seed_repeats_and_copies_differ(real, spade, tmp_path):
    for out in "ab":
        assert synthesize(real, spade, tmp_path / out, "--copies", 2) == 0
    (first, _), (second, _), *_ = stacks(tmp_path / "a")
    assert not np.array_equal(first, second)
    assert np.array_equal(first, stacks(tmp_path / "b")[0][0])


def test_only_an_earlier_synthetic_folder_is_replaced(real, spade, tmp_path, capsys):
    assert synthesize(real, spade, tmp_path, "--copies", 2) == 0
    assert synthesize(real, spade, tmp_path) == 0
    assert len(find_frames(tmp_path)) == 8
    (tmp_path / "notes.txt").write_text("mine")
    for out in (tmp_path, real, real / "train"):
        assert synthesize(real, spade, out) == 1
        assert "name a new folder" in capsys.readouterr().err
    assert (tmp_path / "notes.txt").exists()


def test_synthetic_frames_never_validate_or_test(real, spade, tmp_path, caplog):
    assert synthesize(real, spade, tmp_path / "made") == 0
    merged = shutil.copytree(real, tmp_path / "merged")
    for path in (tmp_path / "made").glob("*/*.png"):
        shutil.copy(path, merged / "train" / path.parent.name / f"z_9{path.name[-9:]}")
    for sets in (
        FrameSets.find(merged, None, 0.25),
        FrameSets.find(real, None, 0.25, [tmp_path / "made"]),
    ):
        assert [len(part) for part in (sets.real, sets.synthetic, sets.validation)] == [6, 6, 2]
        assert not any(frame.origin for frame in sets.validation)
        assert {f.origin.source for f in sets.synthetic} == {f.digest() for f in sets.real}
    assert "1 held-out frames trained the generator" in caplog.text

    shutil.copytree(tmp_path / "made", merged / "test", dirs_exist_ok=True)
    assert not any(frame.origin for frame in find_splits(merged)["test"])


def test_a_segmenter_mixes_them_in_and_inherits_their_terms(real, spade, tmp_path):
    assert synthesize(real, spade, tmp_path / "made") == 0
    options = ["--also", tmp_path / "made", "--from", "sugar-beet", "--augment", "none"]
    out = tmp_path / "mixed.onnx"
    budget = "--steps", 1, "--validation", 0.15
    assert rowsight("train", "segmenter", real, "--out", out, *budget, *options) == 0
    learnt = Segmenter.load(out).metadata.training_data
    assert "7 synthetic frames" in learnt.description
    assert "CC0" in learnt.licence


def test_the_measures_rank_a_trained_generator_above_an_untrained_one(real, spade, capsys):
    assert rowsight("evaluate", spade, real, "--json") == 0
    groups = json.loads(capsys.readouterr().out)["measures"]
    assert set(groups) == {"crop, colour", "crop, NIR", "weed, colour", "weed, NIR"}
    for group in ("crop, colour", "crop, NIR", "weed, colour"):  # untrained grey is a weed's NIR
        errors = {name: row["mean_error"] for name, row in groups[group].items()}
        assert 0 == errors["real"] < errors["trained"] < errors["untrained"]


def test_the_paper_preset_paints_whole_plants_in_any_bands(real, spade, tmp_path, capsys):
    out = tmp_path / "whole.onnx"
    train = ["train", "spade", real, "--out", out, "--steps", 1, "--preset", "paper"]
    assert rowsight(*train, "--from", spade) == 1
    assert "cannot change its preset" in capsys.readouterr().err
    assert rowsight(*train, "--bands", "R,NIR") == 0
    assert ModelFile.load(out, GeneratorMetadata).metadata.architecture == "spade-paper"
    assert synthesize(real, out, tmp_path / "made") == 0
    assert find_frames(tmp_path / "made")[0].bands == ("R", "NIR")


def test_a_canopy_is_painted_in_tiles_without_seams(monkeypatch):
    torch.manual_seed(0)
    generator, mask = painting.Generator("reduced", ["G"]), np.ones((150, 210), np.uint8)
    plant = Cutout(np.zeros((*mask.shape, 1), np.uint8), mask)

    def paint():
        rng = np.random.default_rng(0)
        return generator.repaint(WEED, plant, generator.random_style(rng), rng).astype(int)

    whole = paint()
    monkeypatch.setattr(painting, "_TILE_PX", 64)
    assert np.abs(paint() - whole).max() <= 1


@given(st.integers(-25, 60), st.integers(0, 3))
def test_a_plant_is_left_alone_once_its_centre_is_outside(depth, turns):
    labels = cv2.circle(np.zeros((200, 200), np.uint8), (100, depth), 30, CROP, cv2.FILLED)
    (plant,) = plants_in(np.ascontiguousarray(np.rot90(labels, turns)), CROP)
    assert plant.is_mostly_outside == (depth < 0) or abs(depth) <= 1


@pytest.mark.parametrize("name", ["paper", "few-frames", "networks"])
def test_the_shipped_experiments_load(name):
    assert Plan.load(name).tables


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"recipes": ["mixd"]}, "'mixd' is not one of"),
        ({"recipes": ["mixed+gan"]}, "two training sets"),
        ({"frames": [9]}, "has 8 training frames, not 9"),
        ({"network": ["unet"]}, "nearest valid key is 'networks'"),
    ],
)
def test_a_bad_experiment_is_refused_before_it_starts(real, tmp_path, capsys, table, cause):
    (config := tmp_path / "plan.yaml").write_text(json.dumps({"tables": [{"title": "A"} | table]}))
    assert rowsight("experiment", "plants", real, "--config", config, "--out", tmp_path) == 1
    assert cause in capsys.readouterr().err


def test_an_experiment_writes_its_tables_and_repeats_no_run(real, tmp_path, monkeypatch):
    monkeypatch.setattr(bench, "_GAN_PATCHES", 3)
    table = {"title": "<b>Few", "frames": [3], "recipes": ["original", "mixed+basic", "gan"]}
    plan = {"seeds": 1, "steps": 2, "patch_px": 64, "synthesis": {"steps": 1, "frames": 3}}
    config, out = tmp_path / "plan.yaml", tmp_path / "out"
    config.write_text(json.dumps(plan | {"tables": [table | {"per_image": True}]}))

    def run():
        assert rowsight("experiment", "plants", real, "--config", config, "--out", out) == 0
        return {path: path.stat().st_mtime_ns for path in out.glob("*/*.onnx")}

    before = run()
    rows = json.loads((out / "summary.json").read_text())["tables"][0]["rows"]
    assert ["per_image" in row for row in rows] == [False, True, True]
    assert all(0 <= row[split]["miou"] <= 1 for row in rows for split in ("validation", "test"))
    assert "&lt;b&gt;Few, image by image" in (out / "report.html").read_text()

    (generator,), (original,) = out.glob("generators/*.onnx"), out.glob("models/*original*.onnx")
    learnt = ModelFile.load(generator, GeneratorMetadata).metadata.training_data.frame_digests
    assert len(learnt) == 3
    assert set(learnt) == Segmenter.load(original).trained_on

    original.with_suffix(".json").unlink()
    assert [path for path, time in run().items() if time != before[path]] == [original]
