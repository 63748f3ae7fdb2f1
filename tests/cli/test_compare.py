import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from manyvoices.cli.compare import compare
from manyvoices.core.errors import InputError
from manyvoices.core.params import ParamsFile, checked
from manyvoices.stages import profiles
from manyvoices.stages.repeat_steps import steps
from manyvoices.stages.repeat_store import Origin, RepeatStore, digest_of_output
from manyvoices.stages.schema import Profile
from manyvoices.stages.tables import tables
from tests.tracking.scores import errors, result_of

PIPELINES = Path(__file__).parents[2] / "pipelines"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copytree(PIPELINES, tmp_path / "pipelines")
    monkeypatch.chdir(tmp_path)


def activate(profile, **changes):
    Path("pipelines/mine.yaml").write_text(yaml.safe_dump({"extends": profile, **changes}))
    tree = profiles.resolve("mine" if changes else profile)
    Path("params.yaml").write_text(yaml.safe_dump(tree, sort_keys=False))
    return tree


def store(result):
    result.write(ParamsFile().get("out", Path) / result.track / "results" / result.ablation)


def store_repeat(result, seed):
    repeats, output = RepeatStore(ParamsFile(), result.track, seed), f"results/{result.ablation}"
    result.write(Path("made"))
    repeats.take(Path("made"), output, Origin("", digest_of_output(repeats.originals / output)))


def printed(capsys, *arguments, **options):
    compare(*arguments, **options)
    return capsys.readouterr().out


def line_of(text, start):
    return next(" ".join(line.split()) for line in text.splitlines() if line.startswith(start))


def test_each_ablation_stands_under_its_base_with_the_difference(capsys):
    activate("demo")
    store(result_of(errors(40, 50, 60), "base"))
    store(result_of(errors(20, 31, 39), "lora"))
    text = printed(capsys, "longform")
    assert re.fullmatch(
        r"lora 30.0% \[.+\] -20.0 \[-22.\d, -17.\d\] better", line_of(text, "  lora")
    )
    assert line_of(text, "    lora-crop") == "lora-crop not yet"
    assert "ublished" not in text

    base, lora = json.loads(printed(capsys, as_json=True))
    released = {"track", "ablation", "metrics", "intervals", "control", "split", "normaliser"}
    assert released < set(lora)
    assert (base["base"], base["differences"], lora["base"]) == (None, {}, "base")
    assert lora["differences"]["der"]["value"] == pytest.approx(-0.2)


def test_other_metrics_can_be_asked_for(capsys):
    activate("demo")
    store(result_of(errors(40, 50), "base"))
    assert re.findall(r"^(\w+), lower", printed(capsys, metric=["der"]), re.M) == ["der"]
    assert printed(capsys, metric=["all"]).count("lower is better") == 6
    with pytest.raises(InputError, match=r"no metric tcpwer\. Choose from all, tcpmer"):
        compare("longform", ["tcpwer"])


@pytest.mark.parametrize(
    ("changes", "reason"),
    [({"split_digest": "b" * 32}, "different data"), ({"tallies": {}}, "earlier release")],
)
def test_a_difference_that_cannot_be_had_is_left_out_with_the_reason(changes, reason):
    activate("demo")
    store(replace(result_of(errors(40, 50), "base"), **changes))
    store(result_of(errors(20, 30), "lora"))
    [table] = tables(ParamsFile(), "longform")
    assert table.rows[1].differences == {}
    assert any(re.match(f"no difference for lora; .*{reason}", note) for note in table.notes)


def test_the_paper_shows_its_published_figures_before_any_result(capsys):
    activate("paper")
    text = printed(capsys)
    assert line_of(text, "      lora-crop-ema") == "lora-crop-ema not yet 16.73 eval"
    assert "Source: arXiv 2608.14150. Ours are on dev, another split." in " ".join(text.split())
    activate("demo")
    with pytest.raises(InputError, match="no results yet"):
        compare()


def test_the_full_paper_table_fits_100_columns(capsys):
    seeds = [1111, 2222, 3333, 4444]
    tree = activate("paper", repeats={"mcorec": {"seeds": seeds, "ablations": ["system2"]}})
    for track in ("mcorec", "longform", "qa"):
        for n, name in enumerate(tree[track]["ablations"]):
            counts = (100,) * 3 if n % 2 else (50, 70, 60)
            store(result_of(errors(*counts), name, track, control="reference" in name))
    for seed in seeds:
        store_repeat(result_of(errors(50, 70, 61), "system2", "mcorec"), seed)
    text = printed(capsys)
    assert line_of(text, "  system1").endswith("worse")
    assert "worse 33.87 dev" in " ".join(text.split())
    assert max(map(len, text.splitlines())) <= 100


@pytest.mark.parametrize(("stated", "stored"), [(0.01, 0.01), (None, 0.01), (0.01, None)])
def test_a_subset_is_named_and_never_stands_beside_published_figures(capsys, stated, stored):
    activate("paper", subset=stated)
    store(result_of(errors(20, 30), "lora", subset=stored))
    text = printed(capsys, "longform")
    assert "SUBSET of 1%" in text
    assert "ublished" not in text


