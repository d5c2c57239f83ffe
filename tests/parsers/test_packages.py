"""Directories and packages: reading their members, and pairing them."""

import gzip
import os
import sys
import tarfile

import pytest

from offscope.parsers.limits import zstd
from tests.support.builders import SAMPLES, archive, dll, tar_of, zip_of

OLD, NEW = (
    (SAMPLES / f"exports/elf/{name}/libtinycl.so.1").read_bytes()
    for name in ("exclude-libs", "hidden")
)
POSIX = pytest.mark.skipif(sys.platform == "win32", reason="needs links and special files")
PACKERS = {
    "a.whl": zip_of,
    "a.tar": tar_of,
    "a.tar.gz": lambda files: tar_of(files, "w:gz"),
    "a.tar.bz2": lambda files: tar_of(files, "w:bz2"),
    "a.tar.xz": lambda files: tar_of(files, "w:xz"),
    "a.tar.zst": lambda files: zstd.compress(tar_of(files)),
    "a.conda": lambda files: zip_of(
        {"metadata.json": "{}", "pkg-a.tar.zst": zstd.compress(tar_of(files))}
    ),
    "a.deb": lambda files: archive(
        {
            "debian-binary": b"2.0\n",
            "data.tar.xz": tar_of({f"./{k}": v for k, v in files.items()}, "w:xz"),
        }
    ),
}


@pytest.mark.parametrize("name", PACKERS)
def test_package_against_a_directory(diff, write, name):
    package = write("no-suffix", PACKERS[name]({"lib/libtinycl.so.1": OLD, "README": b"hi"}))
    result = diff(package, write("new", {"lib/libtinycl.so.1": NEW, "README": "hi"}))
    assert (
        result.status,
        len(result.changes("export.removed")),
        result.changes("file.changed"),
    ) == (1, 6, [])


@pytest.mark.parametrize("share", [0.3, 0.6, 0.9])
@pytest.mark.parametrize("name", PACKERS)
def test_a_cut_package_forbids_claims(diff, write, name, share):
    whole = PACKERS[name]({f"lib{letter}.so": OLD + os.urandom(30_000) for letter in "abcd"})
    result = diff(write("whole", whole), write(name, whole[: int(share * len(whole))]))
    assert (result.status, result.findings()) == (2, [])
    assert name in result.err


def test_a_tar_cut_between_members(diff, write):
    whole = tar_of({"a.txt": b"a", "libb.so": OLD})
    result = diff(write("a.tar", whole), write("b.tar", whole[:1024]))
    assert (result.status, result.findings()) == (2, [])


@pytest.mark.parametrize("pack", [zip_of, tar_of])
@pytest.mark.parametrize("name", ["../x", "/tmp/offscope-x", "a/../../x"])
def test_a_name_that_leads_out(run, write, tmp_path, pack, name):
    result = run("inspect", write("in/p", pack({name: OLD})))
    assert (result.status, "leads out of the package" in result.err) == (2, True)
    assert [path.name for path in tmp_path.rglob("*")] == ["in", "p"]


def test_a_tar_bomb_is_refused_by_its_header(run, write):
    info = tarfile.TarInfo("huge.so")
    info.size = 1 << 40
    result = run(
        "inspect", "--json", write("a.tar.gz", gzip.compress(info.tobuf() + bytes(1 << 20)))
    )
    assert [gap["reason"] for gap in result.json["files"][0]["gaps"]] == ["limit"]


@pytest.mark.parametrize(
    "pack", [zip_of, PACKERS["a.tar.xz"], lambda files: gzip.compress(files["a.dll"])]
)
def test_the_size_limit_can_be_raised(run, write, pack):
    path = write("p", pack({"a.dll": dll("f") + bytes(3 << 20)}))
    refused = run("inspect", path, "--max-size", "1M")
    assert (refused.status, "--max-size" in refused.err) == (2, True)
    assert run("inspect", path, "--max-size", "4M").status == 0


def test_nesting_ends(run, write):
    content = zip_of({"a.txt": "a"})
    for _ in range(12):
        content = zip_of({"a.zip": content})
    assert "nested more than" in run("inspect", write("a.zip", content)).err


