"""Training BiteNet on random crops of labelled stretches of motion, each as another device would give it."""

import copy
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, Self

import datasets
import numpy as np
import torch
from numpy.random import Generator

from chew_hub.datasets.base import ROW_FEATURES
from chew_hub.decoding.bites import bite_targets
from chew_hub.models.bite_net import BiteNetConfig, BiteNetFeatureExtractor, BiteNetForCuisine
from chew_hub.models.bite_net.network import FRAME
from chew_hub.models.modeling import ANY_KIND
from chew_hub.models.speech.encoder import has_fast_bfloat16
from chew_hub.recording import Recording, Stream
from chew_hub.sensors.devices import MOTION_CHANNELS
from chew_hub.sensors.rows import to_row
from chew_hub.signal.arrays import in_slots
from chew_hub.signal.gaps import bridge
from chew_hub.simulation.gestures import RATE
from chew_hub.training.anchors import store_anchors, store_take_covariance
from chew_hub.training.fitting import column
from chew_hub.training.trainer import processes, run_trainer
from chew_hub.training.windows import window_dataset

UNLABELLED = -100  # PyTorch's losses pass over it.
BATCH_SIZE = 64
_SPLICED_SHARE, _GYROLESS_SHARE = 0.3, 0.3
# A crop of a meal that holds no bite looks like sitting, so most of them are left to the decoder.
_BITELESS_KEPT = 0.2
_ANCHOR_STRETCHES, _ANCHOR_STRETCH_S = 240, 120


class Lesson(NamedTuple):
    """A stretch with one label, in which crops are centred.

    Attributes:
        samples: (time, 7) at RATE: the whole recording's six channels, then its bite track.
        first, last: The stretch's samples.
        label, dish: Places among the config's labels and dishes, or ANY_KIND or UNLABELLED.
        weight: How often it is drawn, beside the others of its pool.
        in_arm_axes: Whether its axes are known to be those of a right wrist's watch.
        wearer: Whose it is, for a member that leaves some people out.
    """

    samples: np.ndarray
    first: int
    last: int
    label: int
    weight: float = 1.0
    dish: int = UNLABELLED
    in_arm_axes: bool = False
    wearer: str = ""


class Pool(NamedTuple):
    """Lessons that together make up `share` of what is drawn."""

    share: float
    lessons: Sequence[Lesson]


def motion_of(recording: Recording, extractor: BiteNetFeatureExtractor) -> np.ndarray:
    """A prepared recording as (6, time) at RATE, with its gaps bridged."""
    stream = extractor.at_model_rate("watch", recording.streams["watch"])
    bridge(samples := stream.read(-round(stream.start_s * RATE), stream.length))
    return in_slots(samples, [MOTION_CHANNELS.index(name) for name in stream.channels], len(MOTION_CHANNELS))


def with_bites(
    motion: np.ndarray, marks: Sequence[float] | np.ndarray, doubts: np.ndarray | None = None
) -> np.ndarray:
    """A `Lesson`'s samples. `marks` are its bites, and `doubts` (start, end) rows to skip, in seconds."""
    track = bite_targets(np.arange(motion.shape[1]) / RATE, marks)
    for start, end in () if doubts is None else (doubts * RATE).clip(0).astype(int):
        track[start:end][track[start:end] < 0.01] = np.nan
    return np.vstack([motion, track]).T.astype(np.float32, order="C")


