"""One run of Trainer: on one process or several, and resumable without a pickle."""

import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import count
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState
from accelerate.utils import broadcast_object_list, parse_flag_from_env
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from transformers import Trainer, TrainerCallback, TrainingArguments

from chew_hub.memory import only_new_garbage
from chew_hub.processors import usable_device
from chew_hub.writing import atomically

ONE_CYCLE: dict[str, Any] = {"lr_scheduler_type": "cosine", "warmup_steps": 0.03, "weight_decay": 0.05}
_stages: ContextVar[Iterator[Path] | None] = ContextVar("stages", default=None)


def train_on(device: str) -> None:
    """Has this process, and the workers that it starts, train on `cpu`, `mps`, `cuda` or `cuda:N`."""
    chosen = usable_device(device)
    os.environ["ACCELERATE_USE_CPU"] = str(chosen.type == "cpu")
    if chosen.type == "cuda" and chosen.index is not None:
        visible = os.environ.get("CUDA_VISIBLE_DEVICES")
        os.environ["CUDA_VISIBLE_DEVICES"] = (
            visible.split(",")[chosen.index] if visible else str(chosen.index)
        )


def processes() -> PartialState:
    """This process among those that `torchrun` or `accelerate launch` started, or alone."""
    return PartialState(cpu=parse_flag_from_env("ACCELERATE_USE_CPU") or not torch.accelerator.is_available())


@contextmanager
def resumable(folder: Path) -> Iterator[None]:
    """Within this, every run keeps its progress in `folder`, and goes on from what it finds there.

    The runs must be the same ones, in the same order, as those that left it.
    """
    token = _stages.set(folder / f"stage-{number}" for number in count())
    try:
        yield
    finally:
        _stages.reset(token)


@contextmanager
def _stage() -> Iterator[tuple[Path, bool]]:
    """The run's folder, which all processes share, and whether it outlasts the run."""
    if stages := _stages.get():
        (folder := next(stages)).mkdir(parents=True, exist_ok=True)
        yield folder, True
        return
    with tempfile.TemporaryDirectory() as own:
        yield Path(broadcast_object_list([own])[0]), False
        processes().wait_for_everyone()


def _random_state() -> dict[str, torch.Tensor]:
    on_gpu = {"random.cuda": torch.cuda.get_rng_state()} if torch.cuda.is_available() else {}
    return {"random.cpu": torch.get_rng_state(), **on_gpu}


def _restore_random_state(tensors: dict[str, torch.Tensor]) -> None:
    torch.set_rng_state(tensors.pop("random.cpu"))
    if (on_gpu := tensors.pop("random.cuda", None)) is not None and torch.cuda.is_available():
        torch.cuda.set_rng_state(on_gpu)


def _progress_file(folder: Path, step: int | str, process: int) -> Path:
    return folder / f"checkpoint-{step}" / f"progress-{process}.safetensors"


class _Progress(TrainerCallback):
    """Keeps the optimiser and the random state as safetensors.

    Trainer resumes all else itself, but can only keep these two as pickles, and nothing here is unpickled.
    """

    def on_save(self, args: Any, state: Any, control: Any, optimizer: Any, **_: Any) -> None:
        if control.should_training_stop:
            return
        saved = optimizer.state_dict()
        tensors = {
            f"{n}.{name}": x.contiguous() for n, own in saved["state"].items() for name, x in own.items()
        }
        processes().wait_for_everyone()
        with atomically(_progress_file(Path(args.output_dir), state.global_step, args.process_index)) as file:
            save_file(tensors | _random_state(), file, {"groups": json.dumps(saved["param_groups"])})

    def on_train_begin(
        self, args: Any, state: Any, control: Any, optimizer: Any, lr_scheduler: Any, **_: Any
    ) -> None:
        if not state.global_step:
            return
        path = _progress_file(Path(args.output_dir), state.global_step, args.process_index)
        tensors, moments = load_file(path), dict[int, dict[str, torch.Tensor]]()
        _restore_random_state(tensors)
        for key, values in tensors.items():
            number, _dot, name = key.partition(".")
            moments.setdefault(int(number), {})[name] = values.clone()
        with safe_open(path, "pt") as file:
            optimizer.load_state_dict(
                {"state": moments, "param_groups": json.loads(file.metadata()["groups"])}
            )
        lr_scheduler.last_epoch = state.global_step


def _last_whole_checkpoint(folder: Path) -> str | None:
    everyone, steps = processes(), [path.name.partition("-")[2] for path in folder.glob("checkpoint-*")]
    whole = [
        s for s in steps if all(_progress_file(folder, s, n).exists() for n in range(everyone.num_processes))
    ]
    everyone.wait_for_everyone()
    if everyone.is_main_process:
        for step in {*steps} - {*whole}:
            shutil.rmtree(folder / f"checkpoint-{step}")
    return str(folder / f"checkpoint-{max(whole, key=int)}") if whole else None


def run_trainer(
    model: torch.nn.Module,
    train: Any,
    validation: Any = None,
    *,
    collator: Callable[[Any], Any],
    compute_metrics: Callable[[Any], dict[str, float]] | None = None,
    callbacks: Sequence[TrainerCallback] = (),
    optimizers: tuple[Any, Any] = (None, None),
    **settings: Any,
) -> None:
    """Trains in place, by default with plain Adam as the papers do. `settings` are TrainingArguments."""
    with _stage() as (folder, is_kept), only_new_garbage():
        everyone, finished = processes(), folder / "finished.safetensors"
        defaults = {
            "lr_scheduler_type": "constant",
            "max_grad_norm": 0.0,
            "eval_strategy": "epoch" if validation else "no",
            "logging_strategy": "epoch",
            "save_strategy": "epoch" if is_kept or settings.get("load_best_model_at_end") else "no",
            "prediction_loss_only": compute_metrics is None,
            "save_total_limit": 2,
            "save_only_model": True,
            "restore_callback_states_from_checkpoint": True,
            "remove_unused_columns": False,
            "use_cpu": everyone.device.type == "cpu",
            "dataloader_pin_memory": torch.cuda.is_available(),
            "ddp_find_unused_parameters": True,
            "report_to": "none",
        }
        if not finished.exists():
            Trainer(
                model,
                TrainingArguments(str(folder), **defaults | settings),
                data_collator=collator,
                train_dataset=train,
                eval_dataset=validation,
                compute_metrics=compute_metrics,
                callbacks=[*callbacks, *([_Progress()] if is_kept else [])],
                optimizers=optimizers,
            ).train(_last_whole_checkpoint(folder))
            everyone.wait_for_everyone()
            if everyone.is_main_process and (is_kept or everyone.num_processes > 1):
                with atomically(finished) as file:
                    save_file(
                        {n: x.contiguous() for n, x in model.state_dict().items()} | _random_state(), file
                    )
                for checkpoint in folder.glob("checkpoint-*"):
                    shutil.rmtree(checkpoint)
            everyone.wait_for_everyone()
        # So a resumed recipe, and every process of one, goes on from just the same state.
        if finished.exists():
            tensors = load_file(finished)
            _restore_random_state(tensors)
            model.load_state_dict(tensors)
    model.to(everyone.device).eval()
