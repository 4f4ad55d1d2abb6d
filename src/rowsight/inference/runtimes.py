"""Each runtime compiles a graph into a function from array to array."""

from collections.abc import Callable

import numpy as np

from rowsight.errors import MissingExtraError

Compiled = Callable[[np.ndarray], np.ndarray]


def compile_onnxruntime(graph: bytes, threads: int) -> Compiled:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Workers spin between a frame's layers, and sleep between frames.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    session.disable_fallback()
    name = session.get_inputs()[0].name
    return lambda given: session.run(None, {name: given})[0]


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
    request = core.compile_model(core.read_model(graph), "CPU", options).create_infer_request()
    return lambda given: request.infer([given], share_inputs=True)[0]


RUNTIMES = {"onnxruntime": compile_onnxruntime, "openvino": compile_openvino}
