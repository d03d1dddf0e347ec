"""Independent pieces of work through joblib: in this process, on this machine or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import TypeVar

import joblib
import torch
from threadpoolctl import threadpool_limits
from tqdm.auto import tqdm

Item = TypeVar("Item")
Value = TypeVar("Value")


def _on_threads(threads: int | None, function: Callable[[Item], Value], item: Item) -> Value:
    if threads is None:
        return function(item)
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        # Nested work stays in this process: on Dask it would wait for the workers that wait for it.
        with (
            threadpool_limits(threads),
            joblib.parallel_config("sequential" if threads == 1 else "threading"),
        ):
            return function(item)
    finally:
        torch.set_num_threads(before)


def in_parallel(
    function: Callable[[Item], Value],
    items: Sequence[Item],
    title: str,
    jobs: int = 1,
    threads: int | None = 1,
    cluster: str | None = None,
) -> Iterator[Value]:
    """Each item's value as soon as it is ready, with a progress bar.

    Args:
        jobs: Processes on this machine, or -1 for one on each core.
        threads: For each item. Sums depend on it in their last bits, so with it fixed `jobs` changes nothing.
        cluster: A Dask scheduler's address. Its workers need this package, and to see the same files.
    """
    if jobs == 0 or (threads is not None and threads < 1):
        raise ValueError("jobs and threads cannot be 0")
    with ExitStack() as stack:
        if cluster:
            try:
                from distributed import Client
            except ImportError as error:
                raise ValueError(
                    "a cluster needs Dask: install this package with its [dask] extra"
                ) from error
            stack.enter_context(Client(cluster))
            stack.enter_context(joblib.parallel_config("dask"))
        count = -1 if cluster else max(1, min(joblib.effective_n_jobs(jobs), len(items)))
        run = joblib.Parallel(count, return_as="generator_unordered", batch_size=1)
        values = run(joblib.delayed(_on_threads)(threads, function, item) for item in items)
        yield from tqdm(values, title, len(items), disable=len(items) < 2)
