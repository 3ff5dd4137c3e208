"""Plans many small configurations of one type, and records what came of each. It draws no conclusions."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from .plugin import NoAnswerError, Plan, Plugin
from .schema import BLOCK, NOT_KNOWN, Flat, Node, without_unknowns

T = TypeVar("T")

# A type with more fields than this is measured only to the depth that stays within it.
MAX_FIELDS = 900
# The provider takes long over each question about a type that is larger than this.
HUGE = 2000
# The time of one question grows with the type, so in one that is larger than this fewer are asked.
LARGE = 110
MAX_CHOICES = 14
MAX_SILENCES = 3
MAX_SECONDS = 60
# Stands for the plan of a value that validation rejects.
INVALID = "<invalid>"

POLICY = '{"Statement":[{"Action":"probe:A","Effect":"Allow","Resource":"*"}],"Version":"2012-10-17"}'
# Pairs of strings, of which an argument gets the first that its validation accepts.
SAMPLES = [
    ("probe", "other"),
    ("arn:aws:iam::123456789012:role/probe", "arn:aws:iam::123456789012:role/other"),
    (POLICY, POLICY.replace("probe", "other")),
    ("10.7.0.0/16", "10.11.0.0/16"),
    ("2031-01-02T03:04:05Z", "2032-01-02T03:04:05Z"),
    ("10.7.0.7", "10.7.0.11"),
    ("https://probe.example.com/a", "https://other.example.com/b"),
    ("123456789012", "210987654321"),
    ("70s", "110s"),
    ("cHJvYmU=", "b3RoZXI="),
    ("2001:db8:7::/56", "2001:db8:11::/56"),
]
# Strings that some provider rewrites.
ODD_STRINGS = [
    " Probe Text \n",
    "probe.example.com.",
    "https://www.googleapis.com/compute/v1/projects/probe/zones/a/things/b",
    "/probe/path/",
    '{ "Version": "2012-10-17",\n  "Statement": [{"Resource": ["b", "<a>"], "Effect": "Deny", "Action": ["probe:A"]}] }\n',  # noqa: E501
    "6",
    "all",
    "2001:DB8:0:0::/64",
    "2031-01-02T03:04:05+01:00",
]
CHOICES = re.compile(r"(?:to be one of|must be one of:|Valid Values:) \[(.*?)\]", re.DOTALL)
ABOUT_OTHERS = re.compile(r"conflicts with|one of `|all of `|be specified|required|Combination", re.IGNORECASE)


@dataclass
class Record:
    """All that was seen of one type."""

    legacy: bool = False
    # The values that validation lists for an argument.
    choices: dict[str, list[str]] = field(default_factory=dict)
    # Each configuration, and where its plan was not as written.
    creations: list[tuple[Flat, Flat]] = field(default_factory=list)
    # The paths that changed against a prior state, and those that the provider blamed for a replacement.
    updates: list[tuple[list[str], list[str]]] = field(default_factory=list)


class GiveUpError(Exception):
    """The provider has failed to answer too often about this type, or takes too long over it."""


class Prober:
    """Measures one type."""

    def __init__(self, plugin: Plugin, kind: str, root: Node) -> None:
        self.plugin, self.kind, self.root = plugin, kind, root
        self.nodes = {node.path: node for node in root.below()}
        self.is_huge = len(self.nodes) > HUGE
        self.record = Record()
        self.silences = 0
        self.deadline = time.monotonic() + MAX_SECONDS
        plugin.timeout = 30 if self.is_huge else 3
        self.samples: dict[str, tuple[Any, Any]] = {}
        self.base: Flat = {}
        self.plans: dict[str, Plan | None] = {}

    def run(self) -> Record:
        with suppress(GiveUpError):
            if self.find_base():
                self.measure(self.within_budget())
        return self.record

    def measure(self, nodes: list[Node]) -> None:
        for group in self.together(self.one_at_a_time(nodes), lambda paths: self.create(self.sampled(paths))):
            self.vary(group)

    def cross(self, paths: list[str]) -> Record:
        """Plans nested blocks that have defaults under each choice and flag around them."""
        with suppress(GiveUpError):
            for node in self.within_budget() if self.find_base() else []:
                parent = node.path.rpartition(".")[0]
                inside = [block for block in paths if not parent or f"{block}.".startswith(f"{parent}.")]
                if inside and node.primitive and not node.collection:
                    for value in [True, False] if self.sample(node) is True else self.choices(node.path):
                        if self.create(self.config({node.path: value})):
                            self.attempt(dict.fromkeys(inside, BLOCK), {node.path: value})
        return self.record

    def follow_up(self, paths: list[str]) -> Record:
        """Looks for the choices that decide what becomes of fields whose plans disagreed."""
        by_block: dict[str, list[str]] = {}
        for path in paths:
            by_block.setdefault(path.rpartition(".")[0], []).append(path)
        with suppress(GiveUpError):
            if self.find_base():
                for block, inside in by_block.items():
                    self.try_choices_around(block, inside)
        return self.record

    def try_choices_around(self, block: str, paths: list[str]) -> None:
        contexts: list[Flat] = [{}]
        for node in self.within_budget():
            parent = node.path.rpartition(".")[0]
            if node.primitive and not node.collection and (not parent or f"{block}.".startswith(f"{parent}.")):
                is_flag = self.sample(node) is True and parent == block
                contexts += [{node.path: value} for value in ([True, False] if is_flag else self.choices(node.path))]
        first_base, kept = self.base, dict[str, Flat]()
        for context in contexts:
            others = [self.nodes[path] for path in paths if path not in context]
            for values in [{node.path: self.sample(node) for node in others}, emptied(others)]:
                self.base = first_base | context
                self.attempt(values, self.config({block: BLOCK} if block else {}))
            for config, seen in self.record.creations:
                for path in paths:
                    if config.get(path) and not any(f"{path}.".startswith(f"{other}.") for other in seen):
                        kept.setdefault(path, context)
        # What is inside a field that is usually dropped can be measured only where it is kept.
        for path, context in kept.items():
            if context:
                self.base = first_base | context
                self.measure([node for node in self.within_budget() if f"{node.path}.".startswith(f"{path}.")])
        self.base = first_base

    def ask(self, question: Callable[[], T]) -> T | None:
        if time.monotonic() > self.deadline:
            raise GiveUpError
        try:
            return question()
        except NoAnswerError:
            self.silences += 1
            if self.silences >= MAX_SILENCES:
                raise GiveUpError from None
            return None

    def create(self, config: Flat) -> Plan | None:
        key = repr(sorted(config.items()))
        if key not in self.plans:
            encoded = self.root.encode(config)
            plan = self.plans[key] = self.ask(lambda: self.plugin.plan(self.kind, encoded, None, encoded))
            if plan:
                self.record.legacy = plan.legacy
                self.record.creations.append((config, dict(self.root.surprises(config, plan.value))))
        return self.plans[key]

    def completed(self, values: Flat, fill: Callable[[Node], object]) -> Flat:
        """The values, the blocks around them, and all that those blocks require."""
        config = dict(values)
        for path in values:
            while path := path.rpartition(".")[0]:
                config[path] = BLOCK
        pending = [self.root, *(self.nodes[path] for path, value in config.items() if value == BLOCK)]
        while pending:
            for child in pending.pop().children.values():
                if child.required and child.path not in config:
                    config[child.path] = BLOCK if child.nesting else fill(child)
                    pending += [child] * bool(child.nesting)
        return config

    def config(self, values: Flat) -> Flat:
        return self.completed(self.base | values, self.sample)

    def sampled(self, paths: list[str], which: int = 0) -> Flat:
        return self.config({path: self.sample(self.nodes[path], which) for path in paths})

    def sample(self, node: Node, which: int = 0) -> object:
        if node.nesting or not node.primitive:
            return BLOCK if node.nesting else NOT_KNOWN
        if node.path not in self.samples:
            fixed = {"bool": (True, False), "number": (7, 11)}.get(node.primitive)
            self.samples[node.path] = fixed or self.accepted_strings(node)
        return node.holding(self.samples[node.path][which])

    def objections(self, node: Node, value: object) -> list[str]:
        """What validation says of the value itself. Everything else is unknown, so that it draws no blame."""
        encoded = self.root.encode(self.completed({node.path: value}, lambda _: NOT_KNOWN))
        found = self.ask(lambda: self.plugin.validate(self.kind, encoded)) or []
        own = [item.text for item in found if item.path and f"{node.path}.".startswith(f"{item.path}.")]
        return [text for text in own if CHOICES.search(text) or not ABOUT_OTHERS.search(text)]

    def accepted_strings(self, node: Node) -> tuple[str, str]:
        for pair in [] if self.is_huge else SAMPLES:
            objections = self.objections(node, node.holding(pair[0]))
            if not objections:
                return pair
            for listed in filter(None, map(CHOICES.search, objections)):
                if choices := [word for word in re.findall(r'"(.*?)"', listed[1]) or listed[1].split() if word]:
                    self.record.choices[node.path] = choices
                    return choices[0], choices[-1]
        return SAMPLES[0]

    def find_base(self) -> bool:
        """Looks for the smallest configuration that plans."""
        least = self.config({})
        if self.create(least):
            return True
        unknown: Flat = {path: NOT_KNOWN for path, value in least.items() if value != BLOCK}
        if self.silences:
            self.base = unknown
            return bool(self.create(self.config({})))
        candidates: list[Flat] = []
        for node in self.root.children.values():
            if node.settable:
                values = [self.sample(node), *map(node.holding, self.choices(node.path)[1:])]
                candidates += [{node.path: value} for value in values]
        # All are tried, so that what one of them adds is also seen unset.
        working = [base for base in [*candidates, unknown] if self.create(self.config(base))]
        self.base = working[0] if working else {}
        return bool(working)

    def choices(self, path: str) -> list[str]:
        return self.record.choices.get(path, [])[:MAX_CHOICES]

    def within_budget(self) -> list[Node]:
        chosen: list[Node] = []
        level = [self.root]
        while level := [child for node in level for child in node.children.values() if child.settable]:
            if chosen and len(chosen) + len(level) > (MAX_FIELDS // 20 if self.is_huge else MAX_FIELDS):
                break
            chosen += level
        return [node for node in chosen if (node.nesting or node.primitive) and node.path not in ("id", "tags_all")]

    def one_at_a_time(self, nodes: list[Node]) -> list[str]:
        """Sets each field alone, which shows what it does to unset ones. Gives the arguments that planned."""
        leaves = []
        for node in nodes:
            if node.nesting:
                self.create(self.sampled([node.path]))
                continue
            if len(self.nodes) > LARGE and "." in node.path:
                self.sample(node)
                for choice in self.choices(node.path)[:4] if node.path.count(".") < 3 else []:
                    self.create(self.config({node.path: node.holding(choice)}))
                leaves.append(node.path)
                continue
            # The value that it gets by default may do something that the sample does not.
            surprises = (seen.get(node.path) for config, seen in self.record.creations if node.path not in config)
            default = next((value for value in surprises if value not in (None, NOT_KNOWN)), None)
            values = [self.sample(node), *map(node.holding, self.choices(node.path)[1:])]
            if default and not node.collection:
                values.append(False if node.primitive == "bool" else default)
            planned = [value for value in values if self.create(self.config({node.path: value}))]
            if planned and values[0] not in planned and not node.collection:
                self.samples[node.path] = planned[0], planned[-1]
            leaves += [node.path] * (self.sample(node) in planned)
        return leaves

    def together(self, paths: list[str], attempt: Callable[[list[str]], object]) -> list[list[str]]:
        """Splits the paths until each part succeeds. A path that fails alone is left out."""
        if not paths or attempt(paths):
            return [paths] if paths else []
        half = len(paths) // 2
        return self.together(paths[:half], attempt) + self.together(paths[half:], attempt) if half else []

    def attempt(self, values: Flat, around: Flat) -> None:
        """Plans as many of the values together as can be."""
        self.together(
            list(values), lambda paths: self.create(self.config(around | {key: values[key] for key in paths}))
        )

    def vary(self, group: list[str]) -> None:
        """Tries other values for arguments that can be set together."""
        full = self.sampled(group)
        nodes = [self.nodes[path] for path in group]
        self.together(group, lambda paths: self.update(full, full | self.sampled(paths, 1)))
        self.attempt(emptied(nodes), full)
        if self.is_huge:
            return
        self.update(self.config({}), full)
        self.create(self.sampled([path for path in self.config({}) if path in group], 1))
        strings = [node for node in nodes if node.primitive == "string"]
        self.attempt({node.path: node.holding(self.samples[node.path][0].swapcase()) for node in strings}, full)
        for text in ODD_STRINGS:
            # Validation accepts another sample than the first only where it wants a certain format.
            fits = [node for node in strings if resembles(self.samples[node.path][0], text)]
            self.attempt({node.path: node.holding(text) for node in fits}, full)
        for node in nodes:
            if node.path.count(".") < (1 if len(self.nodes) > LARGE else 2) and not node.collection:
                for value in [False] if node.primitive == "bool" else self.choices(node.path)[1:]:
                    self.create(full | {node.path: value})
        self.forget_invalid(strings)

    def forget_invalid(self, strings: list[Node]) -> None:
        """What a provider makes of a value that it would have rejected says nothing of real plans."""
        for node in strings:
            verdicts: dict[str, bool] = {}
            for config, seen in self.record.creations:
                value = config.get(node.path)
                if node.path in seen and value not in (None, NOT_KNOWN, self.sample(node), empty(node)):
                    if repr(value) not in verdicts:
                        verdicts[repr(value)] = bool(self.objections(node, value))
                    if verdicts[repr(value)]:
                        seen[node.path] = INVALID

    def update(self, before: Flat, after: Flat) -> bool:
        """Plans `after` against the state that `before` would have left."""
        old, new = self.create(before), self.create(after)
        if not old or not new:
            return False
        prior = without_unknowns(old.value, None)
        if "id" in prior:
            prior["id"] = prior["id"] or "probe"
        config = self.root.encode(after)
        kept = [name for name, node in self.root.children.items() if node.schema.get("computed") and name not in after]
        proposed = config | {name: prior[name] for name in kept}
        plan = self.ask(lambda: self.plugin.plan(self.kind, config, prior, proposed))
        if plan:
            dropped = {path for path, value in self.root.surprises(after, new.value) if value in (None, NOT_KNOWN)}
            changed = [path for path, value in after.items() if before.get(path) != value and path not in dropped]
            self.record.updates.append((changed, plan.replace))
        return bool(plan)


def empty(node: Node) -> object:
    if node.collection:
        return {} if node.collection == "map" else []
    return {"string": "", "number": 0, "bool": False}[node.primitive or ""]


def emptied(nodes: list[Node]) -> Flat:
    """An empty value for each argument that could have one."""
    leaves = [node for node in nodes if not node.nesting]
    return {node.path: empty(node) for node in leaves if not node.required or node.primitive != "string"}


def resembles(sample: str, text: str) -> bool:
    return sample == SAMPLES[0][0] or sample[:4] == text[:4] or sample[0] == text[0] == "{"
