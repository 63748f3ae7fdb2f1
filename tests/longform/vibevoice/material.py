"""Transcripts, sounds and tiny backbones for these tests."""

import functools

import numpy as np
from hypothesis import strategies as st

from manyvoices.core.clock import SAMPLE_RATE
from manyvoices.core.types import Segment
from manyvoices.longform.backbone import Clip
from manyvoices.longform.backbones.vibevoice import VibeVoice
from manyvoices.longform.vibevoice.segments import serialise
from manyvoices.longform.vibevoice.tiny import tiny_model, tiny_processor

AWKWARD = [
    '"',
    "\\",
    "[a]",
    "]",
    "{",
    '"}',
    '},{"Start":',
    "¿",
    "<|im_end|>",
    "今日",
    "ก็",
    "😀",
    ".",
]
words = st.lists(st.sampled_from([*AWKWARD, "so", "it's", "12"]), max_size=5)


@st.composite
def transcripts(draw, max_size=6):
    """As a reply gives them: in order, in hundredths, and with speakers numbered as they come."""
    segments, start, speakers = [], 0, 0
    for number in range(draw(st.integers(0, max_size))):
        start += draw(st.integers(1, 3000))
        end, speaker = start + draw(st.integers(1, 900)), draw(st.integers(0, speakers))
        speakers = max(speakers, speaker + 1)
        some = draw(words)
        text = " ".join([*some[:2], f"word{number}", *some[2:]])  # so that none is a loop
        segments.append(Segment(str(speaker), start / 100, end / 100, text))
    return tuple(segments)


def tone(hertz, seconds):
    return np.sin(np.arange(seconds * SAMPLE_RATE) * hertz / SAMPLE_RATE * 2 * np.pi).astype("f4")


# Of one length in part, so that only the sound tells those apart.
CLIPS = [
    Clip(tone(200, 2), (Segment("0", 0.25, 1.0, "Good day."), Segment("1", 0.9, 1.75, "¿Qué?"))),
    Clip(tone(900, 2), (Segment("0", 0.5, 1.5, 'A "b" 今日'),)),
    Clip(tone(3000, 2), ()),
    Clip(tone(500, 3), (Segment("0", 1.0, 2.95, "Yes."),)),
]


@functools.cache
def merging_processor():
    """Qwen's tokenizer with merges learnt from replies, so that tokens span their structure."""
    replies = [serialise(clip.transcript).replace("今日", "") for clip in CLIPS]
    return tiny_processor(tiny_processor().tokenizer.train_new_from_iterator(replies, 330))


def tiny(processor=None, **shape):
    processor = processor or tiny_processor()
    return VibeVoice(tiny_model(processor, shape, seed=0), processor)
