"""The tasks, registered with `transformers.pipeline`."""

from pathlib import Path

from transformers import AutoModel
from transformers.pipelines import PIPELINE_REGISTRY

from chew_hub.models.base import ChewHubModel, RecordingFeatureExtractor
from chew_hub.pipelines.base import RecordingPipeline
from chew_hub.tasks.chewing_side.pipeline import ChewingSidePipeline
from chew_hub.tasks.chinese_cuisine.pipeline import ChineseCuisinePipeline
from chew_hub.tasks.oco_chewing.pipeline import OcoChewingPipeline
from chew_hub.tasks.speech_eating.pipeline import SpeechEatingPipeline

CHECKPOINTS = Path(__file__).parent.parent / "checkpoints"
TASKS: dict[str, type[RecordingPipeline]] = {
    "chewing-side": ChewingSidePipeline,
    "oco-chewing": OcoChewingPipeline,
    "speech-eating": SpeechEatingPipeline,
    "chinese-cuisine": ChineseCuisinePipeline,
}

for task, pipeline_class in TASKS.items():
    default = {"model": (str(CHECKPOINTS / task), "main")}
    PIPELINE_REGISTRY.register_pipeline(task, pipeline_class, AutoModel, default, type="audio")
    # With this attribute, saving would write code into the checkpoint, and loading would ask to trust it.
    delattr(pipeline_class, "_registered_impl")


def pipeline_for(model: ChewHubModel, extractor: RecordingFeatureExtractor) -> RecordingPipeline:
    """The pipeline of whichever task the model is for, on the model's own device."""
    task = next(task for task, kind in TASKS.items() if isinstance(model.config, kind.config_class))
    return TASKS[task](model=model, feature_extractor=extractor, task=task, device=model.device)
