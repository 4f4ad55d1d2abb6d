import json
import os
import socket
import subprocess
import sys

import numpy as np
import pytest
import torch
from torch import nn

from helpers import rowsight, write_frames
from rowsight import RowsightError, Segmenter
from rowsight.camera.bands import BANDS
from rowsight.inference.model_file import ModelFile, SegmenterMetadata
from rowsight.inference.session import Session
from rowsight.inference.settings import InferenceSettings
from rowsight.weeding.segmenter import network_input
from rowsight_training import loop
from rowsight_training.segmenter.networks.default import IndexNetwork
from rowsight_training.segmenter.starting import start_from


def train(frames, out, *options):
    return rowsight("train", "segmenter", frames, "--out", out, *options)


def test_training_learns_from_the_pretrained_backbone(frames, tmp_path, capsys):
    out = tmp_path / "beets.onnx"
    options = ["--steps", 80, "--patch-px", 128, "--bands", "nir,r", "--licence", "CC0"]
    options += ["--validation", 0.15]
    assert train(frames, out, *options) == 0
    metadata = ModelFile.load(out, SegmenterMetadata).metadata
    assert (metadata.crop, metadata.bands) == ("beets", ("R", "NIR"))
    assert metadata.scores["validation"]["frames"] == 2
    assert metadata.scores["validation"]["miou"] > 0.7
    assert metadata.scores["onnx_against_torch_levels"] <= 1
    assert list(tmp_path.iterdir()) == [out]
    capsys.readouterr()
    assert rowsight("evaluate", out, frames, "--json") == 0
    assert json.loads(capsys.readouterr().out)["frames_trained_on"] == 12


@pytest.mark.parametrize("bands", ["G", "R,G,B"])
def test_fine_tuning_may_change_the_bands_and_keeps_the_terms(frames, scene, tmp_path, bands):
    out = tmp_path / "mine.onnx"
    assert train(frames, out, "--from", "sugar-beet", "--steps", 2, "--bands", bands) == 0
    assert Segmenter.load(out).segment(rgb=scene[0]).mask.shape == scene[2].shape
    metadata = ModelFile.load(out, SegmenterMetadata).metadata
    assert (metadata.crop, metadata.input_scale) == ("sugar-beet", 0.4)
    assert "validation" not in metadata.scores  # of so few frames, all train
    assert "CC BY-SA 4.0" in metadata.training_data.licence


def test_a_close_up_red_and_nir_camera_gets_its_own_bands_and_scale(scene, tmp_path):
    rgb, nir, labels = (layer.repeat(4, axis=0).repeat(4, axis=1)[:2000, :2000] for layer in scene)
    data, out = write_frames(tmp_path / "data", [(rgb[..., 0], nir, labels)]), tmp_path / "a.onnx"
    assert train(data, out, "--from", "sugar-beet", "--steps", 1, "--patch-px", 64) == 0
    metadata = ModelFile.load(out, SegmenterMetadata).metadata
    assert metadata.bands == ("R", "NIR")
    assert 0.1 < metadata.input_scale < 0.25


@pytest.mark.parametrize("training", [False, True])
def test_a_model_file_loads_back_into_torch_unchanged(scene, training):
    model, network = (
        ModelFile.load("sugar-beet", SegmenterMetadata),
        IndexNetwork(BANDS, pretrained=False),
    )
    given = network_input([*scene[0].transpose(2, 0, 1), scene[1]], 0.5, 16)
    start_from(model, network, torch.tensor(given))
    expected = Session(model, InferenceSettings(precision="float32")).run(given)
    with torch.no_grad():
        answer = network.train(training)(torch.tensor(given)).numpy()
    assert np.abs(answer.astype(int) - expected).mean() < 0.2


def test_frames_in_another_light_get_their_own_normalisation(scene):
    network = IndexNetwork(BANDS, pretrained=False)
    bright = torch.tensor(network_input([*scene[0].transpose(2, 0, 1), scene[1]], 0.2, 16)) + 100
    network.mean[:] = 150
    start_from(ModelFile.load("sugar-beet", SegmenterMetadata), network, bright)
    assert network.mean.flatten().tolist() == [150] * 4


def test_labels_without_weeds_stop_the_run_before_it_starts(frames, tmp_path, capsys):
    assert train(frames, tmp_path / "a.onnx", "--label-map", "0=soil,other=crop") == 1
    assert "no weed" in capsys.readouterr().err


def test_two_processes_train_one_model(frames, tmp_path):
    """Under torchrun's variables, meeting on loopback."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port), "GLOO_SOCKET_IFNAME": "lo"}
    shared |= {"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2", "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-m", "rowsight", "train", "segmenter", frames, "--steps", "3"]
    command += ["--from", "sugar-beet", "--patch-px", "64", "--out", tmp_path / "a.onnx"]
    processes = [
        subprocess.Popen(
            command,
            env=os.environ | shared | {"RANK": rank, "LOCAL_RANK": rank},
            stdout=subprocess.PIPE,
        )
        for rank in "01"
    ]
    printed = [process.communicate(timeout=200)[0] for process in processes]
    assert [process.returncode for process in processes] == [0, 0]
    assert [b"Wrote" in text for text in printed] == [True, False]


class Regression(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.conv = nn.Conv2d(2, 3, 3)

    def forward(self, batch):
        return (self.conv(batch).float() - 1).square().mean()


def fit(checkpoint, stop_at=None, identity="same", **options):
    def sampler(number, rng):
        if number == stop_at:
            raise KeyboardInterrupt
        return (rng.normal(size=(2, 5, 5)).astype(np.float32),)

    limits = {"minutes": None, "steps": 10, "seed": 1} | options
    run = loop.Run(checkpoint, batch_size=2, learning_rate=0.1, **limits)
    loop.fit(objective := Regression(), sampler, run, identity)
    return objective.conv.weight


def test_a_resumed_run_ends_exactly_where_an_unbroken_one_does(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "_CHECKPOINT_EVERY_S", 0)
    with pytest.raises(KeyboardInterrupt):
        fit(tmp_path / "broken", stop_at=11)
    with pytest.raises(RowsightError, match="--resume"):
        fit(tmp_path / "broken")
    with pytest.raises(RowsightError, match="other data"):
        fit(tmp_path / "broken", identity="other", resume=True)
    resumed = fit(tmp_path / "broken", stop_at=0, resume=True)
    assert torch.equal(resumed, fit(tmp_path / "whole"))
    assert not torch.equal(resumed, fit(tmp_path / "reseeded", seed=2))


def test_a_time_budget_ends_a_run(tmp_path):
    assert not torch.equal(fit(tmp_path / "a", steps=None, minutes=0.01), Regression().conv.weight)
