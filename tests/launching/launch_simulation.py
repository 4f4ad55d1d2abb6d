import unittest

from helpers import config_file
from launching.harness import FOLDER, TestShutdown, launched  # noqa: F401
from ros import weeding_checks
from ros.graph import PATIENT, Graph

REAL = {"valves": {"channel": "can0"}, "output": {"events_folder": "real"}}


def generate_test_description():
    config, bag = config_file(FOLDER, **PATIENT | REAL), weeding_checks.write_bag(FOLDER)
    return launched("simulation", config=config, bag=bag, out=FOLDER / "out", shut_down=False)


class TestSimulation(unittest.TestCase):
    def test_a_real_machines_config_sprays_only_in_simulation(self, proc_info, proc_output):
        proc_output.assertWaitFor("disarmed", process="valves", timeout=60)
        with Graph(FOLDER) as graph:
            assert graph.probe.context.get_domain_id() == 100
            weeding_checks.it_sprays_on_the_bags_clock_as_a_dry_run(graph)
        proc_info.assertWaitForShutdown("player", timeout=30)
        assert len(list(FOLDER.glob("out/*/events-*"))) == 1
        assert not (FOLDER / "real").exists()
