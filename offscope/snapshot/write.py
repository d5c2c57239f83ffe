"""The inspect document, and the snapshot: the same without what a rebuild moves."""

import re
from typing import Any

import msgspec
from msgspec.structs import replace

from offscope.model import (
    Build,
    Depth,
    Export,
    File,
    Image,
    Import,
    Kernel,
    OptionSet,
)
from offscope.names.stable import stable, stable_keys
from offscope.names.text import natural
from offscope.snapshot import hashes, sharing
from offscope.snapshot.document import (
    SCHEMA,
    SCHEMA_EXTENDED,
    SCHEMA_OF_SET,
    SCHEMA_WITH_HASHES,
    Document,
)

_NOT_ASCII = re.compile(r"[^\0-~]+")
_MOVING = ("unit", "size", "stored_size", "sha256", "code")
# Always present, so that a script can loop over them without asking first.
_FILE_FIELDS: dict[str, object] = {"facts": {}}
_FILE_FIELDS |= dict.fromkeys(("needed", "sections", "exports", "imports", "images", "gaps"), ())
_IMAGE_FIELDS: dict[str, object] = {"target": "", "compile_options": "", "link_options": ""}
_IMAGE_FIELDS |= {"size": 0, "requires": (), "kernels": (), "properties": {}, "facts": {}}


def to_json(value: object) -> bytes:
    """In ASCII, so that no console can mangle it and no terminal obey it."""
    raw = msgspec.json.encode(value)
    if raw.isascii() and b"\x7f" not in raw:
        return raw

    def escaped(found: re.Match[str]) -> str:
        units = found[0].encode("utf-16-be").hex()
        return "".join(f"\\u{units[i : i + 4]}" for i in range(0, len(units), 4))

    return _NOT_ASCII.sub(escaped, raw.decode()).encode()


def _symbol_order(row: Export | Import) -> tuple[str, str, int, str]:
    return (
        stable(row.name or ""),
        row.version or "",
        row.ordinal or 0,
        getattr(row, "library", "") or "",
    )


def _sorted(file: File) -> File:
    def kernels(image: Image) -> tuple[Kernel, ...]:
        ordered = sorted(image.kernels, key=lambda k: (stable(k.name), k.name))
        return tuple(replace(kernel, fingerprint=None) for kernel in ordered)

    images = (replace(image, kernels=kernels(image)) for image in file.images)
    return replace(
        file,
        exports=tuple(sorted(file.exports, key=_symbol_order)),
        ec_exports=tuple(sorted(file.ec_exports, key=_symbol_order)),
        imports=tuple(sorted(file.imports, key=_symbol_order)),
        images=tuple(images),
        # A default is left out only if it is that very object, which a worker's copy is not.
        facts=replace(file.facts),
        members=(),
        unread_vtables=None,
        digest=None,  # It would make every rebuild change its snapshot.
    )


def _document(build: Build, files: list[File]) -> dict[str, Any]:
    whole = Document(
        schema=SCHEMA,
        single=build.single,
        formats=build.formats,
        records=build.records,
        packages=build.packages,
        environment=build.environment,
        depth=min(build.depth, Depth.KERNELS),
        size=build.size,
        packed=build.packed,
        files=tuple(files),
        logs=build.logs,
    )
    document: dict[str, Any] = msgspec.to_builtins(whole)
    return document


def describe(build: Build) -> dict[str, Any]:
    # Whether vtables have been read depends on where a file lies, so they are left out.
    files = [replace(_sorted(file), option_sets=(), vtables=()) for file in build.files]
    if build.environment:
        # Scripts found an installed folder's packages here before environments were recognised.
        build = replace(build, packages=tuple(own.package for own in build.environment.packages))
    document = _document(build, files)
    for file, source in zip(document["files"], build.files, strict=True):
        file["option_sets"] = source.option_sets  # as they are: a copy of a large log's is large
        file.update({key: empty for key, empty in _FILE_FIELDS.items() if key not in file})
        for image in file["images"]:
            image.update({key: empty for key, empty in _IMAGE_FIELDS.items() if key not in image})
    return document


def _settled_image(image: Image) -> Image:
    return replace(
        image,
        location="",
        defined=tuple(sorted(map(stable, image.defined))),
        undefined=tuple(sorted(map(stable, image.undefined))),
        properties={
            name: stable_keys(items) if "kernel" not in name else dict(sorted(items.items()))
            for name, items in sorted(image.properties.items())
        },
        facts=dict(sorted(image.facts.items())),
    )


