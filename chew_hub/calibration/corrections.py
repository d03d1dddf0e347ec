"""Fitting the two linear corrections to a wearer's takes."""

import copy

import numpy as np
import scipy
import torch

from chew_hub.calibration.takes import Take
from chew_hub.models.calibratable import CalibratableClassifier, Encoding
from chew_hub.result import OTHER

_GATE_RIDGE, _ANCHOR_WEIGHT = 0.003, 3.0
_SHRINKAGE, _CUE_SPREAD_FLOOR = 0.3, 0.5
# Cues are penalised less than the embedding, as they may have to outvote a network that is sure and wrong.
_CUE_FREEDOM = 3.0


def fitted(blank: CalibratableClassifier, takes: list[Take], corrects_gate: bool) -> CalibratableClassifier:
    """A copy of `blank` with its corrections learnt from `takes`."""
    # Only the corrections are copied; the network's weights are shared and never written.
    model = copy.deepcopy(blank, {id(weight): weight for weight in blank.parameters()})
    if corrects_gate:
        _correct_gate(model, takes)
    if has_kinds(model, takes):
        _learn_kinds(model, takes)
    return model


def has_kinds(model: CalibratableClassifier, takes: list[Take]) -> bool:
    """Whether the takes teach one kind against another."""
    return len(model.config.kinds) > 1 and any(take.label in model.config.kinds for take in takes)


def _correct_gate(model: CalibratableClassifier, takes: list[Take]) -> None:
    """Ridge logistic regression on top of the present gate, which the anchors are asked to keep."""
    layer = model.calibration
    is_active = [take.label != OTHER for take in takes]
    if not len(layer.anchor_gate) and len(set(is_active)) == 1:
        return  # With nothing on the other side, everything would become this class.
    embedding = torch.cat([take.encoding.embedding for take in takes] + [layer.anchor_embedding]).float()
    gate = torch.cat([take.encoding.gate for take in takes] + [layer.anchor_gate]).float()
    offset = (layer.corrected_gate(gate, embedding) + model.config.gate_offset).double().numpy()
    x = np.pad(embedding.double().numpy(), ((0, 0), (0, 1)), constant_values=1)
    sizes, anchors = [take.size for take in takes], len(layer.anchor_gate)
    uses_cues = len(model.config.kinds) == 1 and len(set(is_active)) == 2
    if uses_cues:
        # The anchors come from other devices, so they leave this one's own channels free.
        joined = Encoding.join(take.encoding for take in takes)
        cues = joined.cues.double().numpy()
        centre, spread = cues.mean(0), (cues.std(0) + _CUE_SPREAD_FLOOR) / _CUE_FREEDOM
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


def _learn_kinds(model: CalibratableClassifier, takes: list[Take]) -> None:
    layer, columns = model.calibration, model.config.calibrated_kinds
    kinds = [model.config.kinds[column] for column in columns]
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
        layer.kind_weight[group][:, columns] = torch.tensor(weight).to(layer.kind_weight)
        layer.kind_bias[group][columns] = torch.tensor(-centre @ weight - distances / 2).to(layer.kind_bias)
        layer.kind_margin[group] = 2 * distances.mean()
