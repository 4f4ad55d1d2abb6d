"""Stand-ins for TensorRT 11 and CUDA, where there is no GPU. ONNX Runtime does the arithmetic.

They have only what Rowsight may use, and fail as the real ones do.
"""

import ctypes
import enum
import json
from types import SimpleNamespace as Namespace

import numpy as np
import onnx

from rowsight.inference.runtimes import compile_onnxruntime

Status = enum.IntEnum("Status", "cudaSuccess cudaErrorNoDevice", start=0)
OK = Status.cudaSuccess


class Cuda:
    cudaError_t, cudaHostAllocDefault, cudaStreamNonBlocking = Status, 0, 1
    cudaStreamCaptureMode = Namespace(cudaStreamCaptureModeThreadLocal=1)
    cudaMemcpyKind = Namespace(cudaMemcpyDefault=4)

    def __init__(self):
        self.name, self.memory, self.queue = b"Orin", {}, []

    def cudaGetDevice(self):
        return OK if self.name else Status.cudaErrorNoDevice, 0

    def cudaGetDeviceProperties(self, _):
        return OK, Namespace(name=self.name, major=8, minor=7)

    def cudaMalloc(self, size, _flags=0):
        block = np.full(size, 77, np.uint8)
        self.memory[block.ctypes.data] = block
        return OK, block.ctypes.data

    cudaHostAlloc = cudaMalloc

    def cudaFree(self, address):
        del self.memory[address]

    cudaFreeHost = cudaFree

    def cudaMemcpyAsync(self, to, source, size, _kind, _stream):
        self.queue.append(lambda: ctypes.memmove(to, source, size))
        return [OK]

    def cudaStreamSynchronize(self, _):
        while self.queue:
            self.queue.pop(0)()
        return [OK]

    def cudaStreamEndCapture(self, _):
        recorded, self.queue = self.queue, []
        return OK, recorded

    def cudaGraphLaunch(self, recorded, _):
        self.queue += recorded
        return [OK]

    def cudaGraphInstantiate(self, recorded, _):
        return OK, recorded

    def _succeed(self, *_):
        return OK, 1

    cudaStreamCreateWithFlags = cudaStreamDestroy = cudaStreamBeginCapture = _succeed
    cudaGraphDestroy = cudaGraphExecDestroy = _succeed


class TensorRT:
    __version__ = "11.0.0"
    NetworkDefinitionCreationFlag = Namespace(STRONGLY_TYPED=1)
    BuilderFlag = Namespace(TF32=0)
    ExecutionContextAllocationStrategy = Namespace(USER_MANAGED=2)
    TensorIOMode = Namespace(INPUT="input")
    ILogger = type("ILogger", (), {})
    nptype = staticmethod(onnx.helper.tensor_dtype_to_np_dtype)

    def __init__(self, cuda):
        self.cuda = cuda

    def Builder(self, _):
        def create_network(flags):
            assert flags == 1 << self.NetworkDefinitionCreationFlag.STRONGLY_TYPED
            return Namespace()

        profile = Namespace(bounds=None)
        profile.set_shape = lambda _, least, usual, most: vars(profile).update(bounds=[least, most])
        calls = ("clear_flag", "add_optimization_profile")
        return Namespace(
            create_network=create_network,
            create_builder_config=lambda: Namespace(**dict.fromkeys(calls, lambda *_: None)),
            create_optimization_profile=lambda: profile,
            build_serialized_network=lambda network, _: b"\n".join(
                [self._maker(), json.dumps(profile.bounds).encode(), network.graph]
            ),
        )

    def OnnxParser(self, network, _):
        def parse(graph):
            given = onnx.load_model_from_string(graph).graph.input[0]
            shape = [side.dim_value or -1 for side in given.type.tensor_type.shape.dim]
            network.graph = graph
            network.get_input = lambda _: Namespace(name=given.name, shape=shape)
            return True

        return Namespace(parse=parse)

    def Runtime(self, _):
        def deserialize(plan):
            maker, bounds, graph = plan.split(b"\n", 2)
            return Engine(self.cuda, graph, json.loads(bounds)) if maker == self._maker() else None

        return Namespace(deserialize_cuda_engine=deserialize)

    def _maker(self):
        return self.__version__.encode() + self.cuda.name


class Engine:
    num_io_tensors = 2

    def __init__(self, cuda, graph, bounds):
        self.cuda, self.bounds, self.run = cuda, bounds, compile_onnxruntime(graph, 1)
        ends = onnx.load_model_from_string(graph).graph
        self.types = {"input": ends.input[0], "output": ends.output[0]}
        self.get_tensor_name = list(self.types).__getitem__
        self.get_tensor_mode = str

    def get_tensor_dtype(self, name):
        return self.types[name].type.tensor_type.elem_type

    def create_execution_context(self, _):
        return Context(self)


class Context:
    def __init__(self, engine):
        self.engine, self.tensors = engine, {}

    def set_input_shape(self, name, shape):
        least, most = self.engine.bounds or (shape, shape)
        given = np.zeros(shape, TensorRT.nptype(self.engine.get_tensor_dtype(name)))
        self.tensors = {"input": given, "output": self.engine.run(given)}
        return np.array_equal(np.clip(shape, least, most), shape)

    def update_device_memory_size_for_shapes(self):
        return 0

    def set_device_memory(self, address, _):
        assert address in self.engine.cuda.memory

    def get_tensor_shape(self, name):
        return self.tensors[name].shape

    def set_tensor_address(self, name, address):
        like = self.tensors[name]
        self.tensors[name] = self.engine.cuda.memory[address].view(like.dtype).reshape(like.shape)
        return True

    def execute_async_v3(self, _):
        given, answer = self.tensors.values()
        self.engine.cuda.queue.append(lambda: np.copyto(answer, self.engine.run(given)))
        return True
