"""A user's own ONNX export of YOLOv5 or of an Ultralytics model, run as it is."""

import ast
from pathlib import Path

import numpy as np
import onnx

from rowsight.errors import RowsightError
from rowsight.inference.network import AS_EXPORTED, Network
from rowsight.inference.precision import with_input_shape
from rowsight.inference.session import Runner
from rowsight.inference.settings import InferenceSettings
from rowsight.orchard.box_models import best_of
from rowsight.orchard.boxes import Detections

_USUAL_PX, _MAX_PX = 640, 8192
_STRIDES = [(8, 16, 32), (8, 16, 32, 64), (4, 8, 16, 32)]
_FLOATS = (onnx.TensorProto.FLOAT, onnx.TensorProto.FLOAT16)


class YoloExport:
    """An image is fitted into the export's own size, and cut at the makers' own defaults."""

    overview_from_px = np.inf
    min_score = 0.25
    votes = False
    trained_on: frozenset[str] = frozenset()

    def __init__(self, path: Path, graph: onnx.ModelProto, settings: InferenceSettings) -> None:
        self.name, self._path = path.stem, path
        notes = {entry.key: entry.value for entry in graph.metadata_props}
        constants = {tensor.name for tensor in graph.graph.initializer}
        inputs = [i.type.tensor_type for i in graph.graph.input if i.name not in constants]
        shape = [d.dim_value for d in inputs[0].shape.dim] if len(inputs) == 1 else []
        if len(shape) != 4 or shape[1] not in (0, 3) or inputs[0].elem_type not in _FLOATS:
            raise RowsightError(f"{path}: not a Rowsight model, nor a YOLO export of RGB images")
        if (task := notes.get("task", "detect")) not in ("detect", "segment", "pose"):
            raise RowsightError(f"{path}: an export for '{task}', which gives no upright boxes")
        if settings.precision in ("int8", "float16"):
            raise RowsightError(
                f"{path}: an export runs as it is; export it in {settings.precision.upper()}, "
                "and leave the precision at auto"
            )
        try:
            names = ast.literal_eval(notes.get("names", "[]"))
            names = [names[key] for key in sorted(names)] if isinstance(names, dict) else names
            self.classes = tuple(map(str, names))
            height, width = ast.literal_eval(notes.get("imgsz", repr([_USUAL_PX] * 2)))
            self.tile_wh = (shape[3] or int(width), shape[2] or int(height))
        except (ValueError, SyntaxError, TypeError):
            raise RowsightError(f"{path}: its 'names' or 'imgsz' cannot be read") from None
        if not 32 <= min(self.tile_wh) <= max(self.tile_wh) <= _MAX_PX:
            raise RowsightError(f"{path}: its input must be 32 to {_MAX_PX} px a side")
        self._shape = (shape[0] or 1, 3, *self.tile_wh[::-1])
        self._dtype = onnx.helper.tensor_dtype_to_np_dtype(inputs[0].elem_type)
        fixed = with_input_shape(graph, self._shape).SerializeToString()
        probe = np.random.default_rng(0).random(self._shape).astype(self._dtype)
        network = Network(self.name, AS_EXPORTED, lambda _: fixed, lambda _: fixed, probe, 1)
        self.runner = Runner(network, settings)
        self._learn_layout(self.runner.run(probe).shape)

    def scale_for(self, size_wh: tuple[int, int]) -> float:
        return min(self.tile_wh[0] / size_wh[0], self.tile_wh[1] / size_wh[1])

    def input_wh(self, size_wh: tuple[int, int]) -> tuple[int, int]:
        return self.tile_wh

    def propose(self, planes: np.ndarray, min_score: float) -> Detections:
        given = np.divide(np.broadcast_to(planes, self._shape), 255, dtype=np.float32)
        output = self.runner.run(given.astype(self._dtype, copy=False))[0]
        output, least = output.astype(np.float32, copy=False), max(min_score, 1e-6)
        if self._layout == "finished":
            rows = output[best_of(output[:, 4], least)]
            if not np.isin(rows[:, 5], range(len(self.classes))).all():
                raise RowsightError(f"{self._path}: its boxes are not of the classes that it names")
            return Detections(rows[:, :4], rows[:, 4], rows[:, 5].astype(int))
        count = len(self.classes)
        if self._layout == "anchors":
            rows = output[best_of(output[:, 4], least)]
            chances = rows[:, 5 : 5 + count] * rows[:, 4:5]
        else:
            rows = output.T[best_of(output[4 : 4 + count].max(axis=0), least)]
            chances = rows[:, 4 : 4 + count]
        xyxy = np.hstack([rows[:, :2] - rows[:, 2:4] / 2, rows[:, :2] + rows[:, 2:4] / 2])
        found = Detections(xyxy, chances.max(axis=1), chances.argmax(axis=1))
        return found[found.scores >= least]

    def _learn_layout(self, shape: tuple[int, ...]) -> None:
        """The output's shape tells: a row for each anchor, a column for each cell, or boxes."""
        width, height = self.tile_wh
        cells = [sum(-(-width // s) * -(-height // s) for s in strides) for strides in _STRIDES]
        _, rows, columns = shape if len(shape) == 3 else (0, 0, 0)
        if columns in cells and rows > 4:
            self._layout, room, self.max_overlap = "cells", rows - 4, 0.7
        elif rows / 3 in cells and columns > 5:
            self._layout, room, self.max_overlap = "anchors", columns - 5, 0.45
        elif columns >= 6 and self.classes:
            self._layout, room, self.max_overlap = "finished", len(self.classes), 1.0
        else:
            room = 0
        self.classes = self.classes or tuple(map(str, range(room)))
        if not 0 < len(self.classes) <= room:
            raise RowsightError(f"{self._path}: an output of {shape} is not that of a YOLO export")
