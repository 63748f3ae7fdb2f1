"""A prepared dataset with its wrong labels repaired or dropped."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.files import digest_of, digest_of_files, write_json
from manyvoices.core.kept import Kept
from manyvoices.core.types import Recording, Transcript, said_by
from manyvoices.corpora.dataset import MANIFEST, SUMMARY, Dataset
from manyvoices.corpora.subset import read_left_out, write_left_out
from manyvoices.corpora.tasks import kept_or_scratch
from manyvoices.formats.manifest import write_manifest
from manyvoices.quality.audit.findings import Finding, Report, Who, report_on
from manyvoices.quality.audit.judge import Judge
from manyvoices.quality.audit.params import CleanParams
from manyvoices.quality.audit.watching import Watched, watch

log = logging.getLogger(__name__)

FINDINGS = "findings.json"


def clean(
    folder: Path, source: Dataset, params: CleanParams, watched: Kept[Watched] | None = None
) -> Report:
    """Fill `folder`, which must come to lie beside `source` since it shares its decoded media."""
    left_out = read_left_out(source.folder)
    write_left_out(folder, left_out)
    _require_present([who for who in params.known_bad if who[0] not in left_out], source)
    with kept_or_scratch(watched, Watched) as watched:
        judge = Judge(watch(source, params.senses, watched), params)
    report = report_on(judge, set(params.known_bad))
    mended = apply_findings(source.recordings, report.findings)
    kept = [n for n, r in enumerate(source.recordings) if mended[n].speakers or not r.speakers]
    recordings = [mended[n] for n in kept]
    if source.recordings and not recordings:
        raise InputError(
            f"Cleaning would drop every speaker of {source.name}. Shorten known_bad, or see the "
            f"reasons with `manyvoices audit {source.summary.source}`."
        )

    write_manifest(folder / MANIFEST, recordings)
    summary = replace(
        source.summary,
        digest=digest_of([source.summary.digest, digest_of_files(folder / MANIFEST)]),
        recordings=len(recordings),
        hours=sum(recording.duration for recording in recordings) / 3600,
        content=[source.summary.content[n] for n in kept],
        media_of=source.summary.media_of or source.name,
    )
    write_json(folder / SUMMARY, summary)
    write_json(folder / FINDINGS, report)
    for action, done in (("repair", "repaired"), ("drop", "dropped")):
        if names := [f"{f.recording} {f.speaker}" for f in report.findings if f.action == action]:
            log.warning("%s: %s %s; %s says why", folder.name, done, some_of(names), FINDINGS)
    return report


def apply_findings(recordings: Sequence[Recording], findings: Sequence[Finding]) -> list[Recording]:
    """Only words move. A conversation id says where a face sits, and means nothing in another
    recording, so it stays. So does the sound: a dropped speaker is still heard."""
    by_id = {recording.id: recording for recording in recordings}
    sources: dict[str, dict[str, Who | None]] = {}
    for finding in findings:
        sources.setdefault(finding.recording, {})[finding.speaker] = finding.source
    return [_mended(r, sources[r.id], by_id) if r.id in sources else r for r in recordings]


def _mended(
    recording: Recording, sources: Mapping[str, Who | None], by_id: Mapping[str, Recording]
) -> Recording:
    speakers = []
    cues: Transcript = ()
    words: Transcript = ()
    for speaker in recording.speakers:
        if source := sources.get(speaker.name, (recording.id, speaker.name)):
            holder = by_id[source[0]]
            speakers.append(speaker)
            cues += _renamed(holder.said_by(source[1]), speaker.name)
            words += _renamed(said_by(holder.words, source[1]), speaker.name)
    transcript = None if recording.transcript is None else cues
    return replace(recording, speakers=tuple(speakers), transcript=transcript, words=words)


def _renamed(segments: Transcript, speaker: str) -> Transcript:
    return tuple(replace(segment, speaker=speaker) for segment in segments)


def _require_present(known_bad: Sequence[Who], source: Dataset) -> None:
    present = {(r.id, speaker.name) for r in source.recordings for speaker in r.speakers}
    if absent := [" ".join(who) for who in known_bad if who not in present]:
        raise InputError(
            f"known_bad names {some_of(absent)}, but {source.name} ({source.summary.source}) has "
            "no such speaker. Write each as [recording folder, speaker], such as "
            "[session_54, spk_4], or take it off the list."
        )
