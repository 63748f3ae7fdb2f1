"""The aggregate properties of questions that a pool is matched on. They use no answer."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

from manyvoices.core.questions import Question
from manyvoices.qa.language import identify

ENGLISH, NATIVE = "en", "native"


@dataclass(frozen=True, order=True)
class Pairing:
    """The language of a question against that of its audio."""

    on_english: bool
    asked_in: str  # a language, or `native` for the audio's own where that is not English

    @classmethod
    def of(cls, asked_in: str, spoken: str) -> "Pairing":
        return cls(spoken == ENGLISH, NATIVE if asked_in == spoken != ENGLISH else asked_in)

    def __str__(self) -> str:
        return f"{self.asked_in}_on_{'english' if self.on_english else 'other'}"


@dataclass(frozen=True)
class Distribution:
    option_chars: float
    shares: dict[Pairing, float]

    @classmethod
    def of(cls, questions: Sequence[Question], spoken: Callable[[str], str]) -> "Distribution":
        """`spoken` gives a recording's language."""
        counts = Counter(
            Pairing.of(one.language or identify(one), spoken(one.recording)) for one in questions
        )
        return cls(
            fmean(len(option) for one in questions for option in one.options),
            {pairing: counts[pairing] / len(questions) for pairing in sorted(counts)},
        )

    def without_rare(self, least: float) -> "Distribution":
        common = {pairing: share for pairing, share in self.shares.items() if share >= least}
        total = sum(common.values())
        return Distribution(self.option_chars, {p: share / total for p, share in common.items()})

    def misses(self, target: "Distribution", tolerance: float, least: float) -> list[str]:
        """Each property that is out of tolerance. What the target lacks must be below `least`."""
        found = []
        if abs(self.option_chars / target.option_chars - 1) > tolerance:
            found.append(
                f"options have {self.option_chars:.1f} characters, not {target.option_chars:.1f}"
            )
        for pairing in sorted(self.shares | target.shares):
            share, wanted = self.shares.get(pairing, 0), target.shares.get(pairing, 0)
            if abs(share - wanted) > (tolerance * wanted or least):
                found.append(f"{pairing} is {share:.1%}, not {wanted:.1%}")
        return found

    @property
    def values(self) -> dict[str, float]:
        shares = {f"share.{pairing}": share for pairing, share in self.shares.items()}
        return {"option_chars": self.option_chars, **shares}
