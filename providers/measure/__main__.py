"""Measures what providers plan, with no network, and writes the data that tflive has built in."""

import argparse
import json
import sys
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path

from .learn import Learner
from .pack import archive, blocks, compact
from .probe import Prober, Record
from .providers import SETTINGS, Provider, installed
from .regions import measure_regions
from .schema import Json, Node, tree

DATA = Path(__file__).parent.parent / "data"
# What to ask about each type.
Tasks = dict[str, Callable[[Prober], Record]]


def records(provider: Provider, schema: Json, name: str, tasks: Tasks) -> dict[str, Record]:
    """Does the tasks whose results the raw file of that name lacks, so that an interrupted run carries on."""
    path = provider.folder / f"{name}.jsonl"
    path.touch()
    with path.open() as lines:
        found = {kind: Record(**record) for kind, record in map(json.loads, lines)}
    if missing := [kind for kind in tasks if kind not in found]:
        plugin = provider.start(schema)
        try:
            for kind in missing:
                found[kind] = tasks[kind](Prober(plugin, kind, tree(schema["resource_schemas"][kind]["block"])))
                with path.open("a") as lines:
                    print(json.dumps([kind, asdict(found[kind])]), file=lines)
                print(f"{provider.name}: {len(found)} of {len(tasks)} {name}", end="\r", file=sys.stderr)
        finally:
            plugin.stop()
    return found


def measure(provider: Provider, schema: Json, roots: dict[str, Node]) -> dict[str, Record]:
    measured = records(provider, schema, "records", dict.fromkeys(roots, Prober.run))
    for name, find, task in [
        ("crossings", Learner.blocks_with_defaults, Prober.cross),
        ("follow-ups", Learner.suspects, Prober.follow_up),
    ]:
        found = {kind: find(Learner(root, measured[kind], {}), root) for kind, root in roots.items()}
        tasks: Tasks = {kind: partial(task, paths=paths) for kind, paths in found.items() if paths}
        for kind, more in records(provider, schema, name, tasks).items():
            measured[kind].creations += more.creations
    return measured


def entries(provider: Provider, schema: Json) -> dict[str, str]:
    found = {"provider": blocks(tree(schema.get("provider", {}).get("block", {})), lambda *_: {})}
    for mode, section in [("data", "data_source_schemas"), ("ephemeral", "ephemeral_resource_schemas")]:
        for kind, each in schema.get(section, {}).items():
            found[f"{mode}.{kind}"] = blocks(tree(each["block"]), lambda *_: {})
    roots = {kind: tree(each["block"]) for kind, each in schema.get("resource_schemas", {}).items()}
    measured = measure(provider, schema, roots)
    for kind, root in roots.items():
        found[kind] = blocks(root, Learner(root, measured[kind], SETTINGS.get(provider.name, {})).facts)
    if provider.name == "aws":
        path = provider.folder / "regions.json"
        if not path.exists():
            path.write_text(compact(measure_regions(provider, schema)))
        found["regions"] = path.read_text()
    planned = sum(bool(record.creations) for record in measured.values())
    plans = sum(len(record.creations) for record in measured.values())
    print(f"{provider.source} {provider.version}: {planned} of {len(measured)} types planned, in {plans} plans")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plugins", required=True, type=Path, help="a filesystem mirror of providers")
    parser.add_argument("--raw", required=True, type=Path, help="where raw results are kept between runs")
    parser.add_argument("names", nargs="*", help="the providers to measure; by default, all")
    arguments = parser.parse_args()
    for provider in installed(arguments.plugins, arguments.raw):
        if provider.name in arguments.names or not arguments.names:
            schema = provider.schema()
            (DATA / f"{provider.name}.bin").write_bytes(archive(provider.version, schema, entries(provider, schema)))


if __name__ == "__main__":
    main()
