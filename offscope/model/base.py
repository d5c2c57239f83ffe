"""What all records share, and the gap: something that could not be read."""

from typing import Any, Literal, TypeAlias

from msgspec import Struct

Value: TypeAlias = Any
"""JSON data: a string, number or boolean, or a list (never a tuple) or dict of them."""

Part = Literal[
    "file",
    "members",
    "sections",
    "exports",
    "imports",
    "images",
    "kernels",
    "options",
    "compilers",
    "types",
]
Reason = Literal[
    "missing",
    "unreadable",
    "empty",
    "unrecognised",
    "truncated",
    "malformed",
    "unsupported",
    "limit",
    "external",
    "unknown",
]
Evidence = Literal["seen", "derived", "inferred", "unknown"]


class Record(Struct, frozen=True, omit_defaults=True, gc=False):
    """Records form trees, never cycles, so the garbage collector need not track them."""


class Gap(Record, frozen=True):
    """Something that could not be read. It forbids claims about its part."""

    part: Part
    reason: Reason
    detail: str
