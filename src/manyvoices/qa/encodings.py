"""What a frozen encoder made of each sound, kept on disk for later epochs and other stages."""

import hashlib
import inspect
from dataclasses import replace
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from manyvoices.core.files import digest_of, digest_of_files, whole
from manyvoices.qa.backbone import Backbone, Samples
from manyvoices.qa.checkpoint import Description
from manyvoices.qa.objective import Batch, Pack

ENCODER = "encoder"


class Encodings:
    """A file is named after all that determines it, so none is ever stale."""

    def __init__(self, root: Path, backbone: Backbone, description: Description) -> None:
        kinds = [kind for kind in type(backbone).__mro__ if issubclass(kind, Backbone)]
        code = digest_of_files(*(Path(inspect.getfile(kind)) for kind in kinds))
        base = replace(description.backbone, layers=None), description.digests
        self.folder = root / digest_of([base, code, str(backbone.dtype)])
        self.backbone = backbone

    @classmethod
    def where_frozen(
        cls, root: Path, backbone: Backbone, description: Description
    ) -> "Encodings | None":
        encoder = (module for part in backbone.parts()[ENCODER] for module in part.modules())
        adapted = any(hasattr(module, "lora_A") for module in encoder)
        return (
            None if adapted or ENCODER in description.learnt else cls(root, backbone, description)
        )

    def file(self, samples: Samples) -> Path:
        return self.folder / f"{hashlib.sha256(samples.data).hexdigest()[:32]}.safetensors"

    def hear(self, samples: Samples) -> Tensor:
        if (file := self.file(samples)).exists():
            return read_encoding(file).to(self.backbone.device)
        return _kept(self.backbone.hear(samples), file)

    def filled(self, batch: Batch) -> Batch:
        """With every pack encoded, on the model's device."""
        return Batch([pack if pack.encoded else self._encoded(pack) for pack in batch.packs])

    def _encoded(self, pack: Pack) -> Pack:
        assert pack.file
        with torch.no_grad(), self.backbone.mixed_precision():
            sound = _kept(self.backbone.encode(pack.sound), pack.file)
        return replace(pack, sound=sound, encoded=True)


def read_encoding(file: Path) -> Tensor:
    return load_file(file)["encoded"]


def _kept(encoded: Tensor, file: Path) -> Tensor:
    with whole(file) as draft:
        save_file({"encoded": encoded.cpu().contiguous()}, draft)
    return encoded
