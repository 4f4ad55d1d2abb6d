"""The lifecycle tray node. Its parameters are `config` and `model`."""

import argparse
import sys
from typing import Any

from rowsight_msgs.srv import TrayRequest
from std_srvs.srv import SetBool

from rowsight.trays.config import TrayConfig
from rowsight.trays.events import Answer, Command, Outcome, Request
from rowsight.trays.perception import TrayPerception
from rowsight_ros import tray_service
from rowsight_ros.lifecycle import run
from rowsight_ros.live_trays import OUTPUTS, LiveTrays
from rowsight_ros.perception_node import PerceptionNode
from rowsight_ros.topics import Publishers


class TrayNode(PerceptionNode[TrayConfig, TrayPerception, LiveTrays]):
    """Configuring loads the model. Activating takes up the journal's trays, disarmed."""

    def __init__(self) -> None:
        super().__init__("trays", TrayConfig)
        self._outputs = Publishers(self, OUTPUTS)
        self.create_service(TrayRequest, tray_service.NAME, self._on_request)
        self.create_service(SetBool, "~/arm", self._on_arm)

    def prepare(self, config: TrayConfig) -> TrayPerception:
        perception = TrayPerception(config, config.load_grader())
        perception.warm_up()
        return perception

    def go_live(self, perception: TrayPerception) -> LiveTrays:
        return LiveTrays(self, self._outputs, self.config, perception)

    def _answer(self, request: Request | None) -> Answer:
        if request is None:
            return Answer(
                Outcome.INVALID, f"a command is one of {', '.join(tray_service.COMMANDS)}"
            )
        return (
            self.live.answer(request)
            if self.live
            else Answer(Outcome.HOLD, "the node is not active")
        )

    def _on_request(self, request: Any, _: Any) -> Any:
        return tray_service.write_answer(self._answer(tray_service.read_request(request)))

    def _on_arm(self, request: Any, response: Any) -> Any:
        answer = self._answer(Request(Command.ARM if request.data else Command.DISARM))
        response.success, response.message = answer.outcome == Outcome.DONE, answer.text
        return response


def main() -> int:
    return run(argparse.ArgumentParser(description=__doc__), lambda _: TrayNode())


if __name__ == "__main__":
    sys.exit(main())
