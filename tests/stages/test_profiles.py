import json
import re
import shutil

import pytest
import yaml

from manyvoices.core.errors import InputError
from manyvoices.core.params import checked
from manyvoices.stages import profiles
from manyvoices.stages.code import listings
from manyvoices.stages.schema import Profile
from tests.llm.server import ScriptedServer
from tests.support import PROJECT, resolved, run, workspace

NAMES = sorted(path.stem for path in (PROJECT / "pipelines").glob("*.yaml"))


@pytest.fixture
def project(tmp_path, monkeypatch):
    shutil.copytree(PROJECT / "pipelines", tmp_path / "pipelines")
    monkeypatch.chdir(tmp_path)
    profiles.activate("demo")
    return tmp_path


def ancestry(track, name):
    """The parameters of a model and of all that it starts from."""
    kinds = ("imports", "backbones", "lips", "tuned_lips", "fused", "tuned")
    own = next(track[kind][name] for kind in kinds if name in track[kind])
    parents = [own[key] for key in ("init", "lips") if key in own]
    parents += [track["audio_backbone"]] if "lips" in own else []
    return [own, *(step for parent in parents for step in ancestry(track, parent))]


@pytest.mark.parametrize("name", NAMES)
def test_every_profile_is_valid(name):
    assert checked(resolved(name), Profile, name).profile == name


def test_the_committed_parameters_are_the_demo():
    committed = run("git", "show", "HEAD:params.yaml", cwd=PROJECT).stdout
    assert committed == profiles.render(resolved("demo"))


@pytest.mark.parametrize("name", ["paper", "demo-full"])
def test_zero_shot_never_sees_mcorec(name):
    track = resolved(name)["mcorec"]

    def sources(model):
        steps = ancestry(track, model)
        parts = [
            p
            for step in steps
            if "set" in step
            for p in track["sets"][step["set"]]["parts"].values()
        ]
        return {d for part in parts for d in part["datasets"]} | {s.get("member") for s in steps}

    mcorec = {"train", "train-clean", "avsr_cocktail_mcorec_finetune"}
    assert "ami" in sources("zero-shot")
    assert not sources("zero-shot") & mcorec
    assert sources("system2") & mcorec


@pytest.mark.parametrize("control", ["audio-only", "video-only"])
def test_controls_differ_from_the_full_model_in_their_senses_alone(control):
    track = resolved("demo")["mcorec"]
    full, other = (
        [
            {k: v for k, v in step.items() if k not in ("init", "senses")}
            for step in ancestry(track, name)
        ]
        for name in ("system2", control)
    )
    assert other == full


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("min_similarity", "min_similarty", "mcorec.groupings.overlap.min_similarty: unknown key"),
        ("mel_bins", "mell_bins", "shape.mell_bins: unknown key"),
        ("seed:", "sead:", "sead: unknown key"),
        ("omega: 0", "omega: 7", "mcorec.loss.omega"),
        ("init: pretrained,", "init: pretraned,", "tuned.system2.init is 'pretraned'"),
        ("rates: {fusion:", "rates: {fushion:", "schedules.fusion.rates is 'fushion'"),
        ("datasets: [train-clean]", "datasets: [dev-clean]", "datasets is 'dev-clean'"),
        ("out: outputs/demo", "out: outputs/new", "no dataset's path lies in outputs/new/corpus"),
        (
            "    clips:\n      parts:",
            "    clips:\n      select_on: dev\n      parts:",
            "cannot act on",
        ),
        ("{dataset: train}", "{dataset: trian}", "train-clean.dataset is 'trian'"),
        ("reader: lrs3", "reader: lrs4", "no reader 'lrs4'"),
    ],
)
def test_a_wrong_parameter_is_named(old, new, named):
    text = profiles.render(resolved("demo"))
    with pytest.raises(InputError) as caught:
        checked(yaml.safe_load(text.replace(old, new, 1)), Profile, "params.yaml")
    assert named in str(caught.value)


