"""The cheapest single-threaded executor that this ROS 2 has."""

from collections.abc import Iterator
from contextlib import contextmanager

import rclpy
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

try:
    from rclpy.experimental import EventsExecutor as Executor
except ImportError:  # Humble; its executor rebuilds a wait set in Python for every message
    from rclpy.executors import SingleThreadedExecutor as Executor


@contextmanager
def executing(node: Node) -> Iterator[Executor]:
    """Destroys the node afterwards. An events executor that outlives it can crash the process."""
    executor = Executor()
    executor.add_node(node)
    try:
        yield executor
    finally:
        executor.remove_node(node)
        executor.shutdown()
        node.destroy_node()


@contextmanager
def ros() -> Iterator[None]:
    """Signals stay Python's: with rclpy's handlers, nothing could be published on the way out."""
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        yield
    finally:
        rclpy.shutdown()


@contextmanager
def standalone(name: str) -> Iterator[Node]:
    """The one node of a command, with its `executor`."""
    with ros(), executing(node := Node(name)):
        yield node
