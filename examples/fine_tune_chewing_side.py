"""Fine-tune the bundled checkpoint with a stock Trainer."""

import tempfile

from transformers import Trainer, TrainingArguments

import chew_hub
from chew_hub.training.windows import window_dataset

# For your own recordings: chew_hub.load_dataset("earbuds", data_dir="study")
study = chew_hub.load_dataset("simulated-earbuds", subjects=2, duration_s=6, conditions=["quiet"])["train"]
pipe = chew_hub.pipeline("chewing-side")
train, test = (
    window_dataset(study.filter(keep, input_columns="subject"), pipe.feature_extractor, pipe.model.config)
    for keep in (lambda subject: subject != "wearer-0", lambda subject: subject == "wearer-0")
)
pipe.model.config.trained_on += "; fine-tuned on two simulated wearers"
with tempfile.TemporaryDirectory() as folder:
    arguments = TrainingArguments(
        folder, num_train_epochs=1, per_device_train_batch_size=32, learning_rate=1e-4
    )
    trainer = Trainer(
        pipe.model, arguments, train_dataset=train, eval_dataset=test, processing_class=pipe.feature_extractor
    )
    trainer.train()
    print(trainer.evaluate())
    trainer.save_model()
    print(chew_hub.pipeline("chewing-side", model=folder)(study[0])["summary"])
