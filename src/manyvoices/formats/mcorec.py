"""MCoRec's answer folder, the same for labels and submissions: a VTT a speaker and the groups."""

from collections.abc import Sequence
from pathlib import Path

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.files import read_json, visible, write_json
from manyvoices.core.types import Hypothesis, said_by
from manyvoices.formats.vtt import read_vtt, write_vtt

CONVERSATIONS = "speaker_to_cluster.json"


def write_answers(folder: Path, answers: Hypothesis) -> None:
    for speaker in answers.conversations:
        write_vtt(folder / f"{speaker}.vtt", said_by(answers.transcript, speaker))
    write_json(folder / CONVERSATIONS, answers.conversations)


def read_answers(folder: Path, speakers: Sequence[str]) -> Hypothesis:
    files = {path.name.lower(): path for path in visible(folder)}
    transcripts = {speaker: f"{speaker}.vtt".lower() for speaker in speakers}
    if absent := [name for name in (*transcripts.values(), CONVERSATIONS) if name not in files]:
        raise InputError(
            f"{folder} lacks {some_of(absent)}. Every speaker needs a VTT (only the line WEBVTT "
            f"for a silent one) and an entry in {CONVERSATIONS}."
        )
    conversations = read_json(files[CONVERSATIONS], dict[str, int])
    if absent := [speaker for speaker in speakers if speaker not in conversations]:
        raise InputError(
            f"{files[CONVERSATIONS]} lacks {some_of(absent)}. Give every speaker a conversation."
        )
    cues = (cue for speaker, name in transcripts.items() for cue in read_vtt(files[name], speaker))
    return Hypothesis(tuple(cues), {speaker: conversations[speaker] for speaker in speakers})
