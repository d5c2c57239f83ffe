"""Small writers for inputs that no committed sample covers. The benchmark uses them too."""

import io
import itertools
import re
import struct
import tarfile
import zipfile
from pathlib import Path

SAMPLES = Path(__file__).parents[1] / "samples"
X86, X64, ARM64 = 0x14C, 0x8664, 0xAA64
_DATA = 0x2000  # RVA of the section that holds the tables


def dll(*exports, name="libx.dll", imports=None, machine=X64, padding=0):
    """Each export is a name, or (name or None, ordinal, forwarder or None).

    `imports` maps DLL names to lists of names and ordinals. `padding` is the size of a last
    section, which the caller must append.
    """
    if all(isinstance(export, str) for export in exports):
        exports = [(text, n, None) for n, text in enumerate(sorted(exports, key=str.encode), 1)]
    body = bytearray(40)

    def put(raw):
        body.extend(raw + bytes(-len(raw) % 8))
        return _DATA + len(body) - len(raw) - -len(raw) % 8

    def text(value):
        return put(value.encode() + b"\0")

    base = min((ordinal for _, ordinal, _ in exports), default=1)
    slots = [0] * (max((ordinal for _, ordinal, _ in exports), default=0) - base + 1)
    for _, ordinal, forwarder in exports:
        slots[ordinal - base] = text(forwarder) if forwarder else 0x1000
    named = sorted((label.encode(), ordinal - base) for label, ordinal, _ in exports if label)
    pointers = [put(label + b"\0") for label, _ in named]
    arrays = (("I", slots), ("I", pointers), ("H", [slot for _, slot in named]))
    where = [put(struct.pack(f"<{len(items)}{letter}", *items)) for letter, items in arrays]
    body[:40] = struct.pack("<12xIIII3I", text(name), base, len(slots), len(named), *where)
    directories = [_DATA, len(body)]

    word, top = ("I", 1 << 31) if machine == X86 else ("Q", 1 << 63)
    descriptors = b""
    for library, items in (imports or {}).items():
        thunks = [
            top | i if isinstance(i, int) else put(b"\0\0" + i.encode() + b"\0") for i in items
        ]
        table = put(struct.pack(f"<{len(thunks) + 1}{word}", *thunks, 0))
        descriptors += struct.pack("<I8xII", table, text(library), table)
    directories += [put(descriptors + bytes(20)), len(descriptors) + 20]
    body.extend(bytes(-len(body) % 0x1000))

    sections = [(b".text", 0x1000, 0x1000, 0x60000020), (b".rdata", _DATA, len(body), 0x40000040)]
    sections += [(b".data", _DATA + len(body), padding, 0xC0000040)] * bool(padding)
    size = _DATA + len(body) + padding
    common = struct.pack("<II12x4xII2x2x", 0x1000, 0x1000, size, 0x1000) + bytes(4)
    if machine == X86:
        optional = struct.pack("<HBB24xI", 0x10B, 14, 0, 1 << 28) + common + bytes(20)
    else:
        optional = struct.pack("<HBB20xQ", 0x20B, 14, 0, 1 << 32) + common + bytes(36)
    optional += struct.pack("<I4I112x", 16, *directories)
    header = b"MZ" + bytes(58) + struct.pack("<I", 64) + b"PE\0\0"
    header += struct.pack("<HH12xHH", machine, len(sections), len(optional), 0x2022) + optional
    for label, at, length, flags in sections:
        header += struct.pack("<8sIIII12xI", label, length, at, length, at, flags)
    return header.ljust(0x1000, b"\0") + b"\xc3".ljust(0x1000, b"\0") + body


def coff_object(*names):
    """An x64 object that defines these functions."""
    offsets = itertools.accumulate((len(name) + 1 for name in names), initial=4)
    symbols = b"".join(
        struct.pack("<4xI4xHHBx", at, 1, 0x20, 2) for _, at in zip(names, offsets, strict=False)
    )
    strings = "".join(f"{name}\0" for name in names).encode()
    header = struct.pack("<HH4xII4x", X64, 1, 61, len(names))
    section = struct.pack("<8s8xII12xI", b".text", 1, 60, 0x60000020)
    return header + section + b"\xc3" + symbols + struct.pack("<I", len(strings) + 4) + strings


