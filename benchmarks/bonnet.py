"""Bonnet as its repository deploys it, to be timed as a peer."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import nn

from rowsight.inference.runtimes import RUNTIMES
from rowsight_training.segmenter.networks.bonnet import Bonnet

SIZE_WH = (512, 384)


class _Classes(nn.Module):
    def forward(self, logits: torch.Tensor) -> torch.Tensor:
        return logits.argmax(1).byte()


def exports(folder: Path) -> dict[str, Callable[[np.ndarray], np.ndarray]]:
    """For each runtime, a function from a frame to a mask of the frame's size."""
    path, example = folder / "bonnet.onnx", torch.zeros(1, 3, *SIZE_WH[::-1])
    network = Bonnet(("R", "G", "B"), pretrained=False)
    classifier = nn.Sequential(network.layers, network.head, _Classes())
    torch.onnx.export(classifier.eval(), (example,), path, dynamo=False)

    def on(runtime: str) -> Callable[[np.ndarray], np.ndarray]:
        compiled = RUNTIMES[runtime](path.read_bytes(), cv2.getNumberOfCPUs())

        def segment(rgb: np.ndarray) -> np.ndarray:
            classes = compiled(cv2.dnn.blobFromImage(rgb, 1 / 128, SIZE_WH, (128, 128, 128)))[0]
            return cv2.resize(classes, rgb.shape[1::-1], interpolation=cv2.INTER_NEAREST)

        return segment

    return {f"{runtime} float32": on(runtime) for runtime in ("onnxruntime", "openvino")}
