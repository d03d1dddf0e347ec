"""The rest of the speed benchmark: start-up, the scalogram, the .oe reader, gaps and long files."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import torch
from open_wearables import SensorDataset
from scipy.signal import resample_poly

import chew_hub
from benchmarks.common import best_cpu_seconds, row, seconds, seconds_and_megabytes
from tests.oe_writer import header, pcm, random_sensors, write_oe
from tests.plain_wearer import RATE, plain_chewing


class FftScalogram:
    """The fastest FFT transform that we know: it folds the spectrum, and so computes only the kept columns.

    That is one batched matrix product, with filters made beforehand, and a short inverse FFT.
    """

    def __init__(self, length: int, hop: int = 128) -> None:
        scales = torch.tensor(RATE * 6 / (2 * np.pi * np.geomspace(0.5, RATE / 2, 64)))[:, None]
        self.size, self.hop = 2 ** int(np.ceil(np.log2(2 * length))), hop
        t = torch.fft.fftfreq(self.size, 1 / self.size) / scales
        filters = torch.fft.fft(np.pi**-0.25 * torch.exp(6j * t - t**2 / 2) / scales.sqrt()).real / hop
        # The wavelet's spectrum is real, which halves the product. Denormal numbers would slow it.
        self.filters = (
            (filters * (filters.abs() > 1e-12)).float().view(64, hop, -1).permute(2, 1, 0).contiguous()
        )

    def __call__(self, x: torch.Tensor) -> torch.Tensor:
        rows = x.reshape(-1, x.shape[-1])
        spectra = torch.view_as_real(torch.fft.fft(rows, self.size)).view(len(rows), self.hop, -1, 2)
        folded = spectra.permute(2, 0, 3, 1).reshape(len(self.filters), -1, self.hop) @ self.filters
        parts = folded.view(len(folded), len(rows), 2, -1).permute(1, 3, 0, 2).contiguous()
        kept = torch.fft.ifft(torch.view_as_complex(parts))[..., : -(-x.shape[-1] // self.hop)]
        power = kept.real.square().addcmul_(kept.imag, kept.imag)
        return power.clamp_(min=1e-12).log10_().mul_(10).view(*x.shape[:-1], *power.shape[1:])


def compare(name: str, ours_s: float, peer_s: float) -> None:
    row(name, f"{1000 * ours_s:.2f} ms", f"{1000 * peer_s:.2f} ms", f"{peer_s / ours_s:.1f}x")


def scalograms() -> None:
    batch, fft = torch.randn(32, 4, 2 * RATE), FftScalogram(2 * RATE)
    assert (fft(batch[0]) - chew_hub.scalogram(batch[0], RATE)).abs().max() < 0.1
    for count in (1, 32):
        works = {
            "ours": partial(chew_hub.scalogram, batch[:count], RATE),
            "whole": partial(fft, batch[:count]),
            "in fours": partial(lambda windows: [*map(fft, windows.split(4))], batch[:count]),
        }
        ours_s, *peers_s = best_cpu_seconds(dict(works), 15).values()
        compare(f"scalogram, per window in a batch of {count}", ours_s / count, min(peers_s) / count)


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
    scalograms()
    with tempfile.TemporaryDirectory() as scratch:
        reading(Path(scratch))
        memory(Path(scratch), long_meal)
