"""The checks that all tasks share. A `doubt_` function gives a reason and what to record again, or None."""

import copy
import itertools

import numpy as np
from sklearn.metrics import f1_score

from chew_hub.calibration.corrections import fitted, has_kinds
from chew_hub.calibration.overlap import are_copies, seam_chance
from chew_hub.calibration.takes import Take
from chew_hub.decoding.windows import decode
from chew_hub.models.calibratable import CalibratableClassifier
from chew_hub.models.configuration import WindowClassifierConfig
from chew_hub.result import OTHER

_MIN_ANCHORS_KEPT, _MIN_ANCHORS_KEPT_ALONE = 0.93, 0.985
# A sitting drifts, so its halves differ a little. Takes that may be its pieces must lie further apart.
_MAYBE_NEIGHBOURS, _NEIGHBOURS_FURTHER = 0.05, 2.5


def doubt_copies(takes: list[Take]) -> str | None:
    """Whether two takes share a stretch of signal."""
    for first, second in itertools.combinations(takes, 2):
        if are_copies(first.recording, second.recording):
            return f"{first} and {second} are the same recording, or share part of it. Record {second} afresh"
    return None


def is_reversed(takes: list[Take], config: WindowClassifierConfig) -> bool | None:
    """Whether the bare network ranks two fixed kinds against their labels; None where that has no meaning."""
    groups = [[take.encoding.kinds for take in takes if take.label == kind] for kind in config.kinds]
    if config.takes_new_kinds or len(groups) != 2 or not all(groups):
        return None
    first, second = (np.mean([float(logits.diff().mean()) for logits in group]) for group in groups)
    return bool(first > second)


def _predict(model: CalibratableClassifier, take: Take) -> np.ndarray:
    scores = model.calibrated(take.encoding).scores(np.ones(take.size, bool))
    config = copy.copy(model.config)
    # In runs, a take would be all right or all wrong, and luck would pass too often.
    config.gate_switch_cost = config.kind_switch_cost = 0.0
    labels = decode(scores, config, config.kinds, config.unclear_label)[0]
    is_any_kind = take.label == model.config.unclear_label
    return np.where(labels != OTHER, take.label, labels) if is_any_kind else labels


def score_across_takes(blank: CalibratableClassifier, takes: list[Take], corrects_gate: bool) -> float:
    """Macro-F1 with each take left out in turn. A label's only take is cut in two."""
    parts = []
    for take in takes:
        is_alone = sum(other.label == take.label for other in takes) == 1
        half = take.size // 2
        parts += [take.part(slice(half - 1)), take.part(slice(half + 1, None))] if is_alone else [take]
    predicted = [
        _predict(fitted(blank, parts[:i] + parts[i + 1 :], corrects_gate), part)
        for i, part in enumerate(parts)
    ]
    truth = np.repeat([part.label for part in parts], [part.size for part in parts])
    return float(f1_score(truth, np.concatenate(predicted), labels=np.unique(truth), average="macro"))


def _separation(model: CalibratableClassifier, takes: list[Take], a: int, b: int) -> float:
    """The gap between two kinds along the discriminant, in take-to-take standard deviations.

    The spread comes from the checkpoint's training takes unless the wearer's own is larger, so a lone
    take, or one that was cut in two, cannot vouch for itself.
    """
    layer = model.calibration
    first, second = (
        np.array([layer.votes(t.encoding)[:, [b, a]].diff().mean() for t in takes if t.label == label])
        for label in (model.config.kinds[a], model.config.kinds[b])
    )
    direction = layer.kind_weight[..., a] - layer.kind_weight[..., b]
    expected = sum(
        float(w @ covariance @ w) for w, covariance in zip(direction, layer.take_covariance, strict=False)
    )
    observed = (first.var() * len(first) + second.var() * len(second)) / max(len(first) + len(second) - 2, 1)
    return (first.mean() - second.mean()) / np.sqrt(max(expected, observed, 1e-12))


def doubt_fit(
    model: CalibratableClassifier, before: CalibratableClassifier, takes: list[Take], score: float
) -> str | None:
    """Whether to trust `model`, which is `before` fitted to the takes, and has `score` across them."""
    if has_kinds(model, takes) and (reason := _doubt_kinds(model, takes)):
        return reason
    config, labels = model.config, list(dict.fromkeys(take.label for take in takes))
    chance = 1 / max(2, len(labels))
    if score < (needed := chance + config.min_calibration_skill * (1 - chance)):
        return (
            f"macro-F1 across takes is {score:.2f}, under {needed:.2f}. "
            "Check each take's label and the device's fit, and record all of them again"
        )
    # A lone class has nothing but the anchors to be told apart from.
    if _anchors_kept(model, before) < (_MIN_ANCHORS_KEPT if len(labels) > 1 else _MIN_ANCHORS_KEPT_ALONE):
        return (
            "the takes are too like the classes that were not recorded. "
            f"Check their labels, and record {' and '.join(map(repr, labels))} again"
        )
    return None


def _doubt_kinds(model: CalibratableClassifier, takes: list[Take]) -> str | None:
    config = model.config
    for a, b in itertools.combinations(config.calibrated_kinds, 2):
        first, second, separation = config.kinds[a], config.kinds[b], _separation(model, takes, a, b)
        if separation < config.min_take_separation:
            return (
                f"{first!r} and {second!r} differ no more than two takes of one class can. "
                "Check their labels, and record both again"
            )
        if separation < _NEIGHBOURS_FURTHER * config.min_take_separation and _adjoin(takes, first, second):
            return (
                f"{first!r} and {second!r} are alike, and may be neighbouring pieces of the same recording. "
                "Check their labels, and record each again as a take of its own"
            )
    return model.confound([[t.encoding for t in takes if t.label == kind] for kind in config.kinds])


def _adjoin(takes: list[Take], *labels: str) -> bool:
    """Whether two labels have only one take each, and those may be one recording cut in two."""
    own = [take.recording for take in takes if take.label in labels]
    # The more takes there are, the more pairs join well by luck.
    return len(own) == 2 and seam_chance(*own) * (len(takes) - 1) < _MAYBE_NEIGHBOURS


def _anchors_kept(model: CalibratableClassifier, before: CalibratableClassifier) -> float:
    """The share of anchors that kept their class, in the class that kept fewer."""
    layers = (before.calibration, model.calibration)
    was, now = (c.corrected_gate(c.anchor_gate, c.anchor_embedding) > 0 for c in layers)
    return min((float((now[was == side] == side).float().mean()) for side in was.unique()), default=1.0)
