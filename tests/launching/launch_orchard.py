import unittest
from contextlib import ExitStack

from launching.harness import FOLDER, TestShutdown, launched  # noqa: F401
from orchard_helpers import orchard_config_file
from ros import orchard_checks
from rowsight_ros.executor import standalone

CONFIG = orchard_config_file(FOLDER)


def generate_test_description():
    return launched("orchard", config=CONFIG)


class TestOrchard(unittest.TestCase):
    def test_it_counts(self):
        with standalone("probe") as probe, ExitStack() as stack:
            orchard_checks.it_counts_and_outlives_a_bad_frame(CONFIG, probe, stack)
