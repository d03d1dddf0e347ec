"""The recogniser beside other runtimes of the same weights, on one thread.

python -m benchmarks.speed_recogniser [speed|meal|errors...]

The converted models are kept in the temporary folder, under chew-hub-peers.
"""

import sys
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import soundfile
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from transformers import AutoModelForCTC, AutoTokenizer

import chew_hub
from benchmarks.common import best_cpu_seconds, data_folder, row
from chew_hub.decoding.frames import FRAME, RATE
from chew_hub.metrics.cer import CharacterErrorRate
from chew_hub.models.speech.encoder import encoder_input, run_fast
from chew_hub.models.speech.recogniser import RECOGNISER
from chew_hub.readers.formats.delimited import read_delimited
from chew_hub.signal.resampling import resample
from chew_hub.simulation.clips import levelled

# From (time,) samples to (frames, tokens) scores.
Runtime = Callable[[np.ndarray], Any]
OURS, OPENVINO, INT8, FLOAT = "ours", "OpenVINO, bfloat16", "onnxruntime, int8", "torch, float32"


def _open(name: str) -> np.ndarray:
    samples, rate = soundfile.read(data_folder() / "open" / name, dtype="float32", always_2d=True)
    return resample(chew_hub.Stream(samples.T[:1], rate), RATE).data[0]


@cache
def sentences() -> list[tuple[np.ndarray, str]]:
    """Every tenth."""
    listed = read_delimited(data_folder() / "open" / "librispeech" / "metadata.csv", "file_name")[::10]
    return [
        (_open(f"librispeech/{name}"), text)
        for name, text in zip(listed["file_name"], listed["text"], strict=True)
    ]


def talk() -> np.ndarray:
    return np.concatenate([samples for samples, _ in sentences()])


def _normalised(samples: np.ndarray) -> np.ndarray:
    return encoder_input(torch.from_numpy(samples)[None]).numpy()


@cache
def runtimes() -> dict[str, Runtime]:
    folder = Path(tempfile.gettempdir(), "chew-hub-peers")
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # Or importing reports its use.
    import openvino

    model, plain, int8 = (
        AutoModelForCTC.from_pretrained(RECOGNISER),
        folder / "plain.onnx",
        folder / "int8.onnx",
    )
    if not int8.exists():
        folder.mkdir(parents=True, exist_ok=True)
        names: dict[str, Any] = {"input_names": ["sound"], "dynamic_axes": {"sound": {1: "time"}}}
        torch.onnx.export(model, (torch.zeros(1, RATE),), plain, dynamo=False, **names)
        # Its integer convolutions are slower than its float ones.
        quantize_dynamic(plain, int8, ["MatMul"], per_channel=True, weight_type=QuantType.QInt8)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(int8, options)
    settings = {"INFERENCE_NUM_THREADS": 1, "INFERENCE_PRECISION_HINT": "bf16", "ENABLE_CPU_PINNING": False}
    compiled = openvino.Core().compile_model(plain, "CPU", settings)
    return {
        OURS: lambda x: run_fast(model, torch.from_numpy(x)).numpy(),
        OPENVINO: lambda x: compiled(_normalised(x))[0][0],
        INT8: lambda x: session.run(None, {"sound": _normalised(x)})[0][0],
        FLOAT: torch.no_grad()(lambda x: model(torch.from_numpy(_normalised(x))).logits[0].numpy()),
    }


def in_chunks(runtime: Runtime, samples: np.ndarray, chunk_s: int = 20) -> np.ndarray:
    """The likeliest tokens, from chunks with the pipeline's 1.5 s of context."""
    size, context, tokens = chunk_s * RATE, 3 * RATE // 2, []
    for start in range(0, len(samples), size):
        lead = min(start, context)
        tokens.append(
            runtime(samples[start - lead : start + size + context])[lead // FRAME :][: size // FRAME].argmax(
                1
            )
        )
    return np.concatenate(tokens)


def _ratios(name: str, works: dict[str, Callable[[], Any]], rounds: int) -> None:
    best = best_cpu_seconds(works, rounds)
    row(name, *(f"{runtime}: {own:.3f} s, {own / best[OURS]:.2f}x" for runtime, own in best.items()))


def speed() -> None:
    for seconds in (3, 10):
        works = {name: partial(runtime, talk()[: seconds * RATE]) for name, runtime in runtimes().items()}
        _ratios(f"{seconds} s of talk", dict(works), 6)


def meal() -> None:
    """Our whole pipeline, which finds the chews too, against the others' words alone."""
    chewing = [
        _open(str(path)) for path in sorted((data_folder() / "open" / "dinner-chewing").glob("*.flac"))
    ]
    eaten = np.concatenate([levelled(samples) for samples in chewing])
    parts = [
        part
        for n, (said, _) in enumerate(sentences()[:2])
        for part in (levelled(said), eaten[n * 20 * RATE :][: 2 * len(said)])
    ]
    pipe = chew_hub.pipeline("speech-eating")
    for name, samples in (("unbroken talk", talk()[: 40 * RATE]), ("one third talk", np.concatenate(parts))):
        peers = {peer: partial(in_chunks, runtimes()[peer], samples) for peer in (OPENVINO, INT8)}
        works = {OURS: partial(pipe, samples, sampling_rate=RATE), **peers}
        _ratios(f"pipeline, {len(samples) / RATE:.0f} s, {name}", dict(works), 3)


def errors() -> None:
    """The model has learnt these sentences, so only noise makes it err as it would on new ones."""
    tokenizer, cafe = AutoTokenizer.from_pretrained(RECOGNISER), levelled(_open("noise/coffee-shop.ogg"))
    for name, gain in (("clean", 0.0), ("in a coffee shop 10 dB under the voice", 10**-0.5)):
        sounds = [levelled(x) + np.float32(gain) * np.resize(cafe, len(x)) for x, _ in sentences()]
        for runtime in (OURS, FLOAT):
            texts = [tokenizer.decode(runtimes()[runtime](x).argmax(1)) for x in sounds]
            scores = CharacterErrorRate().compute(predictions=texts, references=[t for _, t in sentences()])
            row(f"CER, {name}", runtime, f"{scores['cer']:.2%}")


if __name__ == "__main__":
    torch.set_num_threads(1)
    for part in (speed, meal, errors):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
