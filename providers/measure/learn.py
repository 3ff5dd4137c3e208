"""Draws facts from the plans of one type. Where the plans disagree and nothing explains it, the fact is unknown."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from .probe import INVALID, ODD_STRINGS, Record
from .providers import DEFAULT_TAGS
from .rewrites import explain, rewritten
from .schema import BLOCK, NOT_KNOWN, Flat, Json, Node

# Outcomes are JSON text, so that they can be compared and counted.
KEPT, NULL, UNKNOWN = '"kept"', '"null"', '"unknown"'
NO_BLOCKS = '{"value": []}'
ATTRIBUTION = {"goog-terraform-provisioned": "true"}
MAX_CONDITIONS = 12

# An argument, and the value that it has. None stands for any value that is not empty.
Condition = tuple[str, str | bool | None]
# A configuration, and what came of one field in it.
Trial = tuple[Flat, Any]


def holds(condition: Condition, config: Flat) -> bool:
    path, value = condition
    return bool(config.get(path)) if value is None else bool(config.get(path) == value)


def is_filled(node: Node, config: Flat) -> bool:
    """Whether it is, or holds, a value that is not empty."""
    if config.get(node.path) == BLOCK:
        return any(is_filled(child, config) for child in node.children.values())
    return bool(config.get(node.path))


def is_default(planned: object) -> bool:
    return planned not in (None, "", [], NOT_KNOWN)


def item_of(value: object) -> object:
    """The string itself, or the only member of a collection."""
    items = list(value.values()) if isinstance(value, dict) else value
    return items[0] if isinstance(items, list) and len(items) == 1 else value


class Learner:
    """Draws the facts of one type."""

    def __init__(self, root: Node, record: Record, settings: Flat) -> None:
        self.record, self.settings = record, settings
        self.trials: dict[tuple[str, str], list[Trial]] = defaultdict(list)
        # The plainest come first, since the others are explained by how they differ from those.
        for config, seen in sorted(record.creations, key=lambda creation: len(creation[0])):
            self.sort(root, config, seen)

    def sort(self, parent: Node, config: Flat, seen: Flat) -> None:
        for node in parent.children.values():
            written, planned = config.get(node.path), seen.get(node.path, node.expected(config))
            if written == NOT_KNOWN or planned == INVALID:
                continue
            case = "unset" if written is None else "written" if is_filled(node, config) else "empty"
            self.trials[node.path, case].append((config, planned))
            if planned == BLOCK:
                self.sort(node, config, seen)

    def facts(self, node: Node, parent: Node) -> Json:
        unset, emptied, written = (self.trials.get((node.path, case), []) for case in ("unset", "empty", "written"))
        rules = self.rules(node, written) if node.primitive == "string" else []
        outcomes = {
            "unset": self.unset_outcomes(node, parent, unset),
            "empty": self.written_outcomes(node, emptied, []),
            "written": self.written_outcomes(node, written, rules or []),
        }
        deciding = self.deciding(outcomes)
        facts: Json = {}
        for case, trials in outcomes.items():
            # A misspelt choice is neither of the listed ones, so it would only confuse the conditions.
            spelled = deciding - {node.path} if case == "empty" else deciding
            if trials := [trial for trial in trials if not spelled or not spelled & self.misspelt(trial[0])]:
                facts[case] = self.table(trials, deciding)
        # An argument that no trial kept is kept under a condition that was not found.
        if written and (rules is None or KEPT not in json.dumps(facts.get("written"))):
            facts["written"] = {"usually": "unknown"}
        elif rules:
            facts["rewrites"] = rules
        if node.collection and node.primitive and self.record.legacy:
            facts["legacy"] = True
        if (replaces := self.replaces(node)) is not None:
            facts["replaces"] = replaces
        return facts

    def blocks_with_defaults(self, root: Node) -> list[str]:
        defaulted = (node for node in root.below() if "." in node.path and node.settable)
        found = (
            node for node in defaulted if any(is_default(got) for _, got in self.trials.get((node.path, "unset"), []))
        )
        return sorted({node.path.rpartition(".")[0] for node in found})

    def suspects(self, root: Node) -> list[str]:
        """The fields that some plan dropped, or whose default was not always the same."""
        found = []
        for node in root.below():
            unset, written = (self.trials.get((node.path, case), []) for case in ("unset", "written"))
            is_dropped = any(got in (None, [], "", NOT_KNOWN) for own, got in written if not self.misspelt(own))
            defaults = {json.dumps(got) for _, got in unset if node.collection != "map"}
            if node.settable and (node.nesting or node.primitive) and (is_dropped or len(defaults) > 1):
                found.append(node.path)
        return found

    def misspelt(self, config: Flat) -> set[str]:
        """The arguments that have none of their listed values."""
        choices = self.record.choices.items()
        return {
            path for path, listed in choices if path in config and item_of(config[path]) not in [*listed, NOT_KNOWN]
        }

    def deciding(self, outcomes: dict[str, list[Trial]]) -> set[str]:
        """The arguments that were clearly seen to decide what becomes of a field."""
        found = set()
        for trials in outcomes.values():
            if len({outcome for _, outcome in trials}) > 1:
                spelled = [trial for trial in trials if not self.misspelt(trial[0])]
                found |= {best[0][0] for best, _, is_certain in self.explanations(spelled, set()) if is_certain}
        return found

    def unset_outcomes(self, node: Node, parent: Node, trials: list[Trial]) -> list[Trial]:
        if trials and (followed := self.followed(node, parent, trials)):
            return [(trials[0][0], json.dumps(followed))]
        return [(config, self.constant(node, planned)) for config, planned in trials]

    def constant(self, node: Node, planned: object) -> str:
        if planned == node.absent():
            return KEPT
        for name in ("region", "project", "zone"):
            if planned and planned == self.settings.get(name):
                return json.dumps({"setting": name})
        text = json.dumps(planned)
        echoes = ["probe", NOT_KNOWN, *filter(None, [self.settings.get("region")])]
        return UNKNOWN if any(echo in text.lower() for echo in echoes) else json.dumps({"value": planned})

    def followed(self, node: Node, parent: Node, trials: list[Trial]) -> Json | None:
        """Whether a map is another one of its block, laid over the provider's default tags or labels."""
        if node.collection != "map" or not node.schema.get("computed"):
            return None
        defaults = {"tags": DEFAULT_TAGS, "labels": DEFAULT_TAGS | ATTRIBUTION, "copy": {}}
        for name, sibling in parent.children.items():
            seen = [(config.get(sibling.path) or {}, planned) for config, planned in trials]
            if sibling.collection != "map" or not any(own for own, _ in seen):
                continue
            for kind, under in defaults.items():
                if all(own == NOT_KNOWN or planned == (under | own or NOT_KNOWN) for own, planned in seen):
                    return {kind: name}
        return None

    def rules(self, node: Node, trials: list[Trial]) -> list[str] | None:
        results = [(item_of(config[node.path]), item_of(planned)) for config, planned in trials]
        # A string may be dropped because of another argument, which `table` finds, or for what it is.
        is_conditional = any(planned in (None, "", NOT_KNOWN) for text, planned in results if text not in ODD_STRINGS)
        pairs: set[tuple[str, str | None]] = set()
        for text, planned in results:
            if isinstance(planned, str) and planned not in ("", NOT_KNOWN):
                pairs.add((str(text), planned))
            elif not is_conditional:
                pairs.add((str(text), None))
        return explain(pairs)

    def written_outcomes(self, node: Node, trials: list[Trial], rules: list[str]) -> list[Trial]:
        outcomes = []
        for config, planned in trials:
            expected = config[node.path]
            if rules:
                text = rewritten(rules, str(item_of(expected)))
                if text is None:
                    continue
                expected = node.holding(text)
            dropped = {"null": NULL} | ({"[]": NO_BLOCKS} if node.is_block else {})
            outcomes.append((config, KEPT if planned == expected else dropped.get(json.dumps(planned), UNKNOWN)))
        return outcomes

    def conditions(self, config: Flat) -> Iterator[Condition]:
        for path, value in config.items():
            if isinstance(value, bool) or isinstance(value, str) and value in self.record.choices.get(path, []):
                yield path, value
            if value and value is not True:
                yield path, None

    def explanations(self, trials: list[Trial], likely: set[str]) -> Iterator[tuple[list[Condition], str, bool]]:
        """For the trials that differ from the plainest: their best conditions, outcome, and whether that is certain."""
        usual = trials[0][1] if trials else None
        while exception := next((trial for trial in trials if trial[1] != usual), None):
            config, outcome = exception
            ranks = {}
            for condition in self.conditions(config):
                matching = [other for own, other in trials if holds(condition, own)]
                agreeing = matching.count(outcome)
                ranks[condition] = (len(matching) - agreeing, -agreeing, condition[0] not in likely)
            least = min(ranks.values(), default=(1,))
            best = [condition for condition, rank in ranks.items() if rank == least]
            # Of a value and the mere presence of the same argument, only the value was seen to matter.
            best = [(path, value) for path, value in best if value is not None or (path, config[path]) not in best]
            yield best, outcome, least[0] == 0 and len(best) == 1
            trials = [trial for trial in trials if best and not any(holds(condition, trial[0]) for condition in best)]

    def table(self, trials: list[Trial], likely: set[str]) -> Json:
        """The outcome of the plainest trial, and the conditions that explain the others. The first to hold applies."""
        usual, cases = trials[0][1], []
        for best, outcome, is_certain in self.explanations(trials, likely):
            # A value that follows from a free argument may differ for each of its values.
            if not is_certain or best[0][1] is None and outcome not in (KEPT, NULL):
                outcome = UNKNOWN
            cases += [{"if": path, "is": value, "then": json.loads(outcome)} for path, value in best]
            if not best or len(cases) > MAX_CONDITIONS:
                return {"usually": "unknown"}
        if usual == UNKNOWN and all(case["then"] == "unknown" for case in cases):
            cases = []
        return {"usually": json.loads(usual)} | ({"cases": cases} if cases else {})

    def replaces(self, node: Node) -> bool | None:
        """Whether a change replaces the object, if every trial agreed."""
        verdicts = set()
        for changed, blamed in self.record.updates:
            around = [path for path in blamed if node.path.startswith(f"{path}.")]
            # When a block is new and takes the blame, that says nothing of what is in it.
            if node.path in changed and not any(path in changed for path in around):
                inside = any(path.startswith(f"{node.path}.") for path in blamed)
                verdicts.add(node.path in blamed or bool(around) or inside)
        return verdicts.pop() if len(verdicts) == 1 else None
