"""What dyld reads of a Mach-O file. Answers: how the samples were built, and Apple's headers."""

import struct

import pytest

import offscope
from offscope.parsers.host import mach_o_fixups
from offscope.parsers.window import ReadError, Window
from tests.support.builders import SAMPLES

HERE = SAMPLES / "macos"
SYMTAB, LOAD_DYLIB, CODE_SIGNATURE = 0x2, 0xC, 0x1D


def command_at(data, wanted):
    at = 32
    while (command := struct.unpack_from("<II", data, at))[0] != wanted:
        at += command[1]
    return at


@pytest.fixture
def load(write):
    return lambda data: offscope.load(write("k.dylib", bytes(data))).files[0]


def sample(name):
    return bytearray((HERE / name).read_bytes())


def test_each_slice_has_its_own_floor_and_only_arm_a_signature(load):
    found = [
        (s.machine, s.lowest_system, s.signature) for s in load(sample("universal.dylib")).slices
    ]
    assert found == [("arm64", "11.0", "valid"), ("x86_64", "10.13", None)]


def test_imports_do_not_need_the_symbol_table(load):
    data = sample("user.bundle")
    struct.pack_into("<I", data, command_at(data, SYMTAB) + 12, 0)
    imports = {(item.name, item.library) for item in load(data).imports}
    assert {("f", "@rpath/libk.dylib"), ("g", "@rpath/libk.dylib")} <= imports


@pytest.mark.parametrize(("flags", "weak", "again"), [(1, 1, 0), (2, 0, 1), (8, 0, 0)])
def test_the_newer_command_has_its_own_flags(load, flags, weak, again):
    data = sample("user.bundle")
    at = command_at(data, LOAD_DYLIB)
    struct.pack_into("<5I4s", data, at + 8, 28, 0x1A741800, 0, 0, flags, b"/k\0\0")
    [part] = load(data).slices
    assert (part.weak_libraries.count("/k"), part.reexports.count("/k")) == (weak, again)


def test_a_change_to_the_last_signed_byte_is_seen(load):
    data = sample("fg.dylib")
    (start,) = struct.unpack_from("<I", data, command_at(data, CODE_SIGNATURE) + 8)
    data[start - 1] ^= 1
    assert load(data).slices[0].signature == "stale"


def test_a_damaged_signature_is_no_gap(load):
    data = sample("fg.dylib")
    (start,) = struct.unpack_from("<I", data, command_at(data, CODE_SIGNATURE) + 8)
    data[start + 8 : start + 12] = b"\xff" * 4
    file = load(data)
    assert (file.slices[0].signature, file.gaps) == ("stale", ())


@pytest.mark.parametrize(
    ("kind", "layout", "rows"),
    [
        (1, "<I", [2 | 1 << 8, 0xFE | 3 << 9]),
        (2, "<I4x", [2 | 1 << 8, 0xFE | 3 << 9]),
        (3, "<Q8x", [2 | 1 << 16, 0xFFFE | 3 << 32]),
    ],
)
def test_chained_imports(kind, layout, rows):
    table = b"".join(struct.pack(layout, row) for row in rows)
    data = struct.pack("<7I", 0, 0, 28, 28 + len(table), 2, kind, 0) + table + b"_f\0_g\0"
    assert list(mach_o_fixups.chained(Window(data))) == [("f", 2, True), ("g", -2, False)]


@pytest.mark.parametrize("program", [b"\x40_f", b"\x20\x80", b"\xe0"])
def test_damaged_bind_opcodes(program):
    with pytest.raises(ReadError):
        list(mach_o_fixups.from_opcodes(Window(program)))
