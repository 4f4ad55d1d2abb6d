import json
import shutil

import numpy as np
import pytest

from helpers import rowsight, summary, write_frames
from orchard_helpers import orchard_config_file, view
from rowsight.recordings.boxes.folders import read_box_set
from rowsight.recordings.dataset_note import DatasetNote
from rowsight.recordings.images import read_image, write_image
from rowsight.recordings.splits import find_splits
from tray_helpers import photo, tray_config_file


@pytest.fixture
def field(scene, tmp_path):
    corners = [np.s_[y : y + 320, x : x + 640] for y in (0, 320, 640) for x in (0, 640)]
    return write_frames(tmp_path / "field", [[layer[c] for layer in scene] for c in corners])


@pytest.fixture
def labelling(field):
    out = field.with_name("labelling")
    assert (
        rowsight("prelabel", field, "--model", "vegetation", "--px-per-mm", 2.5, "--out", out) == 0
    )
    return out


def edit(path, change):
    change(content := json.loads(path.read_text()))
    path.write_text(json.dumps(content))


def unmark(content):
    content["flags"]["model-labelled"] = False


def rename(label):
    return lambda content: content["shapes"][0].update(label=label)


def findings(capsys, *arguments):
    capsys.readouterr()
    status = rowsight("check", *arguments, "--json")
    found = json.loads(capsys.readouterr().out)["findings"]
    assert status == any(finding["level"] == "FAIL" for finding in found)
    return [" ".join(finding.values()) for finding in found if finding["level"] != "ok"]


def test_only_what_a_person_changed_or_unmarked_is_imported(labelling, tmp_path, capsys):
    out, files = tmp_path / "data", sorted(labelling.glob("rgb/*.json"))
    assert rowsight("import-labels", labelling, "--out", out) == 1
    assert "as the model drew them" in capsys.readouterr().err
    assert rowsight("evaluate", "vegetation", labelling) == 1
    assert "import-labels" in capsys.readouterr().err

    edit(files[0], rename("Beet"))
    edit(files[1], unmark)
    edit(files[2], lambda content: content["shapes"].reverse())  # saved again, and no more
    edit(files[3], lambda content: content.update(checked=True))
    edit(files[4], lambda content: content["shapes"].pop())
    assert rowsight("import-labels", labelling, "--out", out) == 1
    assert "'Beet' is not one of" in capsys.readouterr().err
    assert rowsight("import-labels", labelling, "--out", out, "--label-map", "beet=crop") == 0
    splits = find_splits(out)
    numbers = {name: [frame.rgb.stem[-1] for frame in part] for name, part in splits.items()}
    assert numbers == {"train": ["0", "1", "3"], "test": ["4"]}
    assert set(np.unique(read_image(splits["train"][0].labels, colour=False))) == {0, 1, 2}
    assert splits["test"][0].nir
    assert DatasetNote.of(out).px_per_mm == 2.5

    for command in (["import-labels"], ["prelabel", "--model", "vegetation"]):
        assert rowsight(*command, labelling, "--out", labelling) == 1
    assert "Beet" in files[0].read_text()


def test_unchecked_frames_from_cvat_stay_marked_and_out_of_the_test(labelling, tmp_path, capsys):
    export, out = tmp_path / "annotations.xml", tmp_path / "data"
    export.write_text((labelling / "cvat.xml").read_text().replace('"weed"', '"crop"', 1))
    options = "--cvat", export, "--unchecked", "--test-share", 0.9
    assert rowsight("import-labels", labelling, *options, "--out", out) == 0
    assert list(find_splits(out)) == ["train"]
    assert any("5 images are model-labelled" in text for text in findings(capsys, out))


