import socket

import av
import numpy as np
import pytest
import soundfile

from manyvoices.core.errors import InputError
from manyvoices.corpora import lrs3
from manyvoices.corpora.face_video import read_face_video
from manyvoices.media import decode
from manyvoices.media.decode import duration_of, read_audio, read_frames, stream_starts
from manyvoices.media.header import audio_seconds
from manyvoices.media.timeline import Media
from tests.media.videos import counting, film, numbers, tone
from tests.messy import ODD_FOLDER, cut_off

SOUNDS = [
    ("a.wav", "pcm_s16le", 8000),
    ("a.WAV", "pcm_s24le", 44_100),
    ("a.flac", "flac", 22_050),
    ("a.mp3", "mp3", 8000),
    ("a.MP3", "mp3", 44_100),
    ("a.opus", "libopus", 48_000),
    ("a.m4a", "aac", 44_100),
    ("a.webm", "libopus", 48_000),
    ("a.mkv", "aac", 32_000),
    ("a.aiff", "pcm_s16be", 11_025),
]


def sweep(rate=16_000):
    time = np.arange(3 * rate) / rate
    return (0.5 * np.sin(2 * np.pi * (200 * time + 150 * time**2)) * (time > 0.5)).astype("f4")


def stereo(path, codec, rate):
    return film(path, [], np.stack([sweep(rate)] * 2), rate=rate, codecs=[None, codec])


def restamped(source, target, moved):
    """`moved(kind, second)` gives the seconds to add to a packet's time."""
    with av.open(str(source)) as old, av.open(str(target), "w") as new:
        streams = {one.type: new.add_stream_from_template(one) for one in old.streams}
        for packet in (packet for packet in old.demux() if packet.dts is not None):
            kind, unit = packet.stream.type, packet.time_base
            shift = round(moved(kind, packet.pts * unit) / unit)
            packet.pts, packet.dts, packet.stream = (
                packet.pts + shift,
                packet.dts + shift,
                streams[kind],
            )
            new.mux(packet)
    return target


def onset(samples):
    return np.argmax(np.abs(samples) > 0.1) / 16_000


@pytest.mark.parametrize(("name", "codec", "rate"), SOUNDS)
def test_no_codec_or_rate_moves_the_sound(tmp_path, name, codec, rate):
    file = stereo(tmp_path / ODD_FOLDER / name, codec, rate)
    samples = read_audio(file)
    assert len(samples) / 16_000 == pytest.approx(3, abs=0.03)
    assert audio_seconds(file) == pytest.approx(3, abs=0.03)
    assert np.corrcoef(samples[:48_000], sweep())[0, 1] > 0.99  # one sample late gives 0.95


@pytest.mark.parametrize(("name", "codec", "rate"), SOUNDS)
def test_a_file_that_is_cut_off_is_refused(tmp_path, name, codec, rate):
    with pytest.raises(InputError, match=rf"{name}.*cut off.*Restore the file"):
        read_audio(cut_off(stereo(tmp_path / name, codec, rate)))


def test_a_wav_is_measured_whatever_it_really_is_and_whoever_wrote_its_header(tmp_path):
    assert audio_seconds(stereo(tmp_path / "a.m4a", "aac", 32_000).rename(tmp_path / "a.wav")) == 3
    file = stereo(tmp_path / "b.wav", "pcm_s16le", 8000)
    content = file.read_bytes()
    data = content.index(b"data") + 4
    for size in (b"\xff" * 4, b"\0" * 4):  # written to a pipe, or by a recorder that died
        file.write_bytes(b"RIFF" + size + content[8:data] + size + content[data + 4 :])
        assert audio_seconds(file) == len(read_audio(file)) / 16_000 == 3
    file.write_bytes(content[:9000])
    with pytest.raises(InputError, match=r"b\.wav: it is cut off"):
        audio_seconds(file)


def test_a_browsers_recording_is_measured_though_it_states_no_length(tmp_path):
    file = film(
        tmp_path / "a.webm",
        [],
        tone(2, 48_000),
        rate=48_000,
        codecs=[None, "libopus"],
        muxer={"live": "1"},
    )
    assert duration_of(file, "audio") == pytest.approx(2, abs=0.03)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
