"""Typed access to params.yaml. Each schema lives beside the code that it configures."""

from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from manyvoices.core.errors import InputError
from manyvoices.core.files import adapter, describe, read_text

T = TypeVar("T")
PARAMS_FILE = Path("params.yaml")


class Params(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class _UniqueKeyLoader(yaml.CSafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.YAMLError(f"line {key.start_mark.line + 1} sets {key.value} again")
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        tree = yaml.load(read_text(path), _UniqueKeyLoader)
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(tree, dict):
        raise InputError(f"{path} must hold a mapping of parameters.")
    return tree


def checked(value: object, shape: type[T], source: object, key: str = "") -> T:
    try:
        typed: T = adapter(shape).validate_python(value)
    except ValidationError as error:
        raise InputError(f"{source}: {describe(error, key)}. See docs/parameters.md.") from None
    return typed


class ParamsFile:
    """Hands out one section at a time, so that a stage reads only what it declares."""

    def __init__(self, path: Path = PARAMS_FILE) -> None:
        if not path.is_file():
            raise InputError(f"There is no {path} here. Run this in the project's folder.")
        self.path = path
        self.tree = read_yaml(path)
        self.asked: dict[str, Any] = {}  # the sections handed out so far, for a failure's record

    def get(self, key: str, shape: type[T]) -> T:
        value: Any = self.tree
        for part in key.split("."):
            if not isinstance(value, dict) or part not in value:
                raise InputError(f"{self.path} has no {key}. See docs/parameters.md.")
            value = value[part]
        self.asked[key] = value
        return checked(value, shape, self.path, key)
