from fractions import Fraction

import av
import numpy as np
import pytest

from manyvoices.core.errors import InputError
from manyvoices.core.files import digest_of_files
from manyvoices.media.address import Address, digest_of_media
from manyvoices.media.decode import audio_blocks, duration_of, read_audio, read_frames
from manyvoices.media.encode import write_flac, write_video
from tests.media.videos import counting, film, numbers, tone

EXACT = {"qp": "1", "g": "12"}
FINE = {"qmin": "1", "qmax": "1", "g": "12", "bf": "2"}


@pytest.mark.parametrize("fps", [10, 24, 25, Fraction(30_000, 1001), 60])
def test_any_frame_rate_keeps_to_the_clock(tmp_path, fps):
    video = film(tmp_path / "a.mp4", counting(round(2 * fps)), fps=fps, options=EXACT)
    shown = np.array(numbers(read_frames(video, 32))) / float(fps)
    assert len(shown) == 50
    assert np.abs(shown - np.arange(50) / 25).max() <= max(1 / fps, 0.02) + 0.001


def test_a_picture_stays_until_the_next_when_the_rate_varies(tmp_path):
    video = film(tmp_path / "a.mp4", counting(5), ticks=[0, 1, 4, 5, 6], options={"bf": "0"})
    assert numbers(read_frames(video, 32)) == [0, 1, 1, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("name", "codec", "fps", "options"),
    [
        ("a.mp4", "libx264", 25, EXACT),
        ("a.mp4", "libx264", 30, EXACT),
        ("a.mkv", "libx264", 25, EXACT),
        ("a.ts", "libx264", 25, EXACT),
        ("a.avi", "mpeg4", 25, FINE),
        ("a.avi", "libx264", 25, EXACT),
        ("a.mpg", "mpeg1video", 25, FINE),
    ],
)
def test_seeking_equals_slicing(tmp_path, name, codec, fps, options):
    video = film(tmp_path / name, counting(4 * fps), fps=fps, codecs=[codec], options=options)
    whole = read_frames(video, 32)
    assert len(whole) == 100
    assert numbers(whole) == pytest.approx(np.arange(100) * fps / 25, abs=1.01)
    for first in (*range(1, 30), 60, 95, 99, 100, 130):
        part = read_frames(video, 32, first, first + 9)
        assert numbers(part) == numbers(whole[first : first + 9]), first


