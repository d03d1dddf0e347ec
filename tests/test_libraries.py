"""What this package works around in other libraries. When one of these fails, delete the workaround."""

import sys

import pytest
import torch
from transformers import Trainer, TrainingArguments

from chew_hub.models.speech.speechbrain_loader import from_speechbrain


def test_speechbrains_stand_ins_still_break_a_search_of_the_loaded_modules():
    redirect = from_speechbrain("utils.importutils", "deprecated_redirect")
    assert sys.modules["speechbrain"].deprecations
    redirect("speechbrain.toy", "speechbrain.absent")
    with pytest.raises(ImportError):  # What `pickle.whichmodule` asks of every loaded module.
        getattr(sys.modules["speechbrain.toy"], "nowhere", None)
    from_speechbrain("nnet.schedulers", "NewBobScheduler")
    assert "speechbrain.toy" not in sys.modules


def test_trainer_still_keeps_its_optimiser_and_random_state_only_as_pickles(tmp_path):
    class Line(torch.nn.Linear):
        def forward(self, x):
            return {"loss": super().forward(x).sum()}

    arguments = TrainingArguments(str(tmp_path), max_steps=1, save_steps=1, use_cpu=True, report_to="none")
    Trainer(Line(1, 1), arguments, train_dataset=[{"x": torch.ones(1)}]).train()
    assert {"optimizer.pt", "rng_state.pth"} <= {path.name for path in tmp_path.glob("checkpoint-1/*")}
