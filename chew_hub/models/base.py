"""What every model and feature extractor shares: exact loading, and accepting a user's input."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar, Self

import torch
from torch import nn
from transformers import FeatureExtractionMixin, PreTrainedModel

from chew_hub.models.files import refuse_damaged, refuse_foreign, refuse_out_of_range
from chew_hub.recording import MAX_DURATION_S, Recording
from chew_hub.sensors.frozen import without_frozen
from chew_hub.sensors.inputs import Rates, as_recording
from chew_hub.sensors.layout import Channels, Layout
from chew_hub.sensors.units import Units
from chew_hub.signal.windows import WindowGrid

# A sensor that is set to a rate runs at no less than this share of it.
_CLOCK_ERROR = 0.95

_HUB_OPTIONS = ("token", "local_files_only", "cache_dir")


class ChewHubModel(PreTrainedModel):
    """A model that loads from safetensors alone, and can be given new labels."""

    base_model_prefix = "classifier_base"
    accepts_loss_kwargs = False
    # How it was loaded, for whatever it fetches later.
    hub_options: Mapping[str, Any] = {}

    def _init_weights(self, module: nn.Module) -> None:
        if reset := getattr(module, "reset_parameters", None):
            reset()

    def with_labels(self, labels: Collection[str]) -> Self:
        """A copy to fine-tune for other labels. Whatever does not depend on the labels keeps its weights."""
        config = type(self.config)(**self.config.relabelled(list(labels)))
        model = type(self)(config)
        own = model.state_dict()
        kept = {
            name: values
            for name, values in self.state_dict().items()
            if name in own and own[name].shape == values.shape and not name.startswith("calibration.")
        }
        model.load_state_dict(kept, strict=False)
        model.hub_options = self.hub_options
        return model.to(self.device)

    @classmethod
    def from_pretrained(cls, source: Any, *args: Any, **kwargs: Any) -> Any:
        """As in transformers. Raises ValueError if a weight is absent or is not a number."""
        model, facts = super().from_pretrained(
            source, *args, **kwargs | {"use_safetensors": True, "output_loading_info": True}
        )
        refuse_damaged(model, list(facts["missing_keys"]), source)
        # Weights mapped from the file are not aligned in memory, which changes the last bits of the logits.
        for tensor in (*model.parameters(), *model.buffers()):
            tensor.data = tensor.data.clone()
        model.hub_options = {name: kwargs[name] for name in _HUB_OPTIONS if kwargs.get(name)}
        return (model, facts) if kwargs.get("output_loading_info") else model

    def save_pretrained(self, *args: Any, **kwargs: Any) -> None:
        """As in transformers. Raises FileExistsError rather than write over another kind of model."""
        refuse_foreign(Path(args[0] if args else kwargs["save_directory"]))
        super().save_pretrained(*args, **kwargs)

    # A DataParallel replica has no parameters, which is where transformers looks for these.
    @property
    def dtype(self) -> torch.dtype:
        return self._any_weight().dtype

    @property
    def device(self) -> torch.device:
        return self._any_weight().device

    def _any_weight(self) -> torch.Tensor:
        held = chain(self.parameters(), (getattr(module, "weight", None) for module in self.modules()))
        return next(
            weight for weight in held if isinstance(weight, torch.Tensor) and weight.is_floating_point()
        )


class RecordingFeatureExtractor(FeatureExtractionMixin):
    """`sampling_rates` are the streams that the model reads, each with the rate it learnt it at."""

    layout: ClassVar[Layout]
    needs_every_stream: ClassVar[bool] = False
    # Streams that help the others, and are of no use alone.
    helper_streams: ClassVar[tuple[str, ...]] = ()
    longest_s: ClassVar[float] = MAX_DURATION_S

    def __init__(self, sampling_rates: dict[str, int], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.sampling_rates = sampling_rates

    @classmethod
    def from_dict(cls, settings: dict[str, Any], **kwargs: Any) -> Any:
        """As in transformers. Raises ValueError for a setting that is out of range."""
        refuse_out_of_range(settings | {name: kwargs[name] for name in kwargs.keys() & settings.keys()})
        return super().from_dict(settings, **kwargs)

    @property
    def shortest_s(self) -> float:
        raise NotImplementedError

    @property
    def main_streams(self) -> list[str]:
        """The streams that the model can judge by."""
        return [name for name in self.sampling_rates if name not in self.helper_streams]

    def prepare(
        self, inputs: Any, sampling_rate: Rates = None, channels: Channels = None, units: Units = None
    ) -> Recording:
        """`inputs` as a recording of just the streams that the model can use, with notes on the rest."""
        recording = as_recording(inputs, self.layout, sampling_rate, channels, units)
        streams, notes = {}, []
        for name, stream in recording.streams.items():
            rate, learnt = stream.sampling_rate, self.sampling_rates.get(name)
            if learnt is None:
                notes.append(f"{name} was left out: this checkpoint does not use it")
            elif rate < _CLOCK_ERROR * learnt / 2:
                notes.append(
                    f"{name} was left out: {rate:.4g} Hz is far below the {learnt} Hz the model learnt"
                )
            else:
                streams[name] = without_frozen(stream)
                if rate < _CLOCK_ERROR * learnt:
                    notes.append(f"{name} was upsampled from {rate:.4g} Hz to the model's {learnt} Hz")
        if not (all if self.needs_every_stream else any)(name in streams for name in self.main_streams):
            needed = (" and " if self.needs_every_stream else " or ").join(self.main_streams)
            raise ValueError("; ".join([f"this checkpoint needs {needed}", *notes]))
        recording = replace(recording, streams=streams).with_notes(*notes)
        if not len(WindowGrid(recording.duration_s, self.shortest_s, self.shortest_s)):
            raise ValueError(
                f"the recording lasts {recording.duration_s:.4g} s; the minimum is {self.shortest_s:g} s"
            )
        if recording.duration_s > self.longest_s:
            raise ValueError(f"the recording is longer than the limit of {self.longest_s // 86400} days")
        return recording
