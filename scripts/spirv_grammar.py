"""Write offscope's SPIR-V grammar from the Khronos headers (the package `spirv-headers`).

Usage: python scripts/spirv_grammar.py PREFIX/include/spirv
"""

import json
import sys
from pathlib import Path

TARGET = Path(__file__).parents[1] / "offscope/parsers/code/spirv_grammar.json"
PLAIN = {"IdResultType": "type", "IdResult": "result", "LiteralString": "string"}
PLAIN |= {"LiteralContextDependentNumber": "number*", "PairIdRefIdRef": "id"}
PLAIN |= {"PairIdRefLiteralInteger": "id,number", "PairLiteralIntegerIdRef": "number,id"}


def kinds_of(operands):
    def short(kind):
        if kind.startswith(("Id", "Literal", "Pair")):
            return PLAIN.get(kind, "id" if kind.startswith("Id") else "number")
        return kind

    return [short(row["kind"]) + ("*" if row.get("quantifier") == "*" else "") for row in operands]


def main(headers: Path) -> None:
    core, opencl = (
        json.loads((headers / f"unified1/{name}.grammar.json").read_text("utf-8"))
        for name in ("spirv.core", "extinst.opencl.std.100")
    )
    tables = {"notice": dict(enumerate(core["copyright"]))}
    tables["Op"] = {
        row["opcode"]: " ".join([row["opname"][2:], *kinds_of(row.get("operands", ()))])
        for row in core["instructions"]
    }
    tables["OpenCL.std"] = {row["opcode"]: row["opname"] for row in opencl["instructions"]}
    for kind in core["operand_kinds"]:
        if kind["category"] in ("BitEnum", "ValueEnum") and kind["kind"] != "Capability":
            rows = {"bits": "yes"} if kind["category"] == "BitEnum" else {}
            for row in kind.get("enumerants", ()):
                words = [row["enumerant"], *kinds_of(row.get("parameters", ()))]
                rows[int(str(row["value"]), 0)] = " ".join(words)
            tables[kind["kind"]] = rows
    lines = (f"{json.dumps(name)}: {json.dumps(rows)}" for name, rows in tables.items())
    TARGET.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
