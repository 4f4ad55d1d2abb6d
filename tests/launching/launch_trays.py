import unittest
from contextlib import ExitStack

from launching.harness import FOLDER, TestShutdown, launched  # noqa: F401
from ros import tray_checks
from rowsight_ros.executor import standalone

CONFIG = tray_checks.write_config(FOLDER)


def generate_test_description():
    return launched("trays", config=CONFIG)


class TestTrays(unittest.TestCase):
    def test_a_plc_gets_its_plans(self):
        with standalone("probe") as probe, ExitStack() as stack:
            machine = tray_checks.Transplanter(CONFIG, probe, stack)
            machine.connect()
            tray_checks.it_refuses_refills_and_replays(machine, FOLDER)
