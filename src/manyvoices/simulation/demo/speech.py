"""Piper speech, cut into words at its phoneme alignments and joined into new sentences.

Synthesis is the slow part, so each voice says each word only a few times. Piper and Parselmouth are
GPL; no other module imports them.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import parselmouth
from parselmouth import praat
from piper import PiperConfig, PiperVoice, SynthesisConfig
from piper.patch_voice_with_alignment import add_alignment_output

from manyvoices.core.clock import SAMPLE_RATE, to_samples
from manyvoices.core.errors import InputError
from manyvoices.media.decode import Samples
from manyvoices.simulation.demo.mouth import POSE_OF, Phone
from manyvoices.simulation.demo.script import Sentence, text_of

STRESS_MARKS = "ˈˌ"
PITCH_RANGE_HZ = (75, 400)
FADE_SECONDS = 0.004
WITHOUT_NOISE = SynthesisConfig(noise_scale=0, noise_w_scale=0)  # ONNX's noise cannot be seeded


@dataclass(frozen=True)
class Word:
    text: str
    samples: Samples
    phones: tuple[Phone, ...]  # timed from the word's start


Take = tuple[Word, ...]  # one saying of one slot's filler


def record(model: Path, sentences: Iterable[Sentence]) -> dict[str, list[Take]]:
    """Have the voice in `model` say `sentences`, and file what it said under each filler."""
    voice = _load(model)
    takes = defaultdict(list)
    for sentence in sentences:
        words = iter(_say(voice, sentence))
        for filler in sentence:
            takes[filler].append(tuple(next(words) for _ in filler.split()))
    return dict(takes)


def revoice(
    samples: Samples, pitch_hz: float, formants: float, stretch: float, seed: int
) -> Samples:
    """Another person's way of saying `samples`, `stretch` times as long."""
    praat.run(f"random_initializeWithSeedUnsafelyButPredictably ({seed})")
    sound = parselmouth.Sound(samples.astype(float), SAMPLE_RATE)
    changed = praat.call(sound, "Change gender", *PITCH_RANGE_HZ, formants, pitch_hz, 1, stretch)
    return np.asarray(changed.values[0], np.float32)


def _load(model: Path) -> PiperVoice:
    """As `PiperVoice.load`, but on one thread: voices run side by side, and the thread count
    would change the last bits of the sound."""
    graph = onnx.load(model)
    add_alignment_output(graph)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph.SerializeToString(), options)
    config = json.loads(model.with_name(f"{model.name}.json").read_text(encoding="utf-8"))
    return PiperVoice(session=session, config=PiperConfig.from_dict(config))


def _say(voice: PiperVoice, sentence: Sentence) -> list[Word]:
    texts = " ".join(sentence).split()
    # Word by word, because espeak-ng joins pairs such as "in the" when it reads a sentence.
    phonemes = [symbol for text in texts for symbol in (*_phonemes(voice, text), " ")]
    phonemes[-1] = "."
    ids = voice.phonemes_to_ids(phonemes)
    audio, lengths = voice.phoneme_ids_to_audio(ids, WITHOUT_NOISE, include_alignments=True)
    if lengths is None or len(ids) != 2 * len(phonemes) + 3:
        raise InputError(f"This Piper voice cannot align {text_of(sentence)!r}. Choose another.")
    rate = voice.config.sample_rate
    sound = parselmouth.Sound(audio.astype(float), rate).resample(SAMPLE_RATE, 16)
    samples = np.asarray(sound.values[0], np.float32)

    # The ids are a start mark, then each phoneme, each of those followed by padding.
    edges = np.cumsum(lengths)[1::2] / rate
    breaks = [index for index, symbol in enumerate(phonemes) if symbol in " ."]
    words = []
    for text, first, stop in zip(texts, [0, *(b + 1 for b in breaks)], breaks, strict=False):
        # The voice spends part of each word's first sound on the space before it.
        start = edges[first - 1] if first else 0.0
        end = edges[stop] if phonemes[stop] == " " else edges[stop + 1]
        times = np.array([start, *edges[first + 1 : stop], end]) - start
        cut = _faded(samples[to_samples(start) : to_samples(end)])
        words.append(Word(text, cut, _phones(phonemes[first:stop], times.tolist())))
    return words


def _phonemes(voice: PiperVoice, word: str) -> list[str]:
    return ["ð", "ə"] if word == "the" else voice.phonemize(word)[0]  # alone it is stressed


def _phones(symbols: Sequence[str], edges: Sequence[float]) -> tuple[Phone, ...]:
    """A stress mark's time goes to the vowel after it, any other mark's to the sound before it."""
    phones: list[Phone] = []
    start = 0.0
    for symbol, end in zip(symbols, edges[1:], strict=True):
        if symbol in POSE_OF:
            phones.append(Phone(symbol, start, end))
        elif symbol in STRESS_MARKS or not phones:
            continue
        else:
            phones[-1] = Phone(phones[-1].symbol, phones[-1].start, end)
        start = end
    return tuple(phones)


def _faded(samples: Samples) -> Samples:
    ramp = np.arange(len(samples), dtype=np.float32) / to_samples(FADE_SECONDS)
    return samples * np.minimum(np.minimum(ramp, ramp[::-1]), np.float32(1))