@pytest.mark.parametrize("degrees", [90, 180, -90])
def test_a_rotated_video_is_turned_upright(tmp_path, degrees):
    upright = np.zeros((32, 32, 3), np.uint8)
    upright[:16, :16] = 200
    stored = np.rot90(upright, -degrees // 90)
    frames = read_frames(film(tmp_path / "a.mp4", [stored] * 3, rotation=degrees), 2)
    assert (frames[0] > 100).tolist() == [[True, False], [False, False]]


@pytest.mark.parametrize(
    ("name", "codec", "rate"),
    [("a.wav", "pcm_s16le", 8000), ("a.flac", "flac", 44_100), ("a.mp4", "aac", 48_000)],
)
def test_stereo_at_any_rate_becomes_16_khz_mono(tmp_path, name, codec, rate):
    stereo = np.stack([tone(1, rate), np.zeros(rate, "f4")])
    samples = read_audio(film(tmp_path / name, [], stereo, rate=rate, codecs=[None, codec]))
    assert len(samples) == 16_000
    assert np.abs(samples - tone(1) / 2)[500:-500].max() < 0.02


def test_written_media_reads_back_and_is_the_same_each_time(tmp_path):
    frames = np.array(counting(25))[..., 0]
    for name in ("a: 1.mp4", "b.mp4"):
        write_video(tmp_path / name, frames, tone(1))
    assert (tmp_path / "a: 1.mp4").read_bytes() == (tmp_path / "b.mp4").read_bytes()
    assert numbers(read_frames(tmp_path / "a: 1.mp4", 32)) == pytest.approx(range(25), abs=1)
    write_flac(tmp_path / "a.flac", tone(70.001))
    assert np.abs(read_audio(tmp_path / "a.flac") - tone(70.001)).max() < 1e-4


@pytest.mark.parametrize("muxer", [{}, {"movflags": "faststart"}])
@pytest.mark.parametrize("read", [read_audio, lambda path: read_frames(path, 32)])
def test_a_truncated_file_is_refused(tmp_path, read, muxer):
    noise = np.random.default_rng(0).integers(0, 255, (100, 32, 32, 3), np.uint8)
    video = film(tmp_path / "a.mp4", noise, tone(4), muxer=muxer)
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    with pytest.raises(InputError, match=r"a\.mp4.*Restore the file"):
        read(video)


def test_absent_files_and_streams_are_named(tmp_path):
    with pytest.raises(InputError, match=r"Cannot decode .*none\.mp4"):
        read_audio(tmp_path / "none.mp4")
    with pytest.raises(InputError, match="no audio stream"):
        read_audio(film(tmp_path / "a.mp4", counting(2)))


@pytest.mark.parametrize("read", [read_audio, lambda path: list(audio_blocks(path))])
def test_text_with_a_sounds_name_is_refused(tmp_path, read):
    (tmp_path / "a.flac").write_text("no sound")
    with pytest.raises(InputError, match=r"a\.flac"):
        read(tmp_path / "a.flac")


@pytest.mark.parametrize("codec", ["aac", "mp3"])
def test_a_file_without_a_header_is_whole_though_its_bit_rate_varies(tmp_path, codec):
    noise = np.random.default_rng(0).normal(0, 0.1, 48_000).astype("f4")
    with av.open(str(file := tmp_path / f"a.{codec}"), "w", options={"write_xing": "0"}) as out:
        stream = out.add_stream(codec, 16_000, {"abr": "1"}, layout="mono", bit_rate=64_000)
        frame = av.AudioFrame.from_ndarray(np.r_[0 * tone(9), noise][None], "fltp", "mono")
        frame.sample_rate = 16_000
        out.mux([*stream.encode(frame), *stream.encode(None)])
    assert len(read_audio(file)) / 16_000 == pytest.approx(12, abs=0.2)
    assert duration_of(file, "audio") == pytest.approx(12, abs=0.2)


def test_a_truncated_mp3_is_refused(tmp_path):
    file = film(tmp_path / "a.mp3", [], tone(4), codecs=[None, "mp3"])
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    with pytest.raises(InputError, match="cut off"):
        read_audio(file)


def test_joined_files_of_different_rates_are_heard_whole(tmp_path):
    parts = [
        film(tmp_path / f"{rate}.aac", [], tone(2, rate), rate=rate) for rate in (32_000, 48_000)
    ]
    (tmp_path / "a.aac").write_bytes(b"".join(part.read_bytes() for part in parts))
    assert len(read_audio(tmp_path / "a.aac")) / 16_000 == pytest.approx(4, abs=0.2)


def test_a_member_behaves_as_the_file_that_it_was(tmp_path):
    video = film(tmp_path / "a.mp4", counting(50), tone(2), options=EXACT)
    shard = tmp_path / "odd, name: #1.tar"
    shard.write_bytes(b"x" * 700 + video.read_bytes() + b"y" * 900)
    member = str(Address(shard, range(700, 700 + video.stat().st_size)))
    assert duration_of(member, "video") == 2
    assert np.array_equal(read_audio(member), read_audio(video))
    assert np.array_equal(read_frames(member, 32, 20, 30), read_frames(video, 32)[20:30])
    assert digest_of_media(member) == digest_of_media(str(video)) == digest_of_files(video)


def test_a_range_of_frames_counts_from_its_own_start(tmp_path):
    video = film(tmp_path / "a.mp4", counting(50), options=EXACT)
    cut = str(Address(video, frames=range(20, 26)))
    assert numbers(read_frames(cut, 32)) == [20, 21, 22, 23, 24, 25]
    assert numbers(read_frames(cut, 32, 4, 40)) == [24, 25]
    assert read_frames(cut, 32, 9).shape == (0, 32, 32)
