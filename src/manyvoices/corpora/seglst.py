"""A folder of audio files with SegLST or STM, whose recordings are the files' stems."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.spans import in_order
from manyvoices.core.types import AudioPiece, Recording, Transcript
from manyvoices.corpora.mlcslm import AUDIO_SUFFIXES
from manyvoices.corpora.own import conversation, finished, own_id
from manyvoices.corpora.reading import attempt
from manyvoices.corpora.watched import watched_files
from manyvoices.formats.json_files import read_foreign_json
from manyvoices.formats.transcripts import read_transcripts

log = logging.getLogger(__name__)

SUFFIXES = (".json", ".seglst", ".stm")
LANGUAGES, ALL = "languages.json", "*"  # recording: language
NIST_TAGS = re.compile(r"^<[^\s<>]*,[^\s<>]*>\s*")  # <o,f0,female>
NIST_IGNORED = "ignore_time_segment_in_scoring"


def read(folder: Path) -> list[Recording]:
    from manyvoices.core.progress import progress
    from manyvoices.media.header import audio_seconds

    files = list(watched_files(folder))
    audio = defaultdict(list)
    for file in files:
        if file.suffix.lower() in (*AUDIO_SUFFIXES, ".sph"):
            audio[own_id(file.stem)].append(file)
    if not audio:
        raise InputError(
            f"{folder} holds no audio. Give a folder with one split's audio files and their SegLST "
            "or STM; see docs/own-corpus.md."
        )
    said = _labels(filter(is_transcript, files))
    names = list({**audio, **said})
    languages = _languages(folder / LANGUAGES, names)

    def recording(name: str) -> Recording:
        if not (own := audio.get(name)):
            raise InputError(f"{folder} has words for it, but no {name}.wav or such. Add that.")
        if len(own) > 1:
            raise InputError(f"{some_of(own)} are one recording. Keep only one.")
        language, pieces = languages.get(name, languages.get(ALL)), [AudioPiece(str(own[0]))]
        return conversation(name, audio_seconds(own[0]), pieces, said.get(name), language)

    ids = progress(names, f"Reading {folder}")
    return finished((attempt(name, recording, name) for name in ids), folder)


def read_labels(path: Path) -> dict[str, Transcript]:
    """Of a folder or of one file. The audio need not be there."""
    said = _labels(filter(is_transcript, watched_files(path)) if path.is_dir() else [path])
    if not said:
        raise InputError(f"{path} holds no words. Give SegLST or STM that has some.")
    return said


def is_transcript(file: Path) -> bool:
    return file.suffix.lower() in SUFFIXES and file.name != LANGUAGES


def _labels(files: Iterable[Path]) -> dict[str, Transcript]:
    said: dict[str, Transcript] = {}
    origins: dict[str, Path] = {}
    for file in files:
        ignored = 0
        for written, transcript in read_transcripts(file).items():
            if (name := own_id(written)) in origins:
                raise InputError(f"{origins[name]} and {file} both have {name}. Keep one.")
            origins[name] = file
            bare = (replace(one, text=NIST_TAGS.sub("", one.text)) for one in transcript)
            said[name] = tuple(in_order(one for one in bare if one.text.lower() != NIST_IGNORED))
            ignored += len(transcript) - len(said[name])
        if ignored:
            log.warning("%s: %d stretches marked to be ignored count as silence", file, ignored)
    return said


def _languages(file: Path, names: Iterable[str]) -> dict[str, str]:
    stated = read_foreign_json(file, dict[str, str]) if file.exists() else {}
    languages = {own_id(name): language for name, language in stated.items()}
    if unknown := sorted(languages.keys() - {ALL, *names}):
        raise InputError(f"{file} names {some_of(unknown)}, which is no recording. Mend the ids.")
    return languages
