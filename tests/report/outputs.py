"""A project's outputs without training: made-up labels and answers, scored by the real stages."""

import contextlib
import shutil
from dataclasses import dataclass, replace

import numpy as np
import yaml

from manyvoices.core.files import write_json
from manyvoices.core.params import ParamsFile
from manyvoices.core.questions import Answer, Question
from manyvoices.core.types import Recording, Segment, Span, Speaker
from manyvoices.corpora.dataset import FORMAT, MANIFEST, SUMMARY, Summary
from manyvoices.corpora.subset import write_left_out
from manyvoices.formats.manifest import write_manifest
from manyvoices.formats.questions import write_dev_questions
from manyvoices.formats.seglst import write_seglst
from manyvoices.longform.report import Report, Transcription, write_transcriptions
from manyvoices.qa.answer_sheet import AnswerSheet
from manyvoices.qa.model_params import AnswerParams
from manyvoices.quality.audit import findings
from manyvoices.quality.cleaning import FINDINGS
from manyvoices.quality.unlabelled import UnlabelledSpeech
from manyvoices.report.gates import Depth, Gates, write_gates
from manyvoices.stages import (
    longform_report,
    longform_score,
    mcorec_report,
    mcorec_score,
    qa_report,
    qa_score,
)
from manyvoices.stages.repeat_store import Origin, RepeatStore, digest_of_output
from manyvoices.stages.report import write_report
from manyvoices.training.history import Phase, write_history
from tests.support import WORDS, resolved

HOSTILE = [
    "<script>alert(1)</script>",
    '"><img src=picture.png onerror=alert(2)>',
    "{{ 7 * 7 }} {% raw %} $x_1$ &amp;",
    "日本語の質問",
    "یہ ایک سوال ہے",
]
ODD_ID = "<b>{{x}}$a$&amp;"  # no space or slash, which STM and folders cannot hold
FUNNEL = {
    "generated.questions": 1200,
    "generated.added": 1200,
    "filtered.questions": 900,
    "filtered.added": 0,
    "filtered.dropped.answered_in_silence": 300,
    "filtered.shortcut.best_letter": 0.01,
}
SPOKEN = {"Japanese": list("日本語の文字です"), "Urdu": ["یہ", "ایک", "سوال", "ہے", "اور"]}
SECTIONS = {"mcorec": mcorec_report, "longform": longform_report, "qa": qa_report}


@dataclass(frozen=True)
class Size:
    seconds: int = 40
    varieties: tuple[str, ...] = ("English_British", "Japanese", "Urdu")
    ablations: int = 2
    layers: int = 2


