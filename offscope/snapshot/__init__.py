"""Snapshots: a build as a JSON file, which stands for it from then on."""

from offscope.snapshot.document import SCHEMA, SCHEMA_EXTENDED, SCHEMA_WITH_HASHES, Document
from offscope.snapshot.read import is_snapshot, parse
from offscope.snapshot.write import describe, dump, to_json

__all__ = [
    "SCHEMA",
    "SCHEMA_EXTENDED",
    "SCHEMA_WITH_HASHES",
    "Document",
    "describe",
    "dump",
    "is_snapshot",
    "parse",
    "to_json",
]
