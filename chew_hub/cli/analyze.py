"""Analyse recordings. A left and a right .oe file are one recording."""

import argparse
import hashlib
import json
import sys
from pathlib import Path

from chew_hub.cli.common import add_input_arguments, load_pipeline, read_paths, summary_text
from chew_hub.pipelines.results import Result
from chew_hub.readers.files import group_recordings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="write each result.json in a folder under DIR"
    )
    parser.add_argument(
        "--json", action="store_true", help="print only the result; a list, if there are several"
    )


def run(options: argparse.Namespace) -> int:
    groups = group_recordings(options.paths)
    pipe = load_pipeline(options.task, options.model, channels=options.channels, units=options.units)
    results: list[Result | None] = []
    for paths in groups:
        name = " + ".join(map(str, paths))
        try:
            result = pipe(read_paths(paths, options))
        except (ValueError, OSError) as error:
            print(
                f"chew-hub: {error}" if str(paths[0]) in str(error) else f"chew-hub: {name}: {error}",
                file=sys.stderr,
            )
            results.append(None)
            continue
        results.append(result)
        if not options.json:
            print(name, summary_text(result), sep="\n")
        if options.out:
            print(f"wrote {_write(result, paths, options.out)}", file=sys.stderr)
    if options.json and any(results):
        print(json.dumps(results if len(groups) > 1 else results[0], allow_nan=False))
    return int(None in results)


def _write(result: Result, paths: tuple[Path, ...], out: Path) -> Path:
    # Two inputs with one name must not share a folder, even across runs.
    digest = hashlib.sha256(repr([path.resolve() for path in paths]).encode()).hexdigest()[:8]
    file = out / f"{paths[0].resolve().stem}-{digest}" / "result.json"
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = file.with_suffix(".partial")
    partial.write_text(json.dumps(result, allow_nan=False), encoding="utf-8")
    return partial.replace(file)
