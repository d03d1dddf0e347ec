"""Which processor does the work."""

import torch


def usable_device(name: str) -> torch.device:
    """The device called `name`, such as cpu or cuda:0. Raises ValueError if this machine has none such."""
    try:
        device = torch.device(name)
    except RuntimeError:
        raise ValueError(f"unknown device {name!r}; expected cpu, cuda, cuda:N or mps") from None
    if device.type != "cpu" and (
        getattr(torch.accelerator.current_accelerator(), "type", None) != device.type
        or (device.index or 0) >= torch.accelerator.device_count()
    ):
        raise ValueError(f"this machine has no device {name}")
    return device


def off_mps(device: torch.device) -> torch.device:
    """Where to run what Apple's MPS lacks, such as float64, CTC and matrix exponentials."""
    return torch.device("cpu") if device.type == "mps" else device