@pytest.mark.parametrize(("sound", "picture"), [(0, 0), (0.8, 0), (0, 0.8), (7, 7)])
def test_sound_and_picture_keep_the_players_clock(tmp_path, suffix, sound, picture):
    exact = {"qp": "1", "bf": "0"}
    plain = film(
        tmp_path / "a.mkv", counting(76)[1:], sweep(), codecs=("libx264", "flac"), options=exact
    )
    (tmp_path / "anna").mkdir()
    late = {"audio": sound, "video": picture}
    video = restamped(plain, tmp_path / f"anna/1{suffix}", lambda kind, _: late[kind])
    video = video.rename(video.with_suffix(".mp4"))
    video.with_suffix(".txt").write_text("Text: RED CAT\n")
    sound, first = sound - min(late.values()), round(25 * (picture - min(late.values())))

    assert duration_of(video, "audio") == pytest.approx(3 + sound, abs=0.01)
    for recording in (read_face_video(video, None), *lrs3.read(tmp_path)):
        heard = Media(8).audio(recording, 0, recording.frames)
        assert onset(heard) == pytest.approx(0.5 + sound, abs=0.002)
        assert numbers(Media(8).mouth(recording.speakers[0], first, first + 3)) == [1, 2, 3]


def test_sound_after_a_dropout_keeps_its_time(tmp_path):
    plain = film(tmp_path / "a.mkv", [], np.r_[0 * tone(2), tone(1)], codecs=[None, "flac"])
    call = restamped(plain, tmp_path / "b.mkv", lambda _, second: 1.5 * (second > 1))
    assert onset(read_audio(call)) == pytest.approx(3.5, abs=0.002)


def test_a_cover_is_no_video(tmp_path):
    with av.open(str(file := tmp_path / "a.mp3"), "w") as out:
        sound, cover = out.add_stream("mp3", 16_000, layout="mono"), out.add_stream("png")
        cover.width, cover.height, cover.pix_fmt = 32, 32, "rgb24"
        out.mux(cover.encode(av.VideoFrame.from_ndarray(counting(1)[0], "rgb24")))
        frame = av.AudioFrame.from_ndarray(tone(1)[None], "fltp", "mono")
        frame.sample_rate = 16_000
        out.mux([*cover.encode(None), *sound.encode(frame), *sound.encode(None)])
    with av.open(str(file)) as container:
        assert container.streams.video
    assert stream_starts(file) == {"audio": 0}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.wav", "ffconcat version 1.0\nfile private.ts\n"),
        ("a.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nprivate.ts\n#EXT-X-ENDLIST\n"),
        ("a.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}/a.ts\n#EXT-X-ENDLIST\n"),
    ],
)
def test_a_playlist_is_not_followed(tmp_path, name, text):
    film(tmp_path / "private.ts", [], tone(1))
    with socket.create_server(("127.0.0.1", 0)) as server:
        (tmp_path / name).write_text(text.format(url=f"http://127.0.0.1:{server.getsockname()[1]}"))
        with pytest.raises(InputError, match=f"{name}: it is a playlist"):
            read_audio(tmp_path / name)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_samples_that_are_no_numbers_and_an_empty_file_are_named(tmp_path):
    soundfile.write(file := tmp_path / "a.wav", np.r_[tone(1), np.nan], 16_000, "FLOAT")
    with pytest.raises(InputError, match=r"a\.wav has samples that are not numbers"):
        read_audio(file)
    file.write_bytes(b"")
    with pytest.raises(InputError, match=r"a\.wav: it is empty"):
        audio_seconds(file)


@pytest.mark.parametrize("read", [decode.audio_blocks, decode.pictures])
def test_media_over_the_limit_is_refused_before_any_is_given(tmp_path, monkeypatch, read):
    video = film(tmp_path / "a.mp4", counting(125), tone(5))
    assert len(read_frames(video, 8)) == 125
    monkeypatch.setattr(decode, "MAX_SECONDS", 4.5)
    with pytest.raises(InputError, match=r"a\.mp4 lasts over 4\.5 s"):
        next(read(video))
