"""Asks the aws provider for the regions and partitions that it knows without a network."""

from itertools import product

from .plugin import Plugin
from .providers import Provider
from .schema import Flat, Json, tree

# A region's name is one of these stems, a direction and a number. The stem decides the partition.
STEMS = "af ap ca eu il me mx sa us cn us-gov us-iso us-isob us-isof eu-isoe eusc-de".split()
DIRECTIONS = "central east west north south northeast northwest southeast southwest".split()
USUAL_SUFFIX = "amazonaws.com"
# The names of services that have no entry in the provider's `endpoints` block.
OTHER_SERVICES = ["cloudhsm", "config", "dms", "elasticmapreduce", "states", "monitoring"]


def measure_regions(provider: Provider, schema: Json) -> Json:
    def read(plugin: Plugin, kind: str, config: Flat) -> Json | None:
        return plugin.read(kind, tree(schema["data_source_schemas"][kind]["block"]).encode(config))

    services = sorted({*OTHER_SERVICES, *tree(schema["provider"]["block"]).children["endpoints"].children})
    areas: Json = {}
    for stem in STEMS:
        plugin = provider.start(schema, {"region": f"{stem}-east-1"})
        try:
            partition = read(plugin, "aws_partition", {}) or {}
            names = [f"{stem}-{direction}-{number}" for direction, number in product(DIRECTIONS, range(1, 10))]
            found = filter(None, (read(plugin, "aws_region", {"name": name}) for name in names))
            regions = {each["name"]: each["description"] for each in found}
            asked = services if partition["dns_suffix"] != USUAL_SUFFIX else []
            configs = ({"service_name": name, "region": min(regions)} for name in asked)
            principals = filter(None, (read(plugin, "aws_service_principal", config) for config in configs))
            areas[stem] = {
                "partition": partition["partition"],
                "dns_suffix": partition["dns_suffix"],
                "regions": regions,
                "own_principals": [each["service_name"] for each in principals if each["suffix"] != USUAL_SUFFIX],
            }
        finally:
            plugin.stop()
    return areas
