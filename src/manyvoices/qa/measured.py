"""The generator that needs no model: its answers are measured from the labels and the signal."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from random import Random

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.progress import in_threads
from manyvoices.core.questions import Meaning, Question
from manyvoices.qa.generator import Generated, Subject
from manyvoices.qa.kinds import KINDS, PLANTED, Asker, Corpus, Kind
from manyvoices.qa.pool_params import MeasuredParams
from manyvoices.qa.sound import Sound
from manyvoices.qa.talk import Script, Talk
from manyvoices.qa.wordings import wordings

ORIGIN = "measured"
PATIENCE = 12  # draws without a new question, after which a kind has no more to ask


def is_planted(question: Question) -> bool:
    return PLANTED.name in question.origin


class MeasuredGenerator:
    def __init__(self, params: MeasuredParams, seed: int, planted: int = 0) -> None:
        self.params, self.seed, self.planted = params, seed, planted

    def generate(self, subjects: Sequence[Subject]) -> Generated:
        scripts: dict[str, dict[str, Script]] = {}  # by language, then by recording
        for one in subjects:
            scripts.setdefault(one.language, {})[one.recording.id] = Script(one.recording)
        corpora = {language: Corpus(list(some.values())) for language, some in scripts.items()}
        planted = Counter(subjects[n % len(subjects)].recording.id for n in range(self.planted))

        def ask(subject: Subject) -> list[Question]:
            name = subject.recording.id
            script, rng = scripts[subject.language][name], Random(f"{self.seed} {name}")
            if not script.lines:
                return []
            talk = Talk(script, Sound(subject.samples()))
            asker = Asker(talk, corpora[subject.language], self.params.margins, rng)
            drawn = list(islice(_in_turn(asker, [PLANTED]), planted[name]))
            for category, count in self.params.quotas.items():
                drawn += islice(
                    _in_turn(asker, [k for k in KINDS if k.category == category]), count
                )
            return [_worded(subject, n, *one, rng) for n, one in enumerate(drawn, 1)]

        asked = [one for some in in_threads(ask, subjects, "Measuring") for one in some]
        kept = self._in_the_mix(asked)
        wanted = len(subjects) * sum(self.params.quotas.values()) + self.planted
        dropped = {"no_clear_margin": wanted - len(asked), "beyond_the_mix": len(asked) - len(kept)}
        return Generated(kept, dropped)

    def _in_the_mix(self, questions: list[Question]) -> list[Question]:
        """The scarcest category sets how many of the others stay."""
        quotas, rng = self.params.quotas, Random(self.seed)
        keys = {
            category: [q.key for q in questions if q.category == category and not is_planted(q)]
            for category in quotas
        }
        if empty := [category for category in quotas if not keys[category]]:
            raise InputError(
                f"The recordings allow no clear {some_of(empty)} question. Questions need labels, "
                "and semantic ones several recordings in one language. Add recordings, or take "
                "the category out of the generator's mix."
            )
        scale = min(len(keys[category]) / quota for category, quota in quotas.items())
        kept = {
            key
            for category, quota in quotas.items()
            for key in rng.sample(keys[category], round(scale * quota))
        }
        return [one for one in questions if one.key in kept or is_planted(one)]


def _in_turn(asker: Asker, kinds: list[Kind]) -> Iterator[tuple[Kind, Meaning]]:
    """A new question of each kind in turn, for as long as any has one."""
    seen = set()
    asker.rng.shuffle(kinds)
    while kinds:
        kind = kinds.pop(0)
        for meaning in filter(None, (asker.ask(kind) for _ in range(PATIENCE))):
            if (content := (kind, meaning.slots, frozenset(meaning.options))) not in seen:
                seen.add(content)
                kinds.append(kind)
                yield kind, meaning
                break


def _worded(subject: Subject, number: int, kind: Kind, drawn: Meaning, rng: Random) -> Question:
    language = subject.language if subject.language in wordings() else "en"
    options = rng.sample(drawn.options, len(drawn.options))
    meaning, words = Meaning(kind.name, drawn.slots, tuple(options)), wordings()[language]
    return Question(
        subject.recording.id,
        f"Q{number:03}",
        words.stem(meaning, rng.getrandbits(16)),
        words.options(meaning)[0],
        options.index(drawn.options[0]),
        language,
        kind.category,
        kind.name,
        kind.difficulty,
        (ORIGIN, kind.name),
        meaning,
    )
