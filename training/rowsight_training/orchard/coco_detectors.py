"""Detectors trained on COCO, which know an apple: Mask R-CNN, and those on a model hub."""

import numpy as np
import torch
from torchvision.models.detection import MaskRCNN_ResNet50_FPN_Weights, maskrcnn_resnet50_fpn

from rowsight.errors import MissingExtraError, RowsightError
from rowsight.orchard.boxes import Detections

MASK_RCNN = "mask-rcnn"
_USUAL_SIDE_PX = 800
_DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


class MaskRcnn:
    """torchvision's, with a ResNet-50 FPN, as published."""

    def __init__(self, weights: MaskRCNN_ResNet50_FPN_Weights | None, side_px: int) -> None:
        self.side_px = side_px
        self.classes = tuple(MaskRCNN_ResNet50_FPN_Weights.COCO_V1.meta["categories"])
        try:
            network = maskrcnn_resnet50_fpn(
                weights=weights, weights_backbone=None, min_size=side_px, max_size=_longest(side_px)
            )
        except OSError as error:
            raise RowsightError(f"cannot download Mask R-CNN's weights: {error}") from None
        network.roi_heads.mask_predictor = None  # only boxes are needed
        network.roi_heads.detections_per_img = 1000
        self._network = network.to(_DEVICE).eval()

    @torch.no_grad()
    def __call__(self, rgb: np.ndarray) -> Detections:
        (found,) = self._network([torch.tensor(rgb, device=_DEVICE).permute(2, 0, 1) / 255])
        return _detections(found)


class HubDetector:
    """Any detector of the `transformers` library, such as DETR, by its hub id or folder."""

    def __init__(self, name: str, side_px: int) -> None:
        self.side_px = side_px
        try:
            from transformers import AutoImageProcessor, AutoModelForObjectDetection
            from transformers.utils import logging
        except ImportError:
            raise MissingExtraError("synthesis") from None
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        try:
            self._processor = AutoImageProcessor.from_pretrained(name, trust_remote_code=False)
            network = AutoModelForObjectDetection.from_pretrained(
                name, use_safetensors=True, trust_remote_code=False
            )
        except (OSError, ValueError) as error:
            cause = str(error).splitlines()[0]
            raise RowsightError(
                f"{name}: not a model file, nor a hub's detector: {cause}"
            ) from None
        if self._processor.size.get("shortest_edge"):  # others have one fixed size
            self._processor.size = {"shortest_edge": side_px, "longest_edge": _longest(side_px)}
        self._network = network.to(_DEVICE).eval()
        names = network.config.id2label
        self.classes = tuple(names.get(index, "") for index in range(max(names) + 1))

    @torch.no_grad()
    def __call__(self, rgb: np.ndarray) -> Detections:
        given = self._processor(rgb, input_data_format="channels_last", return_tensors="pt")
        outputs = self._network(**given.to(_DEVICE))
        (found,) = self._processor.post_process_object_detection(outputs, 0, [rgb.shape[:2]])
        return _detections(found)


def load(name: str, side_px: int | None) -> MaskRcnn | HubDetector:
    if name == MASK_RCNN:
        return MaskRcnn(MaskRCNN_ResNet50_FPN_Weights.COCO_V1, side_px or _USUAL_SIDE_PX)
    return HubDetector(name, side_px or _USUAL_SIDE_PX)


def _longest(side_px: int) -> int:
    return side_px * 5 // 3


def _detections(found: dict[str, torch.Tensor]) -> Detections:
    return Detections(*(found[key].cpu().numpy() for key in ("boxes", "scores", "labels")))
