"""Where the models, example configs and message definitions are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parents[1]

MODELS = _ROOT / "models"
CONFIGS = _ROOT / "config"
MESSAGES = (_ROOT / "ros2_ws/src/rowsight_msgs/msg", _ROOT / "scripts/ros/vision_msgs/msg")


def names(folder: Path, suffix: str) -> list[str]:
    return sorted(path.stem for path in folder.glob(f"*{suffix}"))
