"""The GPU runtimes: on a real GPU where there is one with TensorRT, and else on stand-ins."""

import gc
import importlib
import json
import os
import subprocess
import sys
from functools import cache
from types import SimpleNamespace

import numpy as np
import onnx
import onnxruntime
import pytest

import fake_gpu
from helpers import config_file, iou, rowsight
from rowsight import Detector, RowsightError, Segmenter, shipped
from rowsight.inference.model_file import Metadata, ModelFile, SegmenterMetadata
from rowsight.inference.precision import ANY_SHAPE, derive, precisions_for
from rowsight.inference.session import Session
from rowsight.inference.settings import InferenceSettings
from tensorrt_rules import objections

MODELS = shipped.names(shipped.MODELS, ".onnx")
HAS_CUDA = "CUDAExecutionProvider" in onnxruntime.get_available_providers()
GPU_PACKAGE = "rowsight.inference.gpu"


@cache
def has_tensorrt():
    look = f"from {GPU_PACKAGE}.cache import gpu_name; gpu_name()"
    return subprocess.run([sys.executable, "-c", look], capture_output=True).returncode == 0


@pytest.fixture
def gpu(monkeypatch, tmp_path):
    """`built` lists the graphs that TensorRT was given."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    if not has_tensorrt():
        bindings = SimpleNamespace(runtime=fake_gpu.Cuda())
        monkeypatch.setitem(sys.modules, "cuda.bindings", bindings)
        monkeypatch.setitem(sys.modules, "tensorrt", fake_gpu.TensorRT(bindings.runtime))
    engines, built = importlib.import_module(f"{GPU_PACKAGE}.cache"), []
    build = engines.build
    monkeypatch.setattr(engines, "build", lambda *given: built.append(given[0]) or build(*given))
    yield SimpleNamespace(
        engines=engines, built=built, files=lambda: sorted(engines.engines_folder().iterdir())
    )
    for name in [name for name in sys.modules if name.startswith(GPU_PACKAGE)]:
        del sys.modules[name]


def carrot(**settings):
    return Segmenter.load("carrot", runtime="tensorrt", **settings)


@pytest.mark.parametrize("name", MODELS)
def test_tensorrts_parser_documents_all_that_a_shipped_model_needs(name):
    model = ModelFile.load(name, Metadata)
    for precision in precisions_for(model, "tensorrt"):
        graph = onnx.load_model_from_string(derive(model, "tensorrt", precision, ANY_SHAPE))
        assert list(objections(graph)) == []


def test_those_rules_refuse_the_cpus_int8_graph():
    graph = derive(ModelFile.load("carrot", Metadata), "openvino", "int8", ANY_SHAPE)
    found = set(objections(onnx.load_model_from_string(graph)))
    assert {"a zero point", "DequantizeLinear of UINT8", "DequantizeLinear of INT32"} <= found


@pytest.mark.parametrize(
    ("runtime", "precision", "agreement"),
    [
        ("tensorrt", "float32", 0.998),
        ("tensorrt", "float16", 0.99),
        ("tensorrt", "int8", 0.94),
        ("cuda", "float32", 0.998),
        ("cuda", "float16", 0.99),
    ],
)
def test_a_gpu_gives_the_float_mask(gpu, scene, runtime, precision, agreement):
    if runtime == "cuda" and not HAS_CUDA:
        pytest.skip("needs onnxruntime-gpu and a GPU")
    reference = Segmenter.load("sugar-beet", runtime="onnxruntime", precision="float32")
    tested = Segmenter.load("sugar-beet", runtime=runtime, precision=precision)
    assert tested.runtime == f"{runtime} {precision}"
    expected, result = (segmenter.segment(*scene[:2]) for segmenter in (reference, tested))
    tested.segment(scene[0][::-1], scene[1][::-1])
    assert min(iou(result.mask == kind, expected.mask == kind) for kind in (1, 2)) > agreement


def test_one_engine_serves_many_shapes_and_a_second_the_very_large(gpu):
    model, rng = ModelFile.load("carrot", SegmenterMetadata), np.random.default_rng(0)
    tested, reference = (
        Session(model, InferenceSettings(runtime=runtime, precision="float32"))
        for runtime in ("tensorrt", "onnxruntime")
    )
    sizes = [(16, 16 * n) for n in (*range(1, 11), 1, 128)]
    for count, some in ((1, sizes), (2, [(2064, 32)])):
        for size in some:
            given = rng.integers(256, size=(1, 2, *size), dtype=np.uint8)
            assert np.abs(tested.run(given).astype(int) - reference.run(given)).max() <= 1
        assert len(gpu.built) == count


@pytest.mark.parametrize("absent", ["tensorrt", "cuda.bindings", "the GPU", "the provider"])
def test_a_gpu_runtime_that_is_absent_is_an_error_and_never_the_cpu(absent):
    """Row 14. Each in a new process that can see no GPU."""
    prepare, runtime, cause = {
        "tensorrt": ("sys.modules['tensorrt'] = None", "tensorrt", "needs TensorRT"),
        "cuda.bindings": ("sys.modules['cuda.bindings'] = None", "tensorrt", r"'.[gpu]'"),
        "the GPU": ("bindings.runtime.name = b''", "tensorrt", "no usable GPU"),
        "the provider": (
            "import onnxruntime as ort; ort.get_available_providers = ort.get_all_providers",
            "cuda",
            "GPU",
        ),
    }[absent]
    script = f"""
