"""Reading no more than the question needs: depths, positioned reads, and hashing only in doubt."""

import hashlib
import os
import re

import pytest

import offscope
from offscope import pipeline
from offscope.model import AS_DATA, Depth
from offscope.parsers import disk, window
from offscope.parsers.environment import recognition
from offscope.parsers.file_bytes import CHANGED, FileBytes
from offscope.parsers.inputs import reopened
from offscope.parsers.limits import Budget
from offscope.parsers.window import Unreadable, Window
from offscope.request import Options, Request, Source
from offscope.views.comparison import comparison
from tests.support import samples
from tests.support.builders import SAMPLES, dll, tar_of, zip_of

HEADERS = Options(find_policy=False, depth=Depth.DEVICE_HEADERS)
EVERYTHING = Options(find_policy=False)
PADDING = 4 << 20
HEADER_FIELDS = "location container unit model target devices compression stored_size".split()


def checked(path, options):
    return comparison(pipeline.run(Request(None, Source(str(path)), options)))


def read(path, options=EVERYTHING, **arguments):
    return pipeline.Reader(options, **arguments).read(str(path))


def large_dll(*names, last=b"\0"):
    """Its tables are followed by bytes that nothing refers to."""
    return dll(*names).ljust(PADDING, b"\0") + last


@pytest.fixture
def bytes_read(monkeypatch):
    """The size of each read from a large file."""
    sizes, real = [], FileBytes._read
    monkeypatch.setattr(
        FileBytes, "_read", lambda file, at, size: sizes.append(size) or real(file, at, size)
    )
    return sizes


def assert_headers_are_enough(path):
    shallow, deep = checked(path, HEADERS), checked(path, EVERYTHING)
    assert shallow.findings == deep.findings
    assert set(shallow.gaps) <= set(deep.gaps)
    assert {gap.part for gap in set(deep.gaps) - set(shallow.gaps)} <= {"images", "kernels"}


@pytest.mark.parametrize("path", samples.INPUTS, ids=samples.label)
def test_check_finds_the_same_from_headers(path):
    assert_headers_are_enough(path)


@pytest.mark.corpus
@pytest.mark.parametrize("path", samples.TRUTH["files"])
def test_check_finds_the_same_from_headers_in_real_libraries(corpus, path):
    assert_headers_are_enough(corpus(path))


@pytest.mark.parametrize(
    "folder", sorted({path.parent for path in samples.INPUTS}), ids=samples.label
)
def test_headers_say_what_the_images_say(folder):
    def listed(build):
        images = (image for file in build.files for image in file.images)
        return [image for image in images if AS_DATA not in image.location.split()]

    for shallow, deep in zip(listed(read(folder, HEADERS)), listed(read(folder)), strict=True):
        assert [getattr(shallow, name) for name in HEADER_FIELDS] == [
            getattr(deep, name) for name in HEADER_FIELDS
        ]
        assert shallow.format in (deep.format, "" if shallow.compression else None)
        assert shallow.size == deep.size or deep.format == "ptx"  # Its padding is still counted.


@pytest.mark.parametrize(
    "name", ["cuda/zstd.so", "cuda/base.so", "hip/ccob3-zstd.so", "sycl/compressed.so"]
)
def test_headers_take_no_unpacking_and_no_hashing(monkeypatch, name):
    unpacked, inflate = [], Budget.inflate
    monkeypatch.setattr(Budget, "inflate", lambda *given: unpacked.append(1) or inflate(*given))
    monkeypatch.delattr(Window, "sha256")
    build = read(SAMPLES / name, HEADERS)
    assert len(unpacked) == (name == "cuda/zstd.so")  # One cubin is asked for its toolkit.
    assert build.depth is Depth.DEVICE_HEADERS
    assert build.files[0].images


def test_sources_are_only_listed(write, monkeypatch):
    folder = write("k", {"k.h": "int f();", "k.py": "import k"})
    deep = read(folder)
    monkeypatch.delattr("offscope.parsers.walk.opened")
    shallow = read(folder, HEADERS)
    assert [(f.path, f.size, f.opaque) for f in shallow.files] == [
        ("k.h", 8, True),
        ("k.py", 8, True),
    ]
    assert shallow.size == deep.size


def test_link_tables_alone():
    [file] = read(SAMPLES / "cuda/base.so", Options(depth=Depth.LINK_TABLES)).files
    assert (file.images, file.exports) == ((), read(SAMPLES / "cuda/base.so").files[0].exports)


@pytest.mark.parametrize(
    ("policy", "has_old", "depth"),
    [
        ("", False, Depth.DEVICE_HEADERS),
        ('require = [{ exports = ["f"] }]', False, Depth.DEVICE_HEADERS),
        ('require = [{ gpus = ["sm_75"] }]', False, Depth.KERNELS),
        ('require = [{ targets = ["sm_75"] }]', False, Depth.KERNELS),
        ("", True, Depth.CODE),
    ],
)
def test_a_request_is_read_as_deep_as_it_needs(write, policy, has_old, depth):
    library, builds = Source(str(SAMPLES / "cuda/base.so")), {}
    options = HEADERS._replace(policy=str(write("policy.toml", policy)))
    pipeline.run(Request(library if has_old else None, library, options), builds=builds)
    assert builds[library.path].depth is depth


