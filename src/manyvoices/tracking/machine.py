"""The machine's load, under MLflow's names for system metrics."""

from contextlib import suppress

import psutil
import pynvml

from manyvoices.tracking.journals import SYSTEM


class Machine:
    def __init__(self) -> None:
        psutil.cpu_percent()  # each reading covers the time since this thread's last
        self.gpus = []
        with suppress(pynvml.NVMLError):  # no NVIDIA driver
            pynvml.nvmlInit()
            count = pynvml.nvmlDeviceGetCount()
            self.gpus = [pynvml.nvmlDeviceGetHandleByIndex(index) for index in range(count)]

    def load(self) -> dict[str, float]:
        memory = psutil.virtual_memory()
        found = {
            "cpu_utilization_percentage": psutil.cpu_percent(),
            "system_memory_usage_megabytes": memory.used / 1e6,
            "system_memory_usage_percentage": memory.percent,
        }
        for index, gpu in enumerate(self.gpus):
            with suppress(pynvml.NVMLError):  # a partitioned GPU tells only its memory
                used = pynvml.nvmlDeviceGetMemoryInfo(gpu).used
                found[f"gpu_{index}_memory_usage_megabytes"] = used / 1e6
                busy = pynvml.nvmlDeviceGetUtilizationRates(gpu).gpu
                found[f"gpu_{index}_utilization_percentage"] = busy
                found[f"gpu_{index}_power_usage_watts"] = pynvml.nvmlDeviceGetPowerUsage(gpu) / 1e3
        return {SYSTEM + name: round(value, 1) for name, value in found.items()}
