import json
from pathlib import Path

import pytest
import yaml

from manyvoices.core.errors import InputError
from manyvoices.core.params import ParamsFile, checked
from manyvoices.formats.mlcslm import write_label_file
from manyvoices.formats.seglst import read_seglst
from manyvoices.longform import activity
from manyvoices.longform.transcriber import Transcriber
from manyvoices.media.encode import write_wav
from manyvoices.stages import longform_base, longform_decode, longform_record, longform_score
from manyvoices.stages.longform_schema import LongformParams
from manyvoices.tracking.results import Result
from manyvoices.tracking.store import connect
from tests import support
from tests.longform import staged
from tests.longform.spoken import conversation

PARAMS = """
profile: test
out: out
seed: 1
compute: {device: cpu}
mcorec: {ablations: {}}
qa: {ablations: {}}
longform:
  backbones: {base: {kind: whisper, source: openai/whisper-tiny}}
  models: {}
  lora: {rank: 2, alpha: 2, dropout: 0}
  schedules: {}
  optimiser: {betas: [0.9, 0.99], weight_decay: 0, clip_norm: 1, precision: 32-true}
  report_on: dev
  decode: {speakers: {min: 2, max: 2}}
  decodings: {base: {model: base}}
  normaliser: mlcslm-2025
  ablations: {base: {decoding: base}, alternate: {decoding: base, alternate: true, control: true}}
  rank_by: [tcpmer]
"""


def project(recordings):
    Path("params.yaml").write_text(PARAMS)
    Path("out/code").mkdir(parents=True)
    Path("out/code/longform_decode").write_text("code")
    for number, (samples, said) in enumerate(recordings):
        write_wav(Path(f"dev/English/British/{number}.wav"), samples)
        write_label_file(Path(f"dev/English/British/{number}.txt"), said)
    support.prepared(Path("out/mlcslm/data/dev"), Path("dev"), "mlcslm", "dev", packed=False)
    longform_base.run(ParamsFile(), "base")
    return ParamsFile()


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_bad_recording_is_named_and_only_it_is_decoded_again(monkeypatch):
    def fault(reply, *_):
        if len(reply.segments) == 3:
            raise RuntimeError("device lost")
        return reply

    def decode(scribe):
        def load(_, settings, device):
            return Transcriber(scribe, staged.Ears(), settings)

        monkeypatch.setattr(Transcriber, "load", load)
        longform_decode.run(params, "base")
        return sum(len(clips) for _, clips in scribe.calls)

    monkeypatch.setattr(activity, "speech_spans", staged.speech_spans)
    params = project((staged.samples_of(staged.turns(n)), staged.turns(n)) for n in (2, 3, 4))
    for change in ("code", "other code"):
        Path("out/code/longform_decode").write_text(change)
        with pytest.raises(InputError, match=r"British_1 \(\d+ s\): RuntimeError: device lost"):
            decode(failing := staged.Scribe(fault))
        assert len(failing.calls[0][1]) == 3
    assert decode(staged.Scribe()) == 1
    assert not list(Path("out/longform/resume").iterdir())

    longform_score.run(params, "base")
    result = Result.read(Path("out/longform/results/base"))
    assert (result.values["tcpmer"], result.values["der"]) == (0, 0)
    assert [row["speech_seconds"] for row in result.rows] == [6, 9, 12]
    assert (
        json.loads(Path("out/longform/metrics/base.json").read_text())["decoding"]["windows"] == 3
    )


@pytest.mark.slow
def test_the_registered_model_gives_the_pipelines_segments():
    import mlflow
    import pandas as pd

    params = project([conversation()])
    longform_decode.run(params, "base")
    for name in ("base", "alternate"):
        longform_score.run(params, name)
    longform_record.run(params, "tcpmer")

    source = connect().get_model_version_download_uri("longform", "1")
    model, given = mlflow.pyfunc.load_model(source), pd.DataFrame({"path": ["dev"]})
    ((name, said),) = read_seglst(Path("out/longform/results/base/dev/hyp.json")).items()
    assert model.predict(given).to_numpy().tolist() == [
        [name, one.speaker, one.start, one.end, one.text] for one in said
    ]
    assert set(model.predict(given, {"max_speakers": 1})["speaker"]) == {"spk_0"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"decodings": {"base": {"model": "base", "ema": True}}}, "has ema_decay"),
        ({"decodings": {"base": {"model": "lora"}}}, "decodings.base.model is 'lora'"),
        ({"ablations": {"a": {"decoding": "base", "alternate": True}}}, "must be a control"),
        ({"normaliser": "mlcslm-2026"}, "no normaliser"),
        ({"decode": {"speakers": {"min": 3, "max": 2}}}, "at least 3"),
    ],
)
def test_parameters_that_cannot_work_are_refused(change, cause):
    with pytest.raises(InputError, match=cause):
        checked(yaml.safe_load(PARAMS)["longform"] | change, LongformParams, "params.yaml")