def archive(members, bsd=False):
    parts = [b"!<arch>\n"]
    for name, content in members.items():
        label, body = (f"#1/{len(name)}", name.encode() + content) if bsd else (f"{name}/", content)
        parts.append(f"{label:16}{0:<12}{0:<6}{0:<6}{644:<8}{len(body):<10}`\n".encode())
        parts.append(body + b"\n" * (len(body) % 2))
    return b"".join(parts)


def spirv(*kernels, imports=(), salt=0):
    def op(code, *operands):
        raw = b"".join(
            struct.pack("<I", x)
            if isinstance(x, int)
            else x.encode().ljust(len(x) // 4 * 4 + 4, b"\0")
            for x in operands
        )
        return struct.pack("<HH", code, len(raw) // 4 + 1) + raw

    ids = range(10, 10 + len(kernels))
    parts = [
        struct.pack("<5I", 0x07230203, 0x10000, 6 << 16 | 14, 1000 + salt, 0),
        op(17, 6),
        op(14, 2, 2),
    ]
    parts += [op(15, 6, number, name) for number, name in zip(ids, kernels, strict=True)]
    parts += [op(71, 5, 41, name, 1) for name in imports]
    return b"".join(parts + [op(54, 1, number, 0, 2) + op(56) for number in ids])


def offload_binary(*entries, version=1, kind=8):
    """Each entry is (image, {key: text or bytes}). Version 1 concatenates; 2 shares one header."""
    if version == 1 and len(entries) > 1:
        return b"".join(offload_binary(entry, kind=kind) for entry in entries)
    start, body, table = 32 + 40 * len(entries), bytearray(), b""

    def put(raw):
        body.extend(raw + b"\0")
        return start + len(body) - len(raw) - 1

    for image, keys in entries:
        records = b""
        for key, value in keys.items():
            raw = value if isinstance(value, bytes) else value.encode()
            records += struct.pack("<QQ", put(key.encode()), put(raw))
            records += struct.pack("<Q", len(raw)) * (version > 1)
        table += struct.pack(
            "<HHIQQQQ", 0, kind, 0, put(records), len(keys), put(image), len(image)
        )
    body.extend(bytes(-len(body) % 8))
    count = 40 if version == 1 else len(entries)
    return (
        struct.pack("<4sIQQQ", b"\x10\xff\x10\xad", version, start + len(body), 32, count)
        + table
        + body
    )


def device_code(targets):
    """A container with one image per target, from {target: kernel names}."""
    entries = []
    for target, kernels in targets.items():
        keys = (
            {"triple": f"{target}-unknown-unknown"}
            if target.startswith("spir")
            else {"arch": target}
        )
        entries.append((spirv(*kernels), keys))
    return offload_binary(*entries)


def zip_of(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in members.items():
            file.writestr(name, content)
    return buffer.getvalue()


def tar_of(members, mode="w"):
    """A member given as text is a symbolic link to that text."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as file:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            if isinstance(content, str):
                info.type, info.linkname, content = tarfile.SYMTYPE, content, b""
            info.size = len(content)
            file.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


def links(count):
    """The lines of a real verbose link, for that many outputs, each with its own temporary files."""
    text = (SAMPLES / "logs/2025.3-old-spir64-v.log").read_text()
    for number in range(count):
        named = text.replace("libk.so", f"libk{number}x.so")
        yield re.sub(r"icpx-[0-9a-f]{10}", f"icpx-{number:010x}", named)


def host_with(sections):
    """A static ELF program with only these read-only sections, by name."""
    names = b"\0.shstrtab\0" + b"".join(name.encode() + b"\0" for name in sections)
    body, headers = names, [bytes(64), struct.pack("<II2Q2Q8x2Q", 1, 3, 0, 0, 64, len(names), 1, 0)]
    for name, content in sections.items():
        at = names.index(name.encode() + b"\0")
        headers.append(struct.pack("<II2Q2Q8x2Q", at, 1, 2, 0, 64 + len(body), len(content), 1, 0))
        body += content
    fields = 2, 62, 1, 0, 0, 64 + len(body), 0, 64, 56, 0, 64, len(headers), 1
    return (
        b"\x7fELF\2\1\1" + bytes(9) + struct.pack("<HHI3QI6H", *fields) + body + b"".join(headers)
    )
