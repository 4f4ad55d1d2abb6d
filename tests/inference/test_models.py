import json
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnx
import pytest

from helpers import iou
from rowsight import RowsightError, Segmenter, shipped
from rowsight.inference import cache
from rowsight.inference.model_file import Metadata, ModelFile, SegmenterMetadata
from rowsight.inference.session import Session
from rowsight.inference.settings import InferenceSettings


@pytest.mark.parametrize("name", shipped.names(shipped.MODELS, ".onnx"))
def test_shipped_models_are_plain_float_graphs(name):
    model = ModelFile.load(name, Metadata)
    onnx.checker.check_model(model.graph)
    assert (model.graph.ir_version, model.graph.opset_import[0].version) == (8, 17)
    operators = {node.op_type for node in model.graph.graph.node}
    assert not operators & {"BatchNormalization", "QuantizeLinear"}
    assert any(tensor.name.endswith(".0.weight") for tensor in model.graph.graph.initializer)
    assert getattr(model.metadata, "crop", name) == name
    assert model.metadata.training_data.licence != "not stated"


@pytest.mark.parametrize("runtime", ["onnxruntime", "openvino"])
@pytest.mark.parametrize(("precision", "agreement"), [("float32", 0.998), ("int8", 0.96)])
def test_every_runtime_gives_the_float_mask(scene, runtime, precision, agreement):
    reference = Segmenter.load("sugar-beet", runtime="onnxruntime", precision="float32")
    tested = Segmenter.load("sugar-beet", runtime=runtime, precision=precision)
    assert tested.runtime == f"{runtime} {precision}"
    expected, mask = (segmenter.segment(*scene[:2]).mask for segmenter in (reference, tested))
    assert min(iou(mask == kind, expected == kind) for kind in (1, 2)) > agreement


def test_a_result_is_not_overwritten_by_the_next_frame(scene):
    segmenter = Segmenter.load("sugar-beet")
    expected = segmenter.segment(*scene[:2]).mask
    earlier = segmenter.segment(*scene[:2])
    segmenter.segment(scene[0][::-1], scene[1][::-1])
    assert np.array_equal(earlier.mask, expected)


@pytest.mark.parametrize("precision", ["float32", "int8"])
def test_a_model_that_computes_nonsense_is_refused(tmp_path, precision):
    model = ModelFile.load("sugar-beet", SegmenterMetadata)
    [head] = [t for t in model.graph.graph.initializer if t.name == "head.weight"]
    head.CopyFrom(onnx.numpy_helper.from_array(-onnx.numpy_helper.to_array(head), head.name))
    model.save(tmp_path / "bad.onnx")
    with pytest.raises(RowsightError, match="known answer"):
        Segmenter.load(tmp_path / "bad.onnx", precision=precision)


def test_files_that_are_no_usable_model_are_named(tmp_path):
    model = ModelFile.load("carrot", SegmenterMetadata)
    newer = model.metadata.model_copy(update={"format_version": 2})
    replace(model, metadata=newer).save(tmp_path / "newer.onnx")
    (tmp_path / "cut.onnx").write_bytes((shipped.MODELS / "carrot.onnx").read_bytes()[:9999])
    (tmp_path / "empty.onnx").touch()
    for name, cause in [
        ("newer", "newer Rowsight"),
        ("cut", "damaged"),
        ("empty", "not a Rowsight model"),
        ("absent", "carrot, seedling"),
    ]:
        with pytest.raises(RowsightError, match=f"{name}.onnx: .*{cause}"):
            Segmenter.load(tmp_path / f"{name}.onnx")


WATCHED = """
import json, os, sys
seen = {"sockets": []}
switches = {"onnxruntime": "ORT_DISABLE_TELEMETRY", "openvino": "OPENVINO_TELEMETRY_OPTOUT"}

def watch(event, arguments):
    if event == "import" and arguments[0] in switches:
        seen.setdefault(arguments[0], os.environ.get(switches[arguments[0]]))
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        seen["sockets"].append(event)
        raise OSError

sys.addaudithook(watch)
from rowsight import Segmenter
for runtime in switches:
    Segmenter.load("carrot", runtime=runtime)
print(json.dumps(seen | {"heavy": [name for name in ("torch", "rclpy") if name in sys.modules]}))
"""


def test_telemetry_is_off_before_either_runtime_is_imported(tmp_path):
    environment = {k: v for k, v in os.environ.items() if "TELEMETRY" not in k and k != "CI"}
    environment |= {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path / ".cache")}
    output = subprocess.check_output([sys.executable, "-c", WATCHED], env=environment)
    assert json.loads(output) == {"onnxruntime": "1", "openvino": "1", "sockets": [], "heavy": []}
    written = {path.parent for path in tmp_path.rglob("*") if path.is_file()}
    assert written <= {tmp_path / ".cache/rowsight/openvino"}  # no runtime keeps an id of its own


def test_a_compiled_network_is_kept_and_a_damaged_one_replaced(tmp_path, monkeypatch):
    pytest.importorskip("openvino")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    model, settings = ModelFile.load("tray-finder", Metadata), InferenceSettings(runtime="openvino")
    Session(model, settings)
    [path] = tmp_path.glob("rowsight/openvino/*")
    written = path.stat()
    Session(model, settings)
    assert path.stat().st_ino == written.st_ino
    path.write_bytes(damaged := path.read_bytes()[:-5000] + bytes(5000))
    Session(model, settings)
    assert path.read_bytes() != damaged

    (older := path.with_name("older")).write_bytes(b"x")
    os.utime(older, (0, 0))
    cache.trim(path.parent, path.stat().st_size)
    assert list(path.parent.iterdir()) == [path]
    monkeypatch.setenv("XDG_CACHE_HOME", str(path))  # no folder can be made there
    Session(model, settings)