import sys, types, fake_gpu, helpers
sys.modules["cuda.bindings"] = bindings = types.SimpleNamespace(runtime=fake_gpu.Cuda())
sys.modules["tensorrt"] = fake_gpu.TensorRT(bindings.runtime)
{prepare}
sys.exit(helpers.rowsight("detect", "any.jpg", "--json", "--runtime", "{runtime}"))
"""
    hidden = {"CUDA_VISIBLE_DEVICES": "", "PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", script]
    run = subprocess.run(command, env=os.environ | hidden, capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (1, "")
    assert cause in run.stderr.splitlines()[-1]


@pytest.mark.parametrize("change", ["version", "GPU", "cut short", "one bit", "unloadable"])
def test_an_engine_that_does_not_fit_is_rebuilt(gpu, monkeypatch, change):
    """Row 15."""
    carrot(), carrot()
    assert len(gpu.built) == 1
    (path,), engines = gpu.files(), gpu.engines
    stored = path.read_bytes()
    if change == "version":
        monkeypatch.setattr(engines.trt, "__version__", "10.3.0")
    elif change == "GPU":
        monkeypatch.setattr(engines, "gpu_name", lambda: "Thor sm110")
    elif change == "unloadable":
        foreign = b"made\nnull\nelsewhere"
        path.write_bytes(engines.hashlib.sha256(foreign).digest() + foreign)
    else:
        flipped = bytes([stored[-1] ^ 1]) * (change == "one bit")
        path.write_bytes(stored[:-1] + flipped)
    carrot(), carrot()
    assert len(gpu.built) == 2


def test_fp16_is_in_the_graphs_own_types_or_an_error(gpu):
    """Row 16."""
    assert carrot().runtime == "tensorrt float16"
    graph = onnx.load_model_from_string(gpu.built[0]).graph
    types = {tensor.name: tensor.data_type for tensor in graph.initializer}
    weights = {types[node.input[1]] for node in graph.node if node.op_type == "Conv"}
    assert weights == {onnx.TensorProto.FLOAT16}
    for runtime, precision in (("onnxruntime", "float16"), ("cuda", "int8")):
        with pytest.raises(RowsightError, match=f"{runtime} has no {precision}"):
            Segmenter.load("carrot", runtime=runtime, precision=precision)


def test_a_new_engine_that_disagrees_with_onnx_runtime_is_not_kept(gpu, monkeypatch):
    build, model = gpu.engines.build, ModelFile.load("carrot", SegmenterMetadata)
    [head] = [t for t in model.graph.graph.initializer if t.name == "head.weight"]
    head.CopyFrom(onnx.numpy_helper.from_array(-onnx.numpy_helper.to_array(head), head.name))
    wrong = derive(model, "tensorrt", "float16", ANY_SHAPE)
    monkeypatch.setattr(gpu.engines, "build", lambda _, *sides: build(wrong, *sides))
    with pytest.raises(RowsightError, match="differs from ONNX Runtime"):
        carrot()
    assert gpu.files() == []


def test_engine_builds_all_that_a_later_start_needs(gpu, tmp_path, capsys):
    export = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["" : 17]>
        yolo (float[1, 3, 32, 32] images) => (float[1, 6, 21] boxes) {
            shape = Constant <value = int64[3] {1, 6, 512}> ()
            start = Constant <value = int64[1] {0}> ()
            end = Constant <value = int64[1] {21}> ()
            axis = Constant <value = int64[1] {2}> ()
            flat = Reshape(images, shape)
            boxes = Slice(flat, start, end, axis)
        }""")
    onnx.save(export, tmp_path / "yolo.onnx")
    config = config_file(tmp_path, inference={"precision": "int8"})
    sources = [["seedling"], ["tray-finder"], [tmp_path / "yolo.onnx"], ["--config", config]]
    for source in sources * 2:
        assert rowsight("engine", *source) == 0
    assert "sugar-beet is ready, on tensorrt int8" in capsys.readouterr().out
    detector = Detector.load(tmp_path / "yolo.onnx", runtime="tensorrt")
    assert len(detector.detect(np.zeros((32, 32, 3), np.uint8))) == 0
    assert len(gpu.built) == len(gpu.files()) == 4


def test_a_model_gives_its_gpu_memory_back(gpu, scene):
    if has_tensorrt():
        pytest.skip("only the stand-in counts each block")
    carrot().segment(*scene[:2])
    gc.collect()
    assert sys.modules["cuda.bindings"].runtime.memory == {}


@pytest.mark.parametrize(("machine", "is_gpu"), [("aarch64", True), ("x86_64", False)])
def test_only_a_jetson_takes_tensorrt_unasked(monkeypatch, machine, is_gpu):
    monkeypatch.setattr("platform.machine", lambda: machine)
    monkeypatch.setattr("rowsight.inference.settings.find_spec", lambda _: True)
    assert (InferenceSettings().chosen_runtime() == "tensorrt") == is_gpu


def test_verify_measures_each_model_and_names_the_one_that_fails(tmp_path, capsys):
    (tmp_path / "cut.onnx").write_bytes(b"\0")
    options = ["--runtime", "onnxruntime", "--frames", 2, "--json"]
    assert rowsight("verify", tmp_path / "cut.onnx", "apple", *options) == 1
    cut, apple = json.loads(capsys.readouterr().out)["models"]
    assert "damaged" in cut["fault"]
    assert (apple["fault"], apple["runtime"]) == ("", "onnxruntime int8")
    assert 0.9 < apple["agreement"] < 1
    assert min(apple["median_ms"], apple["resident_mb"]) > 1
