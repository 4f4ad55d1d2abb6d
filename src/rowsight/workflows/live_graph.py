"""What commands do on a running ROS 2 graph. `rowsight_ros` provides it, so this needs no ROS."""

import posixpath
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from rowsight import shipped
from rowsight.config_file import job_of
from rowsight.errors import RowsightError
from rowsight.streams import Graph
from rowsight.workflows.config_editing import edited, own_config, replace_file
from rowsight.workflows.jobs import config_kind


def listen(seconds: float) -> Graph:
    return _provided("listen")(seconds)


def swap(model: str, path: Path, namespace: str) -> None:
    """Give a running node another model and, once it has taken it, name that in its config."""
    kind = config_kind(path)
    own_config(path, kind)
    named = model
    if model not in (*kind.MODES, *shipped.names(shipped.MODELS, ".onnx")):
        file, folder = Path(model).absolute(), path.absolute().parent
        model = str(file)
        named = str(file.relative_to(folder)) if file.is_relative_to(folder) else model
    text = edited(path, {"model": named}, kind)
    _provided("set_model")(posixpath.join("/", namespace, job_of(path)), model)
    replace_file(path, text)


def _provided(name: str) -> Any:
    for provider in entry_points(group="rowsight.ros", name=name):
        return provider.load()
    raise RowsightError("this needs the ROS 2 workspace: run it through scripts/ros/run.sh")
