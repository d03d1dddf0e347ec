"""From labelled recordings to a calibrated model."""

import copy
from collections.abc import Mapping, Sequence

import torch

from chew_hub.calibration.checks import doubt_copies, doubt_fit, is_reversed, score_across_takes
from chew_hub.calibration.corrections import fitted
from chew_hub.calibration.takes import Doubt, Take
from chew_hub.models.calibratable import CalibratableClassifier, Encoding
from chew_hub.models.configuration import WindowClassifierConfig
from chew_hub.models.feature_extraction import WindowFeatureExtractor
from chew_hub.recording import Recording
from chew_hub.result import MISSING, OTHER

_MIN_WINDOWS = 8
# A checkpoint's own threshold suits its few kinds, and may be too strict for a wearer's dishes.
_NEW_KIND_THRESHOLD = 0.45
_REVERSED = (
    "this wearer's cue is the reverse of the checkpoint's. Some wearers' are; but if the labels {} and {} "
    "were swapped in the calibration takes, they are swapped here too"
)


def calibrate(
    model: CalibratableClassifier,
    extractor: WindowFeatureExtractor,
    recordings: Mapping[str, Sequence[Recording]],
    doubt_takes: Doubt,
) -> tuple[CalibratableClassifier, WindowFeatureExtractor]:
    """A calibrated copy of the model and its extractor. `recordings` maps a label to its prepared takes.

    Raises ValueError if a take is a copy, the task's `doubt_takes` gives a reason, or the self-test fails.
    """

    def refuse_if(reason: str | None) -> None:
        if reason:
            raise ValueError(f"calibration cannot tell the classes apart ({', '.join(recordings)}): {reason}")

    blank = _with_labels(model, list(recordings))
    config = blank.config
    if recordings.keys() & set(config.kinds):
        extractor = extractor.without_wearer().for_wearer(
            take for takes in recordings.values() for take in takes
        )
    takes = [
        _take(label, number, recording, _encode(model, extractor, recording), config)
        for label, group in recordings.items()
        for number, recording in enumerate(group, 1)
    ]
    refuse_if(doubt_copies(takes) or doubt_takes(takes, config))
    # New dishes keep the gate, unless it misses one of them or is shown what is not eating.
    corrects_gate = not config.takes_new_kinds or OTHER in recordings or not all(t.is_found for t in takes)
    score = score_across_takes(blank, takes, corrects_gate)
    calibrated = fitted(blank, takes, corrects_gate)
    refuse_if(doubt_fit(calibrated, blank, takes, score))

    facts = calibrated.config.calibration
    facts["score"] = round(score, 4)
    if (reversal := is_reversed(takes, config)) is not None:
        facts |= {"reversed_cue": reversal, "notes": [_REVERSED.format(*config.kinds)] * reversal}
    return calibrated.to(model.device), extractor


def spelt_alike(labels: Sequence[str], config: WindowClassifierConfig) -> dict[str, str]:
    """Each label's one spelling, whatever its letter case: the checkpoint's, or else the first one given."""
    if unnamed := [label for label in labels if not isinstance(label, str)]:
        raise ValueError(f"cannot calibrate the label {unnamed[0]!r}; a label is a name")
    fixed = {label.casefold(): label for label in (config.unclear_label, OTHER, MISSING)}
    known = {label.casefold(): label for label in config.kinds} | fixed
    given = {label.casefold(): label for label in reversed(labels)}
    # One new dish replaces all the checkpoint's, so the wearer's names then hold for all.
    spellings = given | (fixed if config.takes_new_kinds and given.keys() - known.keys() else known)
    return {label: spellings[label.casefold()] for label in labels}


def _with_labels(model: CalibratableClassifier, labels: list[str]) -> CalibratableClassifier:
    """A copy on the CPU whose config says what is being calibrated, with new kinds if `labels` has any."""
    config = copy.deepcopy(model.config)
    earlier, kinds = config.calibration or {}, config.kinds
    given = [label for label in labels if label in kinds or label not in (config.unclear_label, OTHER)]
    new = [label for label in given if label not in kinds]
    if new and (not config.takes_new_kinds or {"", MISSING} & set(new)):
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
        config.kind_threshold = min(config.kind_threshold, _NEW_KIND_THRESHOLD)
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


def _take(
    label: str, number: int, recording: Recording, encoding: Encoding, config: WindowClassifierConfig
) -> Take:
    """With only the windows that calibration can learn from."""
    is_active = encoding.gate + config.gate_offset > 0
    take = Take(label, number, recording, encoding, float(is_active.float().mean()))
    if label != OTHER and take.is_found:
        take = take.part(is_active)  # A take has pauses, which must not be learnt as activity.
    if label in config.kinds and len(config.kinds) > 1:
        take = take.part(take.encoding.cue_mask.any(1))
    if take.size < _MIN_WINDOWS:
        raise ValueError(
            f"{take} has only {take.size} usable windows of the {_MIN_WINDOWS} needed; it is too short, "
            "mostly missing, or lacks the channels that tell the classes apart. "
            "Record it again for longer, with every sensor on"
        )
    return take
