"""The mcorec track's grouping parameters, checked so that each method gets what it asks for."""

from collections.abc import Collection, Iterator
from typing import Annotated

from pydantic import Field

from manyvoices.core.params import Params
from manyvoices.grouping.params import Ask, GroupingParams, JudgeParams
from manyvoices.stages.mcorec_params import AblationParams
from manyvoices.stages.mcorec_transcripts import Asks, Rates, RecognisedParams
from manyvoices.stages.references import Name, Reference, require_known


class WordErrorParams(Params):
    train: Rates = (0,)
    dev: Rates = (0,)


class JudgementParams(Params):
    """For each kind of transcript, the judges that read it and what each is asked."""

    train: dict[Name, Asks] = Field(default_factory=dict)
    reference: dict[Name, Asks] = Field(default_factory=dict)
    spoilt: dict[Name, Asks] = Field(default_factory=dict)
    recognised: dict[Name, RecognisedParams] = Field(default_factory=dict)


class GroupingSections(Params):
    fit_on: Name | None = None
    word_errors: WordErrorParams = Field(default_factory=WordErrorParams)
    judges: dict[Name, JudgeParams] = Field(default_factory=dict)
    judgements: JudgementParams = Field(default_factory=JudgementParams)
    groupings: dict[Name, GroupingParams]
    robustness: dict[Name, Annotated[list[Name], Field(min_length=1)]] = Field(default_factory=dict)
    ablations: dict[Name, AblationParams]

    def _require_groupings_to_run(self, decodings: Collection[str]) -> None:
        require_known(self._grouping_references(decodings))
        self._require_stages_to_fit_together()
        for name, grouping in self.groupings.items():
            kinds = [self.judges[judge].kind for judge in grouping.asks]
            if len(set(kinds)) < len(kinds):
                raise ValueError(f"groupings.{name} may have only one judge of each kind")
            if not grouping.is_fitted and not self.fit_on:
                raise ValueError(f"groupings.{name} is to be fitted; name a dataset in fit_on")
        for key, judge, asks in self._given():
            if "joint" in asks and not self.judges[judge].llm:
                raise ValueError(f"{key} asks for joint, which only an LLM can answer")
        for user, name, source, decoding in self._needed():
            for judge, ask in self.groupings[name].asks.items():
                if ask not in self._asked(source, judge, decoding):
                    entry = (
                        f"an entry {{judge: {judge}, decoding: {decoding}, asks: [{ask}]}}"
                        if source == "recognised"
                        else f"{judge}: [{ask}]"
                    )
                    raise ValueError(f"{user} needs {entry} under judgements.{source}")

    def _require_stages_to_fit_together(self) -> None:
        given = self.judgements
        written = [(one.judge, one.decoding) for one in given.recognised.values()]
        if len(set(written)) < len(written):
            raise ValueError("judgements.recognised has a judge with one decoding twice; join them")
        # DVC refuses a dependency on a folder in which no stage writes.
        folders = {"train": given.train, "reference": given.reference or given.recognised}
        folders |= {"spoilt": given.spoilt} if self.robustness else {}
        for source, entries in folders.items():
            if "judgements" in self.model_fields_set and not entries:
                raise ValueError(f"judgements.{source} needs an entry; a judge may be asked []")
        if given.train and not self.fit_on:
            raise ValueError("judgements.train needs a dataset in fit_on")

    def _grouping_references(self, decodings: Collection[str]) -> Iterator[Reference]:
        yield from ((key, judge, self.judges) for key, judge, _ in self._given())
        for name, one in self.judgements.recognised.items():
            yield f"judgements.recognised.{name}.decoding", one.decoding, decodings
        for name, grouping in self.groupings.items():
            yield from ((f"a judge of groupings.{name}", j, self.judges) for j in grouping.asks)
        for name, lines in self.robustness.items():
            yield from ((f"an item of robustness.{name}", line, self.groupings) for line in lines)

    def _given(self) -> Iterator[tuple[str, str, Asks]]:
        for source in ("train", "reference", "spoilt"):
            for judge, asks in getattr(self.judgements, source).items():
                yield f"a judge of judgements.{source}", judge, asks
        for name, one in self.judgements.recognised.items():
            yield f"judgements.recognised.{name}.judge", one.judge, one.asks

    def _needed(self) -> Iterator[tuple[str, str, str, str | None]]:
        """Who runs which grouping, on which transcripts and decoding."""
        for name, grouping in self.groupings.items():
            if not grouping.is_fitted:
                yield f"groupings.{name}", name, "train", None
        for name, ablation in self.ablations.items():
            yield f"ablations.{name}", ablation.grouping, ablation.transcripts, ablation.decoding
        for name, lines in self.robustness.items():
            yield from ((f"robustness.{name}", line, "spoilt", None) for line in lines)

    def _asked(self, source: str, judge: str, decoding: str | None) -> Collection[Ask]:
        if source != "recognised":
            return tuple(getattr(self.judgements, source).get(judge, ()))
        entries = self.judgements.recognised.values()
        return [a for e in entries if (e.judge, e.decoding) == (judge, decoding) for a in e.asks]
