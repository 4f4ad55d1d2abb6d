"""The tray node and the Modbus bridge as processes on real DDS, driven by a real Modbus client."""

import subprocess
import time

import pytest

from helpers import NEEDS_ROS
from plc import Plc, until

pytest.importorskip("rowsight_msgs", reason=NEEDS_ROS)


from ros.swapping import set_model
from ros.tray_checks import it_refuses_refills_and_replays


def test_refusal_refill_replay_capture_and_swap(transplanter, tmp_path):
    transplanter.start()
    it_refuses_refills_and_replays(transplanter, tmp_path)
    assert list(tmp_path.glob("captures/trays/rgb/*"))
    transplanter.arm()
    assert "disarm it first" in set_model(transplanter.probe, "trays", "green", until)
    until(lambda: transplanter.plc.ask("disarm").outcome == "done")
    assert set_model(transplanter.probe, "trays", "green", until) == ""


def test_simulated_time_never_reaches_the_plc(transplanter):
    simulated = ["-p", "use_sim_time:=true"]
    refusing = transplanter.spawn("modbus", ros_args=simulated, stderr=subprocess.PIPE)
    transplanter.spawn("tray", ros_args=simulated)
    transplanter.spawn("modbus", "--dry-run", ros_args=[*simulated, "-r", "__node:=dry"])
    assert b"no PLC may be served" in refusing.communicate(timeout=60)[1]
    assert refusing.returncode == 1
    transplanter.spawn("modbus")
    dry, real = Plc(transplanter.dry_port), Plc(transplanter.port)
    until(lambda: dry.ask("arm").outcome == "done", pause=0.1)
    time.sleep(1)
    assert dry.status()["flags"] == {"armed", "dry"}
    assert (real.status()["flags"], real.ask("stroke", 1, 1).outcome) == (
        {"hold", "silent"},
        "no_answer",
    )
