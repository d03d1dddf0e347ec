"""The rest of the speed benchmark: start-up, the scalogram, the .oe reader, gaps and long files."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import torch
from open_wearables import SensorDataset
from scipy.signal import resample_poly

import chew_hub
from benchmarks.common import row, seconds, seconds_and_megabytes
from chew_hub.models import ChompConfig, ChompFeatureExtractor, ChompForChewingSide
from tests.oe_writer import header, pcm, random_sensors, write_oe
from tests.plain_wearer import RATE, plain_chewing


class FftScalogram:
    """The usual batched FFT transform, with its filters made beforehand and just enough padding."""

    def __init__(self, length: int) -> None:
        scales = torch.tensor(RATE * 6 / (2 * np.pi * np.geomspace(0.5, RATE / 2, 64)))[:, None]
        self.size = 2 ** int(np.ceil(np.log2(2 * length)))
        t = torch.fft.fftfreq(self.size, 1 / self.size) / scales
        self.filters = torch.fft.fft(np.pi**-0.25 * torch.exp(6j * t - t**2 / 2) / scales.sqrt()).to(
            torch.complex64
        )

    def __call__(self, x: torch.Tensor) -> torch.Tensor:
        transform = torch.fft.ifft(torch.fft.fft(x, self.size)[..., None, :] * self.filters)
        return 10 * transform[..., : x.shape[-1] : 128].abs().square().clamp(min=1e-12).log10()


def compare(name: str, ours_s: float, peer_s: float) -> None:
    row(name, f"{1000 * ours_s:.2f} ms", f"{1000 * peer_s:.1f} ms", f"{peer_s / ours_s:.0f}x")


def windows_and_pipelines(meal: np.ndarray) -> None:
    batch, fft = torch.randn(32, 4, 2 * RATE), FftScalogram(2 * RATE)
    assert (fft(batch[0]) - chew_hub.scalogram(batch[0], RATE)).abs().median() < 1e-3
    peer_s = min(seconds(fft, batch[0]), seconds(fft, batch[:4]) / 4)
    compare("scalogram, one window", seconds(chew_hub.scalogram, batch[0], RATE), peer_s)
    compare("scalogram, per window in a batch of 32", seconds(chew_hub.scalogram, batch, RATE) / 32, peer_s)
    paper = {
        "model": ChompForChewingSide(ChompConfig(sensors=["mic"])),
        "feature_extractor": ChompFeatureExtractor(["mic"]),
    }
    pipe = chew_hub.pipeline("chewing-side", **paper)
    for duration_s in (10, 900):
        elapsed = seconds(pipe, meal[:, : duration_s * RATE], sampling_rate=RATE)
        compare(
            f"CHOMP pipeline, per window of a {duration_s} s recording", elapsed / (duration_s - 1), peer_s
        )


def start_up() -> None:
    program = "import time; from transformers import pipeline; "
    program += "t = time.perf_counter(); import chew_hub; print(time.perf_counter() - t)"
    added = [float(subprocess.check_output([sys.executable, "-c", program])) for _ in range(3)]
    row("import chew_hub, after the transformers pipeline", f"{np.median(added):.2f} s")


def gaps() -> None:
    pipe, x = chew_hub.pipeline("oco-chewing"), np.random.default_rng(0).normal(size=(8, 8 * 3600 * 50))
    whole_s = seconds(pipe, x, sampling_rate=50)
    x.reshape(8, 5000, -1)[..., :40] = np.nan
    row(
        "8 h of glasses with 5,000 gaps, against none",
        f"{seconds(pipe, x, sampling_rate=50) / whole_s:.2f} times as long",
    )


def analysed(name: str, *paths: Path, **options: Any) -> None:
    pipe = chew_hub.pipeline("chewing-side")
    row(
        name,
        "{:.0f} s, {:.0f} MB".format(*seconds_and_megabytes(lambda: pipe(chew_hub.read(*paths, **options)))),
    )


def reading(folder: Path) -> None:
    for rate in (8000, 48_000):
        path = write_oe(folder / "speed.oe", **random_sensors(0, 120, rate))
        ours_s = seconds(lambda file: [stream.data for stream in chew_hub.read(file).streams.values()], path)
        compare(f"reading 2 min of .oe, {rate // 1000} kHz", ours_s, seconds(SensorDataset, str(path)))


def memory(folder: Path, meal: np.ndarray) -> None:
    minute = pcm(resample_poly(meal[:, : 60 * RATE], 6, 1, axis=1))
    with soundfile.SoundFile(folder / "long.wav", "w", 48_000, 4, "PCM_16") as file:
        for _ in range(120):
            file.write(minute.T)
    analysed("2 h of 48 kHz WAV", folder / "long.wav")
    (folder / "long.wav").unlink()
    pair = [folder / "left_long.oe", folder / "right_long.oe"]
    for path, ear in zip(pair, (minute[:2], minute[2:]), strict=True):
        packets = np.zeros(
            60_000, [("id", "u1"), ("size", "u1"), ("time", "<u8"), ("frames", "<i2", (48, 2))]
        )
        packets["id"], packets["size"], packets["frames"] = 2, 192, ear[::-1].T.reshape(-1, 48, 2)
        with path.open("wb") as oe:
            oe.write(header(2, 0))
            for elapsed in range(120):
                packets["time"] = (elapsed * 60_000 + np.arange(60_000)) * 1000
                oe.write(packets.tobytes())
    analysed("2 h of 48 kHz .oe pair", *pair, offset_s=0)


def main() -> None:
    start_up()
    gaps()
    long_meal = plain_chewing(0, [("left", 100), (None, 20), ("right", 60)] * 5)[0]
    windows_and_pipelines(long_meal)
    with tempfile.TemporaryDirectory() as scratch:
        reading(Path(scratch))
        memory(Path(scratch), long_meal)
