"""The score by which a checkpoint is chosen during training."""

from statistics import mean

from tokenizers import Tokenizer

from manyvoices.avasr.cues import CueParams, to_cues
from manyvoices.avasr.model import AVParakeet
from manyvoices.avasr.params import DecodeParams
from manyvoices.avasr.recogniser import Recogniser
from manyvoices.core.types import Hypothesis
from manyvoices.corpora.dataset import Dataset
from manyvoices.scoring.mcorec import score_recording


def dev_wer(model: AVParakeet, tokenizer: Tokenizer, dev: Dataset) -> float:
    """The official WER under plain decoding, so that decoding settings never retrain."""
    recogniser = Recogniser(model, tokenizer, DecodeParams(stall_seconds=None))
    scores = []
    for recording in dev.recordings:
        cues = to_cues(recogniser.recognise(recording, dev.media), recording, CueParams())
        ungrouped = {speaker.name: 0 for speaker in recording.speakers}
        scores += score_recording(recording, Hypothesis(cues, ungrouped))
    return mean(score.wer for score in scores)
