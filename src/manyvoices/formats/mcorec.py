"""MCoRec's answer folder, the same for labels and submissions: a VTT a speaker and the groups."""

import logging
from collections.abc import Sequence
from pathlib import Path

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.files import visible, write_json
from manyvoices.core.types import Hypothesis, said_by
from manyvoices.formats.json_files import read_foreign_json
from manyvoices.formats.names import by_stem, composed, file_name
from manyvoices.formats.vtt import read_vtt, write_vtt

log = logging.getLogger(__name__)

CONVERSATIONS = "speaker_to_cluster.json"


def write_answers(folder: Path, answers: Hypothesis) -> None:
    for speaker in answers.conversations:
        file = folder / f"{file_name(speaker, folder)}.vtt"
        write_vtt(file, said_by(answers.transcript, speaker))
    write_json(folder / CONVERSATIONS, answers.conversations)


def read_answers(folder: Path, speakers: Sequence[str]) -> Hypothesis:
    stored = visible(folder)
    vtts = by_stem(stored, ".vtt")
    files = {composed(path.name).lower(): path for path in stored}
    names = {speaker: composed(f"{speaker}.vtt").lower() for speaker in speakers}
    if absent := [name for name in (*names.values(), CONVERSATIONS) if name not in files]:
        raise InputError(
            f"{folder} lacks {some_of(absent)}. Every speaker needs a VTT (only the line WEBVTT "
            f"for a silent one) and an entry in {CONVERSATIONS}."
        )
    conversations = read_foreign_json(files[CONVERSATIONS], dict[str, int])
    if absent := [speaker for speaker in speakers if speaker not in conversations]:
        raise InputError(
            f"{files[CONVERSATIONS]} lacks {some_of(absent)}. Give every speaker a conversation."
        )
    own = {speaker: vtts.get(speaker, files[name]) for speaker, name in names.items()}
    if unused := [file.name for file in vtts.values() if file not in own.values()]:
        log.warning("%s: %s is not read, as it is no speaker's", folder, some_of(unused))
    cues = (cue for name, file in own.items() for cue in read_vtt(file, name, as_scored=True))
    return Hypothesis(tuple(cues), {speaker: conversations[speaker] for speaker in speakers})
