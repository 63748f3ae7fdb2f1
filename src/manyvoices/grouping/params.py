"""The grouping methods and the judges that they consult. Every threshold is a similarity."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, FiniteFloat, PositiveInt, model_validator

from manyvoices.core.params import Params
from manyvoices.llm.params import LlmParams

MINILM = "Xenova/all-MiniLM-L6-v2@751bff37182d3f1213fa05d7196b954e230abad9"
PAPERS_PAUSE_SECONDS = 1.5  # up to which the paper joins a speaker's cues before it groups

Similarity = Annotated[float, Field(ge=0, le=1)]
Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Share = Annotated[float, Field(gt=0, allow_inf_nan=False)]
JudgeKind = Literal["embeddings", "llm"]
# `active-pairs` is who has a topic, and the similarity of each two who do.
Ask = Literal["active-pairs", "all-pairs", "joint"]


class EmbeddingParams(Params):
    model: str = MINILM  # a hub id or a folder, with tokenizer.json and `file`
    file: str = "onnx/model_quantized.onnx"
    min_words: PositiveInt = 5  # other than back-channels, for a speaker to have a topic
    # An English model finds all foreign talk alike, which would join every conversation.
    multilingual: bool = False


class JudgeParams(Params):
    embeddings: EmbeddingParams | None = None
    llm: LlmParams | None = None

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if (self.embeddings is None) == (self.llm is None):
            raise ValueError("must have either `embeddings` or `llm`")
        return self

    @property
    def kind(self) -> JudgeKind:
        return "llm" if self.llm else "embeddings"


class Method(Params):
    @property
    def asks(self) -> dict[str, Ask]:
        """What it needs from each judge."""
        return {}

    @property
    def is_fitted(self) -> bool:
        return True


class OverlapParams(Method):
    method: Literal["overlap"] = "overlap"
    times: Literal["asd", "cues"] = "asd"  # active-speaker scores, or the recognised cues
    min_similarity: Similarity = 0.7
    pause_seconds: Seconds = 0  # a speaker's cues that are at most this far apart are joined


class PassiveParams(OverlapParams):
    """How `hybrid` places those who have no topic. The defaults are the paper's."""

    times: Literal["asd", "cues"] = "cues"
    pause_seconds: Seconds = PAPERS_PAUSE_SECONDS


class _Judged(Method):
    ask: ClassVar[Ask]
    judge: str

    @property
    def asks(self) -> dict[str, Ask]:
        return {self.judge: self.ask}


class JointParams(_Judged):
    ask = "joint"
    method: Literal["joint"] = "joint"


class _Linked(_Judged):
    min_similarity: Similarity | None = None  # None has it tuned on train

    @property
    def is_fitted(self) -> bool:
        return self.min_similarity is not None


class PairwiseParams(_Linked):
    ask = "all-pairs"
    method: Literal["pairwise"] = "pairwise"


class HybridParams(_Linked):
    ask = "active-pairs"
    method: Literal["hybrid"] = "hybrid"
    passive: PassiveParams = Field(default_factory=PassiveParams)


class FusedParams(Method):
    method: Literal["fused"] = "fused"
    judges: tuple[str, ...] = ()  # at most one of each kind
    # How common conversations of 1, 2, 3 ... people are. Each further size is half as common.
    size_prior: tuple[Share, ...] = Field((0.02, 0.36, 0.3, 0.25, 0.04), min_length=1)
    weights: dict[str, FiniteFloat] | None = None  # None has them fitted on train

    @property
    def asks(self) -> dict[str, Ask]:
        return dict.fromkeys(self.judges, "active-pairs")

    @property
    def is_fitted(self) -> bool:
        return self.weights is not None


METHODS: dict[str, type[Method]] = {
    "overlap": OverlapParams,
    "pairwise": PairwiseParams,
    "hybrid": HybridParams,
    "joint": JointParams,
    "fused": FusedParams,
}


def _as_its_method(value: Any) -> Any:
    """Unlike a tagged union, this has a default tag and keeps the tag out of a fault's key."""
    if isinstance(value, Method):
        return value
    method = str(value.get("method", "overlap")) if isinstance(value, dict) else "overlap"
    if method not in METHODS:
        raise ValueError(f"method is {method!r}, but must be one of: {', '.join(METHODS)}")
    return METHODS[method].model_validate(value)


GroupingParams = Annotated[
    OverlapParams | PairwiseParams | HybridParams | JointParams | FusedParams,
    BeforeValidator(_as_its_method),
]
