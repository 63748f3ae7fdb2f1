"""`manyvoices transcribe`."""

import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Annotated, Literal

import typer

from manyvoices.core.errors import InputError, some_of


def transcribe(
    inputs: Annotated[
        list[Path], typer.Argument(help="Videos of a face, MCoRec recordings, or splits of them.")
    ],
    out: Annotated[Path, typer.Option("--out", "-o", help="Gets a folder for each recording.")],
    model: Annotated[
        str | None,
        typer.Option(help="Alias, version, folder or hub id. Default: champion, else candidate."),
    ] = None,
    device: Literal["auto", "cpu", "cuda"] = "auto",
    cropped: Annotated[
        bool, typer.Option("--cropped", help="The videos show only a mouth; look for no face.")
    ] = False,
) -> None:
    """Write each speaker's words and conversation, in MCoRec's submission layout."""
    from manyvoices.core.progress import progress
    from manyvoices.corpora.face_video import read_face_video
    from manyvoices.corpora.mcorec import read_recording
    from manyvoices.formats.mcorec import write_answers
    from manyvoices.tracking.registry import located

    targets = _targets(inputs, out)
    with located("mcorec", model) as (bundle, label):
        import torch

        from manyvoices.systems.mcorec import McorecSystem

        print(f"Transcribing with {label}", file=sys.stderr)
        system = McorecSystem.load(bundle, device)
    failed = []
    for source, target in progress(targets.items(), "Transcribing"):
        try:
            with tempfile.TemporaryDirectory() as scratch:
                recording = (
                    read_recording(source, labels=False)
                    if source.is_dir()
                    else read_face_video(source, None if cropped else Path(scratch, "mouth.mp4"))
                )
                write_answers(target, system.transcribe(recording))
        except InputError as error:
            print(f"error: {error}", file=sys.stderr)
            failed.append(source)
        except (MemoryError, torch.OutOfMemoryError):
            print(
                f"error: {source} ran out of memory. Split it, or use --device cpu.",
                file=sys.stderr,
            )
            failed.append(source)
    print(f"Wrote {len(targets) - len(failed)} of {len(targets)} recordings to {out}")
    if failed:
        raise InputError(f"Could not transcribe {some_of(failed)}; see above.")


def _targets(inputs: list[Path], out: Path) -> dict[Path, Path]:
    """For each video and each recording's folder, the folder of its answers."""
    from manyvoices.corpora.mcorec import recording_folders, recording_id, spare_labels

    names: dict[Path, str] = {}
    for path in inputs:
        if not path.exists():
            raise InputError(f"{path} does not exist. Check the path.")
        if path.is_dir():
            names |= {folder: recording_id(folder) for folder in recording_folders(path)}
        else:
            names[path] = path.stem
    if twice := [name for name, count in Counter(names.values()).items() if count > 1]:
        raise InputError(f"Two inputs are named {some_of(twice)}. Give each its own --out.")
    targets = {source: out / name for source, name in names.items()}
    spare_labels(targets.values(), [source for source in names if source.is_dir()])
    return targets
