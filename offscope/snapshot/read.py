"""A snapshot to a `Build`."""

import ntpath
import re
from typing import Annotated

import msgspec
from msgspec.structs import replace

from offscope.model import (
    Build,
    File,
    Gap,
    Reason,
)
from offscope.names.text import file_text
from offscope.snapshot import checks, hashes
from offscope.snapshot.document import SCHEMA, SCHEMA_OF_SET, SCHEMA_WITH_HASHES, SCHEMAS, Document

_SCHEMA = re.compile(r'"schema"\s*:\s*"(offscope\.[^"]{0,40})"')

# Some JSON writers escape `<`, `>`, `+` or `/`, which the schema's name and the keys of hashes hold.
_ESCAPE = re.compile(r"\\(?:\\|/|u00[2-7][0-9a-fA-F])")


class _Hashes(msgspec.Struct):
    hashes: dict[str, Annotated[str, msgspec.Meta(pattern=r"^[\w.+-]+$")]]


def is_snapshot(ends: bytes) -> bool:
    """From a file's first and last bytes: a formatter may have sorted the keys."""
    text = file_text(ends).lstrip()
    # Under a merge marker or a comment, it is a damaged one.
    return bool(_SCHEMA.search(text if text.startswith("{") else text[:200]))


def _document(schema: str, text: str) -> Document:
    table = {} if schema == SCHEMA else msgspec.json.decode(text, type=_Hashes).hashes
    if table or schema == SCHEMA_WITH_HASHES:
        text = hashes.without_keys(text, table)
    if schema == SCHEMA_OF_SET:
        from offscope.snapshot.sharing import unfolded

        # By way of JSON, since that is where the types of the records are checked.
        return msgspec.json.decode(msgspec.json.encode(unfolded(text)), type=Document)
    return msgspec.json.decode(text, type=Document)


def _unescaped(found: re.Match[str]) -> str:
    character = chr(int(found[0][2:], 16)) if found[0][1] == "u" else found[0][1]
    return found[0] if character in '"\\' else character


def _with_igca_targets(file: File) -> File:
    """Earlier releases kept Intel's `arch` only as a fact of the image, whose target was spir64."""
    images = []
    for image in file.images:
        arch = str(image.facts.get("arch", ""))
        images.append(replace(image, target=arch) if arch.startswith("igca") else image)
    return replace(file, images=tuple(images))


def parse(path: str, raw: bytes) -> Build:
    """A snapshot that cannot be read is a build with one gap."""

    def failed(reason: Reason, detail: str) -> Build:
        file = File(
            path=ntpath.basename(path), format="snapshot", gaps=(Gap("file", reason, detail),)
        )
        return Build(path=path, files=(file,), single=True)

    text = _ESCAPE.sub(_unescaped, file_text(raw))
    raw = text.encode()
    schema = found[1] if (found := _SCHEMA.search(text)) else ""
    if schema.startswith("offscope.diff/"):
        return failed(
            "unrecognised", "the report of a diff, not a snapshot; `offscope snapshot` writes one"
        )
    if schema not in SCHEMAS:
        return failed(
            "unsupported", f"a snapshot from a newer offscope ({schema}); upgrade to read it"
        )
    try:
        document = _document(schema, text)
    except KeyError as error:
        return failed("malformed", f"the snapshot is damaged: its table of hashes lacks {error}")
    except hashes.TooLarge as error:
        return failed("limit", f"the snapshot is damaged: {error}")
    except (msgspec.DecodeError, RecursionError) as error:
        if conflict := re.search(rb"^<{7} ", raw, re.M):
            line = raw.count(b"\n", 0, conflict.start()) + 1
            return failed(
                "malformed", f"the snapshot has a merge conflict at line {line}; take a new one"
            )
        place = re.sub(
            r"byte (\d+)", lambda n: f"line {raw.count(10, 0, int(n[1])) + 1}", str(error)
        )
        return failed(
            "truncated" if "truncated" in place else "malformed",
            f"the snapshot is damaged: {place}",
        )
    if not document.files or (document.single and len(document.files) > 1):
        return failed("malformed", "the snapshot is damaged: its list of files is not what it says")
    if odd := next(checks.impossible_numbers(document, text), None):
        return failed("malformed", f"the snapshot is damaged: an impossible number - at `{odd}`")
    if odd := next(checks.files_without_a_path(document.files), None):
        return failed("malformed", f"the snapshot is damaged: an empty path - at `{odd}`")
    for file in document.files:
        if file.types and (fault := file.types.fault()):
            return failed("malformed", f"the snapshot is damaged: in {file.path}, {fault}")
    if document.environment and not document.environment.is_consistent:
        return failed("malformed", "the snapshot is damaged: it names a package that it lacks")
    files = tuple(map(checks.with_known_format, document.files))
    return Build(
        path=path,
        files=tuple(map(_with_igca_targets, files)) if '"igca' in text else files,
        single=document.single,
        logs=document.logs,
        formats=document.formats,
        records=document.records,
        packages=() if document.environment else document.packages,
        environment=document.environment,
        depth=document.depth,
        size=document.size,
        packed=document.packed,
    )
