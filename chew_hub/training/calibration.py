"""Adapting any window classifier to one wearer from a few labelled takes, and testing that it worked.

The network is left alone. The gate between active and `other` gets a small linear correction, held in
place by the checkpoint's anchors. The kinds are learnt afresh by a linear discriminant on the model's cues.
"""

import copy
import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import scipy
import torch
from sklearn.metrics import f1_score

from chew_hub.models.configuration import OTHER
from chew_hub.models.decoding import Evidence, decode
from chew_hub.models.feature_extraction import WindowFeatureExtractor
from chew_hub.models.modeling import Encoding, WindowClassifier
from chew_hub.recording import Recording

MIN_SCORE = 0.85
# Below this share of detected windows, the model does not know this wearer's sound, and all of them count.
_MIN_DETECTED = 0.6
_GATE_RIDGE, _ANCHOR_WEIGHT = 0.003, 3.0
_MIN_ANCHORS_KEPT, _MIN_ANCHORS_KEPT_ALONE = 0.93, 0.985
_SHRINKAGE, _CUE_SPREAD_FLOOR = 0.3, 0.5
# How many standard deviations of the change from take to take must lie between two kinds.
_MIN_SEPARATION = 3.5


class Take(NamedTuple):
    """The windows of one take that calibration learns from, as the bare network encodes them."""

    label: str
    encoding: Encoding

    def part(self, windows: slice | torch.Tensor) -> "Take":
        return Take(self.label, self.encoding.select(windows))

    @property
    def size(self) -> int:
        return len(self.encoding.gate)


def calibrate(
    model: WindowClassifier, extractor: WindowFeatureExtractor, recordings: Mapping[str, Sequence[Recording]]
) -> tuple[WindowClassifier, WindowFeatureExtractor]:
    """A calibrated copy of the model and its extractor. `recordings` maps a label to its prepared takes."""
    config = model.config
    known = dict.fromkeys([*config.kinds, config.unclear_label, OTHER])
    if unknown := recordings.keys() - known.keys():
        raise ValueError(f"cannot calibrate the label {min(unknown)!r}; expected {', '.join(known)}")
    given = [kind for kind in config.kinds if kind in recordings]
    if given and given != config.kinds:
        raise ValueError(f"give takes of all of {', '.join(config.kinds)}, or of none of them")
    if given:
        extractor = extractor.without_wearer()
        extractor = extractor.for_wearer(take for takes in recordings.values() for take in takes)
    takes = [_encode(model, extractor, label, take) for label, group in recordings.items() for take in group]
    earlier = (config.calibration or {}).get("labels", [])
    blank = copy.deepcopy(model).cpu()
    blank.config.calibration = {"labels": sorted({*earlier, *recordings})}

    score = _score_across_takes(blank, takes)
    calibrated = _fitted(blank, takes)
    if doubt := _doubt(calibrated, blank, takes, score):
        raise ValueError(
            f"calibration cannot tell the classes apart ({', '.join(recordings)}): {doubt}. "
            "Check each take's label and the device's fit, and record again"
        )
    calibrated.config.calibration["score"] = round(score, 4)
    return calibrated.to(model.device), extractor


@torch.no_grad()
def _encode(
    model: WindowClassifier, extractor: WindowFeatureExtractor, label: str, recording: Recording
) -> Take:
    extractor = extractor.for_wearer([recording])
    features = (extractor.extract(span, model.device) for span in extractor.spans(recording))
    encoding = Encoding.join(model.encode(**batch).select(batch["usable"]) for batch in features)
    take = Take(label, encoding)
    if label != OTHER:
        # A take has pauses, which must not be learnt as activity.
        detected = encoding.gate > 0
        take = take.part(detected) if detected.float().mean() >= _MIN_DETECTED else take
    if label in model.config.kinds and len(model.config.kinds) > 1:
        take = take.part(take.encoding.cue_mask.any(1))
    if take.size < 8:
        raise ValueError(
            f"a take of {label!r} has only {take.size} usable windows; "
            "it is too short, mostly missing, or lacks the channels that tell the classes apart"
        )
    return take


def _fitted(blank: WindowClassifier, takes: list[Take]) -> WindowClassifier:
    model = copy.deepcopy(blank)
    _correct_gate(model, takes)
    if _has_kinds(model, takes):
        _learn_kinds(model, takes)
    return model


