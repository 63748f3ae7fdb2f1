"""Lets several recordings share a backbone's batches.

A recording's work is a generator. It yields a request, and is sent the replies or thrown the error.
"""

from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from manyvoices.core.memory import is_out_of_memory
from manyvoices.longform.backbone import Backbone, Clip, Reply
from manyvoices.longform.report import Report

T = TypeVar("T")


@dataclass(frozen=True)
class Request:
    clips: Sequence[Clip]
    sampling: tuple[float, int]  # temperature, seed
    report: Report


Work = Generator[Request, list[Reply], T]


@dataclass(frozen=True, eq=False)
class Asking(Generic[T]):
    name: str
    work: Work[T]
    request: Request


class Batcher(Generic[T]):
    def __init__(self, backbone: Backbone, size: int) -> None:
        self.backbone, self.size = backbone, size
        self.asking: list[Asking[T]] = []
        self.done: deque[tuple[str, T | Exception]] = deque()

    def run(self, works: Iterable[tuple[str, Work[T]]]) -> Iterator[tuple[str, T | Exception]]:
        """Each one's result or error, as it finishes."""
        waiting = iter(works)
        while True:
            clips = sum(len(one.request.clips) for one in self.asking)
            if clips < self.size and (new := next(waiting, None)):
                self._resume(*new, None)
            elif self.asking:
                self._serve(self._next_batch())
            else:
                return
            while self.done:
                yield self.done.popleft()

    def _next_batch(self) -> list[Asking[T]]:
        first, *others = self.asking
        batch, room = [first], self.size - len(first.request.clips)
        for one in others:
            if one.request.sampling == first.request.sampling and len(one.request.clips) <= room:
                batch.append(one)
                room -= len(one.request.clips)
        self.asking = [one for one in self.asking if one not in batch]
        return batch

    def _serve(self, batch: list[Asking[T]]) -> None:
        clips = [clip for one in batch for clip in one.request.clips]
        try:
            replies = iter(self.backbone.decode(clips, *batch[0].request.sampling))
        except Exception as error:
            if len(batch) == 1:
                self._resume(batch[0].name, batch[0].work, error)
                return
            if is_out_of_memory(error):
                self.size = len(clips) // 2
                batch[0].request.report.smaller_batches += 1
        else:
            for one in batch:
                self._resume(one.name, one.work, [next(replies) for _ in one.request.clips])
            return
        for one in batch:  # alone, so that a fault stays with the recording that has it
            self._serve([one])

    def _resume(self, name: str, work: Work[T], answer: list[Reply] | Exception | None) -> None:
        try:
            if isinstance(answer, Exception):
                request = work.throw(answer)
            else:
                request = next(work) if answer is None else work.send(answer)
            self.asking.append(Asking(name, work, request))
        except StopIteration as stop:
            self.done.append((name, stop.value))
        except Exception as error:
            self.done.append((name, error))
