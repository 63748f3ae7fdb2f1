"""Gets a backbone through a recording's windows, whatever its replies and the memory do."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from manyvoices.core.clock import SAMPLE_RATE
from manyvoices.core.errors import InputError
from manyvoices.core.memory import is_out_of_memory
from manyvoices.core.progress import progress
from manyvoices.core.types import Segment, Span
from manyvoices.longform.activity import SLACK_SECONDS, Activity
from manyvoices.longform.backbone import Clip, Reply
from manyvoices.longform.batching import Request, Work
from manyvoices.longform.decode_params import SHORTEST_WINDOW_SECONDS, DecodeParams
from manyvoices.longform.report import Report
from manyvoices.media.sound import Sound

SHRINK = 0.6  # over a half, so that two windows cut at a pause can hold the one that failed
LEAST_ADVANCE_SECONDS = 1.0  # a reply that gets less far has failed
CHARACTERS_A_SECOND = 10  # gives a length to a segment that was cut off before its end time


@dataclass(frozen=True)
class Job:
    window: Span
    retry: int = 0


class Decoding:
    """One recording's decoding. It keeps what it learns of the language and the memory."""

    def __init__(
        self,
        window_seconds: float,
        params: DecodeParams,
        sound: Sound,
        activity: Activity,
        language: str | None,
    ) -> None:
        self.params, self.sound, self.activity = params, sound, activity
        self.language = language
        self.batch_size = params.batch_size
        self.longest = min(params.window_seconds or window_seconds, window_seconds)
        self.report = Report(active_seconds=round(activity.seconds(activity.whole), 2))

    def run(self, spans: Iterable[Span], longest: float) -> Work[list[list[Segment]]]:
        """The segments of each reply, on the recording's clock."""
        jobs = self._jobs(spans, longest)
        replies: list[list[Segment]] = []
        bar = progress(jobs, "Windows") if len(jobs) > self.batch_size else None
        while jobs:
            batch = self._next_batch(jobs)
            try:
                answers = yield self._request(batch)
            except (MemoryError, RuntimeError) as error:
                if not is_out_of_memory(error):
                    raise
                jobs = self._make_smaller(batch, jobs)
                continue
            for job, reply in zip(batch, answers, strict=True):
                kept, more = self._settle(job, reply)
                replies.append([_moved(segment, job.window) for segment in kept])
                jobs.extend(more)
            if bar is not None:
                bar.total = bar.n + len(batch) + len(jobs)
                bar.update(len(batch))
        return replies

    def _jobs(self, spans: Iterable[Span], longest: float) -> deque[Job]:
        return deque(Job(one) for span in spans for one in self.activity.windows(span, longest))

    def _next_batch(self, jobs: deque[Job]) -> list[Job]:
        if self.language is None and not self.report.windows:
            # The window with most speech settles the language, so that it cannot flip on a "hm".
            batch = [max(jobs, key=lambda job: self.activity.seconds(job.window))]
        else:
            batch = [job for job in jobs if job.retry == jobs[0].retry][: self.batch_size]
        for job in batch:
            jobs.remove(job)
        return batch

    def _request(self, batch: Sequence[Job]) -> Request:
        most, retry = int(self.longest * SAMPLE_RATE), batch[0].retry  # rounding can add a sample
        clips = [Clip(self.sound.during(job.window)[:most], (), self.language) for job in batch]
        temperature = (0, *self.params.temperatures)[retry]
        return Request(clips, (temperature, self.params.seed + retry), self.report)

    def _make_smaller(self, failed: Sequence[Job], waiting: deque[Job]) -> deque[Job]:
        if len(failed) > 1:
            self.batch_size = len(failed) // 2
            self.report.smaller_batches += 1
            return deque([*failed, *waiting])
        seconds = failed[0].window.end - failed[0].window.start
        if seconds * SHRINK < SHORTEST_WINDOW_SECONDS:
            raise InputError(
                f"Memory ran out even for {seconds:.0f} s of the {self.sound.seconds:.0f} s. "
                "Free some, or use a smaller model or another device."
            )
        self.longest = seconds * SHRINK
        self.report.smaller_windows += 1
        return self._jobs((job.window for job in (*failed, *waiting)), self.longest)

    def _settle(self, job: Job, reply: Reply) -> tuple[Sequence[Segment], list[Job]]:
        """What to keep of a reply, and what is still to do in its window."""
        report = self.report
        self.language = self.language or reply.language
        report.windows += 1
        report.retries += job.retry > 0
        report.loops += reply.looped
        if reply.finished:
            return reply.segments, []

        reached = max((segment.end for segment in reply.segments), default=0)
        if reached >= LEAST_ADVANCE_SECONDS:
            rest = Span(min(job.window.start + reached, job.window.end), job.window.end)
            if self.activity.seconds(rest) <= 2 * SLACK_SECONDS:
                return reply.segments, []
            report.continued += 1
            return reply.segments, [Job(rest, int(reply.looped and bool(self.params.temperatures)))]
        if job.retry < len(self.params.temperatures):
            return (), [Job(job.window, job.retry + 1)]

        report.trimmed += 1  # the rest of the window then counts as a gap
        if (last := reply.remnant) is None:
            return reply.segments, []
        end = min(last.end, last.start + len(last.text) / CHARACTERS_A_SECOND)
        return (*reply.segments, replace(last, end=end)), []


def _moved(segment: Segment, window: Span) -> Segment:
    start, end = (min(window.start + time, window.end) for time in (segment.start, segment.end))
    return replace(segment, start=start, end=end)