def _settled(file: File) -> File:
    """Without positions, build ids, random prefixes and sizes of code, none of which is compared."""
    file = _sorted(file)

    # Of a fatbin's images for one target the driver takes the first, so those keep their order.
    first = {(i.unit, i.target): i for i in reversed(file.images)}

    def order(image: Image) -> tuple[object, ...]:
        image = image if image.unit is None else first[image.unit, image.target]
        return (
            natural(image.target),
            [stable(k.name) for k in image.kernels],
            image.relocatable,
            image.sha256,
            image.unit or 0,
        )

    def settled_set(found: OptionSet) -> OptionSet:
        return replace(found, basis=dict(sorted(found.basis.items())))

    return replace(
        file,
        size=None,
        packed_size=None,
        facts=replace(file.facts, build_id=None),
        sections=tuple(replace(section, offset=None) for section in file.sections),
        exports=tuple(
            e if e.kind in ("data", "tls") else replace(e, size=None) for e in file.exports
        ),
        images=tuple(sorted(map(_settled_image, file.images), key=order)),
        option_sets=tuple(map(settled_set, file.option_sets)),
    )


def dump(build: Build) -> bytes:
    """JSON with one row per line."""
    lines: list[bytes] = []
    build = replace(build, size=None, packed=False)
    document = _document(build, [_settled(file) for file in build.files])
    of_set = sharing.folded(document)
    _write(of_set or document, b"", b"", lines, 0)
    text = b"\n".join(lines).decode() + "\n"
    table = hashes.table_for(build, text)
    schema = SCHEMA_OF_SET if of_set else _oldest_schema(build, has_hashes=bool(table))
    if schema != SCHEMA:
        rows = ",\n".join(f'  "{key}": "{part}"' for key, part in table.items())
        head = f'{{"schema": "{schema}",\n "hashes": {{\n{rows}\n }},\n'
        text = head + hashes.with_keys(text.partition(",")[2], table)
    return text.encode()


def _oldest_schema(build: Build, has_hashes: bool) -> str:
    """So an older offscope opens all that it reads rightly, and asks for an upgrade for the rest."""
    if (
        build.environment
        or any(package.kind == "rpm" for package in build.packages)
        or any(gap.part == "types" for file in build.files for gap in file.gaps)
    ):
        return SCHEMA_EXTENDED
    return SCHEMA_WITH_HASHES if has_hashes else SCHEMA


def _line(value: object) -> bytes:
    return msgspec.json.format(to_json(value), indent=0)


def _write(
    row: dict[str, Any], indent: bytes, comma: bytes, lines: list[bytes], depth: int
) -> None:
    tables = {
        key: value
        for key, value in row.items()
        if isinstance(value, tuple | list)
        and (
            (value and isinstance(value[0], dict) and (depth < 2 or len(value) > 1))
            or (key in ("defined", "undefined") and len(value) > 8)
        )
    }
    if isinstance(row.get("types"), dict):
        tables["types"] = row["types"]
    # What every rebuild changes has a short line to itself.
    moving = {key: row[key] for key in _MOVING if key in row and depth > 1}
    head = _line(
        {key: value for key, value in row.items() if key not in tables and key not in moving}
    )
    if moving:
        head = head[:-1] + b",\n " + indent + _line(moving)[1:]
    if not tables:
        lines.append(indent + head + comma)
        return
    lines.append(indent + head[:-1] + b",")
    for number, (key, rows) in enumerate(tables.items(), 1):
        if key == "types":
            _write_types(row["types"], indent + b" ", lines)
            lines[-1] += b"}" + comma
            continue
        lines.append(b'%s "%s": [' % (indent, key.encode()))
        for index, item in enumerate(rows, 1):
            more = b"," if index < len(rows) else b""
            if key in ("files", "logs", "images"):
                _write(item, indent + b"  ", more, lines, depth + 1)
            else:
                lines.append(indent + b"  " + _line(item) + more)
        lines.append(indent + (b" ]," if number < len(tables) else b" ]}" + comma))


def _write_types(table: dict[str, Any], indent: bytes, lines: list[bytes]) -> None:
    """Each type and each export's entry has a line, without spaces, since there are thousands."""
    fields = []
    for key, value in table.items():
        if isinstance(value, dict):
            rows = (b"%s:%s" % (to_json(name), to_json(item)) for name, item in value.items())
            text = b"{\n%s}" % b",\n".join(rows)
        elif isinstance(value, tuple | list):
            text = b"[\n%s]" % b",\n".join(map(to_json, value))
        else:
            text = to_json(value)
        fields.append(b'"%s": %s' % (key.encode(), text))
    lines.append(b'%s"types": {%s}' % (indent, (b",\n " + indent).join(fields)))