def test_a_chain_of_links_is_one_library(run, write):
    members = {
        "libx.so": "libx.so.2",
        "libx.so.2": "libx.so.2.1",
        "libx.so.2.1": OLD,
        "loop.so": "loop.so",
        "out.so": "../../etc/passwd",
    }
    result = run("inspect", "--json", write("a.tar", tar_of(members)))
    assert {f["path"]: (f["format"], f.get("links")) for f in result.json["files"]} == {
        "libx.so.2.1": ("elf", ["libx.so", "libx.so.2"]),
        "loop.so": ("link", None),
        "out.so": ("link", None),
    }


@POSIX
def test_links_and_special_files_in_a_directory(run, write):
    folder = write("d", {"libx.so.2.1": OLD})
    for link, target in {
        "libx.so.2": "libx.so.2.1",
        "libx.so": "libx.so.2",
        "up": "..",
        "self": ".",
        "loop": "loop",
        "out.so": write("outside.so", NEW),
    }.items():
        (folder / link).symlink_to(target)
    os.mkfifo(folder / "pipe.so")
    result = run("inspect", "--json", folder)
    assert (
        result.status,
        [(f["path"], f.get("links")) for f in result.json["files"] if f["exports"]],
    ) == (0, [("libx.so.2.1", ["libx.so", "libx.so.2"]), ("out.so", None)])


def test_an_unreadable_file_does_not_stop_the_rest(diff, write, monkeypatch):
    old, new = (
        write(side, {"liba.so": content, "libb.so": OLD})
        for side, content in (("old", OLD), ("new", NEW))
    )

    def refusing(path, *arguments):
        if str(path).endswith(os.path.join("new", "libb.so")):
            raise PermissionError(13, "Permission denied")
        return open(path, *arguments)

    monkeypatch.setattr(
        "offscope.parsers.disk.open", refusing, raising=False
    )  # root can read anything
    result = diff(old, new)
    assert (result.status, {c["file"] for c in result.changes()}) == (2, {"liba.so"})
    assert "libb.so: cannot be read: Permission denied" in result.err


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("p/_m.cpython-311-x86_64-linux-gnu.so", "p/_m.cpython-312-x86_64-linux-gnu.so", "tags"),
        ("p.libs/libk-21062cec.so", "p.libs/libk-0badf00d.so", "hashes"),
        ("p-1.0.data/data/lib/libk.so.1.0", "p-2.0.data/data/lib/libk.so.1.1", "version"),
        ("usr/lib/x86_64-linux-gnu/libk.so.1", "lib/libk.so.1", "SONAME"),
    ],
)
def test_pairing_says_why(diff, write, old, new, why):
    [pair] = diff(write("a.whl", zip_of({old: OLD})), write("b.whl", zip_of({new: OLD}))).json[
        "files"
    ]
    assert (pair["old"], pair["new"], why in pair["paired_by"]) == (old, new, True)


def test_linux_against_windows(diff, write):
    linux = write("a", dict.fromkeys(("libtinycl.so", "libtinycl.so.1", "libtinycl.so.1.0"), NEW))
    result = diff(
        linux, write("b", {"bin/tinycl.dll": SAMPLES / "exports/pe/lld-dllexport/libtinycl.dll"})
    )
    assert result.status == 0  # the other two are copies, which a wheel has in place of links


def test_files_that_come_and_go(diff, write):
    result = diff(
        write("a", {"libk.so": OLD, "a.txt": "1", "b.txt": "", "c.txt": ""}),
        write("b", {"a.txt": "2", "c.txt": "", "d.txt": ""}),
    )
    assert {(f["rule"], f["severity"], f["changes"][0]["subject"]) for f in result.findings()} == {
        ("file.removed", "breaking", "libk.so"),
        ("file.removed", "info", "b.txt"),
        ("file.changed", "info", "a.txt"),
        ("file.added", "info", "d.txt"),
    }


def test_a_change_common_to_many_members_is_said_once(diff, write):
    old, new = (
        write(side, {f"m{c}.dll": dll(*names) for c in "abc"})
        for side, names in (("a", "fg"), ("b", "f"))
    )
    [finding] = diff(old, new).findings()
    assert (finding["message"], len(finding["changes"])) == (
        "1 export removed that nothing in the build imports",
        3,
    )


@pytest.mark.parametrize(
    "content", [b"", b"text", SAMPLES / "odd/lfs-pointer.dll", b"\xcf\xfa\xed\xfe" + bytes(60)]
)
def test_a_member_that_ought_to_be_a_library(diff, write, content):
    result = diff(write("a", {"k.dll": dll("f")}), write("b", {"k.dll": content}))
    assert (result.status, result.findings()) == (2, [])
