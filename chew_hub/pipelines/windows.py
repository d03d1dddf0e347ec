"""The pipeline of every task that labels windows."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from chew_hub.models.calibratable import CalibratableClassifier
from chew_hub.pipelines.base import RecordingPipeline, is_many
from chew_hub.recording import Recording


class WindowPipeline(RecordingPipeline):
    """Adds calibration, for a model that is a `CalibratableClassifier`."""

    def check_takes(self, takes: Mapping[str, Sequence[Recording]]) -> None:
        """Refuses calibration takes that cannot support what the task will claim."""

    def calibrate(self, takes: Mapping[str, Any], **options: Any) -> Self:
        """A new pipeline adapted to one wearer. `takes` maps a label to a recording or a list of them.

        Takes the options of a call. Raises ValueError if the classes cannot be told apart across takes.
        """
        if not isinstance(self.model, CalibratableClassifier):
            return super().calibrate(takes)
        # Imported here because it loads scikit-learn, which inference does not need.
        from chew_hub.calibration import calibrate

        parameters = self._options(options)[0]
        recordings = {
            label: [self.preprocess(take, **parameters) for take in (group if is_many(group) else [group])]
            for label, group in takes.items()
        }
        if not recordings or not all(recordings.values()):
            raise ValueError("calibrate needs at least one label, and at least one take of each")
        self.check_takes(recordings)
        model, extractor = calibrate(self.model, self.feature_extractor, recordings)
        settings = {"task": self.task, "device": self.device, "batch_size": self._batch_size}
        return type(self)(model=model, feature_extractor=extractor, **settings, **self._preprocess_params)

    def label_windows(self, inputs: Any) -> np.ndarray:
        """Just each window's label."""
        return self._analysis(batch_size=self._batch_size).labels(self.preprocess(inputs))
