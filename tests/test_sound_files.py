"""No sound is lost to a header's length, or to a container."""

import gc
import struct
import tempfile
import zipfile

import av
import numpy as np
import pandas as pd
import pytest
import scipy.signal
import soundfile

import chew_hub
from tests.turning_wrist import Wrist

RATE = 16_000
# A quiet start makes an MP3's first frame unlike the rest.
SOUND = np.random.default_rng(0).normal(0, 0.1, 4 * RATE) * (np.arange(4 * RATE) > 2000)
SOUND = scipy.signal.lfilter([0.3], [1, -0.7], SOUND).astype(np.float32)


def first_channel(source):
    return next(iter(chew_hub.read(source).streams.values())).data[0]


def assert_whole(found, slack=0.15):
    assert len(found) / RATE == pytest.approx(4, abs=slack) and np.isfinite(found).all()
    for part in np.split(SOUND, 4)[::3]:
        assert scipy.signal.correlate(found, part).max() > 0.8 * part @ part


def encode(path, codec, sound=SOUND, picture=False, **options):
    with av.open(str(path), "w", options=options) as file:
        video = picture and file.add_stream("mpeg4", 1, width=16, height=16)
        track = file.add_stream(codec, RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(sound[None], "flt", "mono")
        frame.rate, frame.pts = RATE, 0
        if video:
            file.mux([*video.encode(av.VideoFrame(16, 16, "yuv420p")), *video.encode()])
        file.mux([*track.encode(frame), *track.encode()])
    return path


@pytest.mark.parametrize("stated_s", [0, 1.5, None])
@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "FLOAT"])
def test_a_wav_is_as_long_as_its_samples(tmp_path, stated_s, subtype):
    soundfile.write(path := tmp_path / "a.wav", np.stack([SOUND, -SOUND], 1), RATE, subtype)
    clean, content = chew_hub.read(path).streams["signal"].data, bytearray(path.read_bytes())
    at = content.index(b"data") + 4
    size = 2**32 - 1 if stated_s is None else round(stated_s / 4 * struct.unpack_from("<I", content, at)[0])
    content[4:8], content[at : at + 4] = (
        struct.pack("<I", min(size + at - 4, 2**32 - 1)),
        struct.pack("<I", size),
    )
    path.write_bytes(content)
    np.testing.assert_array_equal(chew_hub.read(path).streams["signal"].data, clean)


@pytest.mark.parametrize(
    "tail", [b"LIST\x0e\0\0\0INFOINAM\2\0\0\0a\0", b"bext\x20\0\0\0" + bytes(32), b"TAG" + bytes(125)]
)
def test_tags_after_a_wavs_samples_are_not_sound(tmp_path, tail):
    soundfile.write(path := tmp_path / "a.wav", SOUND, RATE)
    path.write_bytes(path.read_bytes() + tail)
    assert len(first_channel(path)) == len(SOUND)


def test_an_mp3_without_a_length(tmp_path):
    soundfile.write(path := tmp_path / "a.mp3", SOUND, RATE)
    with av.open(str(path)) as file:
        frames = b"".join(map(bytes, file.demux()))
    path.write_bytes(frames)
    assert abs(soundfile.info(path).duration - 4) > 0.5
    assert_whole(first_channel(path))


@pytest.mark.parametrize("suffix", ["mp3", "ogg"])
def test_files_that_were_joined(tmp_path, suffix):
    for name, part in zip("ab", np.split(SOUND, 2), strict=True):
        soundfile.write(tmp_path / f"{name}.{suffix}", part, RATE)
    (path := tmp_path / f"both.{suffix}").write_bytes(
        b"".join(own.read_bytes() for own in sorted(tmp_path.iterdir()))
    )
    assert_whole(first_channel(path), slack=0.3)


@pytest.mark.parametrize(
    ("name", "codec", "picture"),
    [
        ("a.m4a", "aac", False),
        ("a.m4a", "alac", False),
        ("a.aac", "aac", False),
        ("a.MOV", "aac", True),
        ("a.mkv", "flac", True),
    ],
)
def test_phone_sound_and_video(tmp_path, name, codec, picture):
    assert_whole(first_channel(encode(tmp_path / name, codec, picture=picture)))


@pytest.mark.parametrize(("name", "codec"), [("a.m4a", "aac"), ("a.webm", "libopus")])
def test_a_container_that_was_cut_keeps_what_is_whole_and_says_so(tmp_path, name, codec):
    path = encode(tmp_path / name, codec, **{"movflags": "faststart"} if codec == "aac" else {})
    assert not chew_hub.read(path).notes
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    recording = chew_hub.read(path)
    assert recording.duration_s == pytest.approx(2, abs=0.3) and "truncated" in recording.notes[0]


def test_what_holds_no_sound_is_refused_by_its_cause(tmp_path):
    with av.open(str(tmp_path / "mute.mp4"), "w") as file:
        video = file.add_stream("mpeg4", 1, width=16, height=16)
        file.mux([*video.encode(av.VideoFrame(16, 16, "yuv420p")), *video.encode()])
    with pytest.raises(ValueError, match=r"mute\.mp4: has no sound track"):
        chew_hub.read(tmp_path / "mute.mp4")
    soundfile.write(tmp_path / "other.wav", SOUND, RATE)
    (tmp_path / "list.m4a").write_text("ffconcat version 1.0\nfile other.wav\n")
    with pytest.raises(ValueError, match=r"list\.m4a: cannot be read as sound"):
        chew_hub.read(tmp_path / "list.m4a")


def test_zipped_sound_lasts_as_long_as_its_recording_and_no_longer(tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    soundfile.write(tmp_path / "a.wav", SOUND, RATE)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(tmp_path / "a.wav", "lunch/a.wav")
        archive.writestr("__MACOSX/lunch/._a.wav", "resource fork")
    stream = chew_hub.read(tmp_path / "a.zip").streams["signal"]
    gc.collect()
    assert_whole(stream.data[0])
    del stream
    gc.collect()
    assert not list(scratch.iterdir())


def test_the_apps_sound_is_placed_beside_its_sensors(tmp_path):
    (folder := tmp_path / "OpenWearable_Recording_2026-03-12T123000.250000").mkdir()
    stamps = pd.Index(10**8 + np.arange(1200) * 10_000, name="timestamp")
    pd.DataFrame(Wrist(100, 12).acc.T, stamps, [*"XYZ"]).to_csv(folder / "OpenEarable-0A00_ACCELEROMETER.csv")
    for start in ("01.250000", "07.250000"):
        soundfile.write(folder / f"audio_2026-03-12T12-30-{start}.wav", SOUND, RATE, "FLOAT")
    mic = chew_hub.read(folder).streams["mic"]
    assert (mic.start_s, mic.channel_count) == (pytest.approx(1, abs=1e-4), 1)
    np.testing.assert_array_equal(mic.data[0], np.concatenate([SOUND, np.full(2 * RATE, np.nan), SOUND]))
