"""What the MCoRec system does with recognised words. Nothing here needs torch."""

from manyvoices.avasr.cues import CueParams, to_cues
from manyvoices.avasr.params import DecodeParams
from manyvoices.core.params import Params
from manyvoices.core.types import Hypothesis, Recording, Transcript
from manyvoices.grouping.overlap import OverlapParams, group


class Settings(Params):
    decode: DecodeParams
    cues: CueParams
    grouping: OverlapParams

    def answer(self, recording: Recording, words: Transcript) -> Hypothesis:
        cues = to_cues(words, recording, self.cues)
        return Hypothesis(cues, group(recording, cues, self.grouping))
