"""Which runtime, precision and threads a network gets."""

import platform
from importlib.util import find_spec
from typing import Literal

import cv2
from pydantic import Field

from rowsight.settings import Section

_MAX_DEFAULT_THREADS = 4


class InferenceSettings(Section):
    runtime: Literal["auto", "onnxruntime", "openvino", "cuda", "tensorrt"] = Field(
        "auto",
        description="`auto` is TensorRT on a Jetson with the `gpu` extra, else OpenVINO if it is "
        "installed, else ONNX Runtime on the CPU. `cuda` is ONNX Runtime on a GPU.",
    )
    precision: Literal["auto", "int8", "float16", "float32"] = Field(
        "auto",
        description="`auto` is float16 on a GPU. On a CPU it is INT8 if the model passed for it "
        "at export, else float32.",
    )
    threads: int | None = Field(
        None,
        ge=1,
        le=256,
        description="Threads for the network. One a core, up to 4, if not given.",
    )

    def chosen_runtime(self) -> str:
        """`auto` goes by what is installed, so that a GPU which fails is an error."""
        if self.runtime != "auto":
            return self.runtime
        if platform.machine() == "aarch64" and all(map(find_spec, ("tensorrt", "cuda"))):
            return "tensorrt"
        return "openvino" if find_spec("openvino") else "onnxruntime"

    def chosen_threads(self) -> int:
        return self.threads or min(cv2.getNumberOfCPUs(), _MAX_DEFAULT_THREADS)
