"""`python -m benchmarks NAME [--json]`."""

import argparse
import importlib
import json
import platform
from typing import Any

NAMES = (
    *("tdt-loss", "full-size", "llm-calls", "longform-train", "longform-decode", "longform-hour"),
    *("qa-answer", "qa-train", "qa-filter", "scale"),
)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks")
    parser.add_argument("name", choices=NAMES)
    parser.add_argument("--json", action="store_true", help="print one JSON value")
    parser.add_argument("--device", help="a GPU if there is one, or else cpu")
    scale = parser.add_argument_group("scale")
    scale.add_argument("--jobs", nargs="+", default=[], help="all by default")
    scale.add_argument("--factors", nargs="+", type=float, default=[1, 10], help="of the real size")
    arguments = parser.parse_args()

    benchmark = importlib.import_module(f"benchmarks.{arguments.name.replace('-', '_')}")
    if arguments.name == "scale":
        costs = benchmark.run(arguments.jobs, arguments.factors)
        results = {"hardware": f"1 thread, {platform.machine()}", **costs}
    else:
        results = _on_device(benchmark, arguments.device)
    if arguments.json:
        print(json.dumps(results))
    else:
        print("\n".join(f"{name}: {value}" for name, value in results.items()))


def _on_device(benchmark: Any, name: str | None) -> dict[str, Any]:
    import torch

    from benchmarks.measure import hardware

    device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
    return {"hardware": hardware(device), **benchmark.run(device)}


if __name__ == "__main__":
    main()
