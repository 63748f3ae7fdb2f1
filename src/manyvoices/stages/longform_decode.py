"""Transcribes the dev recordings with one model. Finished ones outlast a crash."""

import logging
import shutil
from pathlib import Path

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.files import digest_of, digest_of_files, read_json, write_json
from manyvoices.core.params import ParamsFile
from manyvoices.core.progress import progress
from manyvoices.core.varieties import language_of
from manyvoices.corpora.dataset import Dataset
from manyvoices.longform.decode_params import DecodeParams
from manyvoices.longform.report import Transcription, write_transcriptions
from manyvoices.longform.transcriber import Input, Transcriber
from manyvoices.media.sound import sound_of
from manyvoices.quality.lineage import Lineage
from manyvoices.stages.layout import Layout
from manyvoices.stages.longform_params import DecodingParams
from manyvoices.training.params import ComputeParams

log = logging.getLogger(__name__)


def run(params: ParamsFile, name: str) -> None:
    layout = Layout.of(params, "longform")
    decoding = params.get(f"longform.decodings.{name}", DecodingParams)
    settings = params.get("longform.decode", DecodeParams)
    dev = Dataset(Layout.of(params, "mlcslm").data / params.get("longform.report_on", str))
    model = layout.models / decoding.folder
    Lineage.read(model).require_unseen(dev, decoding.model)

    code = params.get("out", Path) / "code/longform_decode"
    key = [digest_of_files(code, *sorted(model.glob("model.*"))), settings, dev.summary.digest]
    kept = layout.resume / f"decode-{name}" / digest_of(key)
    files = {one.id: kept / f"{digest_of(one.id)}.json" for one in dev.recordings}
    waiting = [one for one in dev.recordings if not files[one.id].exists()]
    if len(waiting) < len(files):
        log.warning("%d of %d recordings are done already", len(files) - len(waiting), len(files))

    transcriber = Transcriber.load(model, settings, params.get("compute", ComputeParams).device)
    failed = []
    inputs = (Input(one.id, sound_of(one), language_of(one.id)) for one in waiting)
    outcomes = transcriber.transcribe_all(inputs)
    for recording, found in progress(outcomes, f"Decoding {name}", len(waiting)):
        if isinstance(found, Exception):
            trace = None if isinstance(found, InputError) else found
            log.error("%s failed: %s", recording, found, exc_info=trace)
            failed.append(recording)
            continue
        write_json(files[recording], found)
        for warning in found.report.warnings():
            log.warning("%s: %s", recording, warning)
    if failed:
        raise InputError(
            f"Could not transcribe {some_of(failed)}; see above. The rest are kept, so the next "
            "run tries only these."
        )
    done = {recording: read_json(file, Transcription) for recording, file in files.items()}
    write_transcriptions(layout.words / f"{name}.json", done)
    shutil.rmtree(kept.parent)
