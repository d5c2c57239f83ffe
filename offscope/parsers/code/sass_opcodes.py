"""The opcodes of SASS that offscope knows, each as one character.

NVIDIA does not publish them. They are as nvdisasm names those in torch, llama.cpp, bitsandbytes and
the samples, from sm_70 to sm_121. Bits 9 to 11 of an opcode give the form of its operands.
"""

import re


def _exactly(numbers: str) -> str:
    return "".join(chr(int(number, 16)) for number in numbers.split())


def _in_any_form(opcodes: str) -> str:
    return "".join(chr(ord(opcode) | form << 9) for opcode in opcodes for form in range(8))


def _any_but(opcodes: set[str]) -> re.Pattern[str]:
    return re.compile(f"[^{re.escape(''.join(sorted(opcodes)))}]")


def as_bytes(opcodes: str) -> bytes:
    """A pattern for the first two bytes of an instruction with one of these, under any predicate."""
    by_low_byte: dict[int, set[int]] = {}
    for number in map(ord, opcodes):
        seconds = (predicate << 4 | number >> 8 for predicate in range(16))
        by_low_byte.setdefault(number & 255, set()).update(seconds)
    choices = (
        b"%s[%s]" % (re.escape(bytes([low])), re.escape(bytes(sorted(seconds))))
        for low, seconds in by_low_byte.items()
    )
    return b"(?:%s)" % b"|".join(choices)


NOP, EXIT, TRAP, BRANCH, MOVE_IMMEDIATE = list(_exactly("918 94d 95c 947 802"))
CALLS = _exactly("343 943")
LOAD_CONSTANT, LOAD_UNIFORM_CONSTANT = list(_exactly("b82 7ac"))
INDEXED = _exactly("b82 7ac abb")  # a register is added to the constant's offset
CONSTANT_FORMS = (3, 5)
NOT_CONSTANT = _exactly("b1d 607")  # these have such a form, but no constant

_CLASSES = {
    "tensor": _exactly("236 237 23c 23d 23f 27a 47f 9f0 df0 9f1 9f3 5ea"),
    "fp64": _in_any_form(_exactly("028 029 02a 02b")),
    "local": _exactly("387 983 987"),
    "barrier": _exactly("31d b1d"),
    "atomic": _exactly("38a 38b 38c 38d 3a8 3a9 58d 98a 98c 98e 9a2 9a3 9a6 9a8 f8c"),
}
CLASSES = {opcode: name for name, opcodes in _CLASSES.items() for opcode in opcodes}
_SEEN = _exactly("""
002 003 004 005 006 007 008 009 00a 00b 00c 00f 010 011 012 013 016 017 019 01a 01b 01c 020 021
023 024 025 026 027 028 029 02a 02b 02f 030 031 032 033 034 035 036 039 03a 03b 03e 043 044 045
046 048 04a 04c 051 053 054 055 056 05a 05b 05c 05d 05e 076 082 083 085 086 087 08c 090 091 092
096 097 099 09a 09b 09c 0a4 0a5 0a6 0b9 0bb 0bd 0be 0bf 0ca 0cb 0cc 100 101 102 104 105 106 107
108 109 110 111 112 113 118 119 11a 11b 11c 11d 141 142 143 144 145 146 147 148 149 14d 14e 150
155 156 158 15c 15d 180 181 182 183 184 185 186 187 188 189 18a 18b 18c 18d 18e 18f 192 1a1 1a2
1a3 1a5 1a6 1a7 1a8 1a9 1aa 1ab 1ac 1ae 1af 1b2 1b4 1b5 1b7 1b9 1bd 1c2 1c3 1c4 1c5 1c6 1c7 1c8
1ca 1e3 1e9 1ee
""")
NOTABLE = _any_but(set(_in_any_form(_SEEN)) - CLASSES.keys())  # of a class, or never seen

# What a stub may hold: arithmetic, reading its parameters, and passing arguments on the stack.
_ARITHMETIC = "".join(map(chr, range(0x100)))
_BOOKKEEPING = _exactly("118 119 141 145 146 148 14e 155 156 182 187 1ac 1c2 1c3")
NOT_PLAIN = _any_but(set(_in_any_form(_ARITHMETIC + _BOOKKEEPING)))

MEMORY = _in_any_form(_exactly("180 181 184 185 186 188"))
