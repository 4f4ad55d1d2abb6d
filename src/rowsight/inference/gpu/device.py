"""The GPU, through CUDA's runtime API: its memory, a stream, and recorded work."""

import ctypes
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rowsight.errors import MissingExtraError, RowsightError

try:
    from cuda.bindings import runtime as cuda
except ImportError:
    raise MissingExtraError("gpu") from None


def _call(function: Any, *arguments: object) -> Any:
    status, *results = function(*arguments)
    if status != cuda.cudaError_t.cudaSuccess:
        raise RowsightError(f"CUDA's {function.__name__} failed with {status.name}")
    return results[0] if results else None


def gpu_name() -> str:
    try:
        gpu = _call(cuda.cudaGetDeviceProperties, _call(cuda.cudaGetDevice))
    except (RowsightError, RuntimeError) as error:  # the latter, without a driver
        raise RowsightError(
            f"no usable GPU ({error}); a container needs `--runtime nvidia`"
        ) from None
    return f"{gpu.name.decode()} sm{gpu.major}{gpu.minor}"


def free_bytes() -> int:
    return _call(cuda.cudaMemGetInfo)


class Memory:
    """On the GPU, for as long as this object lives."""

    def __init__(self, size: int) -> None:
        self.address: int = _call(cuda.cudaMalloc, max(size, 1))
        weakref.finalize(self, cuda.cudaFree, self.address)


class Buffer(Memory):
    """With a twin `host` in pinned memory, which must not outlive it."""

    def __init__(self, shape: Sequence[int], dtype: type) -> None:
        size = int(np.prod(shape)) * np.dtype(dtype).itemsize
        super().__init__(size)
        pinned = _call(cuda.cudaHostAlloc, size, cuda.cudaHostAllocDefault)
        weakref.finalize(self, cuda.cudaFreeHost, pinned)
        raw = (ctypes.c_char * size).from_address(pinned)
        self.host: np.ndarray = np.frombuffer(raw, dtype).reshape(shape)


class Stream:
    def __init__(self) -> None:
        self._stream = _call(cuda.cudaStreamCreateWithFlags, cuda.cudaStreamNonBlocking)
        weakref.finalize(self, cuda.cudaStreamDestroy, self._stream)
        self.handle = int(self._stream)

    def upload(self, buffer: Buffer) -> None:
        self._copy(buffer.address, buffer.host.ctypes.data, buffer.host.nbytes)

    def download(self, buffer: Buffer) -> None:
        self._copy(buffer.host.ctypes.data, buffer.address, buffer.host.nbytes)

    def wait(self) -> None:
        _call(cuda.cudaStreamSynchronize, self._stream)

    def record(self, enqueue: Callable[[], None]) -> Callable[[], None]:
        """A function that does all that `enqueue` puts on this stream, in one launch."""
        mode = cuda.cudaStreamCaptureMode.cudaStreamCaptureModeThreadLocal
        _call(cuda.cudaStreamBeginCapture, self._stream, mode)
        try:
            enqueue()
        finally:
            graph = _call(cuda.cudaStreamEndCapture, self._stream)
        executable = _call(cuda.cudaGraphInstantiate, graph, 0)
        _call(cuda.cudaGraphDestroy, graph)

        def replay() -> None:
            _call(cuda.cudaGraphLaunch, executable, self._stream)
            self.wait()

        weakref.finalize(replay, cuda.cudaGraphExecDestroy, executable)
        return replay

    def _copy(self, to: int, source: int, size: int) -> None:
        by_address = cuda.cudaMemcpyKind.cudaMemcpyDefault
        _call(cuda.cudaMemcpyAsync, to, source, size, by_address, self._stream)
