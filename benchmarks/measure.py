"""Time and peak memory of one piece of work."""

import platform
import statistics
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import psutil
import torch


@dataclass(frozen=True)
class Cost:
    seconds: float  # the median
    peak_mb: float  # above what was held before


def hardware(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return f"{torch.get_num_threads()} threads, {platform.machine()}"


def measure(work: Callable[[], object], device: torch.device, repeats: int) -> Cost:
    """Memory is taken from the first call on a GPU's allocator, or from the process on a CPU."""
    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats()
        held = torch.cuda.memory_allocated()
        work()
        peak = torch.cuda.max_memory_allocated() - held
    else:
        peak = _peak_resident(work)
    times = []
    for _ in range(repeats):
        torch.get_device_module(device).synchronize()
        start = time.perf_counter()
        work()
        torch.get_device_module(device).synchronize()
        times.append(time.perf_counter() - start)
    return Cost(statistics.median(times), peak / 1e6)


def require_agreement(
    ours: Iterable[torch.Tensor], peer: Iterable[torch.Tensor], tolerance: float
) -> float:
    """The largest relative difference between two sides' losses and gradients."""
    pairs = zip(ours, peer, strict=True)
    difference = max(float((mine - theirs).norm() / theirs.norm()) for mine, theirs in pairs)
    if not difference < tolerance:
        raise SystemExit(f"The loss or its gradients differ from the peer's by {difference:.1e}.")
    return difference


def _peak_resident(work: Callable[[], object]) -> int:
    process, done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.002):
            sizes.append(process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        work()
    finally:
        done.set()
        watcher.join()
    return max(sizes) - sizes[0]
