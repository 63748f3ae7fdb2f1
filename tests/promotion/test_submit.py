import hashlib
import json
import shutil
import zipfile
from pathlib import Path

import pytest

from manyvoices.core.errors import InputError
from manyvoices.core.params import ParamsFile
from manyvoices.core.types import Hypothesis
from manyvoices.stages.submission import submit
from manyvoices.systems.mcorec import McorecSystem
from manyvoices.tracking.store import connect
from tests.promotion import small

pytestmark = small.MARKS

OUT = Path("entry/mine.zip")
WHY = "The scores of these models are made up."


def submitted(**options):
    return submit(ParamsFile(), "mcorec", OUT, **{"reason": WHY} | options)


@pytest.fixture
def heard(monkeypatch):
    """The recordings that are transcribed. `heard.faults` changes the answer for some."""

    class Heard(list):
        faults = None

    def transcribe(system, recording):
        assert recording.transcript is None
        heard.append(recording.id)
        return heard.faults.get(recording.id, lambda found: found)(plain(system, recording))

    plain, heard = McorecSystem.transcribe, Heard()
    heard.faults = {}
    monkeypatch.setattr(McorecSystem, "transcribe", transcribe)
    return heard


def test_a_figure_that_is_not_mlflows_stops_before_eval_and_a_crash_loses_nothing(heard):
    def crash(_):
        raise RuntimeError("device lost")

    with pytest.raises(InputError, match=r"not MLflow's: wer .* against 11\.00%"):
        submitted(reason=None)
    assert heard == ["session_1", "session_2"]
    heard.faults = {"session_3": crash}
    with pytest.raises(InputError, match=r"session_3 .* device lost"):
        submitted()
    assert not list(OUT.parent.iterdir())
    heard.faults = {}
    assert submitted().reason == WHY
    assert heard[2:] == ["session_3", "session_4", "session_3"]


def test_the_zip_has_every_speaker_of_every_recording_even_an_excluded_one():
    datasets = ParamsFile().tree["mcorec"]["datasets"]
    datasets["eval"] |= {"exclude": ["session_3"], "subset": 0.5}
    small.set_param("datasets", datasets)
    submitted(system="team-1")
    files = ["speaker_to_cluster.json", *(f"spk_{n}.vtt" for n in range(4))]
    assert set(zipfile.ZipFile(OUT).namelist()) == {
        f"team-1/{split}/session_{number}/{file}"
        for split in ("dev", "eval")
        for number in small.SPLITS[split]
        for file in files
    }
    stated = json.loads(Path("entry/mine.zip.provenance.json").read_text())
    assert stated["files"] == {OUT.name: hashlib.sha256(OUT.read_bytes()).hexdigest()}
    assert (stated["version"], stated["commit"]) == (1, small.version("champion").tags["commit"])


def test_a_missing_speaker_stops_the_file_from_appearing(heard):
    heard.faults = {"session_4": lambda _: Hypothesis((), {"spk_0": 0, "spk_1": 0, "spk_2": 1})}
    with pytest.raises(InputError, match=r"eval part .* lacks session_4/spk_3\.vtt"):
        submitted()
    assert not list(OUT.parent.iterdir())


def test_a_file_is_replaced_only_by_force_and_needs_no_commit(heard):
    shutil.rmtree(".git")
    OUT.parent.mkdir()
    OUT.write_text("mine")
    with pytest.raises(InputError, match="add --force"):
        submitted()
    assert (OUT.read_text(), heard) == ("mine", [])
    submitted(force=True)
    assert zipfile.is_zipfile(OUT)


def test_without_a_champion_it_says_to_promote():
    Path("champions/mcorec.json").unlink()
    client = connect()
    client.delete_registered_model_alias("mcorec", "champion")
    client.delete_registered_model_tag("mcorec", "promotion")
    with pytest.raises(InputError, match="manyvoices promote mcorec"):
        submitted()
