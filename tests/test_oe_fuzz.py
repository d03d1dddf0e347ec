"""Damaged .oe files give a recording of bounded size or a ValueError, and nothing else."""

import tracemalloc

import numpy as np
import pytest

import chew_hub
from tests.oe_writer import random_sensors, write_oe


def damaged(rng, whole):
    data = bytearray(whole)
    for _ in range(rng.choice([1, 3, 30, 300])):
        at = int(
            rng.choice(
                [
                    rng.integers(len(data)),
                    rng.integers(min(600, len(data))),
                    len(data) - 1 - rng.integers(min(600, len(data))),
                ]
            )
        )
        size = int(rng.choice([1, 8, 200, 5000]))
        match rng.integers(5):
            case 0 | 1:
                data[at] ^= 1 << rng.integers(8)
            case 2:
                data[at : at + size] = [rng.bytes(size), b"\0" * size, b"\xff" * size][rng.integers(3)]
            case 3:
                del data[at + 1 : at + size]
            case 4:
                data[at:at] = whole[(source := rng.integers(len(whole))) : source + size]
    return bytes(data)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_fuzzed_files(pipe, tmp_path, version, rounds=120):
    whole = write_oe(
        tmp_path / "a.oe",
        version,
        start_us=1_780_000_000 * 10**6 if version == 3 else 5 * 10**6,
        **random_sensors(0, 3),
    ).read_bytes()
    rng, outcomes = np.random.default_rng(version), []
    for _ in range(rounds):
        (tmp_path / "a.oe").write_bytes(damaged(rng, whole))
        tracemalloc.start()
        try:
            recording = chew_hub.read(tmp_path / "a.oe")
            assert tracemalloc.get_traced_memory()[1] < 100e6
            assert recording.duration_s < 1300
            assert pipe(recording)["summary"]["duration_s"] >= 1.99
            outcomes.append(True)
        except ValueError as error:
            assert "a.oe" in str(error) or "minimum" in str(error) or "checkpoint needs" in str(error)
            outcomes.append(False)
        finally:
            tracemalloc.stop()
    assert 0.3 < np.mean(outcomes) < 1
