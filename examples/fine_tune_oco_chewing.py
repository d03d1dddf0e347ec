"""Fine-tune the bundled oco-chewing checkpoint with a stock Trainer."""

from transformers import Trainer, TrainingArguments

import chew_hub
from chew_hub.training.windows import window_dataset

# For your own recordings: chew_hub.load_dataset("ocosense", data_dir="study")
study = chew_hub.load_dataset("simulated-ocosense", subjects=2, meal_s=120, activity_s=15, days=0)["train"]
pipe = chew_hub.pipeline("oco-chewing")
model = pipe.model  # For other labels: pipe.model.with_labels(["soft food", "hard food"])
model.config.trained_on += "; fine-tuned on one simulated wearer"
train, test = (
    window_dataset(
        study.filter(subject.__eq__, input_columns="subject"), pipe.feature_extractor, model.config
    )
    for subject in sorted(study.unique("subject"))
)
arguments = TrainingArguments(
    save_strategy="no", num_train_epochs=1, per_device_train_batch_size=16, learning_rate=1e-4
)
trainer = Trainer(model, arguments, train_dataset=train, eval_dataset=test)
trainer.train()
print(trainer.evaluate())

tuned = chew_hub.pipeline("oco-chewing", model=model, feature_extractor=pipe.feature_extractor)
tuned.save_pretrained("my-oco-chewing")
print(tuned(study[-1])["summary"])
