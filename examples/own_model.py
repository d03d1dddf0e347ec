"""Your own PreTrainedModel: cross-validated, trained, saved and run by the pipeline."""

from dataclasses import dataclass

import datasets
import torch
from transformers import PreTrainedModel, set_seed
from transformers.modeling_outputs import SequenceClassifierOutput

import chew_hub
from chew_hub.models import OcoNetFeatureExtractor, register_model
from chew_hub.models.jaw import JawConfig
from chew_hub.training.fitting import fit
from chew_hub.training.folds import cross_validate
from chew_hub.training.study_recipe import StudyRecipe
from chew_hub.training.windows import window_dataset


class SpectrumConfig(JawConfig):
    """The config extends its task's, which brings the labels and the decoder's settings."""

    model_type = "spectrum"


class SpectrumModel(PreTrainedModel):
    """It takes a feature extractor's output by name, and gives a logit for each label."""

    config_class = SpectrumConfig

    def __init__(self, config: SpectrumConfig) -> None:
        super().__init__(config)
        self.classifier = torch.nn.Linear(20, config.num_labels)
        self.post_init()

    def forward(
        self, oco: torch.Tensor, usable: torch.Tensor, labels: torch.Tensor | None = None
    ) -> SequenceClassifierOutput:
        spectrum = (oco[:, 2:, 1:21].mean((1, 3)) + 1e-4).log()  # 0.25 to 5 Hz.
        logits = self.classifier(spectrum - spectrum.mean(1, keepdim=True))
        loss = None if labels is None else torch.nn.functional.cross_entropy(logits, labels)
        return SequenceClassifierOutput(loss=loss, logits=logits)


@dataclass(frozen=True)
class SpectrumRecipe(StudyRecipe):
    epochs: int = 8

    def train(self, study: datasets.Dataset) -> tuple[SpectrumModel, OcoNetFeatureExtractor]:
        set_seed(0)
        model, extractor = (
            SpectrumModel(SpectrumConfig(trained_on="simulated wearers")),
            OcoNetFeatureExtractor(),
        )
        windows = window_dataset(study, extractor, model.config)
        fit(model, windows, epochs=self.epochs, batch_size=64, learning_rate=0.05, seed=0)
        return model, extractor


register_model(SpectrumConfig, SpectrumModel, OcoNetFeatureExtractor)
# For your own recordings: chew_hub.load_dataset("ocosense", data_dir="study")
study = chew_hub.load_dataset("simulated-ocosense", subjects=4, days=0)["train"]
scores = cross_validate(study, SpectrumRecipe(), folds=2)
print("macro-F1 on new simulated people:", scores["median"], "beside", scores["baseline"]["median"])

model, extractor = SpectrumRecipe().train(study)
chew_hub.pipeline("oco-chewing", model=model, feature_extractor=extractor).save_pretrained("my-spectrum")
print(chew_hub.pipeline("oco-chewing", model="my-spectrum")(study[0])["summary"])
