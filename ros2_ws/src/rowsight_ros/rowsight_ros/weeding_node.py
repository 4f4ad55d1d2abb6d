"""The lifecycle weeding node. Its parameters are `config` and `model`."""

import argparse
import sys
from typing import Any

from std_srvs.srv import SetBool

from rowsight.weeding.config import WeedingConfig
from rowsight.weeding.events import Arm
from rowsight.weeding.intake import Geometry
from rowsight.weeding.perception import Perception
from rowsight_ros.lifecycle import run
from rowsight_ros.live_weeding import OUTPUTS, LiveWeeding
from rowsight_ros.perception_node import PerceptionNode
from rowsight_ros.topics import Publishers


class WeedingNode(PerceptionNode[WeedingConfig, Perception, LiveWeeding]):
    """Configuring loads the model. Activating starts an empty map, disarmed."""

    def __init__(self) -> None:
        super().__init__("weeding", WeedingConfig)
        self._outputs = Publishers(self, OUTPUTS)
        self.create_service(SetBool, "~/arm", self._on_arm)

    def prepare(self, config: WeedingConfig) -> Perception:
        perception = Perception(config, config.load_segmenter())
        perception.warm_up(self.live.geometry if self.live else Geometry.configured(config.camera))
        return perception

    def go_live(self, perception: Perception) -> LiveWeeding:
        return LiveWeeding(self, self._outputs, self.config, perception)

    def _on_arm(self, request: Any, response: Any) -> Any:
        refusal = ""
        if request.data:
            refusal = self.live.arm() if self.live else "the node is not active"
        elif self.live:
            self.live.step(Arm(False))
        response.success, response.message = not refusal, refusal
        return response


def main() -> int:
    return run(argparse.ArgumentParser(description=__doc__), lambda _: WeedingNode())


if __name__ == "__main__":
    sys.exit(main())
