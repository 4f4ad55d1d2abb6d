import pytest

pytest.register_assert_rewrite("ros.weeding_checks", "ros.tray_checks", "ros.orchard_checks")


@pytest.fixture
def graph(tmp_path):
    pytest.importorskip("rowsight_msgs", reason="run with scripts/ros/run.sh, after make setup")
    from ros.graph import Graph
    from rowsight_ros.isolation import isolate

    isolate("camera")
    with Graph(tmp_path) as running:
        yield running
