"""Fine-tune the bundled chinese-cuisine checkpoint with a stock Trainer, for new dishes."""

from transformers import Trainer, TrainingArguments

import chew_hub
from chew_hub.training.studies import study_labels
from chew_hub.training.windows import window_dataset

# For your own recordings: chew_hub.load_dataset("watch", data_dir="study")
study = chew_hub.load_dataset("simulated-cuisinesense", subjects=2, duration_s=60)["train"]
pipe = chew_hub.pipeline("chinese-cuisine")
model = pipe.model.with_labels(study_labels(study).values())
model.config.trained_on += "; fine-tuned on one simulated wearer"
train, test = (
    window_dataset(
        study.filter(subject.__eq__, input_columns="subject"), pipe.feature_extractor, model.config
    )
    for subject in sorted(study.unique("subject"))
)
arguments = TrainingArguments(
    save_strategy="no", num_train_epochs=1, per_device_train_batch_size=16, learning_rate=3e-3
)
trainer = Trainer(model, arguments, train_dataset=train, eval_dataset=test)
trainer.train()
print(trainer.evaluate())

tuned = chew_hub.pipeline("chinese-cuisine", model=model, feature_extractor=pipe.feature_extractor)
tuned.save_pretrained("my-chinese-cuisine")
print(tuned(study[-1])["summary"])