def test_a_profile_inherits_only_the_comparisons_that_still_apply():
    tree = activate(
        "paper",
        mcorec={"datasets": {"dev": {"path": "data/mine"}}},
        longform={"ablations!": {name: {"decoding": name} for name in ("lora", "lora-crop")}},
    )
    profile = checked(tree, Profile, "mine")
    assert profile.builds_on["longform"] == {"lora-crop": "lora"}
    assert set(profile.published["longform"][0].ablations) == {"lora", "lora-crop"}
    assert "mcorec" not in profile.published
    for name in set(profiles.names()) - {"paper", "mine"}:
        assert profiles.resolve(name)["published"] == {}


def test_seeds_show_the_spread_and_the_difference_by_seed(capsys):
    activate("demo", repeats={"longform": {"seeds": [1, 2, 3]}})
    for name, counts in {"lora": (20, 22, 27), "lora-crop": (19, 20, 24)}.items():
        store(result_of(errors(counts[0]), name))
        for seed in (1, 2):
            store_repeat(result_of(errors(counts[seed]), name), seed)
    text = printed(capsys, "longform")
    assert line_of(text, "lora ") == "lora 23.0 3.6 20.0 to 27.0 1234: 20.0 1: 22.0 2: 27.0"
    assert line_of(text, "  minus") == "minus lora -2.0 1.0 -3.0 to -1.0 1234: -1.0 1: -2.0 2: -3.0"

    store(result_of(errors(50), "lora"))  # which leaves its repeats out of date
    lora, crop = tables(ParamsFile(), "longform")[0].rows
    assert (lora.spreads, lora.waiting_seeds) == ({}, (1, 2, 3))
    assert (crop.difference_spreads, crop.waiting_seeds) == ({}, (3,))
    assert crop.spreads["tcpmer"].mean == pytest.approx(0.21)


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"builds_on": {"qa": {"tagged": "bsae"}}}, "builds_on.qa.tagged is 'bsae'"),
        ({"builds_on": {"qa": {"taged": "base"}}}, "a key of builds_on.qa is 'taged'"),
        ({"builds_on": {"qa": {"base": "tagged"}}}, "base builds on tagged .*a circle"),
        ({"builds_on": {"qa": {"base": "base"}}}, "base builds on base, which is a circle"),
        ({"builds_on": {"q": {}}}, "builds_on.q"),
        ({"repeats": {"qa": {"seeds": [1, 1]}}}, "one seed twice"),
        ({"repeats": {"qa": {"seeds": [1234]}}}, "the profile's own seed"),
        ({"repeats": {"qa": {"seeds": [1], "ablations": []}}}, "name the ablations"),
        ({"repeats": {"qa": {"seeds": [1], "ablations": ["tag"]}}}, "qa.ablations is 'tag'"),
        ({"repeats": {"qa": {"seeds": [1], "ablations": ["base", "silent"]}}}, "has base, silent"),
        ({"repeats": {"longform": {"seeds": [1], "ablations": ["base"]}}}, "no tuned model"),
        (
            {"published": {"qa": [{"source": "", "split": "", "others": {"x": {"wer": 1}}}]}},
            "'wer'",
        ),
        ({"subset": 0}, "subset"),
        ({"subset": 10}, "subset"),
    ],
)
def test_a_wrong_comparison_is_named(changes, named):
    with pytest.raises(InputError, match=named):
        checked(activate("demo", **changes), Profile, "mine")


@pytest.mark.parametrize(
    ("profile", "track", "ablation", "expected"),
    [
        (
            "paper",
            "mcorec",
            "group-hybrid",
            "train fused fused, train tuned pretrained, train tuned system2, decode system2, "
            "judge recognised llm, score group-hybrid",
        ),
        ("paper", "longform", "lora-ema", "train lora, decode lora-ema, score lora-ema"),
        ("demo", "qa", "tagged", "train generated, train tagged, answer tagged, score tagged"),
    ],
)
def test_a_repeat_trains_every_phase_after_the_pretrained_parents(
    profile, track, ablation, expected
):
    plan = steps(checked(activate(profile), Profile, profile), track, ablation)
    named = (" ".join([one.stage.removeprefix(f"{track}_"), *one.arguments]) for one in plan)
    assert ", ".join(named) == expected


def test_the_manuals_new_ablations_are_valid_and_have_bases():
    manual = (PIPELINES.parent / "docs/parameters.md").read_text()
    Path("pipelines/mine.yaml").write_text(re.search(r"```yaml\n(.*?)```", manual, re.S)[1])
    mine, demo = (checked(profiles.resolve(name), Profile, name) for name in ("mine", "demo"))
    for track, bases in mine.builds_on.items():
        [added] = getattr(mine, track).ablations.keys() - getattr(demo, track).ablations.keys()
        assert bases[added] in getattr(demo, track).ablations