def _correct_gate(model: WindowClassifier, takes: list[Take]) -> None:
    """Ridge logistic regression on top of the present gate, which the anchors are asked to keep."""
    layer = model.calibration
    is_active = [take.label != OTHER for take in takes]
    if not len(layer.anchor_gate) and len(set(is_active)) == 1:
        return  # With nothing on the other side, everything would become this class.
    embedding = torch.cat([take.encoding.embedding for take in takes] + [layer.anchor_embedding]).float()
    gate = torch.cat([take.encoding.gate for take in takes] + [layer.anchor_gate]).float()
    offset = (gate + embedding @ layer.gate_weight.float() + layer.gate_bias).double().numpy()
    x = np.pad(embedding.double().numpy(), ((0, 0), (0, 1)), constant_values=1)
    sizes, anchors = [take.size for take in takes], len(layer.anchor_gate)
    uses_cues = len(model.config.kinds) == 1 and len(set(is_active)) == 2
    if uses_cues:
        # The anchors come from other devices, so they leave this one's own channels free.
        joined = Encoding.join(take.encoding for take in takes)
        cues = joined.cues.double().numpy()
        centre, spread = cues.mean(0), cues.std(0) + _CUE_SPREAD_FLOOR
        x = np.hstack([x, np.pad(((cues - centre) / spread).reshape(len(cues), -1), ((0, anchors), (0, 0)))])
    target = np.concatenate([np.repeat(is_active, sizes), scipy.special.expit(offset[sum(sizes) :])])
    shares = [1 / (size * is_active.count(active)) for size, active in zip(sizes, is_active, strict=True)]
    weight = np.concatenate([np.repeat(shares, sizes), np.full(anchors, _ANCHOR_WEIGHT / max(anchors, 1))])

    def loss(change: np.ndarray) -> tuple[float, np.ndarray]:
        logits = offset + x @ change
        value = weight @ (np.logaddexp(0, logits) - target * logits) + _GATE_RIDGE * change @ change / 2
        return value, (weight * (scipy.special.expit(logits) - target)) @ x + _GATE_RIDGE * change

    change = torch.tensor(scipy.optimize.minimize(loss, np.zeros(x.shape[1]), jac=True, method="L-BFGS-B").x)
    width = len(layer.gate_weight)
    layer.gate_weight += change[:width]
    layer.gate_bias += change[width]
    if uses_cues:
        cue_weight = change[width + 1 :].numpy().reshape(spread.shape) / spread
        layer.kind_weight.copy_(torch.tensor(cue_weight)[..., None])
        layer.kind_bias.copy_(torch.tensor(-(cue_weight * centre).sum(1, keepdims=True)))


def _cues_by_kind(takes: list[Take], kinds: list[str], group: int) -> list[list[np.ndarray]] | None:
    """[kind][take] -> (windows, cues), or None where some kind never shows this group."""
    shown = [(t.label, t.encoding.cues[t.encoding.cue_mask[:, group], group].double().numpy()) for t in takes]
    by_kind = [[cues for label, cues in shown if label == kind and len(cues) > 2] for kind in kinds]
    return by_kind if all(by_kind) else None


def _learn_kinds(model: WindowClassifier, takes: list[Take]) -> None:
    layer, kinds = model.calibration, model.config.kinds
    layer.kind_weight.zero_()
    layer.kind_bias.zero_()
    for group in range(len(layer.kind_weight)):
        if (by_kind := _cues_by_kind(takes, kinds, group)) is None:
            continue
        means = np.array([np.mean([cues.mean(0) for cues in own], 0) for own in by_kind])
        scatter = np.cov(
            np.concatenate([np.concatenate(own) - mean for own, mean in zip(by_kind, means, strict=True)]).T
        )
        variances = np.diag(scatter) + 0.1 * np.diag(scatter).mean() + 1e-9
        covariance = (1 - _SHRINKAGE) * scatter + _SHRINKAGE * np.diag(variances)
        if len(layer.take_covariance):
            covariance += layer.take_covariance[group].double().numpy()
        centre = means.mean(0)
        weight = np.linalg.solve(covariance, (means - centre).T)
        distances = np.diag((means - centre) @ weight)
        layer.kind_weight[group] = torch.tensor(weight)
        layer.kind_bias[group] = torch.tensor(-centre @ weight - distances / 2)
        layer.kind_margin[group] = 2 * distances.mean()


def _predict(model: WindowClassifier, take: Take) -> np.ndarray:
    evidence = Evidence.of(model.calibrated(take.encoding), np.ones(take.size, bool))
    labels = decode(evidence, model.config)[0]
    is_any_kind = take.label == model.config.unclear_label
    return np.where(labels != OTHER, take.label, labels) if is_any_kind else labels


def _score_across_takes(blank: WindowClassifier, takes: list[Take]) -> float:
    """Macro-F1 with each take left out in turn. A label's only take is cut in two."""
    parts = []
    for take in takes:
        is_alone = sum(other.label == take.label for other in takes) == 1
        half = take.size // 2
        parts += [take.part(slice(half - 1)), take.part(slice(half + 1, None))] if is_alone else [take]
    predicted = [_predict(_fitted(blank, parts[:i] + parts[i + 1 :]), part) for i, part in enumerate(parts)]
    truth = np.repeat([part.label for part in parts], [part.size for part in parts])
    return float(f1_score(truth, np.concatenate(predicted), labels=np.unique(truth), average="macro"))


def _separation(model: WindowClassifier, takes: list[Take]) -> float:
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


def _doubt(model: WindowClassifier, before: WindowClassifier, takes: list[Take], score: float) -> str | None:
    """Why the calibration cannot be trusted, if it cannot."""
    if score < MIN_SCORE:
        return f"macro-F1 across takes is {score:.2f}, under {MIN_SCORE}"
    # A lone class has nothing but the anchors to be told apart from.
    is_lone = len({take.label for take in takes}) == 1
    if _anchors_kept(model, before) < (_MIN_ANCHORS_KEPT_ALONE if is_lone else _MIN_ANCHORS_KEPT):
        return "the takes are too like the classes that were not recorded"
    if not _has_kinds(model, takes):
        return None
    if _separation(model, takes) < _MIN_SEPARATION:
        return "they differ no more than two takes of one class can"
    return model.confound([[t.encoding for t in takes if t.label == kind] for kind in model.config.kinds])


def _has_kinds(model: WindowClassifier, takes: list[Take]) -> bool:
    return len(model.config.kinds) > 1 and any(take.label in model.config.kinds for take in takes)


def _anchors_kept(model: WindowClassifier, before: WindowClassifier) -> float:
    """The share of anchors that kept their class, in the class that kept fewer."""
    layers = (before.calibration, model.calibration)
    was, now = (c.anchor_gate + c.anchor_embedding @ c.gate_weight + c.gate_bias > 0 for c in layers)
    return min((float((now[was == side] == side).float().mean()) for side in was.unique()), default=1.0)
