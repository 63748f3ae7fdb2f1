"""Media paths that name part of a file: `shard.tar#bytes=512-9000`, `track.mp4#frames=12-500`.

Both ranges exclude their end. `talk.wav#channels=0,2` names channels.
Manifests and packs hold these as they hold any other path.
"""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

PART = re.compile(r"(.+)#(bytes|frames)=(\d+)-(\d+)", re.DOTALL)
CHANNELS = re.compile(r"(.+)#channels=(\d+(?:,\d+)*)", re.DOTALL)
BLOCK_BYTES = 1 << 20


@dataclass(frozen=True)
class Address:
    file: Path
    member: range | None = None  # the bytes of `file` that are a media file of their own
    frames: range | None = None  # the frames to use, at 25 fps; sound is not cut
    channels: tuple[int, ...] = ()  # those to mix; see `channels.py`

    @classmethod
    def of(cls, path: str | Path) -> "Address":
        if chosen := CHANNELS.fullmatch(str(path)):
            return cls(Path(chosen[1]), channels=tuple(map(int, chosen[2].split(","))))
        if not (part := PART.fullmatch(str(path))):
            return cls(Path(path))
        extent = range(int(part[3]), int(part[4]))
        if part[2] == "bytes":
            return cls(Path(part[1]), member=extent)
        whole = cls.of(part[1])
        return cls(whole.file, whole.member, extent)

    def __str__(self) -> str:
        if self.channels:
            return f"{self.file}#channels={','.join(map(str, self.channels))}"
        parts = {"bytes": self.member, "frames": self.frames}
        return str(self.file) + "".join(
            f"#{unit}={extent.start}-{extent.stop}"
            for unit, extent in parts.items()
            if extent is not None
        )

    @property
    def url(self) -> str:
        """For FFmpeg. Naming the protocol keeps a colon in a file's name from passing for one."""
        if self.member is None:
            return f"file:{self.file}"
        return f"subfile,,start,{self.member.start},end,{self.member.stop},,:file:{self.file}"


def digest_of_media(*paths: str) -> str:
    """Like `digest_of_files`, but of a member it reads only the member's own bytes."""
    digest = hashlib.sha256()
    for address in map(Address.of, paths):
        extent = address.member or range(address.file.stat().st_size)
        own = hashlib.sha256()
        with address.file.open("rb") as file:
            file.seek(extent.start)
            for start in extent[::BLOCK_BYTES]:
                own.update(file.read(min(BLOCK_BYTES, extent.stop - start)))
        digest.update(own.digest())
    return digest.hexdigest()[:32]
