"""The tray node's service and status, as both the node and the Modbus bridge know them."""

from dataclasses import asdict
from typing import Any

from rclpy.qos import QoSProfile
from rclpy.time import Time
from rowsight_msgs.srv import TrayRequest

from rowsight.messages import nanoseconds
from rowsight.trays.events import Answer, Command, Outcome, Request
from rowsight_ros.topics import Topic

NAME = "trays/request"
STATUS = Topic("trays/status", "rowsight_msgs/msg/TrayStatus", QoSProfile(depth=1))
COMMANDS = {command.name.lower(): command for command in Command}


def write_request(request: Request) -> Any:
    return TrayRequest.Request(**_fields(request) | {"command": request.command.name.lower()})


def read_request(message: Any) -> Request | None:
    command = COMMANDS.get(message.command.strip().lower())
    fields = message.tray_id, message.number, message.picks, nanoseconds(message.expires_at)
    return Request(command, *fields) if command else None


def write_answer(answer: Answer) -> Any:
    return TrayRequest.Response(**_fields(answer) | {"outcome": answer.outcome.name.lower()})


def read_answer(message: Any) -> Answer:
    stroke = message.strokes, message.row, message.shift, message.picks
    return Answer(
        Outcome[message.outcome.upper()], message.text, *stroke, nanoseconds(message.expires_at)
    )


def _fields(content: Request | Answer) -> dict[str, Any]:
    fields = asdict(content)
    return {"expires_at": Time(nanoseconds=fields.pop("expires_ns")).to_msg(), **fields}
