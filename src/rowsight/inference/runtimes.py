"""The runtimes that compile a graph in a moment, into a function from array to array."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from typing import Any

import numpy as np

from rowsight.errors import MissingExtraError, RowsightError
from rowsight.files import write_bytes
from rowsight.inference import cache

Compiled = Callable[[np.ndarray], np.ndarray]

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_OPENVINO_CACHE_BYTES = 500_000_000


def compile_onnxruntime(graph: bytes, threads: int) -> Compiled:
    return _on_provider(graph, threads, _CPU, {})


def compile_cuda(graph: bytes, threads: int) -> Compiled:
    import onnxruntime

    if _CUDA not in onnxruntime.get_available_providers():
        raise RowsightError(
            "the runtime 'cuda' needs ONNX Runtime's GPU build: "
            "pip uninstall onnxruntime, then pip install 'onnxruntime-gpu[cuda,cudnn]'"
        )
    options = {"use_tf32": "0", "cudnn_conv_algo_search": "HEURISTIC"}
    with redirect_stdout(sys.stderr):  # where it reports the libraries that it misses
        onnxruntime.preload_dlls()
        return _on_provider(graph, threads, _CUDA, options)


def _on_provider(graph: bytes, threads: int, provider: str, settings: dict[str, Any]) -> Compiled:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Workers spin between a frame's layers, and sleep between frames.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(graph, options, providers=[(provider, settings)])
    if provider not in session.get_providers():  # it has quietly taken the CPU
        raise RowsightError("ONNX Runtime found no usable GPU; check the driver, CUDA and cuDNN")
    session.disable_fallback()
    name, result = session.get_inputs()[0].name, session.get_outputs()[0].name
    return lambda given: session.run([result], {name: given})[0]


def compile_openvino(graph: bytes, threads: int) -> Compiled:
    try:
        import openvino
    except ImportError:
        raise MissingExtraError("openvino") from None

    core = openvino.Core()
    options = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_PRECISION_HINT": "f32",  # left alone, it may choose bfloat16
        "INFERENCE_NUM_THREADS": threads,
        "ENABLE_CPU_PINNING": False,  # the node's other threads need the cores too
    }
    device = [
        core.get_property("CPU", key) for key in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")
    ]
    key = hashlib.sha256(repr((openvino.__version__, device, options)).encode() + graph)
    path = cache.folder("openvino") / key.hexdigest()[:32]
    if stored := cache.read_sealed(path):  # loading takes a sixth as long as compiling
        compiled = core.import_model(stored, "CPU", options)
    else:
        compiled = core.compile_model(core.read_model(graph), "CPU", options)
        with suppress(OSError):  # as on a read-only disk
            write_bytes(path, cache.sealed(compiled.export_model().getvalue()))
            cache.trim(path.parent, _OPENVINO_CACHE_BYTES)
    request = compiled.create_infer_request()
    return lambda given: request.infer([given], share_inputs=True)[0]


RUNTIMES = {"onnxruntime": compile_onnxruntime, "openvino": compile_openvino, "cuda": compile_cuda}
