import json
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from manyvoices.cli import app
from manyvoices.core.errors import InputError
from manyvoices.core.params import ParamsFile
from manyvoices.stages.promotion import RefusedError, promote, roll_back
from manyvoices.tracking.promotions import read_promotions
from manyvoices.tracking.store import connect
from tests import support
from tests.promotion import small

pytestmark = small.MARKS


def refused(*arguments, **options):
    with pytest.raises(RefusedError) as caught:
        promote(ParamsFile(), "mcorec", *arguments, **options)
    assert (small.ablation("champion"), len(read_promotions("mcorec"))) == ("good", 1)
    return str(caught.value)


def command(*arguments):
    return CliRunner().invoke(app, ["promote", "mcorec", *arguments])


def test_a_worse_model_needs_a_reason_which_is_recorded_and_can_be_rolled_back():
    done = command("poor", "--json")
    decision = json.loads(done.stdout)
    assert "31.50% against 11.00%" in str(done.exception)
    assert (decision["outcome"], decision["difference"]["verdict"]) == ("refused", "worse")
    assert 0 < decision["difference"]["low"] < 0.205 < decision["difference"]["high"]
    assert "reason is empty" in str(command("poor", "--reason", " ").exception)
    assert small.ablation("champion") == "good"

    assert "Overridden: It is worse" in command("poor", "--reason", "It is 'faster'").stdout
    assert small.version("champion").tags["promoted.reason"] == "It is 'faster'"
    assert read_promotions("mcorec")[-1].reason == "It is 'faster'"
    assert small.ablation("candidate") == "good"

    assert json.loads(command("--rollback", "--json").stdout)["outcome"] == "rolled back"
    assert small.ablation("champion") == "good"
    assert "no earlier champion" in str(command("--rollback").exception)


def test_promoting_the_champion_changes_nothing():
    assert promote(ParamsFile(), "mcorec").outcome == "unchanged"
    assert len(read_promotions("mcorec")) == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"split_digest": "b" * 32}, "different data"),
        ({"normaliser": "another"}, "normalisers differ"),
    ],
)
def test_a_better_figure_from_another_yardstick_is_refused(change, cause):
    small.only("poor")
    small.score("poor", (1, 1), **change)
    small.record()
    assert cause in refused()


def test_another_metric_or_a_missing_score_is_refused():
    small.score("poor", (1, 1))
    run_ids = small.record()
    file = Path("champions/mcorec.json")
    file.write_text(file.read_text().replace(small.METRIC, "wer"))
    assert "chosen by wer" in refused()
    shutil.rmtree(Path("mlruns/artifacts/mcorec", run_ids["poor"]))
    assert "It has no dev joint_error_cleaned" in refused()


def test_a_champion_is_compared_by_its_score_on_todays_data():
    for name, errors in (("good", (50, 50)), ("poor", (40, 40))):
        small.score(name, errors, split_digest="b" * 32)
    small.record()
    decision = promote(ParamsFile(), "mcorec")
    assert (decision.champion.score.value, decision.model.score.value) == (0.5, 0.4)
    assert small.ablation("champion") == "poor"


def test_no_reason_overrides_a_leak():
    shutil.copytree("train/session_0", "eval/session_9")
    shutil.rmtree(small.OUT / "data/eval")
    assert "needs eval prepared" in refused(reason="trust me")
    support.prepared(small.OUT / "data/eval", Path("eval"), role="eval", packed=False)
    assert "was trained on session_9 of eval" in refused(reason="trust me")


def test_the_whole_leak_guard_runs_where_the_training_data_is_at_hand():
    shutil.copytree("eval/session_3", "eval/session_0")
    shutil.rmtree(small.OUT / "data/eval")
    support.prepared(small.OUT / "data/eval", Path("eval"), role="eval", packed=False)
    assert "train/session_0 has the name of eval/session_0" in refused(reason="trust me")


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("model.safetensors", "not those that were registered"),
        ("tokenizer.json", "lacks tokenizer.json"),
        ("lineage.json", "lineage.json"),
    ],
)
def test_no_reason_overrides_a_model_whose_files_are_gone(file, cause):
    (small.bundle_of(small.version("candidate")) / file).unlink()
    assert cause in refused(reason="trust me")


def test_weights_that_are_newer_than_their_score_are_not_registered():
    shutil.copy(small.OUT / "models/good/model.safetensors", small.OUT / "models/poor")
    with pytest.raises(InputError, match="not all up to date"):
        promote(ParamsFile(), "mcorec", "poor", reason="trust me")
    assert len(small.versions()) == 1


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(InputError, match=r"Versions: 1\. .* Ablations: good, poor\."):
        promote(ParamsFile(), "mcorec", "x' or name like '%")


def test_an_alias_that_was_set_by_hand_stays_and_is_named(caplog):
    refused("poor")
    connect().set_registered_model_alias("mcorec", "champion", "2")
    small.record()
    assert small.ablation("champion") == "poor"
    assert "outside manyvoices" in caplog.text
    with pytest.raises(InputError, match="outside manyvoices"):
        roll_back(ParamsFile(), "mcorec")
    with pytest.raises(RefusedError, match="worse than the champion"):
        promote(ParamsFile(), "mcorec", "2")
    assert len(promote(ParamsFile(), "mcorec", "2", reason="a test").objections) == 1
