import pytest

from helpers import write_frames
from rowsight.inference import settings


@pytest.fixture(scope="module", autouse=True)
def without_openvino():
    """Compiling each new model takes longer than its test. The guide's test trains with it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(settings, "find_spec", lambda name: None)
        yield


@pytest.fixture(scope="session")
def frames(robot, tmp_path_factory):
    """Fourteen labelled frames of a simulated beet field."""
    tile = robot.ground.tile(0)
    layers = tile.rgb, tile.nir, tile.labels
    tiles = [[layer[512:1536, x : x + 640] for layer in layers] for x in range(0, 8960, 640)]
    return write_frames(tmp_path_factory.mktemp("frames"), tiles)
