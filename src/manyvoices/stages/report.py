"""Joins the tracks' sections into one report, and keeps MLflow's copy of it current.

Each record stage ends with this and depends on its own track's section. So one track alone gets a
report, and the last record stage of any `dvc repro` leaves the whole one.
"""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from manyvoices.core.files import digest_of, digest_of_files, write_text
from manyvoices.core.params import ParamsFile
from manyvoices.report.page import Section, render_page
from manyvoices.stages.compare_schema import TRACKS
from manyvoices.stages.tables import ranked_by
from manyvoices.tracking.store import experiment_id

if TYPE_CHECKING:
    from mlflow import MlflowClient

EXPERIMENT, FILE = "reports", "report.html"
PLACE_TAG, CONTENT_TAG = "manyvoices.report", "manyvoices.report_content"


def section_file(params: ParamsFile, track: str) -> Path:
    return params.get("out", Path) / "report" / f"{track}.json"


def write_report(params: ParamsFile) -> Path | None:
    """None while no track has a section."""
    tracks: list[str] = [
        track
        for track in TRACKS
        if params.get(f"{track}.ablations", dict) and ranked_by(params, track)
    ]
    files = {track: section_file(params, track) for track in tracks}
    sections = {t: Section.read(file) if file.is_file() else None for t, file in files.items()}
    if not any(sections.values()):
        return None
    report = params.get("out", Path) / "report" / FILE
    write_text(report, render_page(params.get("profile", str), sections))
    return report


def publish_report(params: ParamsFile, client: "MlflowClient") -> None:
    """Each profile and DVC experiment has one run, which holds its latest report."""
    if not (report := write_report(params)):
        return
    profile, trial = params.get("profile", str), os.environ.get("DVC_EXP_NAME")
    experiment, place = experiment_id(client, EXPERIMENT), digest_of([profile, trial])
    tags = {PLACE_TAG: place, "profile": profile} | ({"dvc_experiment": trial} if trial else {})
    name = f"{profile} {trial}" if trial else profile
    found = client.search_runs([experiment], f"tags.`{PLACE_TAG}` = '{place}'")
    run = found[0] if found else client.create_run(experiment, tags=tags, run_name=name)
    if run.data.tags.get(CONTENT_TAG) != (content := digest_of_files(report)):
        client.log_artifact(run.info.run_id, str(report))
        client.set_terminated(run.info.run_id)
        client.set_tag(run.info.run_id, CONTENT_TAG, content)  # last, so a kill is made up for
    print(f"The report is {report}, and in MLflow under {EXPERIMENT}.")
