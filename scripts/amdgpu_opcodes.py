"""Write the table of AMDGPU opcodes, by asking LLVM's disassembler for the name of each.

Usage: python scripts/amdgpu_opcodes.py llvm-mc-22
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from offscope.parsers.code import amdgpu_decoder as decoder

TARGET = Path(decoder.__file__).with_name("amdgpu_opcodes.json")
# The first that matches a name gives its role. Plain arithmetic has none.
ROLES = {
    r"v_(mfma|smfmac|wmma|swmmac)": "tensor",
    r"v_.*_f64": "fp64",
    r"scratch_": "local",
    r"s_barrier": "barrier",
    r".*_atomic_|ds_(pk_)?(add|r?sub|inc|dec|min|max|and|x?or|cmpst|wrxchg|storexchg)": "atomic",
    r"(global|flat)_load_(dwordx4|b128)": "wide",
    r"buffer_(load|store)": "buffer",
    r"s_getpc": "position",
    r"s_swappc": "call",
    r"s_endpgm$": "exit",
    r"s_trap": "trap",
    r"s_c?branch": "branch",
    r"global_|flat_|t?buffer_|ds_|image_|exp|s_(buffer_|scratch_)?store|s_(setpc|call|sleep)": "work",
}
# An instruction is refused unless the fields that it does not use have the right values.
FILLERS = [(low, rest) for low in (0, 0x7C, 0x4000, 0x10F00) for rest in (0, 0x7F0000, 0x7C0000, 0x7D0000, 0x1C020100, 0x04020100, 0x20100, 0x100000)]  # fmt: skip


def opcodes(generation):
    found = {kind << 25 for kind in range(62)}
    found |= {0x3E << 25 | n << 17 for n in range(256)} | {0x3F << 25 | n << 9 for n in range(256)}
    found |= {0x17D << 23 | n << 8 for n in range(256)} | {
        0x17F << 23 | n << 16 for n in range(128)
    }
    found |= {0xB << 28 | n << 23 for n in range(29)}
    for top, (_, mask) in decoder.LONG_FORMS[generation].items():
        free = bits = mask & 0x03FFFFFF
        while bits:
            found.add(top << 26 | bits)
            bits = (bits - 1) & free
        found.add(top << 26)
    return found


def table(program, processor):
    generation, lines = decoder.generation_of(processor), []
    for opcode in opcodes(generation):
        for low, rest in FILLERS:
            form = decoder.form_of(opcode | low, generation)
            if form.opcode == opcode:
                words = [opcode | low, rest, 0][: form.words]
                raw = b"".join(word.to_bytes(4, "little") for word in words)
                lines.append(f"[{' '.join(map(hex, raw))}]")
    command = [program, "-disassemble", "-show-encoding", "-triple=amdgcn", f"-mcpu={processor}"]
    text = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True).stdout
    roles = defaultdict(set)
    for name, encoding in re.findall(r"^\s*(\w+).*encoding: \[((?:0x\w\w,?){4})", text, re.M):
        word = int.from_bytes(bytes(int(b, 16) for b in encoding.split(",")[:4]), "little")
        if role := next((role for start, role in ROLES.items() if re.match(start, name)), None):
            roles[role].add(decoder.form_of(word, generation).opcode)
    return {role: " ".join(f"{n:08x}" for n in sorted(roles[role])) for role in sorted(roles)}


if __name__ == "__main__":
    tables = {processor: table(sys.argv[1], processor) for processor in decoder.TABLES.values()}
    TARGET.write_text(json.dumps(tables, indent=1) + "\n", "utf-8")
