"""What keeps a launched simulation apart from the real machine."""

import os
import shutil

import pytest

from rowsight import RowsightError, shipped
from rowsight.workflows.jobs import load_config

machine = pytest.importorskip("rowsight_ros.machine", reason="run with scripts/ros/run.sh")

from rowsight_ros.isolation import isolate  # noqa: E402

RECORDS = {"records_folder": True, "output": {"events_folder", "maps_folder"}}


@pytest.mark.parametrize("name", shipped.names(shipped.CONFIGS, ".yaml"))
def test_a_simulations_config_differs_only_in_where_it_writes(tmp_path, monkeypatch, name):
    shutil.copytree(shipped.CONFIGS, tmp_path / "own")
    monkeypatch.chdir(tmp_path)
    path = machine.simulation_config(f"own/{name}.yaml", tmp_path / "out")
    real, twin = load_config(tmp_path / f"own/{name}.yaml"), load_config(path)
    assert twin.model_dump(exclude=RECORDS) == real.model_dump(exclude=RECORDS)
    assert "/own/" not in twin.model_dump_json(include=RECORDS)


@pytest.mark.parametrize(("own", "asked"), [("", "0"), ("7", "7"), ("07", "7")])
def test_a_simulation_refuses_the_shells_domain(monkeypatch, own, asked):
    monkeypatch.setattr(os, "environ", {"ROS_DOMAIN_ID": own})
    with pytest.raises(RowsightError, match="a real machine may listen"):
        isolate(domain=asked)
