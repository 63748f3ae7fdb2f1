"""CPU time and peak memory of preparation, validation and scoring, at multiples of the real sizes.

Each job and size has a process of its own, forked once the libraries are loaded. Linux only.
"""

import logging
import multiprocessing
import re
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, TypeVar

from benchmarks.scale_jobs import JOBS, Case

T = TypeVar("T")


def run(jobs: Sequence[str], factors: Sequence[float]) -> dict[str, Any]:
    if unknown := sorted(set(jobs) - set(JOBS)):
        raise SystemExit(f"There is no job {', '.join(unknown)}. Choose from {', '.join(JOBS)}.")
    return {name: [measured(name, factor) for factor in factors] for name in jobs or JOBS}


def measured(name: str, factor: float) -> dict[str, float]:
    job = JOBS[name]
    with tempfile.TemporaryDirectory(prefix="manyvoices-scale-") as folder:
        case = Case(Path(folder), factor, round(job.real * factor))
        _apart(_write_inputs, name, case)
        cost = {"factor": factor, **_apart(_work, name, case)}
    print(name, cost, file=sys.stderr)
    return cost


def _apart(step: Callable[[str, Case], T], name: str, case: Case) -> T:
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(step, name, case).result()


def _write_inputs(name: str, case: Case) -> None:
    JOBS[name].write_inputs(case)


def _work(name: str, case: Case) -> dict[str, float]:
    logging.disable(logging.WARNING)
    held, start = _megabytes("VmRSS"), time.process_time()
    with redirect_stdout(sys.stderr):
        done = JOBS[name].work(case)
    return {
        JOBS[name].unit: done,
        "cpu_seconds": round(time.process_time() - start, 1),
        "peak_mb": round(_megabytes("VmHWM") - held),  # above the loaded libraries
    }


def _megabytes(field: str) -> float:
    """The kernel's own count, which unlike sampling misses no peak."""
    (kibibytes,) = re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kibibytes) * 1024 / 1e6
