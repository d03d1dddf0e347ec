"""The random-forest baseline of CHOMP's Appendix E."""

import warnings
from dataclasses import dataclass

import datasets
import numpy as np
import torch
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from chew_hub.models.chomp import ChompConfig, ChompFeatureExtractor
from chew_hub.training.windows import labelled_recordings

# Sensor -> FFT size, hop length, cepstral coefficients, mel bands.
_SPECTRA = {
    "mic": (1024, 128, 13, 40),
    "bone": (256, 64, 12, 20),
    "imu": (128, 32, 12, 20),
    "ppg": (64, 16, 12, 20),
    "pressure": (128, 32, 12, 20),
}
# Lifts quiet signals clear of the constant that torchaudio adds before its logarithm.
_LOG_HEADROOM = 1e4


def forest_features(windows: torch.Tensor, sensor: str, sampling_rate: int) -> np.ndarray:
    """(windows, channels, time) -> each channel's mean, variance, power, spectral centroid and mean MFCCs."""
    import torchaudio  # Only here: it cannot be imported beside a CPU-only torch.

    size, hop, coefficients, bands = _SPECTRA[sensor]
    x = windows.contiguous()
    with warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", "At least one mel filterbank"
        )  # The paper's settings leave one empty.
        # Log-mel, because the decibel form clips relative to the loudest window of the batch.
        mel = {"n_fft": size, "hop_length": hop, "n_mels": bands}
        mfcc = torchaudio.transforms.MFCC(sampling_rate, coefficients, log_mels=True, melkwargs=mel)
    centroid = torchaudio.transforms.SpectralCentroid(sampling_rate, size, hop_length=hop)(x).nan_to_num()
    plain = torch.stack([x.mean(2), x.var(2), x.square().mean(2), centroid.mean(2)], 2)
    return torch.cat([plain, mfcc(x * _LOG_HEADROOM).mean(3)], 2).flatten(1).numpy()


@dataclass(frozen=True)
class ForestBaseline:
    """A method for `cross_validate`, on the same band-passed windows as CHOMP."""

    sensors: tuple[str, ...] = ("mic", "bone", "imu")

    def __call__(self, train: datasets.Dataset, test: datasets.Dataset) -> tuple[list[str], list[str]]:
        forest = RandomForestClassifier(
            n_estimators=100,
            bootstrap=True,
            max_samples=0.8,
            random_state=42,
            max_depth=10,
            min_samples_split=20,
            min_samples_leaf=10,
            max_features="sqrt",
            ccp_alpha=0.01,
            class_weight="balanced",
            n_jobs=-1,
        )
        classifier = make_pipeline(StandardScaler(), forest).fit(*self._examples(train))
        features, truth = self._examples(test)
        return truth.tolist(), classifier.predict(features).tolist()

    def _examples(self, study: datasets.Dataset) -> tuple[np.ndarray, np.ndarray]:
        extractor = ChompFeatureExtractor(
            self.sensors, wearer_statistics={}
        )  # The forest has its own scaler.
        features, truth = [], []
        for _, _, recording, labels in labelled_recordings(study.with_format("numpy").__iter__, extractor):
            for span in extractor.spans(recording):
                kept = np.isin(labels[span.windows], ChompConfig.default_labels) & extractor.usable(span)
                by_sensor = [
                    forest_features(extractor.filtered_windows(span, name), name, rate)
                    for name, rate in extractor.sampling_rates.items()
                ]
                features.append(np.concatenate(by_sensor, 1)[kept])
                truth.append(labels[span.windows][kept])
        return np.concatenate(features), np.concatenate(truth)
