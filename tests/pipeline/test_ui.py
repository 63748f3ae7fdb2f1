"""The MLflow UI on the `smoke` project, in a real browser."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from manyvoices.tracking.views import pages
from tests.pipeline.smoke import ABLATIONS, store
from tests.support import run
from tests.tracking.server import free_port, serving

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)> **1**"
ONLY_LOOPBACK = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


def test_two_runs_are_compared_and_the_champion_is_found(own_project, tmp_path):
    from playwright.sync_api import expect, sync_playwright

    browser_path = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser_path:
        pytest.skip("needs Chromium on PATH")
    run("manyvoices", "promote", "mcorec", cwd=own_project)
    first = store(own_project, "mcorec")[1][0]
    files = own_project / "mlruns/artifacts/mcorec" / first.info.run_id / "artifacts"
    table = files / "scores_by_recording.json"
    table.write_text(re.sub(r"session_\d+", MARKUP, table.read_text(), count=1))

    port, links = free_port(), pages(own_project / "mlruns")
    address = f"http://127.0.0.1:{port}/"
    command = [Path(sys.executable).with_name("manyvoices"), "ui"]
    expect.set_options(timeout=60_000)
    with serving(command, port, own_project), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=browser_path, args=ONLY_LOOPBACK)
        page = browser.new_page(viewport={"width": 1900, "height": 1000})
        page.set_default_timeout(60_000)
        # MLflow's assistant would have the server look for a local LLM.
        page.route(
            lambda url: not url.startswith(address) or "/mlflow/assistant/" in url,
            lambda route: route.abort(),
        )

        page.goto(address + links["mcorec"])
        expect(page.get_by_role("columnheader", name="conversation_f1").first).to_be_visible()
        for name in ABLATIONS["mcorec"]:
            expect(page.get_by_role("link", name=name).first).to_be_visible()
        page.screenshot(path=tmp_path / "runs.png")
        page.locator(".ag-header-select-all input:visible").first.click()
        page.get_by_role("button", name="Compare", exact=True).click()
        expect(page.get_by_text("Comparing 2 Runs").first).to_be_visible()
        page.screenshot(path=tmp_path / "compared.png")
        expect(page.locator("tr", has_text="system.decode.mode")).to_contain_text("per-asd-segment")

        experiment = first.info.experiment_id
        page.goto(f"{address}#/experiments/{experiment}/runs/{first.info.run_id}/artifacts")
        page.get_by_text(table.name).first.click()
        expect(page.get_by_text(MARKUP).first).to_be_visible()
        (report,) = store(own_project, "reports")[1]
        experiment = report.info.experiment_id
        page.goto(f"{address}#/experiments/{experiment}/runs/{report.info.run_id}/artifacts")
        page.get_by_text("report.html").first.click()
        expect(page.frame_locator("iframe").get_by_text("system2").first).to_be_visible()
        page.screenshot(path=tmp_path / "report.png")

        page.goto(address + links["models"])
        expect(page.get_by_role("row").filter(has_text="mcorec")).to_contain_text("champion")
        page.screenshot(path=tmp_path / "models.png")
