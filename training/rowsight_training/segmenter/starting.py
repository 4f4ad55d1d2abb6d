"""Starting a segmenter's training from a model file."""

import torch

from rowsight.errors import RowsightError
from rowsight.inference.model_file import ModelFile, SegmenterMetadata
from rowsight_training.onnx_weights import load_folded, weights_of
from rowsight_training.segmenter.networks.base import SegmenterNetwork
from rowsight_training.segmenter.networks.default import IndexNetwork

_FAMILIAR_LEVELS = (0.2, 1.0)  # of a normalised band; the model's own frames gave 0.5


def start_from(
    source: ModelFile[SegmenterMetadata], network: SegmenterNetwork, patches: torch.Tensor
) -> None:
    """Load a model file's weights. A band that it lacks starts with no influence."""
    weights, own, known = weights_of(source.graph), network.state_dict(), source.metadata
    if isinstance(network, IndexNetwork):
        for name, axis in (("mean", 0), ("gain", 0), ("stem.0.weight", 1)):
            by_band = dict(zip(known.bands, weights[name].unbind(axis), strict=True))
            fresh = zip(network.bands, (own[name] * (axis == 0)).unbind(axis), strict=True)
            weights[name] = torch.stack([by_band.get(band, new) for band, new in fresh], axis)
        if known.plant_index.keys() == set(network.index_bands):
            network.plant_index = known.plant_index
    elif known.bands != network.bands:
        raise RowsightError(f"{source.name}: a '{known.architecture}' cannot change its bands")
    if _is_another_light(weights, patches):
        weights |= {"mean": own["mean"].clone(), "gain": own["gain"].clone()}
    network.mean.copy_(weights["mean"])
    network.fix_for_export()
    load_folded(network, weights, patches)


def _is_another_light(weights: dict[str, torch.Tensor], patches: torch.Tensor) -> bool:
    """Under the old normalisation, such frames give activations that INT8 cannot hold."""
    normalised = (patches.float() - weights["mean"]) * weights["gain"]
    levels = normalised.square().mean(dim=(0, 2, 3)).sqrt()
    return bool((levels != levels.clamp(*_FAMILIAR_LEVELS)).any())
