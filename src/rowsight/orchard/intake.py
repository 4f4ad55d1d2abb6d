"""From a camera's messages to frames. A depth stream that fails never stops the count."""

from collections import Counter
from typing import Any, NamedTuple

from rowsight.camera.calibration import Intrinsics
from rowsight.camera.decoding import IMAGE_TYPES
from rowsight.camera.pairing import Pairer
from rowsight.errors import RowsightError
from rowsight.messages import stamp_ns
from rowsight.motion import MILLISECOND
from rowsight.orchard.config import OrchardCamera
from rowsight.streams import Input

_PATIENCE = 3  # colour frames that may wait in vain, before the next go on without depth


class Frame(NamedTuple):
    rgb: Any
    depth: Any = None
    intrinsics: Intrinsics | None = None


class Intake:
    """`fault` says why frames come without depth."""

    def __init__(self, camera: OrchardCamera, *, has_depth: bool = True) -> None:
        self._camera, self.inputs = camera, {"rgb": Input(camera.rgb.topic, IMAGE_TYPES)}
        self._intrinsics = camera.rgb.calibration and Intrinsics.load(camera.rgb.calibration)
        if camera.depth_topic and has_depth:
            self.inputs["depth"] = Input(camera.depth_topic, IMAGE_TYPES[:1], required=False)
            if not self._intrinsics:
                kind = ("sensor_msgs/msg/CameraInfo",)
                self.inputs["info"] = Input(camera.rgb.camera_info_topic, kind, required=False)
        self._pairer: Pairer[Any] = Pairer(round(camera.max_skew_ms * MILLISECOND))
        self._waited, self._has_paired, self._last = 0, False, None
        self._info_fault = f"{camera.rgb.camera_info_topic}: no CameraInfo, so no sizes"
        self.received: Counter[str] = Counter()
        self.passed_on = 0

    @property
    def fault(self) -> str:
        if self._waited > _PATIENCE:
            cause = "no stamp matches the colour image's" if self.received["depth"] else "no images"
            return f"{self._camera.depth_topic}: {cause}, so no sizes"
        return self._info_fault if self._has_paired and not self._intrinsics else ""

    def receive(self, role: str, message: Any) -> Frame | None:
        self.received[role] += 1
        if role == "info":
            try:
                self._intrinsics = Intrinsics.from_camera_info(message, self.inputs[role].topic)
            except RowsightError as error:
                self._info_fault = str(error)
            return None
        if "depth" not in self.inputs:
            return self._pass_on(Frame(message))
        if pair := self._pairer.add(role == "depth", stamp_ns(message), message):
            self._waited, self._has_paired = 0, True
            return self._pass_on(Frame(*pair, self._intrinsics or None))
        self._waited += role == "rgb"
        if role == "rgb" and (self._waited > _PATIENCE or not self.received["depth"]):
            return self._pass_on(Frame(message))
        return None

    def _pass_on(self, frame: Frame) -> Frame | None:
        if frame.rgb is self._last:  # its depth came after it had gone on alone
            return None
        self._last, self.passed_on = frame.rgb, self.passed_on + 1
        return frame
