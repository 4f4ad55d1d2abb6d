"""A model is one ONNX file: a float graph, uint8 in and out, that describes itself."""

import hashlib
import json
from base64 import b64encode
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Literal, NamedTuple, TypeVar

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from pydantic import Base64Bytes, BaseModel, Field, PositiveFloat, PositiveInt

from rowsight import shipped
from rowsight.camera.bands import Band
from rowsight.errors import RowsightError
from rowsight.files import file_digest, write_bytes
from rowsight.inference import weight_storage
from rowsight.settings import validate

FORMAT_VERSION = 1
OPSET, IR_VERSION = 17, 8
MAX_MODEL_BYTES = 1_000_000_000
_METADATA_KEY = "rowsight"


class KnownAnswer(BaseModel):
    """What the float graph makes of an input. Both are uint8, stored as base64."""

    input_shape: tuple[int, ...]
    input: Base64Bytes
    output: Base64Bytes

    @classmethod
    def of(cls, given: np.ndarray, answer: np.ndarray) -> "KnownAnswer":
        return cls(
            input_shape=given.shape,
            input=b64encode(given.tobytes()),
            output=b64encode(answer.tobytes()),
        )

    @property
    def given(self) -> np.ndarray:
        return np.frombuffer(self.input, np.uint8).reshape(self.input_shape)

    def error(self, answer: np.ndarray) -> float:
        """The mean difference from the known output, in levels of 255."""
        return float(np.abs(answer.ravel().astype(int) - np.frombuffer(self.output, "u1")).mean())


class TrainingData(BaseModel):
    description: str
    licence: str
    frame_digests: tuple[str, ...] = ()


class Metadata(BaseModel):
    """What every model says of itself. docs/formats.md describes each field."""

    format_version: int = FORMAT_VERSION
    task: str
    architecture: str
    activation_ranges: dict[str, tuple[float, float]] = {}
    known_answer: KnownAnswer
    training_data: TrainingData
    scores: dict[str, Any] = {}

    @property
    def least_side_px(self) -> int:
        """Of an input. Its multiples fit the network too."""
        return getattr(self, "input_multiple", 16)


class SegmenterMetadata(Metadata):
    task: Literal["segmentation"] = "segmentation"
    crop: str
    starter: bool = False
    classes: tuple[str, ...]
    bands: tuple[Band, ...] = Field(min_length=1)
    input_scale: PositiveFloat
    input_multiple: int = Field(ge=1)
    px_per_mm: PositiveFloat | None = None
    plant_index: dict[Band, float]


class GraderMetadata(Metadata):
    task: Literal["tray grading"] = "tray grading"
    cell_px: int = Field(ge=4, le=256)
    output: Literal["cells", "label image"]
    tile_cells: int | None = Field(None, ge=1)
    input_px: int | None = Field(None, ge=16, le=4096)
    weak_below: float = Field(0, ge=0, le=1)
    min_leaf_area: float = Field(0, ge=0, le=10)

    @property
    def least_side_px(self) -> int:
        return self.input_px or self.cell_px


class FinderMetadata(Metadata):
    task: Literal["tray finding"] = "tray finding"


class GeneratorMetadata(Metadata):
    task: Literal["plant synthesis"] = "plant synthesis"
    bands: tuple[Band, ...] = Field(min_length=1)


class Level(NamedTuple):
    """One grid of a detector's output. Sizes are in the network's pixels."""

    stride: PositiveInt
    anchors_wh: tuple[tuple[PositiveFloat, PositiveFloat], ...]


class DetectorMetadata(Metadata):
    task: Literal["detection"] = "detection"
    classes: tuple[str, ...] = Field(min_length=1)
    input_scale: float = Field(ge=0.02, le=4)
    input_multiple: int = Field(ge=1, le=256)
    levels: tuple[Level, ...] = Field(min_length=1)
    min_score: float = Field(ge=0, le=1)


Kind = TypeVar("Kind", bound=Metadata, covariant=True)


@dataclass(frozen=True)
class ModelFile(Generic[Kind]):
    name: str
    graph: onnx.ModelProto
    metadata: Kind

    @classmethod
    def load(cls, model: str | Path, kind: type[Kind]) -> "ModelFile[Kind]":
        """Open a shipped model by name, or a file. The kind `Metadata` takes any task."""
        return cls.of(*read_graph(model), kind)

    @classmethod
    def of(cls, path: Path, graph: onnx.ModelProto, kind: type[Kind]) -> "ModelFile[Kind]":
        try:
            weight_storage.unpack(graph)
            entries = {entry.key: entry.value for entry in graph.metadata_props}
            content = json.loads(entries[_METADATA_KEY])
            version, task = int(content["format_version"]), content["task"]
        except (KeyError, TypeError, ValueError):
            raise RowsightError(f"{path}: damaged, or not a Rowsight model file") from None
        if version > FORMAT_VERSION:
            raise RowsightError(f"{path}: model format {version} needs a newer Rowsight")
        if kind is not Metadata and task != (wanted := kind.model_fields["task"].default):
            raise RowsightError(
                f"{path.name}: a model for {task}, where one for {wanted} is needed"
            )
        return cls(path.stem, graph, validate(kind, content, path))

    @property
    def digest(self) -> str:
        """Identifies the weights."""
        return hashlib.sha256(self.graph.graph.SerializeToString()).hexdigest()[:12]

    def save(self, path: Path) -> None:
        onnx.helper.set_model_props(self.graph, {_METADATA_KEY: self.metadata.model_dump_json()})
        is_large = self.graph.ByteSize() > weight_storage.LARGE_BYTES
        stored = weight_storage.packed(self.graph) if is_large else self.graph
        write_bytes(path, stored.SerializeToString())


def model_id(model: str | Path) -> str:
    """Its name and its file's digest, or the name alone of a mode that needs no model."""
    path = _path_of(model)
    return f"{path.stem}@{file_digest(path)}" if path.is_file() else str(model)


def _path_of(model: str | Path) -> Path:
    is_shipped = model in shipped.names(shipped.MODELS, ".onnx")
    return shipped.MODELS / f"{model}.onnx" if is_shipped else Path(model)


def read_graph(model: str | Path) -> tuple[Path, onnx.ModelProto]:
    """Any ONNX file that holds its own weights, or a shipped model by name."""
    if not (path := _path_of(model)).is_file():
        names = ", ".join(shipped.names(shipped.MODELS, ".onnx"))
        raise RowsightError(f"{model}: no such file, nor a shipped model ({names})")
    if path.suffix in (".pt", ".pth"):
        raise RowsightError(f"{path}: a torch file, which can run any code; export it to ONNX")
    if path.stat().st_size > MAX_MODEL_BYTES:
        raise RowsightError(f"{path}: over {MAX_MODEL_BYTES} bytes, too large for a model")
    try:
        graph = onnx.load_model_from_string(path.read_bytes())
    except DecodeError:
        graph = onnx.ModelProto()
    if not graph.graph.node:
        raise RowsightError(f"{path}: damaged, or not a Rowsight model file")
    if any(tensor.external_data for tensor in graph.graph.initializer):
        raise RowsightError(f"{path}: its weights are in another file; export it as one file")
    return path, graph


def is_own(graph: onnx.ModelProto) -> bool:
    return any(entry.key == _METADATA_KEY for entry in graph.metadata_props)
