"""Working through files on a few threads, since decoding them takes longer than most models."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")

_WORKERS = 3


def each(work: Callable[[Item], Result], items: Sequence[Item], doing: str) -> Iterator[Result]:
    """The results in order, with a progress bar. Only a few are held at a time."""
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(_WORKERS) as pool:
        for item in tqdm(items, doing, unit="image", leave=False, disable=None):
            pending.append(pool.submit(work, item))
            if len(pending) > _WORKERS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