class Crops(torch.utils.data.Dataset[dict[str, torch.Tensor]]):
    """`count` inputs for the model, drawn afresh each epoch from PyTorch's own random state."""

    def __init__(self, pools: Sequence[Pool], count: int, config: BiteNetConfig, size: int) -> None:
        self.count, self.config, self.size = count, config, size
        self.lessons = [lesson for pool in pools for lesson in pool.lessons]
        weights = [(pool.share, np.array([own.weight for own in pool.lessons])) for pool in pools]
        chances = np.concatenate([share * own / own.sum() for share, own in weights if len(own)])
        self.chances = chances / chances.sum()

    def __len__(self) -> int:
        return self.count

    def without(self, wearers: Collection[str]) -> Self:
        """The same, but never of these people."""
        rest = copy.copy(self)
        rest.chances = self.chances * [lesson.wearer not in wearers for lesson in self.lessons]
        rest.chances /= rest.chances.sum()
        return rest

    def draw(self, rng: Generator, count: int) -> list[Lesson]:
        """Lessons, as often as training meets them."""
        return [self.lessons[n] for n in rng.choice(len(self.lessons), count, p=self.chances)]

    def _crop(self, rng: Generator, lesson: Lesson) -> np.ndarray:
        """At a random place and pace."""
        pace, offsets = (
            np.exp(np.clip(rng.normal(-0.03, 0.17), -0.4, 0.35)),
            np.arange(self.size) - self.size / 2,
        )
        at = (rng.uniform(lesson.first, lesson.last) + pace * offsets).clip(0, len(lesson.samples) - 1.001)
        before, after = (lesson.samples.take(at.astype(int) + step, 0) for step in (0, 1))
        crop = before + (after - before) * (at % 1).astype(np.float32)[:, None]
        crop[:, 3:6] *= pace
        return crop

    def __getitems__(self, indices: list[int]) -> dict[str, torch.Tensor]:
        rng, count = np.random.default_rng([int(torch.randint(2**31, ())), *indices]), len(indices)
        lessons = self.draw(rng, count)
        crops = np.stack([self._crop(rng, lesson) for lesson in lessons])
        labels, dishes, in_arm_axes = (
            np.array([getattr(lesson, name) for lesson in lessons])
            for name in ("label", "dish", "in_arm_axes")
        )
        # Some crops begin or end with another activity, so that the label is learnt as the middle's.
        for row in range(int(count * _SPLICED_SHARE)):
            cut = rng.integers(1, self.size // 2 - 3 * RATE // 2)
            part = slice(cut) if rng.uniform() < 0.5 else slice(-cut, None)
            crops[row, part] = crops[-1 - row, part]
            in_arm_axes[row] &= in_arm_axes[-1 - row]
        bites = crops[:, ::FRAME, 6].copy()
        is_biteless = (labels != self.config.num_labels - 1) & (bites < 0.5).all(1)
        is_passed = is_biteless & (rng.uniform(size=count) > _BITELESS_KEPT)
        labels[is_passed] = dishes[is_passed] = UNLABELLED
        batch = {"watch": _on_another_device(rng, crops[..., :6].transpose(0, 2, 1).copy()), "labels": labels}
        batch |= {"bites": bites, "in_arm_axes": in_arm_axes} | (
            {"dishes": dishes} if self.config.dishes else {}
        )
        return {name: torch.from_numpy(values) for name, values in batch.items()}


def _on_another_device(rng: Generator, watch: np.ndarray) -> np.ndarray:
    """(batch, 6, time), in place: another bandwidth, noise, gain and bias, and often no gyroscope."""

    def normal(*shape: int) -> np.ndarray:
        return rng.standard_normal((len(watch), *shape), np.float32)

    dullness, noise, has_gyro = rng.random((3, len(watch), 1, 1), np.float32)
    watch[..., 1:-1] += np.diff(watch, 2) / 2 * (0.9 * dullness - 0.4).clip(0)
    watch += normal(*watch.shape[1:]) * noise**3 * np.repeat([0.08, 0.02], 3)[:, None]
    watch[:, :3] = watch[:, :3] * (1 + 0.015 * normal(3, 1)) + 0.12 * normal(3, 1)
    watch[:, 3:] = (watch[:, 3:] * (1 + 0.05 * normal(1, 1)) + 0.015 * normal(3, 1)) * (
        has_gyro > _GYROLESS_SHARE
    )
    return watch


def _as_it_is(batch: Mapping[str, torch.Tensor]) -> Mapping[str, torch.Tensor]:
    return batch


def fit_members(
    model: BiteNetForCuisine,
    crops: Crops,
    epochs: int,
    learning_rate: float,
    seed: int,
    left_out: Sequence[Collection[str]] = (),
) -> None:
    """Trains each member apart and in place, and then stores what `calibrate` needs.

    `left_out` holds, for each member, the wearers that it does not learn from.
    """
    single = BiteNetForCuisine(BiteNetConfig(**model.config.to_dict() | {"members": 1}))
    for index, member in enumerate(model.members):
        single.members[0] = member.to(memory_format=torch.channels_last)
        run_trainer(
            single,
            crops.without(left_out[index]) if left_out else crops,
            collator=_as_it_is,
            num_train_epochs=epochs,
            per_device_train_batch_size=BATCH_SIZE,
            learning_rate=learning_rate,
            seed=100 * seed + index,
            bf16=has_fast_bfloat16(processes().device),
            lr_scheduler_type="cosine",
            warmup_steps=0.06,
            weight_decay=0.2,
        )
    model.to(single.device, memory_format=torch.contiguous_format)
    model.config.knows_bites = True
    windows = _windows_of(crops, seed)
    store_anchors(model, windows, seed)
    store_take_covariance(model, windows)
    # Takes differ about as much with a gyroscope as without, and a study seldom shows both.
    covariance = model.calibration.take_covariance
    covariance[:] = covariance[covariance.flatten(1).abs().sum(1).argmax()].clone()


def _windows_of(crops: Crops, seed: int) -> datasets.Dataset:
    """The plain windows of some lessons, each as a wearer of its own."""
    config, rows = crops.config, []
    names = {ANY_KIND: config.unclear_label, **config.id2label}
    lessons = crops.draw(np.random.default_rng(seed), min(_ANCHOR_STRETCHES, len(crops) // 6))
    for name, lesson in sorted((str(n), lesson) for n, lesson in enumerate(lessons)):
        motion = lesson.samples[lesson.first : lesson.last][: _ANCHOR_STRETCH_S * RATE, :6].T
        if lesson.label in names and motion.shape[1] >= crops.size / 2:
            recording = Recording({"watch": Stream(motion, RATE, MOTION_CHANNELS)})
            rows.append(to_row(recording, id=name, subject="", label=names[lesson.label]))
    windows = window_dataset(
        datasets.Dataset.from_list(rows, ROW_FEATURES), BiteNetFeatureExtractor(), config
    )
    return windows.remove_columns("subject").add_column("subject", column(windows, "id"))
