"""Write a checkpoint, with its feature extraction, as one ONNX file."""

import argparse
from pathlib import Path

from chew_hub.cli.common import add_checkpoint_arguments
from chew_hub.cohort.checkpoints import load_pipeline


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_checkpoint_arguments(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the .onnx file to write")
    parser.add_argument(
        "--streams", metavar="NAME,NAME", help="those the app has (default: all that the model reads)"
    )
    parser.add_argument(
        "--sampling-rate",
        metavar="HZ",
        help="of the first stream, or e.g. mic=48000,imu=100 (default: the model's)",
    )
    parser.add_argument(
        "--channels", metavar="NAME,NAME", help="of the first stream (default: all of the task's)"
    )
    parser.add_argument(
        "--sound-s", type=float, default=10.0, help="speech-eating: seconds of sound in a call (default: 10)"
    )
    parser.add_argument(
        "--no-transcribe", action="store_true", help="speech-eating: leave out the text and the recogniser"
    )


def run(options: argparse.Namespace) -> None:
    from chew_hub.export import export_onnx

    rates = options.sampling_rate
    if rates:
        by_name = {name: float(rate) for name, _, rate in (part.rpartition("=") for part in rates.split(","))}
        rates = by_name.get("", by_name)
    streams = options.streams and options.streams.split(",")
    pipe = load_pipeline(options.task, options.model)
    difference = export_onnx(
        pipe, options.out, streams, rates, options.channels, options.sound_s, not options.no_transcribe
    )
    print(
        f"wrote {options.out} ({options.out.stat().st_size / 1e6:.1f} MB); within {difference:.1e} of PyTorch"
    )
