"""`python -m benchmarks NAME [--json]`."""

import argparse
import importlib
import json

import torch

from benchmarks.measure import hardware

NAMES = (
    *("tdt-loss", "full-size", "llm-calls", "longform-train", "longform-decode", "longform-hour"),
    *("qa-answer", "qa-train", "qa-filter"),
)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks")
    parser.add_argument("name", choices=NAMES)
    parser.add_argument("--json", action="store_true", help="print one JSON value")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    arguments = parser.parse_args()

    device = torch.device(arguments.device)
    benchmark = importlib.import_module(f"benchmarks.{arguments.name.replace('-', '_')}")
    results = {"hardware": hardware(device), **benchmark.run(device)}
    if arguments.json:
        print(json.dumps(results))
    else:
        print("\n".join(f"{name}: {value}" for name, value in results.items()))


if __name__ == "__main__":
    main()
