"""Write what is derived from the code: the JSON schemas and the rule reference.

A test fails while they are out of date.
"""

import json
from pathlib import Path

import msgspec

from offscope.diff.result import Comparison
from offscope.diff.rules import RULES
from offscope.snapshot import SCHEMA, SCHEMA_EXTENDED, SCHEMA_WITH_HASHES, Document

ROOT = Path(__file__).parents[1]
RULES_HEAD = """# Rules

<!-- Written by scripts/generate.py from the declarations in offscope/diff/rules. -->

Ids are stable. A [policy](policy.md) can change any severity, and some rules raise or lower
their own by what happened. `offscope check` runs those marked with a star.
"""


def ordered(node: dict) -> dict:
    """Releases of msgspec list a union's members in different orders."""
    if "anyOf" in node:
        node["anyOf"].sort(key=json.dumps)
    return node


def schema(kind: type, title: str) -> dict:
    found = json.loads(json.dumps(msgspec.json.schema(kind)), object_hook=ordered)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": title, **found}


def inspect_schema() -> dict:
    """The model, and what `inspect --json` adds for the reader."""
    found = schema(Document, SCHEMA)
    rows = {name: row.get("properties") for name, row in found["$defs"].items()}
    del (
        rows["File"]["digest"],
        rows["File"]["unread_vtables"],
        rows["File"]["members"],
        rows["Kernel"]["fingerprint"],
        found["$defs"]["ArchiveMember"],
    )  # never published
    text = {"type": "string"}
    rows["Document"]["schema"] = {"enum": [SCHEMA, SCHEMA_WITH_HASHES, SCHEMA_EXTENDED]}
    rows["Export"]["display"] = rows["Kernel"]["display"] = text
    rows["Export"]["origin"] = rows["Export"]["leaked_from"] = text
    rows["File"]["export_groups"] = {"type": "object", "additionalProperties": {"type": "integer"}}
    rows["File"]["packed_by_use"] = rows["File"]["export_groups"]
    rows["File"]["export_model"] = {
        "type": "object",
        "properties": {"model": text, "evidence": text, "basis": text},
    }
    return found


def rule_reference() -> str:
    rules = [rule for _, rule in sorted(RULES.items())]
    lines = [RULES_HEAD, "| Rule | Default | When |", "|---|---|---|"]
    lines += [
        f"| [`{r.id}`](#{r.id.replace('.', '')}){' ★' if r.alone else ''} | {r.severity} | {r.title} |"
        for r in rules
    ]
    for rule in rules:
        lines += ["", f"## {rule.id}", "", rule.why, "", f"**What to do:** {rule.remedy}"]
    return "\n".join(lines) + "\n"


def generated() -> dict[Path, str]:
    schemas = {"inspect": inspect_schema(), "diff": schema(Comparison, "offscope.diff/1")}
    files = {
        ROOT / f"offscope/schemas/{name}.json": json.dumps(found, indent=1) + "\n"
        for name, found in schemas.items()
    }
    return files | {ROOT / "docs/rules.md": rule_reference()}


if __name__ == "__main__":
    for path, content in generated().items():
        path.write_text(content, "utf-8")
