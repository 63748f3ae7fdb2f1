"""Adds translated and long-option questions to a pool, until it looks like the evaluation's."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle, islice
from math import ceil
from random import Random

from manyvoices.core.errors import InputError
from manyvoices.core.questions import Question
from manyvoices.qa.citations import survive
from manyvoices.qa.distribution import NATIVE, Distribution, Pairing
from manyvoices.qa.generator import Rewrite, Rewriter
from manyvoices.qa.held_out import HeldOut, content_of
from manyvoices.qa.language import identify
from manyvoices.qa.pool import Pool
from manyvoices.qa.pool_params import MatchedParams
from manyvoices.qa.shortcuts import by_length, gains_by_length, most_gain


def with_balanced_letters(questions: Sequence[Question], rng: Random) -> list[Question]:
    """Among questions with as many options, each letter is right as often, give or take one."""
    dealt: Counter[int] = Counter()
    balanced = list(questions)
    for place in rng.sample(range(len(questions)), len(questions)):
        one = questions[place]
        dealt[len(one.options)] += 1
        balanced[place] = one.rotated(dealt[len(one.options)] - (one.answer or 0))
    return balanced


class Matcher:
    """Works in rounds, each of which makes up for what the rewriter missed in the one before."""

    def __init__(
        self, pool: Pool, target: Distribution, held_out: HeldOut, params: MatchedParams, seed: int
    ) -> None:
        self.pool, self.held_out, self.params, self.rng = pool, held_out, params, Random(seed)
        self.target = target.without_rare(params.least_share)
        self.added: list[Question] = []
        self.rejected: Counter[str] = Counter()
        self._parents = {pairing: self._parents_for(pairing) for pairing in self.target.shares}
        self._samples: Counter[tuple[tuple[str, str], str]] = Counter()
        self._contents = set(map(_digest, pool.questions))
        # Summed over the whole pool, so that additions make up for a filter that favoured a length.
        self._gains = {w: g * len(pool.questions) for w, g in by_length(pool.questions).items()}

    def matched(self, rewriter: Rewriter) -> list[Question]:
        params = self.params
        for rounds_left in range(params.rounds, -1, -1):
            questions = self.pool.questions + self.added
            now = Distribution.of(questions, self.pool.languages.__getitem__)
            misses = "; ".join(now.misses(self.target, params.tolerance, params.least_share))
            if not misses:
                break
            if not rounds_left:
                causes = ", ".join(f"{n} {cause}" for cause, n in (+self.rejected).most_common())
                raise InputError(
                    f"The pool is still unmatched after {params.rounds} rounds: {misses}. "
                    f"{len(self.added)} rewrites were added; rejected: {causes or 'none'}. "
                    "Allow more `rounds`, or use a rewriter that can write what is missing."
                )
            size = self._size_needed(now, len(questions))
            if size > params.max_growth * len(self.pool.questions):
                raise InputError(
                    f"The pool of {len(self.pool.questions)} questions would have to grow to "
                    f"{size}, since {misses}. Raise `max_growth`, or generate questions that are "
                    "nearer to the evaluation's."
                )
            requests = self._requests(now, len(questions), size)
            self._admit(requests, rewriter.rewrite(requests), rewriter.name)
        return with_balanced_letters(questions, self.rng)

    def _parents_for(self, pairing: Pairing) -> Iterator[Question]:
        spoken = self.pool.languages
        parents = [
            one
            for one in self.pool.questions
            if Pairing.of(_language(pairing, spoken[one.recording]), spoken[one.recording])
            == pairing
        ]
        if not parents:
            raise InputError(
                f"{self.target.shares[pairing]:.0%} of the evaluation questions are {pairing}, but "
                f"the pool has no question on {'' if pairing.on_english else 'non-'}English audio. "
                "Add such recordings to its set."
            )
        return cycle(self.rng.sample(parents, len(parents)))

    def _size_needed(self, now: Distribution, size: int) -> int:
        """Nothing is taken out, so what is too common has to be diluted."""
        wanted, stretch = self.target.option_chars, self.params.stretch
        extreme = wanted * stretch if wanted > now.option_chars else wanted / stretch
        growths = [
            share / self.target.shares.get(pairing, self.params.least_share)
            for pairing, share in now.shares.items()
        ]
        return ceil(size * max(*growths, (extreme - now.option_chars) / (extreme - wanted)))

    def _requests(self, now: Distribution, size: int, new_size: int) -> list[Rewrite]:
        wanted = self.target.option_chars
        chars = wanted + (wanted - now.option_chars) * size / max(new_size - size, 1)
        requests = []
        for pairing, share in self.target.shares.items():
            lacking = max(round(share * new_size - now.shares.get(pairing, 0) * size), 0)
            for parent in islice(self._parents[pairing], lacking):
                language = _language(pairing, self.pool.languages[parent.recording])
                sample = self._samples[parent.key, language]
                self._samples[parent.key, language] += 1
                requests.append(Rewrite(parent, language, round(chars), sample))
        return requests

    def _admit(self, requests: list[Rewrite], rewrites: list[Question | None], name: str) -> None:
        written = [
            replace(
                request.question,
                id=f"{request.question.id}-{request.language}{request.sample + 1}",
                stem=new.stem,
                options=new.options,
                language=request.language,
                origin=(*request.question.origin, f"{name} rewrote {request.question.id}"),
            )
            for request, new in zip(requests, rewrites, strict=True)
            if self._is_faithful(request, new) and new
        ]
        unseen = self.held_out.without_matches(written)
        self.rejected["like_held_out"] += len(written) - len(unseen)
        for question in unseen:
            content = _digest(question)
            gains = {w: self._gains[w] + g for w, g in gains_by_length(question).items()}
            count = len(self.pool.questions) + len(self.added) + 1
            most = count * most_gain(count)
            if content in self._contents:
                self.rejected["repeated"] += 1
            elif any(abs(gain) > max(most, abs(self._gains[way])) for way, gain in gains.items()):
                self.rejected["given_away_by_length"] += 1
            else:
                self._contents.add(content)
                self._gains = gains
                self.added.append(question)

    def _is_faithful(self, request: Rewrite, new: Question | None) -> bool:
        if not new:
            fault = "not_rewritten"
        elif not new.stem.strip() or len(content_of(new)[1] - {""}) != len(
            request.question.options
        ):
            fault = "options_lost"
        elif not survive(request.question, new):
            fault = "citation_changed"
        elif identify(new) != request.language:
            fault = "wrong_language"
        else:
            return True
        self.rejected[fault] += 1
        return False


def _digest(question: Question) -> bytes:
    """Of its recording and content. The content itself would double a pool's memory."""
    stem, options = content_of(question)
    text = "\n".join((question.recording, stem, *sorted(options)))
    return hashlib.blake2b(text.encode(), digest_size=12).digest()


def _language(pairing: Pairing, spoken: str) -> str:
    return spoken if pairing.asked_in == NATIVE else pairing.asked_in
