import json
from pathlib import Path

import pytest

from tests.pipeline.smoke import ABLATIONS, store
from tests.report.pages import cells, parsed, section
from tests.support import run

pytestmark = pytest.mark.xdist_group("smoke")

REPORT = "outputs/smoke/report/report.html"


def test_repro_ends_with_one_report_of_every_track_which_mlflow_holds(project, tmp_path):
    page, report = parsed(project / REPORT), (project / REPORT).read_bytes()
    assert [one.get("id") for one in page.iter("section")] == list(ABLATIONS)
    for row in json.loads(run("manyvoices", "compare", "--json", cwd=project).stdout):
        for metric, value in row["metrics"].items():
            table = section(page, row["track"]).find(f".//table[@data-metric='{metric}']")
            shown = {name.split()[0]: figure.split()[0] for name, figure, *_ in cells(table)}
            assert shown[row["ablation"]] == f"{100 * value:.1f}".replace("-", "\N{MINUS SIGN}")
    assert section(page, "mcorec").find(".//table[@class='heat']") is not None
    assert str(project).encode() not in report

    client, runs = store(project, "reports")
    [logged] = (one for one in runs if one.info.run_name == "smoke")
    copy = client.download_artifacts(logged.info.run_id, "report.html", str(tmp_path))
    assert Path(copy).read_bytes() == report


def test_one_track_alone_makes_its_own_section_and_needs_no_other_track(project):
    graph = run("dvc", "dag", "--dot", "longform-record", cwd=project).stdout
    assert "longform-report" in graph
    assert "mcorec-" not in graph
    assert "qa-" not in graph
