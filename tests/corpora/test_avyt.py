import io
import tarfile

import numpy as np
import pytest

from manyvoices.core.errors import InputError
from manyvoices.corpora import avyt, lrs3
from manyvoices.media.timeline import Media
from tests import support
from tests.media.videos import counting, film


def write_shard(path, members):
    path.parent.mkdir(exist_ok=True)
    with tarfile.open(path, "w") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return path


@pytest.fixture
def sample(clips):
    def members(key="0", label=b"RED CAT", sample_id=b"main/anna/00001"):
        video = (clips / f"talker{key}/0000{key}.mp4").read_bytes()
        fields = {"video": video, "label": label, "sample_id": sample_id, "length": b"1"}
        return {f"{key}.{field}": content for field, content in fields.items()}

    return members


@pytest.mark.parametrize("packed", [True, False])
def test_a_prepared_shard_gives_the_media_of_the_loose_clips(tmp_path, clips, sample, packed):
    shard = write_shard(tmp_path / "lrs2/lrs2-train-000000.tar", sample("0") | sample("1"))
    dataset = support.prepared(tmp_path / "data", shard.parent, "avyt", packed=packed)
    loose = {clip.id: clip for clip in lrs3.read(clips)}
    assert [clip.id for clip in dataset.recordings] == [f"lrs2-train-000000/{n}" for n in "01"]
    for number, clip in enumerate(dataset.recordings):
        twin, plain = loose[f"talker{number}/0000{number}"], Media(dataset.media.frame_size)
        assert clip.duration == twin.duration
        assert np.allclose(dataset.media.audio(clip, 5, 30), plain.audio(twin, 5, 30), atol=1e-4)
        mouth = dataset.media.mouth(clip.speakers[0], 5, 30)
        assert np.array_equal(mouth, plain.mouth(twin.speakers[0], 5, 30))
    assert list(shard.parent.iterdir()) == [shard]


def test_a_folder_gives_only_its_training_shards(tmp_path, sample, caplog):
    for name in ("lrs2-pretrain", "lrs2-valid", "lrs2-test_snr_n5_interferer_1", "vox2-dev"):
        write_shard(tmp_path / f"{name}-000000.tar", sample())
    ids = [clip.id for clip in avyt.read(tmp_path)]
    assert ids == ["lrs2-pretrain-000000/0", "vox2-dev-000000/0"]
    assert "left out 2 held-out shards" in caplog.text
    assert len(avyt.read(tmp_path / "lrs2-valid-000000.tar")) == 1


def test_a_folder_without_training_shards_is_refused(tmp_path, sample):
    write_shard(tmp_path / "lrs2-valid-000000.tar", sample())
    with pytest.raises(InputError, match="no training shard"):
        avyt.read(tmp_path)


@pytest.mark.parametrize(
    ("shard", "label", "texts"),
    [
        ("talking", b"\xef\xbb\xbfRED  CAT\r\n", ["RED CAT"]),
        ("talking", b" \n", []),
        ("talking", b"<unk>", []),
        ("silent", b"ANYTHING", []),
    ],
)
def test_silent_clips_have_an_empty_transcript(tmp_path, sample, shard, label, texts):
    (clip,) = avyt.read(write_shard(tmp_path / f"avyt-{shard}-0.tar", sample(label=label)))
    assert [cue.text for cue in clip.transcript] == texts


def test_a_silent_clip_needs_neither_label_nor_sound(tmp_path):
    video = film(tmp_path / "a.mp4", counting(10)).read_bytes()
    shard = write_shard(tmp_path / "avyt-silent-0.tar", {"0.video": video, "0.sample_id": b"a"})
    dataset = support.prepared(tmp_path / "data", shard, "avyt")
    assert dataset.recordings[0].transcript == ()
    assert not dataset.media.audio(dataset.recordings[0], 0, 10).any()


@pytest.mark.parametrize("sample_id", [b"main/anna/00001", b"anna_portrait_face_3", b"anna"])
def test_the_talker_comes_from_the_sample_id(tmp_path, sample, sample_id):
    (clip,) = avyt.read(write_shard(tmp_path / "a.tar", sample(sample_id=sample_id)))
    assert clip.speakers[0].name == clip.transcript[0].speaker == "anna"


@pytest.mark.parametrize("past_header", [0, 100, 2000])
def test_a_truncated_shard_is_refused_even_between_samples(tmp_path, sample, past_header):
    shard = write_shard(tmp_path / "a.tar", sample("0") | sample("1"))
    with tarfile.open(shard) as archive:
        end = archive.getmember("1.video").offset + past_header
    shard.write_bytes(shard.read_bytes()[:end])
    with pytest.raises(InputError, match=r"a\.tar.*Download the shard again"):
        avyt.read(shard)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("1.video", b"x", r"lacks 1\.label, 1\.sample_id"),
        ("0.video", b"", r"0\.video is empty"),
        ("0.video", b"no video", r"Cannot decode .*a\.tar#bytes="),
        ("0.label", b"\xff\xfe", r"0\.label is not UTF-8"),
    ],
)
def test_a_bad_sample_is_named(tmp_path, sample, name, content, cause):
    with pytest.raises(InputError, match=cause):
        avyt.read(write_shard(tmp_path / "a.tar", sample() | {name: content}))
