"""A type's schema as a tree, and the flat form in which configurations and plans are kept.

The flat form maps dotted paths to values. It has at most one block of each type, which is `BLOCK`.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from .plugin import UNKNOWN

Json = dict[str, Any]
Flat = dict[str, Any]

BLOCK = "<block>"
NOT_KNOWN = "<unknown>"
# Several blocks, or a null in place of one.
RESHAPED = "<reshaped>"
PRIMITIVES = ("string", "number", "bool")


@dataclass
class Node:
    """An attribute or a type of block. One with a `nesting` holds objects, whose fields are its `children`."""

    path: str
    schema: Json
    is_block: bool = False
    nesting: str | None = None
    children: dict[str, "Node"] = field(default_factory=dict)

    @property
    def required(self) -> bool:
        return bool(self.schema.get("required") or self.schema.get("min_items"))

    @property
    def settable(self) -> bool:
        is_argument = self.is_block or self.required or self.schema.get("optional")
        return bool(is_argument) and not self.schema.get("write_only")

    @property
    def primitive(self) -> str | None:
        """Its own type or that of its elements, if that is a string, number or bool."""
        ty = self.schema.get("type")
        inner = ty[1] if isinstance(ty, list) else ty
        return inner if inner in PRIMITIVES else None

    @property
    def collection(self) -> str | None:
        ty = self.schema.get("type")
        return ty[0] if isinstance(ty, list) else None

    def holding(self, item: object) -> object:
        """The item as a value of this attribute. A map's key is its own name, so that a copy can be traced."""
        if self.collection == "map":
            return {self.path.rpartition(".")[2]: item}
        return [item] if self.collection else item

    def absent(self) -> object:
        """What Terraform sends when nothing is written."""
        if self.is_block and self.nesting == "group":
            return self.encode({})
        return {"list": [], "set": [], "map": {}}.get(self.nesting or "") if self.is_block else None

    def expected(self, config: Flat) -> object:
        """What a provider that changes nothing would plan."""
        if self.path in config:
            return config[self.path]
        return NOT_KNOWN if self.schema.get("computed") else self.absent()

    def encode(self, config: Flat) -> Json:
        """The object inside this node, as Terraform would send it."""
        result: Json = {}
        for name, child in self.children.items():
            value = config.get(child.path)
            if value is None:
                result[name] = child.absent()
            elif value == BLOCK:
                inner = child.encode(config)
                result[name] = {"list": [inner], "set": [inner], "map": {"key": inner}}.get(child.nesting or "", inner)
            else:
                result[name] = UNKNOWN if value == NOT_KNOWN else value
        return result

    def surprises(self, config: Flat, planned: Json) -> Iterator[tuple[str, object]]:
        """Where the planned object inside this node is not as `expected`."""
        for name, child in self.children.items():
            value = planned.get(name)
            if config.get(child.path) == BLOCK and value and value is not UNKNOWN:
                objects = list(value.values()) if child.nesting == "map" else value
                objects = objects if isinstance(objects, list) else [objects]
                if len(objects) == 1 and isinstance(objects[0], dict):
                    yield from child.surprises(config, objects[0])
                else:
                    yield child.path, RESHAPED
            elif (plain := without_unknowns(value)) != child.expected(config):
                yield child.path, plain

    def below(self) -> Iterator["Node"]:
        for child in self.children.values():
            yield child
            yield from child.below()


def without_unknowns(value: Any, filler: object = NOT_KNOWN) -> Any:
    if value is UNKNOWN:
        return filler
    if isinstance(value, dict):
        return {key: without_unknowns(item, filler) for key, item in value.items()}
    if isinstance(value, list):
        return [without_unknowns(item, filler) for item in value]
    return json.loads(value) if isinstance(value, bytes) else value


def tree(block: Json, path: str = "") -> Node:
    """The root of a schema from `terraform providers schema -json`."""
    root = Node(path, block, is_block=True, nesting="single")
    prefix = f"{path}." if path else ""
    for name, attribute in block.get("attributes", {}).items():
        node = root.children[name] = Node(prefix + name, attribute)
        match attribute:
            case {"nested_type": nested}:
                node.nesting, node.children = nested["nesting_mode"], tree(nested, node.path).children
            case {"type": ["list" | "set" as nesting, ["object", fields, *_]]} if node.settable:
                # Terraform lets these be written as blocks, in which every attribute is optional.
                inner = {"attributes": {key: {"type": ty, "optional": True} for key, ty in fields.items()}}
                node.nesting, node.children = nesting, tree(inner, node.path).children
    for name, nested in block.get("block_types", {}).items():
        children = tree(nested["block"], prefix + name).children
        root.children[name] = Node(prefix + name, nested, True, nested["nesting_mode"], children)
    return root
