"""The `smoke` project's record in MLflow and its plots."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

import pytest

from tests.pipeline.smoke import ABLATIONS, RECORDS, repro, store
from tests.support import run

pytestmark = pytest.mark.xdist_group("smoke")


def recorded(project):
    found = {}
    for track in ABLATIONS:
        client, runs = store(project, track)
        candidate = client.get_model_version_by_alias(track, "candidate")
        found[track] = {one.info.run_name: one.data.metrics for one in runs}, candidate.tags
    return found


def test_outputs_hold_no_run_id_or_absolute_path(project):
    runs = [one.info.run_id for track in ABLATIONS for one in store(project, track)[1]]
    for path in (project / "outputs").rglob("*.json*"):
        assert not any(text in path.read_text() for text in [str(project), *runs]), path


def test_dvc_draws_the_plots(project):
    run("dvc", "plots", "show", cwd=project)
    page = (project / "dvc_plots/index.html").read_text()
    assert "Grouping against word errors" in page
    assert "before and after matching" in page


def test_a_second_run_builds_nothing_and_records_nothing(project):
    before = {track: {one.info.run_id for one in store(project, track)[1]} for track in ABLATIONS}
    assert repro(project) == RECORDS
    for track, ablations in ABLATIONS.items():
        client, runs = store(project, track)
        assert {one.info.run_id for one in runs} == before[track]
        assert sorted(one.info.run_name for one in runs) == sorted(ablations)
        assert len(client.search_model_versions(f"name = '{track}'")) == 1


@pytest.mark.slow
def test_the_ui_shows_the_runs_and_the_candidate(project):
    from playwright.sync_api import expect, sync_playwright

    browser_path = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser_path:
        pytest.skip("needs Chromium on PATH")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address, (_, runs) = f"http://127.0.0.1:{port}", store(project, "mcorec")
    command = [Path(sys.executable).with_name("manyvoices"), "ui", "--port", str(port)]
    with subprocess.Popen(command, cwd=project, start_new_session=True) as server:
        try:
            wait_for(f"{address}/health", server)
            with sync_playwright() as playwright:
                page = playwright.chromium.launch(executable_path=browser_path).new_page()
                page.goto(f"{address}/#/experiments/{runs[0].info.experiment_id}/runs")
                for name in ABLATIONS["mcorec"]:
                    expect(page.get_by_role("link", name=name).first).to_be_visible(timeout=60_000)
                page.goto(f"{address}/#/models/mcorec")
                expect(page.get_by_text("candidate").first).to_be_visible(timeout=60_000)
        finally:
            os.killpg(server.pid, signal.SIGTERM)


def wait_for(url, server):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(240):
        assert server.poll() is None
        with suppress(OSError), direct.open(url, timeout=5):
            return
        time.sleep(0.5)
    pytest.fail(f"{url} did not come up")


def test_a_deleted_record_comes_back_without_training(project):
    before = recorded(project)
    shutil.rmtree(project / "mlruns")
    assert repro(project) == RECORDS
    assert recorded(project) == before
