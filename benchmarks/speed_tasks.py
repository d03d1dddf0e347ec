"""Each task's input for the speed benchmark, and what it is measured against."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import soundfile
import torch

from benchmarks.common import data_folder
from benchmarks.speed_parts import FftScalogram
from benchmarks.speed_recogniser import OPENVINO, in_chunks, runtimes
from chew_hub import models
from chew_hub.models.speech.recogniser import RECOGNISER
from chew_hub.simulation import Wearer, script_day, simulate_ocosense, simulate_watch_and_glasses
from tests.plain_wearer import plain_chewing

DAY_S, HOUR_S = 86_400, 3600


@dataclass(frozen=True)
class Task:
    """`offline` and `live` run the baseline on (channels, time); `paper` is the model that trains as one."""

    name: str
    rate: int
    source: Callable[[], np.ndarray]
    label: str
    offline: Callable[[np.ndarray], Any]
    live: Callable[[np.ndarray], Any]
    paper: Callable[[], tuple[Any, Any]]
    # The baseline runs on at most this much, and its time is scaled from there.
    baseline_s: int

    @property
    def is_sound(self) -> bool:
        return self.rate >= 8000

    def signal(self, seconds: float) -> np.ndarray:
        source, length = self.source(), round(seconds * self.rate)
        return np.tile(source, -(-length // source.shape[1]))[:, :length]


@cache
def _meal() -> np.ndarray:
    return plain_chewing(0, [("left", 100), (None, 20), ("right", 60)])[0]


@cache
def _glasses() -> np.ndarray:
    rng, wearer = np.random.default_rng(0), Wearer(0)
    script = script_day(rng, wearer, 4 * HOUR_S, meals=1)
    return np.roll(
        simulate_ocosense(rng, wearer, script).streams["oco"].data, -50 * round(script.meals[0].start), 1
    )


@cache
def _watch() -> np.ndarray:
    plan = [("Congee", 600), ("other", 3000)]
    return simulate_watch_and_glasses(np.random.default_rng(0), Wearer(0), plan).streams["watch"].data


@cache
def _talk() -> np.ndarray:
    """Talk without a break, which is our slowest case."""
    files = sorted((data_folder() / "open" / "librispeech" / "audio").glob("*.flac"))[::4]
    return np.concatenate([soundfile.read(file, dtype="float32")[0] for file in files])[None]


def _chomp() -> tuple[Any, Any]:
    return models.ChompForChewingSide(models.ChompConfig(sensors=["mic"])), models.ChompFeatureExtractor(
        ["mic"]
    )


def _convlstm() -> tuple[Any, Any]:
    return models.OcoNetForChewing(models.OcoNetConfig()), models.OcoNetFeatureExtractor()


def _cuisine_sense() -> tuple[Any, Any]:
    extractor = models.CuisineSenseFeatureExtractor(sampling_rates={"watch": 50})
    return models.CuisineSenseForCuisine(models.CuisineSenseConfig(sensors=["watch"])), extractor


def _joint_ctc() -> tuple[Any, Any]:
    return models.JointCtcForSpeechEating.from_encoder(RECOGNISER), models.SpeechEatingFeatureExtractor()


@cache
def _made(make: Callable[..., Any], *arguments: Any) -> Any:
    return make(*arguments)


def _scalograms(batch_size: int) -> Callable[[np.ndarray], Any]:
    def run(x: np.ndarray) -> None:
        for windows in torch.from_numpy(x).unfold(1, 16_000, 8000).transpose(0, 1).split(batch_size):
            _made(FftScalogram, 16_000)(windows)

    return run


def _papers_model(paper: Callable[[], tuple[Any, Any]], batch_size: int) -> Callable[[np.ndarray], Any]:
    @torch.inference_mode()
    def run(x: np.ndarray) -> None:
        model, extractor = _made(paper)
        model.eval()
        for span in extractor.spans(extractor.prepare(x, 50), batch_size):
            model(**extractor.extract(span, model.device))

    return run


def _openvino(chunk_s: int) -> Callable[[np.ndarray], Any]:
    return lambda x: in_chunks(runtimes()[OPENVINO], x[0], chunk_s)


TASKS = [
    Task("chewing-side", 8000, _meal, "left", _scalograms(1), _scalograms(1), _chomp, 40),
    Task(
        "oco-chewing",
        50,
        _glasses,
        "chewing",
        _papers_model(_convlstm, 256),
        _papers_model(_convlstm, 1),
        _convlstm,
        900,
    ),
    Task(
        "speech-eating",
        16_000,
        _talk,
        "chewing",
        _openvino(20),
        _openvino(6),
        _joint_ctc,
        63,
    ),
    Task(
        "chinese-cuisine",
        50,
        _watch,
        "drink",
        _papers_model(_cuisine_sense, 16),
        _papers_model(_cuisine_sense, 1),
        _cuisine_sense,
        130,
    ),
]
