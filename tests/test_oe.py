import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from open_wearables import SensorDataset

import chew_hub
from tests.oe_writer import packets, pcm, random_sensors, write_oe, write_packets
from tests.plain_wearer import plain_chewing

G = 9.80665


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize("jitter_us", [0, 900])
def test_every_sensor_comes_back_at_its_true_rate_in_standard_units(tmp_path, version, jitter_us):
    sensors = random_sensors(0, 4)
    streams = chew_hub.read(write_oe(tmp_path / "a.oe", version, jitter_us=jitter_us, **sensors)).streams
    rates = {name: stream.sampling_rate for name, stream in streams.items()}
    assert rates == {"mic": 8000, "bone": 1600, "imu": 100, "pressure": 100, "ppg": 50}
    np.testing.assert_array_equal(streams["mic"].data * 32768, sensors["mic"])
    np.testing.assert_allclose(streams["bone"].data, sensors["bone"] / 16384 * G, rtol=1e-6)
    np.testing.assert_array_equal(streams["imu"].data[:3], sensors["imu"][:3])
    old_firmware_gain = 8 if version < 3 else 1
    np.testing.assert_allclose(
        streams["imu"].data[3:], np.radians(sensors["imu"][3:]) * old_firmware_gain, 1e-6
    )
    np.testing.assert_array_equal(streams["pressure"].data, sensors["pressure"])
    np.testing.assert_array_equal(streams["ppg"].data, sensors["ppg"])


@pytest.mark.parametrize("version", [2, 3])
def test_agrees_with_the_makers_reader(tmp_path, version):
    path = write_oe(tmp_path / "a.oe", version, **random_sensors(1, 2, mic_rate=48_000))
    theirs, ours = SensorDataset(str(path)), chew_hub.read(path).streams
    np.testing.assert_array_equal(ours["mic"].data.T * 32768, theirs.audio_stereo)
    np.testing.assert_allclose(ours["imu"].data[:3].T, theirs.sensor_dfs[0].to_numpy()[:, :3])
    np.testing.assert_allclose(ours["bone"].data.T / G * 16384, theirs.sensor_dfs[7].to_numpy(), atol=0.01)


def test_the_microphone_order_can_be_overridden(tmp_path):
    path = write_oe(tmp_path / "a.oe", **random_sensors(2, 1))
    swapped = chew_hub.read(path, inner_first=True).streams["mic"].data
    np.testing.assert_array_equal(swapped[::-1], chew_hub.read(path).streams["mic"].data)


def test_a_file_larger_than_one_read_block_is_whole(tmp_path):
    mic = random_sensors(3, 90, 48_000)["mic"]
    stream = chew_hub.read(write_oe(tmp_path / "a.oe", mic=mic, mic_rate=48_000)).streams["mic"]
    np.testing.assert_array_equal(stream.data * 32768, mic)
    np.testing.assert_array_equal(stream.read(4_000_003, 4_000_777) * 32768, mic[:, 4_000_003:4_000_777])