def talk(rng, name, speakers, seconds, vocabulary=WORDS):
    cues = tuple(
        Segment(
            speakers[n % len(speakers)], 4.0 * n, 4.0 * n + 3, " ".join(rng.choice(vocabulary, 9))
        )
        for n in range(seconds // 4)
    )
    seated = tuple(Speaker(s, Span(0, seconds), (), n // 2) for n, s in enumerate(speakers))
    return Recording(name, seconds, (), seated, cues)


def misheard(rng, transcript, rate):
    """Each word is replaced, left out or followed by another, each at a third of `rate`."""

    def spoil(word):
        return [["zebra"], [], [word, "extra"]][rng.integers(3)] if rng.random() < rate else [word]

    return tuple(
        replace(cue, text=" ".join(new for word in cue.text.split() for new in spoil(word)))
        for cue in transcript
    )


def write_dataset(folder, role, recordings):
    write_manifest(folder / MANIFEST, recordings)
    hours = sum(one.duration for one in recordings) / 3600
    summary = Summary(FORMAT, role, "data", folder.name, 16, False, len(recordings), hours, [], {})
    write_json(folder / SUMMARY, summary)


def build(folder, size=Size()):
    """Ablation `a0` errs most; each later one builds on the one before, and errs less."""
    rng, out = np.random.default_rng(0), folder / "out"
    rates = {f"a{n}": 0.6 / (2 * n + 1) for n in range(size.ablations)}
    folder.mkdir(exist_ok=True)
    (folder / "params.yaml").write_text(yaml.safe_dump(_params(list(rates)), sort_keys=False))

    rooms = [
        talk(rng, name, [ODD_ID, *(f"spk_{k}" for k in range(3 + n % 2))], min(size.seconds, 360))
        for n, name in enumerate([ODD_ID, "room_1", "room_2", "room_3"])
    ]
    calls = [
        talk(rng, f"{variety}_{name}", ["O1", ODD_ID], size.seconds, SPOKEN.get(variety, WORDS))
        for variety in size.varieties
        for name in ("1", "{{x}}<b>")
    ]
    for corpus, recordings in (("mcorec", rooms), ("mlcslm", calls)):
        write_dataset(out / corpus / "data/dev", "dev", recordings)
        write_dataset(out / corpus / "data/train", "train", recordings[:3])
        write_left_out(out / corpus / "data/train", ["x", "y"])
    write_dataset(out / "mcorec/data/dev-clean", "dev", rooms)
    finding = findings.Finding(ODD_ID, ODD_ID, "drop", None, -9, HOSTILE[1])
    write_json(out / "mcorec/data/dev-clean" / FINDINGS, findings.Report(18, [], [finding], []))
    stray = UnlabelledSpeech(3, 100, 2, 0.02, 1, {ODD_ID: 2})
    write_json(out / "mlcslm/metrics/train.json", {"unlabelled_speech": {"train": stray}})
    questions = [
        Question(one.id, f"Q{n}", stem, (*HOSTILE[:3], "plain"), 0, "en", stem)
        for one in calls
        for n, stem in enumerate(HOSTILE)
    ]
    write_dev_questions(folder / "questions.jsonl", questions)

    for name, rate in rates.items():
        for number, track in enumerate(SECTIONS, 1):
            shared = Phase("shared", {}, {"loss": [(n, 90 * number / n) for n in range(1, 101)]})
            own = Phase("own", {}, {"loss": [(n, rate + rng.random()) for n in range(100)]})
            write_history(out / track / "models" / name, [shared, own])
        heard = {one.id: misheard(rng, one.transcript, rate) for one in rooms}
        write_seglst(out / f"mcorec/words/{name}.seglst.json", heard)
    for name, rate in list(rates.items())[:2]:
        write_transcriptions(out / f"longform/words/{name}.json", _transcribed(rng, calls, rate))
        _answered(rng, name, questions, rate).write(out / f"qa/answers/{name}.json")
    write_gates(out / "mcorec", {name: _gates(rng, size.layers) for name in list(rates)[-6:]})

    with contextlib.chdir(folder):
        params = ParamsFile()
        for track, stage in zip(SECTIONS, (mcorec_score, longform_score, qa_score), strict=True):
            for name in params.tree[track]["ablations"]:
                stage.run(params, name)
        # As if another seed had given both ablations the result of a0.
        repeats = RepeatStore(params, "longform", 7)
        for output in ("results/a0", "results/a1"):
            made = shutil.copytree(out / "longform/results/a0", folder / "made")
            repeats.take(made, output, Origin("", digest_of_output(out / "longform" / output)))
    return folder


def report_of(folder, tracks=tuple(SECTIONS)):
    with contextlib.chdir(folder):
        params = ParamsFile()
        for track in tracks:
            SECTIONS[track].run(params)
        return write_report(params).resolve()


def _params(names):
    tree, two = resolved("demo"), names[:2]
    datasets = {
        "train": {"reader": "mcorec", "path": "data", "role": "train", "exclude": ["bad"]},
        "dev": {"reader": "mcorec", "path": "data", "role": "dev"},
    }
    tree["mcorec"] |= {
        "datasets": datasets,
        "cleaned": {"dev-clean": {"dataset": "dev"}},
        "sets": {"both": {"parts": {"plain": {"datasets": ["train"]}}}},
        "decodings": {name: {"model": name, "decode": "whole"} for name in names},
        "ablations": {name: {"decoding": name, "grouping": "overlap-cues"} for name in names},
    }
    tree["mlcslm"]["datasets"] = datasets
    tree["longform"]["decodings"] = {name: {"model": name} for name in two}
    tree["longform"]["ablations"] = {name: {"decoding": name} for name in two}
    tree["qa"]["questions"]["dev"] = "questions.jsonl"
    tree["qa"]["ablations"] = {name: {"answers": f"answers/{name}"} for name in two}
    source = {"source": "A <i>paper</i>", "split": "eval", "ablations": {"a1": {"tcpmer": 0.1673}}}
    return tree | {
        "out": "out",
        "builds_on": {"mcorec": dict(zip(names[1:], names, strict=False))}
        | {track: {"a1": "a0"} for track in ("longform", "qa")},
        "published": {"longform": [source | {"others": {"Their baseline": {"tcpmer": 0.7915}}}]},
        "repeats": {"longform": {"seeds": [7], "ablations": two}},
    }


def _transcribed(rng, calls, rate):
    """Under other names than the reference's, and with one turn given to a third speaker. The
    other scripts are heard worst, so that the report shows them."""
    found = {}
    for one in calls:
        harder = 3 if one.id.endswith(">") and one.id.startswith(tuple(SPOKEN)) else 1
        first, *rest = misheard(rng, one.transcript, harder * rate)
        renamed = (replace(cue, speaker="B" if cue.speaker == "O1" else "A") for cue in rest)
        found[one.id] = Transcription((replace(first, speaker="C"), *renamed), Report())
    return found


def _answered(rng, model, questions, rate):
    answers = {}
    for question in questions:
        wrong = [Answer(1, rng.random()), Answer(None, reply=HOSTILE[0])][rng.integers(2)]
        given = wrong if rng.random() < 1.5 * rate else Answer(0, 0.9)
        answers.setdefault(question.recording, {})[question.id] = given
    return AnswerSheet(model, AnswerParams(), answers, [], FUNNEL)


def _gates(rng, layers):
    depths = [
        Depth(share, share / 2, 1.5 * share, 1.2 * share, None, 0.01, weights.tolist())
        for share, weights in zip(
            rng.uniform(0.1, 0.3, layers).tolist(),
            rng.dirichlet(np.arange(1, layers + 2) + 10, layers),
            strict=True,
        )
    ]
    return Gates("gate", 1, 32, 640, depths)
