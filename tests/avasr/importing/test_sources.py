import os
import tarfile
import zipfile

import pytest
import torch
from safetensors.torch import save

from manyvoices.avasr.checkpoint import load_model, load_visual
from manyvoices.avasr.importing import sources
from manyvoices.core.errors import InputError
from tests.avasr.importing.published import imported, pickled, write_nemo


def snapshot(cache, repository):
    """The folder in which the hub client looks for the main branch of `repository`."""
    root, commit = cache / f"models--{repository.replace('/', '--')}", "a" * 40
    (root / "refs").mkdir(parents=True)
    (root / "refs/main").write_text(commit)
    (folder := root / "snapshots" / commit).mkdir(parents=True)
    return folder


def test_a_hub_repository_with_two_formats_gives_its_archive(hub_cache, out, parakeet):
    folder = snapshot(hub_cache, "maker/parakeet")
    write_nemo(folder / "parakeet.nemo", parakeet)
    (folder / "model.safetensors").write_bytes(b"")
    model, _ = load_model(imported(out, "parakeet", "maker/parakeet@main"))
    assert torch.equal(model.parakeet.encoder_projector.bias, parakeet["joint.enc.bias"])


def test_a_member_is_found_in_a_hub_repository_s_zip(hub_cache, out, av_hubert):
    with zipfile.ZipFile(snapshot(hub_cache, "maker/baseline") / "model-bin.zip", "w") as archive:
        archive.writestr("model-bin/tuned/model.safetensors", save(av_hubert))
        archive.writestr("model-bin/other.pth", b"")
    encoder = load_visual(imported(out, "av-hubert", "maker/baseline", "tuned"))
    assert torch.equal(encoder.layer_norm.bias, av_hubert["layer_norm.bias"])


def test_a_source_that_is_absent_or_empty(tmp_path, out):
    with pytest.raises(InputError, match="maker/absent is not a path here"):
        imported(out, "parakeet", "maker/absent")
    with pytest.raises(InputError, match="holds no weights"):
        imported(out, "parakeet", tmp_path)


def test_an_unpacked_archive_gives_the_same_weights(tmp_path, out, parakeet):
    with tarfile.open(write_nemo(tmp_path / "a.nemo", parakeet)) as archive:
        archive.extractall(tmp_path / "unpacked", filter="data")
    model, _ = load_model(imported(out, "parakeet", tmp_path / "unpacked"))
    assert torch.equal(model.parakeet.encoder_projector.bias, parakeet["joint.enc.bias"])


def test_nothing_in_an_archive_is_written_to_disk(tmp_path, out, parakeet):
    (tmp_path / "source").mkdir()
    strays = {"../stray": b"x", str(tmp_path / "absolute"): b"x"}
    imported(out, "parakeet", write_nemo(tmp_path / "source/a.nemo", parakeet, **strays))
    files = sorted(path.name for path in tmp_path.rglob("*") if path.is_file())
    assert files == ["a.nemo", "model.json", "model.safetensors", "tokenizer.json"]


def test_a_link_in_an_archive_is_not_followed(tmp_path, out, parakeet):
    (tmp_path / "local.ckpt").write_bytes(pickled(parakeet))
    source = write_nemo(tmp_path / "a.nemo", {}, **{"./model_weights.ckpt": None})
    with tarfile.open(source, "a") as archive:
        link = tarfile.TarInfo("model_weights.ckpt")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "local.ckpt")
        archive.addfile(link)
    with pytest.raises(InputError, match="holds no weights"):
        imported(out, "parakeet", source)


def test_a_pickle_runs_no_code(tmp_path, out):
    class Busy:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with pytest.raises(InputError, match=r"model_weights\.ckpt .*Python objects"):
        imported(out, "parakeet", write_nemo(tmp_path / "a.nemo", {"weight": Busy()}))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("model_weights.ckpt", b"", "model_weights.ckpt is damaged"),
        ("model_weights.ckpt", pickled({"epoch": 3}), "not a mapping of names to tensors"),
        ("model_config.yaml", None, "neither model_config.yaml nor config.json"),
        ("model_config.yaml", b"", "model_config.yaml: "),
        ("model_config.yaml", b"!!python/name:os.getcwd", "not plain YAML"),
        ("0a1b_tokenizer.model", None, "0a1b_tokenizer.model is missing"),
    ],
    ids=["no weights", "no tensors", "no config", "empty config", "python tag", "no tokenizer"],
)
def test_a_faulty_file_in_an_archive(tmp_path, out, parakeet, name, content, message):
    source = write_nemo(tmp_path / "a.nemo", parakeet, **{f"./{name}": content})
    with pytest.raises(InputError, match=f"a.nemo/.*{message}"):
        imported(out, "parakeet", source)


@pytest.mark.parametrize("share", [0, 0.5])
@pytest.mark.parametrize("name", ["a.nemo", "a.zip", "a.safetensors", "a.pt"])
def test_a_download_that_broke_off(tmp_path, out, parakeet, name, share):
    write_nemo(tmp_path / "a.nemo", parakeet)
    (tmp_path / "a.safetensors").write_bytes(save(parakeet))
    (tmp_path / "a.pt").write_bytes(pickled(parakeet))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(tmp_path / "a.safetensors", "model.safetensors")
    os.truncate(tmp_path / name, int((tmp_path / name).stat().st_size * share))
    with pytest.raises(InputError, match=f"{name}.*Download .*again"):
        imported(out, "parakeet", tmp_path / name)


def test_an_oversized_member_is_not_read(tmp_path, out, parakeet, monkeypatch):
    monkeypatch.setattr(sources, "MAX_MEMBER_BYTES", 10_000)
    with pytest.raises(InputError, match="claims to hold"):
        imported(out, "parakeet", write_nemo(tmp_path / "a.nemo", parakeet))
