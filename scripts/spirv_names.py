"""Write offscope's SPIR-V name tables from the Khronos headers (the package `spirv-headers`).

Usage: python scripts/spirv_names.py PREFIX/include/spirv
"""

import json
import sys
from pathlib import Path
from xml.etree import ElementTree

TARGET = Path(__file__).parents[1] / "offscope/parsers/images/spirv_names.json"


def main(headers: Path) -> None:
    grammar = json.loads((headers / "unified1/spirv.core.grammar.json").read_text("utf-8"))
    kinds = {kind["kind"]: kind.get("enumerants") for kind in grammar["operand_kinds"]}
    tables = {"notice": grammar["copyright"]}
    for kind in ("Capability", "ExecutionMode", "SourceLanguage"):
        tables[kind] = {row["value"]: row["enumerant"] for row in kinds[kind]}
    ids = ElementTree.parse(headers / "spir-v.xml").findall("ids[@type='vendor']/id")
    tables["Generator"] = {
        row.get("value"): " ".join(filter(None, (row.get("vendor"), row.get("tool"))))
        for row in ids
    }
    # Snapshots hold these names, so one that was published is never respelled.
    if TARGET.exists():
        for kind, names in json.loads(TARGET.read_text("utf-8")).items():
            if kind != "notice":
                tables[kind] = {str(value): name for value, name in tables[kind].items()} | names
    TARGET.write_text(json.dumps(tables, indent=0) + "\n", "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
