"""Tells a file that was cut off by the sizes that its container states.

FFmpeg plays such files as far as they go, and for most containers says nothing of the rest.
"""

import os
from pathlib import Path
from typing import BinaryIO

from manyvoices.core.errors import InputError

UNKNOWN_RIFF_BYTES = 0x7FFF_0000  # programs that write to a pipe state this size or more
RIFF_SLACK_BYTES = 256  # some programs count the header twice
LONGEST_OGG_PAGE = 27 + 255 + 255 * 255


def require_uncut(path: Path) -> None:
    if not path.is_file():
        return
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        stated = _stated_bytes(file, size)
    if size < stated or not size:
        state = f"cut off after {size} of at least {stated} bytes" if size else "empty"
        raise InputError(f"Cannot decode {path}: it is {state}. Restore the file.")


def _stated_bytes(file: BinaryIO, size: int) -> int:
    """0 where the file does not say."""
    head = file.read(8)
    if head.startswith(b"RIFF"):  # WAV and AVI
        stated = int.from_bytes(head[4:], "little")
        return stated if size + RIFF_SLACK_BYTES < stated < UNKNOWN_RIFF_BYTES else 0
    if head.startswith(b"OggS"):
        return _end_of_last_page(file, size)
    if head.startswith(b"\x1a\x45\xdf\xa3"):
        return _end_of_segment(file)
    return _end_of_boxes(file, size) if head.endswith(b"ftyp") else 0


def _end_of_last_page(file: BinaryIO, size: int) -> int:
    """Ogg: a page has 27 bytes, the last of which counts the bytes that add up to its length."""
    start = file.seek(max(size - LONGEST_OGG_PAGE, 0))
    before, mark, page = file.read().rpartition(b"OggS\0")
    if not mark:
        return 0
    count = int.from_bytes(page[21:22])
    return start + len(before) + 27 + count + sum(page[22 : 22 + count])


def _end_of_segment(file: BinaryIO) -> int:
    """Matroska and WebM: a header, then one segment. A live recording leaves its size open."""
    end = 0
    for _ in ("header", "segment"):
        file.seek(end + 4)
        field = file.read(8)
        width = 9 - int.from_bytes(field[:1]).bit_length()  # leading zeros lengthen the number
        unknown = (1 << 7 * width) - 1
        if (length := int.from_bytes(field[:width]) & unknown) == unknown:
            return 0
        end += 4 + width + length
    return end


def _end_of_boxes(file: BinaryIO, size: int) -> int:
    """MP4 and MOV. Phones append data of their own, so only boxes of media count."""
    end, kind = 0, b""
    while end + 16 <= size:
        file.seek(end)
        head = file.read(16)
        length, kind = int.from_bytes(head[:4]), head[4:8]
        if length == 1:
            length = int.from_bytes(head[8:])
        if length < 8:
            return 0
        end += length
    return end if kind in (b"mdat", b"moov", b"moof") else 0