def test_check_names_every_fault(field, tmp_path, capsys):
    data = tmp_path / "data"
    shutil.copytree(field, data / "train")
    assert [text[:10] for text in findings(capsys, data)] == ["warn leaks"]
    rgb, nir, labels = (sorted(data.glob(f"train/{name}/*")) for name in ("rgb", "nir", "labels"))
    write_image(data / "Valid/rgb/copy.jpg", read_image(rgb[5], colour=True)[:, ::-1] // 2)
    for name, path in (("nir", nir[5]), ("labels", labels[5])):
        write_image(data / f"Valid/{name}/copy.png", read_image(path, colour=False))
    labels[0].rename(labels[0].with_name("stray.png"))
    nir[1].unlink()
    write_image(labels[2], np.zeros((32, 64), np.uint8))
    write_image(labels[3], np.full((320, 640), 7, np.uint8))
    found = "\n".join(findings(capsys, data))
    for cause in (
        "rgb_00000.png: has no label",
        "stray.png: belongs to no image",
        "rgb_00001.png: has no NIR",
        "labels_00002.png: its size",
        "labels_00003.png: unknown id 7",
        f"copy.jpg in val shows the same as {rgb[5]}",
    ):
        assert cause in found
    (data / "Valid/labels/copy.png").write_bytes(b"")
    assert "warn leaks" in [text[:10] for text in findings(capsys, data)]
    assert "label some crop" in findings(capsys, field, "--label-map", "0=soil,other=weed")[0]


def test_compare_puts_the_worst_frame_first_and_warns_of_sprayed_crop(field, tmp_path):
    (field / "rgb/rgb_00000.png").rename(field / "rgb/<b>_00000.png")
    assert rowsight("compare", "sugar-beet", "vegetation", field, "--out", tmp_path / "out") == 0
    result = summary(tmp_path / "out")
    weights = [row["new"]["weight"] for row in result["images"]]
    assert weights == sorted(weights, reverse=True)
    assert result["old"]["miou"] > result["new"]["miou"]
    assert result["worse"] > result["better"]
    assert result["warnings"] == ["the new model calls more crop weed than the old"]
    page = (tmp_path / "out/report.html").read_text()
    assert (page.count("<img"), "<b>_" in page) == (18, False)
    assert rowsight("compare", "sugar-beet", "apple", field, "--out", tmp_path / "out") == 1


def round_trip(folder, images, config, model, change):
    for number, rgb in enumerate(images):
        write_image(folder / f"photos/{number}.png", rgb)
    captured, labelling, data = (folder / name for name in ("captured", "labelling", "data"))
    assert rowsight("capture", folder / "photos", "--config", config, "--out", captured) == 0
    assert rowsight("prelabel", captured, "--model", model, "--out", labelling) == 0
    for path in labelling.glob("rgb/*.json"):
        edit(path, change)
    assert rowsight("import-labels", labelling, "--out", data, "--test-share", 0.5) == 0
    assert rowsight("check", data) == 0
    return data


def test_trays_go_round(tmp_path):
    def spoil_one(content):
        next(s for s in content["shapes"] if s["label"] == "healthy")["label"] = "empty"

    photos = [photo(seed).rgb for seed in range(2)]
    data = round_trip(tmp_path, photos, tray_config_file(tmp_path), "seedling", spoil_one)
    assert rowsight("compare", "green", "seedling", data, "--out", tmp_path / "out") == 0
    assert summary(tmp_path / "out")["images"][0]["new"]["text"].startswith("1 false picks")


def test_boxes_go_round(tmp_path):
    def add_one(content):
        sky = {"label": "Apple", "shape_type": "rectangle", "points": [[1, 1], [9, 9]]}
        content["shapes"] = [*content["shapes"][2:], sky]

    views = [view(seed).rgb[:512, :640] for seed in range(2)]
    data = round_trip(tmp_path, views, orchard_config_file(tmp_path), "apple", add_one)
    assert read_box_set(data).classes == ("apple",)
    assert rowsight("compare", "apple", "apple", data, "--out", tmp_path / "out") == 0
    mistakes = summary(tmp_path / "out")["images"][0]["new"]["text"]
    assert mistakes in ("1 missed, 2 false", "2 missed, 3 false")  # scoring lets faint boxes vote
