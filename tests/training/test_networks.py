import numpy as np
import pytest
import torch
from torch.nn import functional

from helpers import bag_of, config_file, iou, rowsight, summary
from rowsight import Segmenter
from rowsight.inference.halving import halve
from rowsight.inference.model_file import ModelFile, SegmenterMetadata
from rowsight_training.onnx_weights import to_graph
from rowsight_training.segmenter.networks import segnet
from rowsight_training.segmenter.starting import start_from
from rowsight_training.segmenter.train import NETWORKS
from tensorrt_rules import objections


@pytest.mark.parametrize("name", NETWORKS)
def test_each_network_exports_with_operators_that_tensorrt_has(name):
    network = NETWORKS[name](["R", "NIR"], pretrained=False)
    network.fix_for_export()
    graph = to_graph(network, np.zeros((1, 2, 32, 32), np.uint8))
    assert list(objections(graph)) == []
    if name != "segnet":
        halve(graph.graph)
        assert list(objections(graph)) == []


@pytest.mark.parametrize(("name", "millions"), [("bonnet", 1.04), ("unet", 31.0), ("segnet", 29.4)])
def test_the_networks_have_their_published_size(name, millions):
    with torch.device("meta"):
        weights = NETWORKS[name](["R", "G", "B"], pretrained=False).parameters()
    assert sum(weight.numel() for weight in weights) / 1e6 == pytest.approx(millions, rel=0.01)


def test_segnet_unpools_to_where_the_maxima_stood():
    first, second = torch.randn(2, 1, 3, 8, 6, generator=torch.Generator().manual_seed(0))
    pooled, indices = functional.max_pool2d(first, 2, return_indices=True)
    own, switches = segnet.pool(first)
    values = second[..., :4, :3]
    assert torch.equal(own, pooled)
    assert torch.equal(segnet.unpool(values, switches), functional.max_unpool2d(values, indices, 2))


@pytest.fixture(scope="module")
def bonnet(frames, tmp_path_factory):
    out = tmp_path_factory.mktemp("bonnet") / "bonnet.onnx"
    options = ["--network", "bonnet", "--steps", 80, "--crop", "sugar-beet", "--scale", 0.25]
    assert rowsight("train", "segmenter", frames, "--out", out, "--patch-px", 45, *options) == 0
    return out


def test_a_published_network_learns_loads_back_and_drives_the_pipeline(
    bonnet, frames, scene, drive, tmp_path, capsys
):
    rgb, nir, labels = scene
    plants = Segmenter.load(bonnet).segment(rgb, nir).mask > 0
    assert iou(plants, labels > 0) > 0.5

    model = ModelFile.load(bonnet, SegmenterMetadata)
    network = NETWORKS["bonnet"](model.metadata.bands, pretrained=False)
    card = model.metadata.known_answer.given.copy()
    start_from(model, network, torch.tensor(card))
    assert model.metadata.known_answer.error(network(torch.tensor(card)).numpy()) < 0.2

    config = config_file(tmp_path, model=str(bonnet), acknowledge_model=None)
    bag = bag_of(drive, tmp_path / "bag")
    assert rowsight("replay", bag, "--config", config, "--out", tmp_path / "out") == 0
    assert summary(tmp_path / "out")["mapped"] == 12

    again = ["train", "segmenter", frames, "--out", tmp_path / "a.onnx", "--from", bonnet]
    assert rowsight(*again, "--network", "unet") == 1
    assert "cannot train a 'bonnet' as 'unet'" in capsys.readouterr().err
    assert rowsight(*again, "--bands", "G") == 1
    assert "cannot change its bands" in capsys.readouterr().err
