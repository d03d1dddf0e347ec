"""The pipeline of every task that labels windows."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from chew_hub.calibration.takes import Take
from chew_hub.models.calibratable import CalibratableClassifier
from chew_hub.models.configuration import WindowClassifierConfig
from chew_hub.pipelines.base import RecordingPipeline
from chew_hub.pipelines.stock_inputs import is_many
from chew_hub.recording import Recording


class WindowPipeline(RecordingPipeline):
    """Adds calibration, for a model that is a `CalibratableClassifier`."""

    def check_takes(self, takes: Mapping[str, Sequence[Recording]]) -> None:
        """Raises ValueError where there are too few calibration takes for what the task will claim."""

    @staticmethod
    def doubt_takes(takes: Sequence[Take], config: WindowClassifierConfig) -> str | None:
        """Why the takes' signals do not show what their labels say, and what to record again; or None."""
        return None

    def calibrate(self, takes: Mapping[str, Any], **options: Any) -> Self:
        """A new pipeline adapted to one wearer. `takes` maps a label to a recording or a list of them.

        Takes the options of a call. A label's letter case does not matter. Raises ValueError, saying what to
        record again, if the takes do not show what their labels say or cannot be told apart.
        """
        if not isinstance(self.model, CalibratableClassifier):
            return super().calibrate(takes)
        # Imported here because it loads scikit-learn, which inference does not need.
        from chew_hub.calibration.adapting import calibrate, spelt_alike

        parameters, spelt = self._options(options)[0], spelt_alike(list(takes), self.model.config)
        recordings: dict[str, list[Recording]] = {label: [] for label in spelt.values()}
        for label, group in takes.items():
            own = group if is_many(group) else [group]
            recordings[spelt[label]] += [self.preprocess(take, **parameters) for take in own]
        if not recordings or not all(recordings.values()):
            raise ValueError("calibrate needs at least one label, and at least one take of each")
        self.check_takes(recordings)
        model, extractor = calibrate(self.model, self.feature_extractor, recordings, self.doubt_takes)
        settings = {"task": self.task, "device": self.device, "batch_size": self._batch_size}
        return type(self)(model=model, feature_extractor=extractor, **settings, **self._preprocess_params)

    def label_windows(self, inputs: Any) -> np.ndarray:
        """Just each window's label."""
        return self._analysis(batch_size=self._batch_size).labels(self.preprocess(inputs))
