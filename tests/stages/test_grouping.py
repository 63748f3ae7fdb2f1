"""The grouping stages, in this process, with a scripted LLM; and the system that they register."""

import csv
import json
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from manyvoices.avasr import checkpoint
from manyvoices.avasr.recogniser import Recogniser
from manyvoices.core.errors import InputError
from manyvoices.core.files import write_json
from manyvoices.core.params import ParamsFile, checked
from manyvoices.corpora import dataset, mcorec
from manyvoices.formats.manifest import write_manifest
from manyvoices.formats.mcorec import read_answers
from manyvoices.formats.seglst import write_seglst
from manyvoices.grouping.params import OverlapParams
from manyvoices.quality.lineage import Lineage
from manyvoices.stages import mcorec_fit, mcorec_judge, mcorec_robustness, mcorec_score
from manyvoices.stages.mcorec_schema import McorecParams
from manyvoices.stages.mcorec_transcripts import Transcripts
from manyvoices.systems.mcorec import McorecSystem, bundle
from manyvoices.systems.mcorec_pyfunc import McorecModel
from manyvoices.systems.mcorec_settings import Settings
from manyvoices.tracking.registry import BUNDLE
from manyvoices.tracking.results import Result
from manyvoices.tracking.store import connect, experiment_id
from tests.grouping.rooms import room
from tests.llm.server import ScriptedServer
from tests.support import resolved, tiny_model, tiny_tokenizer

OUT = Path("outputs/paper/mcorec")
RELEASED_SYSTEM = """{
 "format": 1,
 "settings": {
  "decode": {"mode": "whole", "precision": "float32", "window_seconds": 400.0,
   "context_seconds": 20.0, "stall_seconds": 5.0},
  "cues": {"pause_seconds": 0.8, "longest_seconds": 15.0},
  "grouping": {"times": "cues", "min_similarity": 0.6}
 }
}"""


def write_dataset(name, role, recordings):
    folder = OUT / "data" / name
    write_manifest(folder / dataset.MANIFEST, recordings)
    ids = [one.id for one in recordings]
    summary = dataset.Summary(dataset.FORMAT, role, name, name, 16, False, len(ids), 0, ids, {})
    write_json(folder / dataset.SUMMARY, summary)


def written(tree):
    Path("params.yaml").write_text(yaml.safe_dump(tree))
    return ParamsFile()


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The paper's grouping stages, all run. The server is closed, so a further call would fail."""
    tree, folder = resolved("paper"), tmp_path_factory.mktemp("project")
    track = tree["mcorec"]
    track["word_errors"] = {"train": [0], "dev": [0, 0.5]}
    with pytest.MonkeyPatch.context() as patch, ScriptedServer() as server:
        patch.chdir(folder)
        track["judges"]["llm"]["llm"] = server.params().model_dump()
        params, dev = written(tree), [room([2, 2], 1, 40), room([3, 2], 2, 40)]
        write_dataset("train-clean", "train", [room([2, 2], 3, 40), room([2, 3], 4, 40)])
        for name in ("dev", "dev-clean"):
            write_dataset(name, "dev", dev)
        # The recogniser loses all of the first room.
        write_seglst(OUT / "words/system2.seglst.json", {dev[1].id: dev[1].transcript})
        for source, entries in track["judgements"].items():
            for name in entries:
                mcorec_judge.run(params, source, name)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        (folder / "outputs/llm-cache").rename(folder / "replies")
        for name in track["groupings"]:
            mcorec_fit.run(params, name)
        for name in (name for name in track["ablations"] if name.startswith("group-")):
            mcorec_score.run(params, name)
    return folder, tree


@pytest.fixture
def tree(built, monkeypatch):
    monkeypatch.chdir(built[0])
    return deepcopy(built[1])


@pytest.fixture
def model(tmp_path):
    (folder := tmp_path / "model").mkdir()
    checkpoint.save_model(folder, tiny_model(), tiny_tokenizer())
    Lineage().write(folder)
    return folder


@pytest.mark.parametrize("method", ["joint", "pairwise", "hybrid", "fused", "fused-llm"])
def test_each_ablation_groups_its_own_transcripts(tree, method):
    recognised, reference = (
        Result.read(OUT / f"results/group-{method}{suffix}") for suffix in ("", "-reference")
    )
    f1 = {row["recording"]: row["conversation_f1"] for row in recognised.rows}
    assert f1["room_1"] < f1["room_2"] == reference.values["conversation_f1"] == 1
    assert reference.control
    assert reference.values["wer"] == recognised.values["wer"]


def test_a_new_threshold_needs_no_judge(tree):
    tree["mcorec"]["groupings"]["pairwise"]["min_similarity"] = 0.05
    tree["mcorec"]["ablations"]["low"] = tree["mcorec"]["ablations"]["group-pairwise-reference"]
    mcorec_score.run(written(tree), "low")
    assert Result.read(OUT / "results/low").values["conversation_f1"] < 0.6


