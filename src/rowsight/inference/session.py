"""Running a model file on a runtime."""

import threading
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import Literal

import cv2
import numpy as np
from pydantic import Field

from rowsight.errors import RowsightError
from rowsight.inference.model_file import ModelFile
from rowsight.inference.precision import ANY_SHAPE, Precision, derive
from rowsight.inference.runtimes import RUNTIMES, Compiled
from rowsight.settings import Section

_MAX_DEFAULT_THREADS = 4
_MAX_SHAPES = 8  # each takes about a second to compile
_KNOWN_ANSWER_LEVELS = {"float32": 0.5, "int8": 8.0}


class InferenceSettings(Section):
    runtime: Literal["auto", "onnxruntime", "openvino"] = Field(
        "auto", description="`auto` is OpenVINO if it is installed, else ONNX Runtime."
    )
    precision: Literal["auto", "int8", "float32"] = Field(
        "auto", description="`auto` is INT8 if the model passed for it at export, else float32."
    )
    threads: int | None = Field(
        None,
        ge=1,
        le=256,
        description="Threads for the network. One a core, up to 4, if not given.",
    )


class Runner:
    """Runs the graph that `graph_for` gives for an input's shape.

    The first few shapes get a graph each, which runs fastest. Any others share one.
    """

    def __init__(
        self,
        name: str,
        graph_for: Callable[[tuple[int, ...]], bytes],
        precision: str,
        settings: InferenceSettings,
    ) -> None:
        self._name, self._graph_for, self.precision = name, graph_for, precision
        self.runtime = "openvino" if find_spec("openvino") else "onnxruntime"
        if settings.runtime != "auto":
            self.runtime = settings.runtime
        self._threads = settings.threads or min(cv2.getNumberOfCPUs(), _MAX_DEFAULT_THREADS)
        self._compiled: dict[tuple[int, ...], Compiled] = {}
        self._lock = threading.Lock()

    def __str__(self) -> str:
        return f"{self.runtime} {self.precision}"

    def run(self, given: np.ndarray) -> np.ndarray:
        with self._lock:
            is_usual = given.shape in self._compiled or len(self._compiled) < _MAX_SHAPES
            shape = given.shape if is_usual else ANY_SHAPE
            if shape not in self._compiled:
                self._compiled[shape] = self._compile(shape)
            return self._compiled[shape](given)

    def _compile(self, shape: tuple[int, ...]) -> Compiled:
        try:
            return RUNTIMES[self.runtime](self._graph_for(shape), self._threads)
        except RowsightError:
            raise
        except Exception as error:  # the runtimes' own errors share no narrower base
            cause = " ".join(str(error).split())
            raise RowsightError(f"{self._name}: {self} cannot run it: {cause}") from error


class Session(Runner):
    """Runs a model on inputs of any size, after checking that it gives its known answer."""

    def __init__(self, model: ModelFile, settings: InferenceSettings) -> None:
        precision: Precision = "int8" if model.metadata.activation_ranges else "float32"
        if settings.precision != "auto":
            precision = settings.precision
        super().__init__(model.name, partial(derive, model, precision), precision, settings)

        known = model.metadata.known_answer
        error = known.error(self._compile(known.input_shape)(known.given.copy()))
        if error > _KNOWN_ANSWER_LEVELS[precision]:
            raise RowsightError(
                f"{model.name}: {self} misses the model's known answer by {error:.1f} levels; "
                "the file is damaged or the runtime is faulty"
            )
