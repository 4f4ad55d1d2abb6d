"""Executing an engine, with a recorded CUDA graph for each input shape."""

from functools import lru_cache, partial
from typing import Any

import numpy as np

from rowsight.inference.gpu.device import Buffer, Memory, Stream
from rowsight.inference.gpu.library import LOGGER, checked, trt
from rowsight.inference.precision import Shape

_MAX_SHAPES = 8


class Engine:
    """It gives the network's first output, and is for one thread at a time."""

    def __init__(self, plan: bytes) -> None:
        self._runtime = trt.Runtime(LOGGER)  # it must outlive its engine
        engine = checked(self._runtime.deserialize_cuda_engine(plan), "the engine does not load")
        self._pass_for = lru_cache(_MAX_SHAPES)(partial(_Pass, engine, Stream()))

    def __call__(self, given: np.ndarray) -> np.ndarray:
        return self._pass_for(given.shape).run(given)


class _Pass:
    """A recording holds addresses and a context's state, so each has its own of both."""

    def __init__(self, engine: Any, stream: Stream, shape: Shape) -> None:
        # Left alone, a context takes the memory of the largest input that the engine accepts.
        own_memory = trt.ExecutionContextAllocationStrategy.USER_MANAGED
        context = checked(engine.create_execution_context(own_memory), "no context")
        names = [engine.get_tensor_name(index) for index in range(engine.num_io_tensors)]
        names.sort(key=lambda name: engine.get_tensor_mode(name) != trt.TensorIOMode.INPUT)
        checked(context.set_input_shape(names[0], shape), f"an input of {shape} does not fit")
        size = context.update_device_memory_size_for_shapes()
        self._scratch, self._buffers = Memory(size), []
        context.set_device_memory(self._scratch.address, size)
        for name in names:
            if min(sides := tuple(context.get_tensor_shape(name))) < 0:
                raise RuntimeError(f"the size of '{name}' varies; export the model without NMS")
            self._buffers.append(Buffer(sides, trt.nptype(engine.get_tensor_dtype(name))))
            checked(context.set_tensor_address(name, self._buffers[-1].address), "no address")
        given, answer = self._buffers[:2]

        def enqueue() -> None:
            stream.upload(given)
            checked(context.execute_async_v3(stream.handle), "the engine does not run")
            stream.download(answer)

        enqueue()  # the first run at a shape prepares things that cannot be recorded
        stream.wait()
        self._context, self._replay = context, stream.record(enqueue)

    def run(self, given: np.ndarray) -> np.ndarray:
        self._buffers[0].host[...] = given
        self._replay()
        return self._buffers[1].host.copy()