def test_a_shallow_build_is_read_again_for_a_deeper_question():
    builds = {}
    read(SAMPLES / "cuda/base.so", HEADERS, builds=builds)
    assert read(SAMPLES / "cuda/base.so", builds=builds).files[0].images[0].sha256


@pytest.mark.parametrize(
    "folder", sorted({path.parent for path in samples.INPUTS}), ids=samples.label
)
def test_positioned_reads_give_what_whole_ones_give(monkeypatch, folder):
    whole = read(folder)
    monkeypatch.setattr(disk, "READ_WHOLE", 0)
    monkeypatch.setattr("offscope.parsers.file_bytes._BLOCK", 100)
    monkeypatch.setattr(window, "_CHUNK", 1000)
    assert read(folder) == whole


def test_a_match_across_two_chunks_is_found_once(monkeypatch):
    monkeypatch.setattr(window, "_CHUNK", 5)
    text, pattern = b"aaaaaaa.aaa..aaaaaaaaa.aa", re.compile(b"aaa")
    assert list(Window(text).matches(pattern, 3)) == [m.start() for m in pattern.finditer(text)]


def test_files_of_different_sizes_are_not_hashed(diff, write, bytes_read):
    result = diff(write("a.dll", large_dll("f")), write("b.dll", large_dll("f", last=b"12")))
    assert "differs only in parts" in result.json["notes"][0]
    assert sum(bytes_read) < PADDING / 10


@pytest.mark.parametrize("pack", [dict, zip_of], ids=["folder", "zip"])
@pytest.mark.parametrize(("last", "notes"), [(b"\0", 0), (b"\1", 1)])
def test_files_of_one_size_are_told_apart_by_their_bytes(diff, write, pack, last, notes):
    old = write("old", {"k.dll": large_dll("f")})
    new = write("new", pack({"k.dll": large_dll("f", last=last)}))
    assert len(diff(old, new).json.get("notes", [])) == notes


def test_copies_in_a_build_are_found_without_hashing_the_rest(write, bytes_read):
    contents = {"a.dll": b"1", "b.dll": b"1", "c.dll": b"2", "d.dll": bytes(10 * PADDING)}
    folder = write("k", {name: large_dll("f", last=last) for name, last in contents.items()})
    build = read(folder, HEADERS, hash_all=False)
    assert [file.copy_of for file in build.files] == [None, "a.dll", None, None]
    assert sum(bytes_read) < 4 * PADDING


@pytest.mark.parametrize(("last", "notes"), [(b"\0", 0), (b"\1", 1)])
def test_a_loaded_build_outlives_its_file(write, last, notes):
    old = offscope.load(write("k.dll", large_dll("f")))
    new = offscope.load(write("k.dll", large_dll("f", last=last)))
    os.remove("k.dll")
    assert len(offscope.compare(old, new).notes) == notes


@pytest.mark.parametrize("name", ["k.dll", "k.tar", "folder"])
def test_a_file_that_shrinks_while_it_is_parsed_is_a_gap(write, monkeypatch, name):
    content = large_dll("f")
    packed = {"k.dll": content, "k.tar": tar_of({"k.dll": content}), "folder": {"k.dll": content}}
    path, real = write(name, packed[name]), FileBytes._read

    def then_shrinking(file, start, size):
        found = real(file, start, size)
        os.truncate(path / "k.dll" if path.is_dir() else path, 100)
        return found

    monkeypatch.setattr(FileBytes, "_read", then_shrinking)
    monkeypatch.setattr(recognition, "may_be_image", lambda path: False)  # It looks at a tar first.
    [file] = read(path).files
    assert ([gap.detail for gap in file.gaps], file.exports) == ([CHANGED], ())


def test_a_file_that_changes_before_it_is_hashed_is_a_gap(write):
    old, new = write("a.dll", large_dll("f")), write("b.dll", large_dll("f"))
    reader = pipeline.Reader(hash_all=False)
    builds = reader.read(str(old)), reader.read(str(new))
    os.truncate(old, 100)
    assert reader.comparable(*builds)[0].files[0].gaps[0].detail == CHANGED


@pytest.mark.parametrize("pack", [dict, zip_of, tar_of], ids=["folder", "zip", "tar"])
def test_a_binary_can_be_opened_again(write, bytes_read, pack):
    content = large_dll("f", last=b"end")
    path = write("k", pack({"bin/k.dll": content, "other/x.dll": dll("g")}))
    file = read(path, HEADERS, hash_all=False).files[0]
    with reopened(str(path), file) as data:
        assert data.peek(3, PADDING) == b"end"
        assert pack is tar_of or sum(bytes_read) < PADDING / 10
        assert data.sha256() == hashlib.sha256(content).hexdigest()


def test_a_binary_that_has_changed_is_not_opened_again(write):
    path = write("k.dll", large_dll("f"))
    [file] = read(path, hash_all=False).files
    with pytest.raises(Unreadable), reopened(str(path), file):
        write("k.dll", large_dll("f", last=b"longer"))
    with reopened(str(path), file) as data:
        assert data is None
