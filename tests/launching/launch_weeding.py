import os
import signal
import sys
import unittest
from pathlib import Path

from helpers import config_file
from launching.harness import FOLDER, TestShutdown, launched  # noqa: F401
from ros import weeding_checks
from ros.graph import PATIENT, Graph
from rowsight.simulation.drive import Drive
from rowsight.simulation.robot import SimulatedRobot
from rowsight.weeding.config import WeedingConfig

CAMERA = {"rgb": {"topic": "jai/rgb/image_raw"}, "nir": {"topic": "/left/jai/nir/image_raw"}}
CHANGES = {"camera": PATIENT["camera"] | CAMERA, "valves": {"channel": "can0"}}
CONFIG = config_file(FOLDER, **PATIENT | CHANGES)
DRIVER = f"""#!{sys.executable}
import os, rclpy
rclpy.init()
node = rclpy.create_node("driver", automatically_declare_parameters_from_overrides=True)
values = [node.get_parameter(name).value for name in ("guid", "ImageFormatControl.PixelFormat")]
profile = os.path.basename(os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"])
print(node.resolve_topic_name(node.get_name() + "/image_raw"), values, profile, flush=True)
"""


def install_a_driver_that_needs_no_camera():
    """In camera_aravis2's place, it says where it would publish, and with what."""
    for path in ("share/ament_index/resource_index/packages", "lib/camera_aravis2"):
        (FOLDER / path).mkdir(parents=True)
    (FOLDER / "share/ament_index/resource_index/packages/camera_aravis2").touch()
    waiting = "import contextlib\nwith contextlib.suppress(BaseException): rclpy.spin(node)\n"
    (driver := FOLDER / "lib/camera_aravis2/camera_driver_gv").write_text(DRIVER + waiting)
    driver.chmod(0o755)
    os.environ["AMENT_PREFIX_PATH"] = f"{FOLDER}:{os.environ['AMENT_PREFIX_PATH']}"


def generate_test_description():
    install_a_driver_that_needs_no_camera()
    guids = {"rgb_guid": "0123", "nir_guid": "JAI Ltd., Japan-AD-130GE_#1"}
    return launched("weeding", config=CONFIG, namespace="left", dry_run=True, **guids)


class TestWeeding(unittest.TestCase):
    def test_each_sensor_has_a_driver_on_the_configs_topic(self, proc_output):
        for line in (
            "/left/jai/rgb/image_raw ['0123', 'BayerRG8'] camera.xml",
            "/left/jai/nir/image_raw ['JAI Ltd., Japan-AD-130GE_#1', 'Mono8'] camera.xml",
        ):
            proc_output.assertWaitFor(line, timeout=30, stream="stdout")

    def test_it_maps_arms_and_comes_back_disarmed_from_a_kill(self, proc_info):
        with Graph(FOLDER, "/left") as graph:
            graph.configure(**CHANGES)
            graph.advertise()
            robot = SimulatedRobot(WeedingConfig.load(CONFIG), Drive())
            weeding_checks.it_maps_and_is_disarmed(graph, robot)
            assert graph.arm(), graph.answer

            [node] = [p for p in proc_info.processes() if p.name.startswith("weeding")]
            os.kill(node.process_details["pid"], signal.SIGKILL)
            graph.wait_for(lambda: graph.status()[1]["frames"] == 0)
            environment = Path(f"/proc/{node.process_details['pid']}/environ").read_bytes()
            assert b"dds/camera.xml" in environment
            assert os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"].endswith("camera.xml")
            assert graph.status()[1]["state"] == graph.status("valves")[1]["state"] == "disarmed"
        assert weeding_checks.health(CONFIG, "--namespace", "left").returncode == 0