def test_edits_are_never_discarded_unasked(project):
    path = project / "params.yaml"
    edited = path.read_text().replace("seed: 1234", "seed: 5")
    path.write_text(edited)
    with pytest.raises(InputError, match=r"edits that would be lost \(seed\)"):
        profiles.activate("smoke")
    assert path.read_text() == edited
    assert profiles.activate("smoke", force=True).read_text() == edited
    assert "profile: smoke" in path.read_text()


@pytest.mark.parametrize(
    ("parent", "cause"),
    [("", "name of one profile"), ("[demo]", "name of one"), ("demo.yaml", "which mine extends")],
)
def test_a_wrong_parent_is_named_and_does_not_bar_another_profile(project, parent, cause):
    (project / "pipelines/mine.yaml").write_text(f"extends: {parent}\n")
    with pytest.raises(InputError, match=cause):
        profiles.activate("mine")
    (project / "params.yaml").write_text("profile: mine\n")
    assert profiles.activate("smoke", force=True).read_text() == "profile: mine\n"


def test_litter_is_no_profile(project):
    (project / "pipelines/._demo.yaml").touch()
    assert profiles.names() == NAMES


def test_a_changed_profile_is_no_edit_of_the_users(project):
    demo = project / "pipelines/demo.yaml"
    demo.write_text(demo.read_text() + "seed: 9\n")
    assert profiles.activate("demo") is None
    assert "seed: 9" in (project / "params.yaml").read_text()


def test_stages_list_the_code_that_they_reach_and_no_other():
    found = listings(PROJECT / "src/manyvoices")
    assert "avasr/lattice_gpu.py" in found["mcorec_train"]  # imported inside a function
    assert "corpora/lrs3.py" in found["reader-lrs3"]
    assert "corpora/avyt.py" not in found["reader-lrs3"] + found["crop_mouths"] + found["prepare"]
    assert "grouping/" in found["mcorec_score"]
    assert "grouping/" not in found["mcorec_train"] + found["mcorec_decode"]
    assert "avasr/" not in found["prepare"] + found["demo_corpus"]
    packages = {"mcorec": " avasr/", "longform": " longform/", "qa": " qa/"}
    # Two read every track's parameters. A record always runs, and may load any track's champion.
    for stage in found.keys() - {"check", "repeat", *(f"{track}_record" for track in packages)}:
        others = [path for track, path in packages.items() if not stage.startswith(track)]
        assert not any(path in found[stage] for path in others), stage


def test_paper_says_what_is_missing_before_any_work(tmp_path):
    folder, offline = (
        workspace(tmp_path, "paper"),
        {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path), "GEMINI_API_KEY": ""},
    )
    with ScriptedServer() as server:
        params = folder / "params.yaml"
        params.write_text(
            re.sub(r"api_base:\s+'?[^\s,']+'?", f"api_base: '{server.url}'", params.read_text())
        )
        done = run("manyvoices", "doctor", "--json", cwd=folder, check=False, env=offline)
    missing = {one["subject"] for one in json.loads(done.stdout) if one["status"] == "missing"}
    assert done.returncode == 1
    assert missing >= {
        "corpus data/mcorec/dev",
        "corpus data/mlcslm/train",
        "questions data/mlcslm/questions/eval.jsonl",
        "checkpoint nvidia/parakeet-tdt-0.6b-v2",
        "checkpoint microsoft/VibeVoice-ASR-HF",
        "checkpoint Qwen/Qwen2.5-Omni-7B",
        "language model gemini-2.5-pro",
    }
    assert not any(subject.startswith("language model Qwen") for subject in missing)
    assert not any("outputs" in subject for subject in missing)

    lacking = run("dvc", "repro", "--dry", "--keep-going", cwd=folder, check=False).stderr
    assert all(path in lacking for path in ("data/ami", "data/avyt/avyt", "data/mcorec/dev"))
    assert "mcorec-score@zero-shot" in run("dvc", "repro", "--dry", "--force", cwd=folder).stdout
