"""From labelled recordings to a calibrated model."""

import copy
from collections.abc import Mapping, Sequence

import torch

from chew_hub.calibration.checks import doubt, score_across_takes
from chew_hub.calibration.corrections import Take, fitted
from chew_hub.models.calibratable import CalibratableClassifier, Encoding
from chew_hub.models.configuration import WindowClassifierConfig
from chew_hub.models.feature_extraction import WindowFeatureExtractor
from chew_hub.recording import Recording
from chew_hub.result import MISSING, OTHER

# Below this share of detected windows, the model does not know this wearer's activity, and all of them count.
_MIN_DETECTED = 0.5
_MIN_WINDOWS = 8


def calibrate(
    model: CalibratableClassifier,
    extractor: WindowFeatureExtractor,
    recordings: Mapping[str, Sequence[Recording]],
) -> tuple[CalibratableClassifier, WindowFeatureExtractor]:
    """A calibrated copy of the model and its extractor. `recordings` maps a label to its prepared takes."""
    blank = _with_labels(model, list(recordings))
    if recordings.keys() & set(blank.config.kinds):
        extractor = extractor.without_wearer().for_wearer(
            take for takes in recordings.values() for take in takes
        )
    whole = [
        Take(label, _encode(model, extractor, take)) for label, group in recordings.items() for take in group
    ]
    takes = [_telling_windows(take, blank.config) for take in whole]
    # New dishes keep the gate, unless it misses one of them or is shown what is not eating.
    corrects_gate = (
        not blank.config.takes_new_kinds
        or OTHER in recordings
        or any(_detected(take, blank.config) is None for take in whole)
    )

    score = score_across_takes(blank, takes, corrects_gate)
    calibrated = fitted(blank, takes, corrects_gate)
    if reason := doubt(calibrated, blank, takes, score):
        raise ValueError(
            f"calibration cannot tell the classes apart ({', '.join(recordings)}): {reason}. "
            "Check each take's label and the device's fit, and record again"
        )
    calibrated.config.calibration["score"] = round(score, 4)
    return calibrated.to(model.device), extractor


def _with_labels(model: CalibratableClassifier, labels: list[str]) -> CalibratableClassifier:
    """A copy on the CPU whose config says what is being calibrated, with new kinds if `labels` has any."""
    config = copy.deepcopy(model.config)
    earlier, kinds = config.calibration or {}, config.kinds
    given = [label for label in labels if label in kinds or label not in (config.unclear_label, OTHER)]
    new = [label for label in given if label not in kinds]
    if new and not (
        config.takes_new_kinds and all(isinstance(n, str) and n not in ("", MISSING) for n in new)
    ):
        known = ", ".join(dict.fromkeys([*kinds, config.unclear_label, OTHER]))
        raise ValueError(f"cannot calibrate the label {new[0]!r}; expected {known}")
    if len(given) == 1 < len(kinds):
        raise ValueError(
            f"{given[0]!r} needs another class to be told apart from; give takes of at least two"
        )
    if given and not new and "network_kinds" in earlier and len(given) < len(kinds):
        raise ValueError(f"this checkpoint was calibrated for {', '.join(kinds)}; give takes of all of them")
    kept = [label for label in earlier.get("labels", []) if not given or label not in kinds]
    config.calibration = earlier | {"labels": sorted({*kept, *labels})}
    weights = model.state_dict()
    if new:
        config.calibration.setdefault("network_kinds", kinds)
        config.id2label = dict(enumerate([*given, OTHER]))
        config.label2id = {label: index for index, label in config.id2label.items()}
        weights = {name: value for name, value in weights.items() if "calibration.kind_" not in name}
    # Building a model draws random numbers that the caller may count on.
    with torch.random.fork_rng(devices=[]):
        blank = type(model)(config).to(model.dtype)
    blank.load_state_dict(weights, strict=not new)
    return blank.eval()


@torch.no_grad()
def _encode(
    model: CalibratableClassifier, extractor: WindowFeatureExtractor, recording: Recording
) -> Encoding:
    extractor = extractor.for_wearer([recording])
    features = (extractor.extract(span, model.device) for span in extractor.spans(recording))
    return Encoding.join(model.eval().encode(**batch).select(batch["usable"]) for batch in features)


def _detected(take: Take, config: WindowClassifierConfig) -> torch.Tensor | None:
    """The windows that the network calls active, or None if they are too few to go by."""
    is_active = take.encoding.gate + config.gate_offset > 0
    return is_active if is_active.float().mean() >= _MIN_DETECTED else None


def _telling_windows(take: Take, config: WindowClassifierConfig) -> Take:
    if take.label != OTHER and (detected := _detected(take, config)) is not None:
        take = take.part(detected)  # A take has pauses, which must not be learnt as activity.
    if take.label in config.kinds and len(config.kinds) > 1:
        take = take.part(take.encoding.cue_mask.any(1))
    if take.size < _MIN_WINDOWS:
        raise ValueError(
            f"a take of {take.label!r} has only {take.size} usable windows of the {_MIN_WINDOWS} needed; "
            "it is too short, mostly missing, or lacks the channels that tell the classes apart"
        )
    return take
