"""Whether a calibration can be trusted."""

import copy
import itertools

import numpy as np
from sklearn.metrics import f1_score

from chew_hub.calibration.corrections import Take, fitted, has_kinds
from chew_hub.decoding.windows import decode
from chew_hub.models.calibratable import CalibratableClassifier
from chew_hub.result import OTHER

_MIN_ANCHORS_KEPT, _MIN_ANCHORS_KEPT_ALONE = 0.93, 0.985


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


def _separation(model: CalibratableClassifier, takes: list[Take]) -> float:
    """The gap between the two closest kinds along the discriminant, in take-to-take standard deviations."""
    layer, kinds = model.calibration, model.config.kinds
    votes = [
        np.array([layer.votes(t.encoding).mean(0).numpy() for t in takes if t.label == k]) for k in kinds
    ]
    separations = []
    for a, b in itertools.combinations(range(len(kinds)), 2):
        first, second = (votes[kind][:, a] - votes[kind][:, b] for kind in (a, b))
        direction = layer.kind_weight[..., a] - layer.kind_weight[..., b]
        expected = sum(
            float(w @ covariance @ w) for w, covariance in zip(direction, layer.take_covariance, strict=False)
        )
        observed = (first.var() * len(first) + second.var() * len(second)) / max(
            len(first) + len(second) - 2, 1
        )
        separations.append((first.mean() - second.mean()) / np.sqrt(max(expected, observed, 1e-12)))
    return min(separations)


def doubt(
    model: CalibratableClassifier, before: CalibratableClassifier, takes: list[Take], score: float
) -> str | None:
    """Why the calibration cannot be trusted, if it cannot."""
    config, chance = model.config, 1 / max(2, len({take.label for take in takes}))
    if score < (needed := chance + config.min_calibration_skill * (1 - chance)):
        return f"macro-F1 across takes is {score:.2f}, under {needed:.2f}"
    # A lone class has nothing but the anchors to be told apart from.
    is_lone = len({take.label for take in takes}) == 1
    if _anchors_kept(model, before) < (_MIN_ANCHORS_KEPT_ALONE if is_lone else _MIN_ANCHORS_KEPT):
        return "the takes are too like the classes that were not recorded"
    if not has_kinds(model, takes):
        return None
    if config.min_take_separation and _separation(model, takes) < config.min_take_separation:
        return "they differ no more than two takes of one class can"
    return model.confound([[t.encoding for t in takes if t.label == kind] for kind in config.kinds])


def _anchors_kept(model: CalibratableClassifier, before: CalibratableClassifier) -> float:
    """The share of anchors that kept their class, in the class that kept fewer."""
    layers = (before.calibration, model.calibration)
    was, now = (c.corrected_gate(c.anchor_gate, c.anchor_embedding) > 0 for c in layers)
    return min((float((now[was == side] == side).float().mean()) for side in was.unique()), default=1.0)
