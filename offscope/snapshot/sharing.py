"""A snapshot of a set stores once what its packages share.

A package may be stored as being `like` an earlier one: it has that one's files, except those that it
`lacks`, and its own rows add to them or replace them. A row may in turn take some of its tables from an
earlier row, which `same` names. All of this works on the document, before it is typed.
"""

from typing import Any

import msgspec

from offscope.grouping import grouped
from offscope.names.paths import package_root

Row = dict[str, Any]
_WORTH_SHARING = 200  # bytes of a table; the path that stands for it is about half as long
_LOOKED_AT = 32  # earlier packages, among which the most alike is sought


class StoredLike(msgspec.Struct, omit_defaults=True):
    package: str
    like: str
    lacks: list[str] = []


class _Stored(msgspec.Struct):
    files: list[Row]
    shared: list[StoredLike] = []


def _moved(row: Row, source: str, target: str) -> Row:
    """The row of the same file in another package."""

    def moved(path: str) -> str:
        return target + path[len(source) :] if path.startswith(f"{source}/") else path

    paths: Row = {"path": moved(row["path"])}
    if "links" in row:
        paths["links"] = list(map(moved, row["links"]))
    return row | paths


def folded(document: Row) -> Row | None:
    """None if nothing is shared between packages."""
    by_root = grouped(document["files"], lambda row: package_root(row["path"]))
    if len(by_root.keys() - {""}) < 2:
        return None
    earlier: dict[str, dict[str, bytes]] = {}
    rows, shared = [], []
    for root, own in by_root.items():
        if not root or any(row["path"] == root for row in own):
            rows += own
            continue
        inner = (_moved(row, root, "") for row in own)
        contents = {row["path"][1:]: msgspec.json.encode(row) for row in inner}
        alike = {
            other: {name for name, _ in contents.items() & earlier[other].items()}
            for other in list(earlier)[-_LOOKED_AT:]
        }
        like = max(alike, key=lambda other: len(alike[other]), default="")
        if same := alike.get(like):
            shared.append(StoredLike(root, like, sorted(earlier[like].keys() - contents.keys())))
            own = [row for row in own if row["path"][len(root) + 1 :] not in same]
        rows += own
        earlier[root] = contents
    head = {key: value for key, value in document.items() if key != "files"}
    return head | {"shared": msgspec.to_builtins(shared), "files": _with_tables_once(rows)}


def _with_tables_once(rows: list[Row]) -> list[Row]:
    """An extension differs from one Python to the next, but its device code mostly does not."""
    first: dict[tuple[str, bytes], str] = {}
    found = []
    for row in rows:
        same: dict[str, list[str]] = {}
        for key, value in row.items():
            if len(text := msgspec.json.encode(value)) >= _WORTH_SHARING and key != "path":
                source = first.setdefault((key, text), row["path"])
                if source != row["path"]:
                    same.setdefault(source, []).append(key)
        taken = {key for keys in same.values() for key in keys}
        own = {key: value for key, value in row.items() if key not in taken}
        found.append(own | {"same": same} if same else own)
    return found


def unfolded(text: str) -> Row:
    """Raises `msgspec.DecodeError` if it is damaged."""
    document: Row = msgspec.json.decode(text, type=Row)
    stored = msgspec.convert(document, _Stored)
    try:
        by_path = _with_their_tables(stored.files)
        by_root = grouped(by_path.values(), lambda row: package_root(row["path"]))
        for root, like, lacks in map(msgspec.structs.astuple, stored.shared):
            taken = (_moved(row, like, root) for row in by_root[like])
            left_out = {f"{root}/{name}" for name in lacks} | by_path.keys()
            kept = [row for row in taken if row["path"] not in left_out]
            by_root[root] = [*by_root.get(root, ()), *kept]
    except KeyError as error:
        raise msgspec.DecodeError(f"it refers to {error}, which it does not hold") from None
    except (TypeError, AttributeError):
        raise msgspec.DecodeError("a file's path, or what it shares, has the wrong type") from None
    files = sorted((row for own in by_root.values() for row in own), key=lambda row: row["path"])
    return document | {"files": files}


def _with_their_tables(rows: list[Row]) -> dict[str, Row]:
    by_path: dict[str, Row] = {}
    for row in rows:
        for source, keys in row.pop("same", {}).items():
            row.update({key: by_path[source][key] for key in keys})
        by_path[row["path"]] = row
    return by_path
