"""Writes what is known of one provider in the format that `providers/src/built_in/archive.rs` reads.

A file is one line of JSON that lists its chunks, and then the chunks, each compressed by itself.
A chunk has a line for each of some neighbouring keys: the key, a tab, and JSON.
"""

import json
import zlib
from collections.abc import Callable

from .schema import Json, Node

# Larger chunks compress better, and smaller ones are quicker to open.
CHUNK_BYTES = 5_000
FLAGS = {"required": "r", "optional": "o", "computed": "c", "sensitive": "s", "write_only": "w", "deprecated": "d"}
SHORT = {"unset": "u", "empty": "e", "written": "w", "rewrites": "x", "replaces": "r", "legacy": "l"}


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), sort_keys=True)


def blocks(root: Node, facts: Callable[[Node, Node], Json]) -> str:
    """A type's distinct blocks, each after those inside it, which it names by position."""
    positions: dict[str, int] = {}

    def field(node: Node, parent: Node) -> Json:
        flags = "".join(letter for flag, letter in FLAGS.items() if node.schema.get(flag))
        result: Json = {"f": flags + "b" * node.is_block}
        if node.schema.get("type", "string") != "string":
            result["t"] = node.schema["type"]
        if node.nesting:
            result |= {"n": node.nesting, "b": block(node)}
        for name, fact in facts(node, parent).items():
            if isinstance(fact, dict):
                if cases := fact.get("cases"):
                    result[SHORT[name].upper()] = [[case["if"], case["is"], case["then"]] for case in cases]
                fact = fact["usually"]
            # What tflive assumes of an unmeasured field is left out.
            if (name, fact) not in [("unset", "unknown"), ("written", "kept")]:
                result[SHORT[name]] = fact
        return result

    def block(node: Node) -> int:
        text = compact({name: field(child, node) for name, child in node.children.items()})
        return positions.setdefault(text, len(positions))

    block(root)
    return f"[{','.join(positions)}]"


def schema_versions(schema: Json) -> list[tuple[str, int]]:
    types = schema.get("resource_schemas", {})
    return sorted((kind, each["version"]) for kind, each in types.items() if each.get("version"))


def archive(version: str, schema: Json, entries: dict[str, str]) -> bytes:
    chunks: list[tuple[str, str]] = []
    for key, text in sorted(entries.items()):
        if not chunks or len(chunks[-1][1]) + len(text) > CHUNK_BYTES:
            chunks.append((key, ""))
        chunks[-1] = chunks[-1][0], f"{chunks[-1][1]}{key}\t{text}\n"
    packed = [zlib.compress(text.encode(), 9, wbits=-15) for _, text in chunks]
    lengths = [[key, len(data)] for (key, _), data in zip(chunks, packed, strict=True)]
    index = {"version": version, "schema_versions": schema_versions(schema), "chunks": lengths}
    return b"".join([compact(index).encode(), b"\n", *packed])
