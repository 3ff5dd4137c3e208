#!/usr/bin/env python3
"""Fills fuzz/corpus from the recorded cases, the examples and the tests' own inputs."""

import contextlib
import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LARGEST = 4096


def add(target: str, text: str) -> None:
    data = text.encode(errors="replace")
    if len(data) <= LARGEST:
        folder = ROOT / "fuzz/corpus" / target
        folder.mkdir(parents=True, exist_ok=True)
        (folder / hashlib.sha1(data).hexdigest()).write_bytes(data)


def expressions() -> Iterator[str]:
    for path in ROOT.glob("snapshots/cases/expressions/*.jsonl"):
        for line in path.read_text().split("\n"):
            if line:
                yield json.loads(line)["expr"]


def projects() -> Iterator[dict[str, str]]:
    for folder in [*ROOT.glob("snapshots/cases/*/*"), *ROOT.glob("examples/*")]:
        paths = [path for path in folder.rglob("*") if path.is_file() and not path.name.startswith("expected")]
        if any(".tf" in path.name for path in paths):
            yield {str(path.relative_to(folder)): path.read_text(errors="replace") for path in paths}


def calls(expression: str) -> Iterator[str]:
    """The calls in an expression whose arguments read as JSON, in the form of the `functions` target."""
    for start in re.finditer(r"(\w+)\(", expression):
        for end in re.finditer(r"\)", expression[start.end() :]):
            with contextlib.suppress(ValueError):
                arguments = json.loads(f"[{expression[start.end() :][: end.start()]}]")
                texts = [each if isinstance(each, str) else f"={json.dumps(each)}" for each in arguments]
                yield "\0".join([start[1], *texts])


def main() -> None:
    for expression in expressions():
        prelude = "# prelude\n" if re.search(r"\b(local|var)\.", expression) else ""
        add("parse", expression)
        add("evaluate", f"{prelude}locals {{\n  x = {expression}\n}}\n")
        for call in calls(expression):
            add("functions", call)
    for files in projects():
        first = files.get("main.tf", "")
        whole = first + "".join(f"# file: {name}\n{text}" for name, text in files.items() if name != "main.tf")
        add("evaluate", whole)
        add("evaluate", f"{whole}# file: main.tf\n{first.replace('1', '2')}")
        for text in files.values():
            add("parse", text)
            if re.search(r'"(format_)?version":', text):
                add("state", text)
    for text in re.findall(r'r#"(.*?)"#', (ROOT / "queries/src/supplied/tests/state.rs").read_text(), re.S):
        resource = f'{{"mode": "managed", "type": "t", "name": "n", "instances": [{text}]}}'
        add("state", text if 'version"' in text else f'{{"version": 4, "resources": [{resource}]}}')


main()
