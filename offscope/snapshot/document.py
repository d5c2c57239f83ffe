"""The stored form of a build."""

import msgspec

from offscope.model import (
    Depth,
    Environment,
    File,
    Package,
    Record,
)

SCHEMA = "offscope.inspect/1"
SCHEMA_WITH_HASHES = "offscope.inspect/2"  # a snapshot that has a table of `hashes`
SCHEMA_OF_SET = "offscope.inspect-set/1"  # one whose packages share rows; it has `hashes` too
# One with `hashes` that the readers of the first two would misread: an environment, an RPM package,
# or a gap in types. They can safely skip the types themselves.
SCHEMA_EXTENDED = "offscope.inspect/3"
SCHEMAS = SCHEMA, SCHEMA_WITH_HASHES, SCHEMA_EXTENDED, SCHEMA_OF_SET


class Document(Record, frozen=True, kw_only=True):
    """What `offscope inspect --json` prints and `offscope snapshot` writes."""

    schema: str
    single: bool = False
    formats: tuple[str, ...] = ()
    records: tuple[str, ...] = ()
    hashes: dict[str, str] = msgspec.field(default_factory=dict)
    packages: tuple[Package, ...] = ()
    environment: Environment | None = None
    depth: Depth = Depth.KERNELS  # only an environment is saved with less
    size: int | None = None
    packed: bool = False
    files: tuple[File, ...]
    logs: tuple[File, ...] = ()