def test_the_robustness_table_has_every_line(tree):
    mcorec_robustness.run(written(tree), "robustness")
    with (OUT / "plots/robustness.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 2 * 2 * len(tree["mcorec"]["robustness"]["robustness"])
    pairwise = [float(row["conversation_f1"]) for row in rows if row["grouping"] == "pairwise"]
    assert pairwise[0] == 1 > max(pairwise[1:])


def test_dev_is_never_fitted_on(tree):
    tree["mcorec"]["fit_on"] = "dev"
    with pytest.raises(InputError, match="may not be trained on"):
        mcorec_fit.run(written(tree), "fused")


@pytest.mark.parametrize("method", ["hybrid", "fused", "fused-llm"])
def test_a_bundle_gives_the_pipelines_groups_and_names_its_endpoint(
    tree, model, tmp_path, monkeypatch, caplog, method
):
    results = (OUT / f"results/group-{method}").resolve()
    settings = Settings(**Result.read(results).settings["system"])
    [_, heard] = Transcripts(written(tree)).recognised("system2")
    replies, url = Path("replies").resolve(), tree["mcorec"]["judges"]["llm"]["llm"]["api_base"]
    monkeypatch.chdir(tmp_path)
    (tmp_path / "outputs").mkdir()
    (tmp_path / "outputs/llm-cache").symlink_to(replies)

    bundle(tmp_path, model, settings)
    system = McorecSystem.load(tmp_path, "cpu", allow_endpoints=[f"{url}/"])
    assert (url in caplog.text) == (method != "fused")
    monkeypatch.setattr(Recogniser, "recognise", lambda *_: heard.transcript)
    answer = system.transcribe(replace(heard, transcript=None))
    assert answer == read_answers(results / "dev" / heard.id, list(answer.conversations))


def test_a_strangers_model_may_name_only_an_endpoint_that_the_user_allowed(
    model, split, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MY_KEY", "hush-hush")
    monkeypatch.setattr(Recogniser, "recognise", lambda *_: room([2, 2], seconds=5).transcript)
    with ScriptedServer() as server:
        judges = {"llm": {"llm": server.params(api_key_env="MY_KEY")}}
        grouping = {"method": "joint", "judge": "llm"}
        bundle(tmp_path, model, Settings(decode={}, cues={}, grouping=grouping, judges=judges))
        for others in ([], [server.url.removesuffix("/v1")], [f"{server.url}0"], server.url):
            with pytest.raises(InputError, match=f"MY_KEY.* --allow-endpoint {server.url}$"):
                McorecSystem.load(tmp_path, "cpu", allow_endpoints=others)
        McorecSystem.load(tmp_path, "cpu", allow_endpoints=[server.url])
        assert not server.asked

        registered = McorecModel()
        registered.load_context(SimpleNamespace(artifacts={BUNDLE: tmp_path}))
        registered.system.transcribe(mcorec.read(split)[0])
        assert [one.headers["authorization"] for one in server.asked] == ["Bearer hush-hush"]


@pytest.mark.parametrize(
    ("grouping", "message"),
    [({"method": "fused"}, "fitted values"), ({"method": "joint", "judge": "j"}, "no 'j'")],
)
def test_a_bundle_that_cannot_group_is_refused_before_it_transcribes(model, grouping, message):
    settings = {"decode": {}, "cues": {}, "grouping": grouping}
    write_json(model / "system.json", {"format": 2, "settings": settings})
    with pytest.raises(InputError, match=message):
        McorecSystem.load(model, "cpu")


def test_the_judges_calls_are_traces_with_token_counts(tree):
    client = connect()
    found = client.search_traces(locations=[experiment_id(client, "mcorec")], max_results=500)
    assert len(found) == len(list(Path("replies").rglob("*.json"))) > 0
    assert {trace.info.token_usage["total_tokens"] for trace in found} == {120}
    tasks = {trace.data.spans[0].name for trace in found}
    assert tasks == {"HasTopic", "TopicSimilarity", "Conversations"}


def test_a_released_system_still_loads_and_answers(model, split):
    (model / "system.json").write_text(RELEASED_SYSTEM)
    system = McorecSystem.load(model, "cpu")
    assert system.settings.grouping == OverlapParams(times="cues", min_similarity=0.6)
    assert len(system.transcribe(mcorec.read(split)[0]).conversations) == 4


def test_released_parameters_still_check_and_score(tree):
    track = tree["mcorec"]
    for key in ("fit_on", "word_errors", "judges", "judgements", "robustness"):
        del track[key]
    track["groupings"] = {"overlap": {"times": "asd", "min_similarity": 0.7}}
    track["ablations"] = {"system2": {"decoding": "system2", "grouping": "overlap"}}
    checked(track, McorecParams, "params.yaml")
    mcorec_score.run(written(tree), "system2")
    assert json.loads((OUT / "metrics/system2.json").read_text())["conversation_f1"] > 0


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("groupings.hybrid.method", "hybird", "groupings.hybrid: method is 'hybird'"),
        ("groupings.hybrid.treshold", 0.3, "groupings.hybrid.treshold: unknown key"),
        ("groupings.hybrid.judge", "qwen", "a judge of groupings.hybrid is 'qwen'"),
        ("groupings.fused.judges", ["llm", "llm2"], "only one judge of each kind"),
        ("judgements.reference.llm", ["joint"], r"needs llm: \[all-pairs\] under judgements.ref"),
        ("judgements.recognised.llm.decoding", "system1", "judge: llm, decoding: system2"),
        ("judgements.train.embeddings", ["joint"], "only an LLM can answer"),
        ("ablations.group-fused-reference.control", False, "needs `control: true`"),
        ("fit_on", "dev", "fit_on is 'dev'"),
    ],
)
def test_parameters_that_cannot_run_are_refused(key, value, message):
    section = track = resolved("paper")["mcorec"]
    track["judges"]["llm2"] = track["judges"]["llm"]
    *path, last = key.split(".")
    for part in path:
        section = section[part]
    section[last] = value
    with pytest.raises(InputError, match=message):
        checked(track, McorecParams, "params.yaml")
