"""Engines on disk. One is built wherever no sound one fits the graph, TensorRT and the GPU."""

import hashlib
import logging
import re
from contextlib import suppress
from pathlib import Path

from rowsight.files import atomic
from rowsight.inference import cache
from rowsight.inference.gpu.building import build
from rowsight.inference.gpu.device import gpu_name
from rowsight.inference.gpu.engine import Engine
from rowsight.inference.gpu.library import trt
from rowsight.inference.network import Network, difference
from rowsight.inference.precision import ANY_SHAPE
from rowsight.inference.runtimes import compile_onnxruntime

FORMAT_VERSION = 1


log = logging.getLogger(__name__)


def engines_folder() -> Path:
    return cache.folder("engines")


def engine_for(network: Network, most_side_px: int) -> Engine:
    graph, sides = network.graph_for(ANY_SHAPE), (network.least_side_px, most_side_px)
    digest = hashlib.sha256(repr((FORMAT_VERSION, sides)).encode() + graph).hexdigest()[:16]
    name = f"{digest} {network.precision} TensorRT {trt.__version__} {gpu_name()}"
    path = engines_folder() / (re.sub(r"[^\w.]+", "-", name) + ".engine")
    if plan := cache.read_sealed(path):
        with suppress(RuntimeError):
            return Engine(plan)

    with atomic(path, durable=True) as draft:  # first, as the folder may not be writable
        log.warning("%s: building a TensorRT engine, which takes minutes, once", network.name)
        engine = Engine(plan := build(graph, *sides))
        expected = compile_onnxruntime(network.reference_for(network.probe.shape), 1)(network.probe)
        levels = difference(engine(network.probe), expected)
        network.judge(levels, f"its new {network.precision} engine differs from ONNX Runtime")
        draft.write_bytes(cache.sealed(plan))
    return engine
