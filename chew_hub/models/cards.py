"""A checkpoint's model card, written from what the checkpoint knows about itself."""

import hashlib
import re
from typing import Any

import torch
from huggingface_hub import ModelCardData

from chew_hub.hub import WRITTEN_BY, is_hub_name, licence_id
from chew_hub.models.base import ChewHubModel, RecordingFeatureExtractor
from chew_hub.sensors.units import STANDARD_UNITS, quantity_of


def weights_digest(model: ChewHubModel) -> str:
    """Scores belong to the weights that they were measured for. The recogniser is never trained."""
    digest = hashlib.sha256()
    for name, values in sorted(model.state_dict().items()):
        if not name.startswith("recogniser."):
            digest.update(values.detach().cpu().reshape(-1).contiguous().view(torch.uint8).numpy())
    return digest.hexdigest()


def as_text(value: Any) -> str:
    """Safe within a line or a table of Markdown."""
    return re.sub(r"([\\`*\[\]|<>])", r"\\\1", " ".join(str(value).split()))


def _sensor_rows(extractor: RecordingFeatureExtractor) -> list[str]:
    rows = []
    for name, rate in extractor.sampling_rates.items():
        sensor = extractor.layout[name]
        units = dict.fromkeys(STANDARD_UNITS[kind] for kind in map(quantity_of, sensor.channels) if kind)
        unit = "any" + " gain" * sensor.is_sound if sensor.is_sound or sensor.takes_any else ", ".join(units)
        channels = "any" if sensor.takes_any else ", ".join(sensor.channels)
        rows.append(f"| `{name}` | {channels} | {rate} Hz | {unit or 'as the device reports'} |")
    return rows


def _score_lines(training: dict[str, Any]) -> list[str]:
    if not (scores := training.get("scores")):
        return ["None were measured for these weights. `chew-hub evaluate` measures a recipe on a study."]
    return [
        as_text(training["scored_on"]),
        "",
        "| Measure | Value |",
        "|---|---|",
        *(f"| {as_text(name)} | {value:.3f} |" for name, value in sorted(scores.items())),
    ]


def model_card(
    model: ChewHubModel, extractor: RecordingFeatureExtractor, task: str, name: str = "FOLDER"
) -> str:
    """The checkpoint's README.md, with its Hub metadata. `name` is what it is loaded by."""
    config = model.config
    training = (
        config.training if config.training and config.training["weights"] == weights_digest(model) else {}
    )
    recogniser = getattr(config, "recogniser", "")
    metadata = ModelCardData(
        license=licence_id(config.licence, "other"),
        library_name="transformers",
        tags=["chew-hub", task, config.model_type],
        base_model=recogniser if is_hub_name(recogniser) else None,
    )
    command = ["", "    " + " ".join(training["command"].splitlines())] if training else []
    calibration = config.calibration and (
        f"Calibrated on one wearer's own takes of {as_text(', '.join(config.calibration['labels']))}, with a "
        f"macro-F1 across takes of {config.calibration.get('score')}."
    )
    limits = [
        "It is not a medical device, and must not be used to diagnose or treat anyone.",
        "Other devices, foods and people than those above may give worse results.",
        *(["Scores on simulated data say nothing of real people."] if "simulat" in config.trained_on else []),
        *(["The calibration is for that wearer and device alone."] if calibration else []),
    ]
    sections = {
        "Inputs": [
            "| Stream | Channels | Learnt at | Units |",
            "|---|---|---|---|",
            *_sensor_rows(extractor),
        ],
        "Training": [
            f"Trained on: {as_text(config.trained_on)}.",
            *command,
            *(["", calibration] if calibration else []),
        ],
        "Scores": _score_lines(training),
        "Departures from the paper": [config.departures],
        "Limits": [f"- {limit}" for limit in limits],
        "Licence and credit": [
            f"Licence: {as_text(config.licence)}. Data: {as_text(config.credit or 'no credit was given')}."
        ],
    }
    opening = [
        f"---\n{metadata.to_yaml()}\n---",
        WRITTEN_BY,
        f"# {as_text(config.checkpoint_name or task)}",
        f"A `{config.model_type}` checkpoint. Its labels are {as_text(', '.join(config.labels))}.",
        f'```python\nimport chew_hub\n\npipe = chew_hub.pipeline("{task}", model="{name}")\n```',
    ]
    return (
        "\n\n".join(
            [*opening, *("\n".join([f"## {title}", "", *lines]) for title, lines in sections.items())]
        )
        + "\n"
    )
