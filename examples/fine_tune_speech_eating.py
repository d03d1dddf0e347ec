"""Fine-tune the bundled speech-eating checkpoint with a stock Trainer."""

from transformers import Trainer, TrainingArguments

import chew_hub
from chew_hub.training.speech.examples import collate
from chew_hub.training.speech.head import clip_dataset

# For your own recordings: chew_hub.load_dataset("audio", data_dir="study")
study = chew_hub.load_dataset("simulated-audio", subjects=2, recordings=2)["train"]
pipe = chew_hub.pipeline("speech-eating")
model = pipe.model  # For other events: pipe.model.with_labels(["chew", "swallow", "bite"])
model.config.trained_on += "; fine-tuned on one simulated wearer"
train, test = (
    clip_dataset(
        study.filter(subject.__eq__, input_columns="subject"), pipe.feature_extractor, model.config, 64
    )
    for subject in sorted(study.unique("subject"))
)
arguments = TrainingArguments(
    save_strategy="no", num_train_epochs=1, per_device_train_batch_size=16, learning_rate=1e-4
)
trainer = Trainer(model, arguments, data_collator=collate, train_dataset=train, eval_dataset=test)
trainer.train()
print(trainer.evaluate())

tuned = chew_hub.pipeline(
    "speech-eating", model=model, feature_extractor=pipe.feature_extractor, transcribe=False
)
tuned.save_pretrained("my-speech-eating")
print(tuned(study[-1])["summary"])