def test_dropped_packets_leave_a_gap_and_move_nothing(tmp_path):
    sensors = random_sensors(4, 6)
    kept = [packet for packet in packets(2, 0, **sensors) if not 2e6 <= packet[0] < 3.5e6]
    streams = chew_hub.read(write_packets(tmp_path / "a.oe", 2, kept)).streams
    for name, expected in (("mic", sensors["mic"] / 32768), ("pressure", sensors["pressure"])):
        rate = int(streams[name].sampling_rate)
        expected[:, 2 * rate : 7 * rate // 2] = np.nan
        np.testing.assert_allclose(streams[name].data, expected, rtol=1e-6)


@pytest.mark.parametrize("which", [0, 1500, -1])
@pytest.mark.parametrize("stamp", [0, 2**55])
def test_one_corrupt_audio_stamp_changes_nothing(tmp_path, which, stamp):
    mic = random_sensors(5, 3)["mic"]
    found = packets(2, 30_000_000, mic=mic)
    found[which] = (stamp, *found[which][1:])
    stream = chew_hub.read(write_packets(tmp_path / "a.oe", 2, found)).streams["mic"]
    np.testing.assert_array_equal(stream.data * 32768, mic)


def test_a_clock_reset_is_refused_by_packet(tmp_path):
    mic = random_sensors(6, 2)["mic"]
    path = write_packets(tmp_path / "a.oe", 2, packets(2, 90_000_000, mic=mic) + packets(2, 1000, mic=mic))
    with pytest.raises(ValueError, match=r"a\.oe.*goes back.*packet 2001"):
        chew_hub.read(path)


def test_truncation_and_corruption_keep_what_is_whole_and_say_so(tmp_path):
    mic = random_sensors(7, 3)["mic"]
    path = write_oe(tmp_path / "a.oe", mic=mic)
    content, boundary = path.read_bytes(), 10 + 42 * 1000
    path.write_bytes(content[:boundary] + b"\xff" * 333 + content[boundary:-5])
    recording = chew_hub.read(path)
    np.testing.assert_array_equal(recording.streams["mic"].data * 32768, mic[:, :-8])
    assert "333 corrupt bytes" in recording.notes[0]
    assert "truncated" in recording.notes[1]


@pytest.mark.parametrize("content", [b"", b"\x02\0" + bytes(8), b"\x03\0abc", b"RIFF" * 20])
def test_a_file_without_samples_is_an_error_naming_it(tmp_path, content):
    (tmp_path / "lost.oe").write_bytes(content)
    with pytest.raises(ValueError, match=r"lost\.oe"):
        chew_hub.read(tmp_path / "lost.oe")


@given(st.lists(st.tuples(st.integers(0, 59_000), st.binary(min_size=1, max_size=40)), max_size=30))
def test_damage_anywhere_gives_a_recording_or_a_value_error(tmp_path_factory, damage):
    path = write_oe(tmp_path_factory.mktemp("fuzz") / "a.oe", 3, **random_sensors(8, 1))
    content = bytearray(path.read_bytes())
    for at, junk in damage:
        content[at : at + len(junk)] = junk
    path.write_bytes(content)
    try:
        recording = chew_hub.read(path)
    except ValueError as error:
        assert "a.oe" in str(error)
    else:
        assert np.isfinite(recording.streams["mic"].read_seconds(0, 1)).mean() > 0.5


def write_pair(folder, sound, offset_s, late_s=0.0, start_s=40.0, version=1, name="meal"):
    """The right earbud's clock is `offset_s` ahead, and it starts recording `late_s` after the left."""
    right_start_us = round((start_s + offset_s + late_s) * 1e6)
    return (
        write_oe(folder / f"left_{name}.oe", version, round(start_s * 1e6), mic=pcm(sound[:2])),
        write_oe(
            folder / f"right_{name}.oe", version, right_start_us, mic=pcm(sound[2:, round(late_s * 8000) :])
        ),
    )


def unrelated(seed, seconds=12):
    return np.random.default_rng(seed).normal(0, 0.01, (4, seconds * 8000))


@pytest.mark.parametrize(("offset_s", "late_s"), [(321.4567, 2.5), (-17.25, 0.0)])
def test_shared_sound_aligns_the_clocks(tmp_path, meal, offset_s, late_s):
    left, right = write_pair(tmp_path, meal, offset_s, late_s)
    recording = chew_hub.read(right, left)
    assert recording.alignment == (pytest.approx(offset_s, abs=3e-4), "shared sound")
    np.testing.assert_allclose(recording.streams["mic"].data[:, 24_000:], meal[:, 24_000:], atol=1e-4)


def test_the_papers_alignment_signal_aligns_a_later_recording(tmp_path):
    signal = np.zeros(12 * 8000)
    signal[8000:40_000:8000] = 0.8
    signal[40_000:72_000] = np.random.default_rng(0).normal(0, 0.05, 32_000)
    sync = write_pair(tmp_path, signal + unrelated(1), 77.125, late_s=0.6, name="sync")
    pair = write_pair(tmp_path, unrelated(2), 77.125, late_s=1.0, start_s=900)
    assert chew_hub.read(*pair, sync=sync).alignment == (pytest.approx(77.125, abs=3e-4), "sync recording")
    with pytest.raises(ValueError, match="share no sound"):
        chew_hub.read(*sync, sync=pair)


def test_without_shared_sound_only_a_wall_clock_or_a_given_offset_aligns(tmp_path):
    pair = write_pair(tmp_path, unrelated(3), 50)
    assert chew_hub.read(*pair).alignment == (None, "failed")
    assert chew_hub.read(*pair, offset_s=50).alignment == (50, "given")
    with pytest.raises(ValueError, match="do not overlap"):
        chew_hub.read(*pair, offset_s=-50)
    recording = chew_hub.read(*write_pair(tmp_path, unrelated(3), 0, 1.0, start_s=1.8e9, version=2))
    assert recording.alignment == (0, "wall clock")
    assert recording.start_time == "2027-01-15T08:00:00+00:00"


def test_unaligned_earbuds_give_chewing_but_no_side(tmp_path, calibrated, meal):
    other_day = np.concatenate([meal[:2], plain_chewing(77, [("left", 60)])[0][2:]])
    summary = (result := calibrated(chew_hub.read(*write_pair(tmp_path, other_day, 50))))["summary"]
    assert "could not be aligned" in summary["sides_withheld"]
    assert summary["left_s"] is summary["right_s"] is None
    assert not {"left", "right"} & {window["label"] for window in result["windows"]}
    assert summary["chewing_s"] == pytest.approx(50, abs=3)


def test_the_header_says_which_ear_a_file_is_from(tmp_path, meal):
    right = write_oe(tmp_path / "a.oe", 3, side=1, mic=pcm(meal[2:, :40_000]))
    left = write_oe(tmp_path / "b.oe", 3, side=0, mic=pcm(meal[:2, :40_000]))
    np.testing.assert_allclose(chew_hub.read(right, left).streams["mic"].data, meal[:, :40_000], atol=1e-4)
    with pytest.raises(ValueError, match="both from the left"):
        chew_hub.read(left, left)
    with pytest.raises(ValueError, match="header says right"):
        chew_hub.read(right.rename(tmp_path / "left_a.oe"))
