"""Words for the classes of instruction, and for the shapes of stub."""

CLASSES = {
    "tensor": "tensor cores",
    "fp64": "fp64",
    "local": "local memory",
    "barrier": "barriers",
    "atomic": "atomics",
    "wide": "wide loads",
}
STUBS = {
    "empty": "empty",
    "trap": "a trap",
    "assert": "an assertion that always fails",
    "print": "only a message",
    "exit or trap": "only an exit or a trap",
}
