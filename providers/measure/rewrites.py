"""Finds the rules that turn the strings that were written into those that were planned.

`providers/src/facts/rewrite.rs` has the same rules under the same names.
"""

import hashlib
import json
import re
from collections.abc import Callable
from itertools import permutations

# A rule gives None for a string of which it cannot tell the result.
Rule = Callable[[str], str | None]
POLICY_VERSION = '"Version":"2012-10-17"'


def plain_json(text: str, version_first: bool = False) -> str | None:
    try:
        document = json.loads(text)
    except ValueError:
        return None
    if not isinstance(document, dict | list):
        return None
    compact = json.dumps(document, sort_keys=True, separators=(",", ":"))
    if version_first and compact.endswith(f",{POLICY_VERSION}}}"):
        return f"{{{POLICY_VERSION},{compact[1 : -len(POLICY_VERSION) - 2]}}}"
    return compact


def escaped(text: str | None) -> str | None:
    return text and text.replace("<", "\\u003c").replace(">", "\\u003e")


def sha1(text: str) -> str | None:
    """Providers decode what looks like Base64 before they hash it."""
    is_base64 = re.fullmatch(r"([A-Za-z0-9+/=]{4})*", text.replace("\n", "").replace("\r", ""))
    return None if is_base64 else hashlib.sha1(text.encode()).hexdigest()


def protocol(text: str) -> str | None:
    names = {"all": "-1", "1": "icmp", "6": "tcp", "17": "udp"}
    return names.get(text.lower(), None if text.isdigit() else text.lower())


EXACT: dict[str, Rule] = {
    "lower": str.lower,
    "upper": str.upper,
    "trim": str.strip,
    "trim_dot": lambda text: text.removesuffix(".") or text,
    "no_spaces": lambda text: text.replace(" ", ""),
    "last_segment": lambda text: text.rpartition("/")[2],
    "protocol": protocol,
    "sha1": sha1,
    "json": lambda text: escaped(plain_json(text)),
    "plain_json": plain_json,
    "policy": lambda text: escaped(plain_json(text, version_first=True)),
}

# Where no exact rule fits, strings with the trait of one that was changed are unknown. The rarest come first.
TRAITS: dict[str, Callable[[str], bool]] = {
    "unless_json": lambda text: text.lstrip().startswith(("{", "[")),
    "unless_spaced": lambda text: any(letter.isspace() for letter in text),
    "unless_final_dot": lambda text: text.endswith("."),
    "unless_final_slash": lambda text: text.endswith("/"),
    "unless_protocol": lambda text: text.isdigit() or text.lower() == "all",
    "unless_colon": lambda text: ":" in text and not text.startswith("https"),
    "unless_slash": lambda text: "/" in text,
    "unless_upper": lambda text: text != text.lower(),
}


def rewritten(rules: list[str], text: str) -> str | None:
    for rule in rules:
        if rule in TRAITS:
            if TRAITS[rule](text):
                return None
        elif (result := EXACT[rule](text)) is None:
            return None
        else:
            text = result
    return text


def explain(pairs: set[tuple[str, str | None]]) -> list[str] | None:
    """The fewest rules that give each planned string, or None if there are none."""
    changed = {written for written, planned in pairs if written != planned}
    if not changed:
        return []
    for rules in map(list, [*permutations(EXACT, 1), *permutations(list(EXACT)[:5], 2)]):
        results = [(rewritten(rules, written), written, planned) for written, planned in pairs]
        is_borne_out = any(result == planned != written for result, written, planned in results if result)
        if is_borne_out and all(result in (None, planned) for result, _, planned in results):
            return rules
    traits = {next((name for name, has in TRAITS.items() if has(text)), "") for text in changed}
    return None if "" in traits else sorted(traits)
