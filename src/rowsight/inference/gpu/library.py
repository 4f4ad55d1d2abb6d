"""TensorRT itself, whose errors come by a logger and not as exceptions."""

from collections import deque
from typing import Any, TypeVar

from rowsight.errors import RowsightError

try:
    import tensorrt as trt
except ImportError:
    raise RowsightError(
        "the runtime 'tensorrt' needs TensorRT: on a Jetson, a venv with --system-site-packages "
        "has JetPack's; elsewhere, pip install tensorrt"
    ) from None

Result = TypeVar("Result")


class _Logger(trt.ILogger):
    def __init__(self) -> None:
        super().__init__()
        self.errors: deque[str] = deque(maxlen=3)

    def log(self, severity: Any, message: str) -> None:
        if int(severity) <= int(trt.ILogger.Severity.ERROR):
            self.errors.append(message)


LOGGER = _Logger()


def checked(result: Result | None, failure: str) -> Result:
    """TensorRT says that it failed with None or False."""
    errors = "; ".join(LOGGER.errors)
    LOGGER.errors.clear()
    if result is None or result is False:
        raise RuntimeError(f"{failure}: {errors or 'no reason given'}")
    return result
