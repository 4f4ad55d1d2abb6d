"""Putting recorded poses and frames in the order in which a live controller would have had them."""

from collections import deque
from collections.abc import Iterable, Iterator

from rowsight.motion import SECOND, Pose
from rowsight.weeding.intake import FramePair, Taken

_PATIENCE_NS = SECOND // 2  # how much later than the other a recorder may log either stream
_MAX_WAITING_FRAMES = 64


def in_due_order(
    arrivals: Iterable[tuple[int, Taken]], latency_ns: int
) -> Iterator[tuple[int, Taken]]:
    """Yield each with the time that it is due: a pose at its stamp, a frame `latency_ns` later.

    Stamps that lie far apart are from different clocks or laps, and keep their order of arrival.
    Anything else follows the pose that arrived before it.
    """
    poses: deque[tuple[int, int, Taken]] = deque()
    frames: deque[tuple[int, int, Taken]] = deque()
    wait_ns, pose_ns = latency_ns + _PATIENCE_NS, 0

    def take() -> tuple[int, Taken]:
        first = poses or frames
        if poses and frames:
            (pose_arrived, pose_due, _), (frame_arrived, frame_due, _) = poses[0], frames[0]
            same_clock = abs(pose_due - frame_due) < wait_ns + _PATIENCE_NS
            pose_first = pose_due <= frame_due if same_clock else pose_arrived <= frame_arrived
            first = poses if pose_first else frames
        return first.popleft()[1:]

    for arrival_ns, item in arrivals:
        if isinstance(item, FramePair):
            frames.append((arrival_ns, item.stamp_ns + latency_ns, item))
        else:
            pose_ns = item.stamp_ns if isinstance(item, Pose) else pose_ns
            poses.append((arrival_ns, pose_ns, item))
        # With one of each at hand, no later arrival can change which comes first.
        while (
            (poses and frames)
            or len(frames) > _MAX_WAITING_FRAMES
            or any(queue and arrival_ns - queue[0][0] > wait_ns for queue in (poses, frames))
        ):
            yield take()
    while poses or frames:
        yield take()
