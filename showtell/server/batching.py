"""Gathering the items of concurrent requests into batches, behind a bounded queue."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

Item = TypeVar("Item")
Answer = TypeVar("Answer")


class Batcher(Generic[Item, Answer]):
    """Runs `work` in a thread, on whatever has come since it last began. Nothing waits for more."""

    def __init__(
        self, work: Callable[[list[Item]], Sequence[Answer]], size: int, capacity: int
    ) -> None:
        self._work, self._size, self._capacity = work, size, capacity
        self._waiting: deque[tuple[Item, asyncio.Future[Answer]]] = deque()
        self._worker: asyncio.Task[None] | None = None

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    async def submit(self, items: Sequence[Item]) -> list[Answer]:
        """An answer for each item. Unless all fit, `asyncio.QueueFull`, and none is taken."""
        if self.waiting + len(items) > self._capacity:
            raise asyncio.QueueFull
        futures = [asyncio.get_running_loop().create_future() for _ in items]
        self._waiting.extend(zip(items, futures, strict=True))
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._drain())
        return list(await asyncio.gather(*futures))

    async def _drain(self) -> None:
        while self._waiting:
            batch = [self._waiting.popleft() for _ in range(min(self._size, self.waiting))]
            try:
                answers = await asyncio.to_thread(self._work, [item for item, _ in batch])
                for (_, future), answer in zip(batch, answers, strict=True):
                    if not future.done():
                        future.set_result(answer)
            except Exception as error:
                for _, future in batch:
                    if not future.done():
                        future.set_exception(error)
