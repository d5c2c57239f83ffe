"""Virtual functions that changed their slots, in libraries without debug information."""

import tarfile

import pytest

import offscope
from offscope.model import Vtable
from offscope.parsers.host import elf_vtables
from tests.support.builders import SAMPLES
from tests.support.records import function, so, variable
from tests.support.verdicts import accept, briefly, rows, verify

AREA, SIDES, NAME = "_ZNK3geo5Shape4areaEv", "_ZN3geo5Shape5sidesEv", "_ZN5Named4nameEv"
# As shapes.cpp declares them.
SHAPE = {"_ZTVN3geo5ShapeE": ({AREA: 2, SIDES: 3}, {AREA: 3, SIDES: 2})}
NAMED = {"_ZTV5Named": ({NAME: 0}, {NAME: 1})}


@pytest.fixture
def pair(write):
    """Padding makes a file too large to be read whole, and then its vtables are put off."""

    def unpack(name, padding=0):
        with tarfile.open(SAMPLES / "vtables/builds.tar.xz") as archive:
            contents = [archive.extractfile(f"./{name}/{v}/libs.so").read() for v in (1, 2)]
        return [write(f"{v}/libs.so", contents[v - 1] + bytes(padding)) for v in (1, 2)]

    return unpack


def moves(result):
    changes = result.changes("export.changed")
    return {c["subject"]: (c["old"], c["new"]) for c in changes if isinstance(c["old"], dict)}


@pytest.mark.parametrize("name", ["gcc", "symbolic", "relr", "folded", "i386", "powerpc64"])
def test_the_slots_that_moved_are_named(pair, diff, name):
    result = diff(*pair(name))
    assert (result.status, moves(result)) == (1, SHAPE | NAMED)
    # Named's vtable grew too, which is the same cause. Open only got a function at its end.
    assert result.subjects("export.changed") == ["_ZTV4Open", "_ZTV5Named", "_ZTVN3geo5ShapeE"]


def test_without_type_information_only_a_class_without_virtual_bases_is_known(pair, diff):
    assert moves(diff(*pair("no-rtti"))) == SHAPE


def test_debug_information_has_the_word(pair, diff, write):
    result = diff(*pair("debug"), "--policy", write("p.toml", 'public = ["*"]'))
    assert (result.status, moves(result)) == (1, {})
    assert result.subjects("type.changed").count("geo::Shape") == 1


def test_one_side_with_debug_information_is_not_enough_for_that(pair, diff, write):
    old = write("old.so", pair("debug")[0])
    assert moves(diff(old, pair("gcc")[1])) == SHAPE | NAMED


@pytest.mark.parametrize("padding", [0, 300_000])
def test_files_folders_and_snapshots_agree(pair, diff, run, padding):
    old, new = pair("gcc", padding)
    run("snapshot", old, "-o", "old.json")
    for sides in ((old, new), (old.parent, new.parent), ("old.json", new)):
        assert moves(diff(*sides)) == SHAPE | NAMED


def test_a_loaded_build_needs_its_file_no_more(pair):
    old, new = pair("gcc", 300_000)
    loaded = offscope.load(old)
    old.unlink()
    assert offscope.compare(loaded, offscope.load(new)).outcome == "failed"


def test_equal_files_cost_nothing(pair, diff, write, monkeypatch):
    old, _ = pair("gcc", 300_000)
    monkeypatch.delattr(elf_vtables, "read")
    assert diff(old, write("copy/libs.so", old)).findings() == []


def library(slot, binding="global", version=None):
    exports = (
        variable("_ZTV1C", 32, binding="weak", version=version),
        function("_ZN1C1fEv", version, binding=binding),
    )
    return so(*exports, vtables=(Vtable("_ZTV1C", {"_ZN1C1fEv": slot}),))


SEVERITIES = {
    "a class of the interface": (library(0), library(1), "export.changed breaking"),
    "inline code": (library(0, "weak"), library(1, "weak"), "export.changed warning"),
    "declared private": (
        library(0),
        library(1),
        "export.changed info",
        {"policy": {"private": ["_ZTV1C"]}},
    ),
    "accepted": (
        library(0),
        library(1),
        "export.changed accepted",
        accept("export.changed", subject="_ZTV1C"),
    ),
    "under another symbol version": (library(0, version="V1"), library(1, version="V2"), ""),
}


@rows(SEVERITIES)
def test_severities(row):
    verify(row, "export.changed", words=briefly)
