"""Ways in which reading or pairing could hide a change."""

import gzip
import io
import json
import sys
import tarfile

import msgpack
import pytest

import offscope
from offscope import snapshot
from offscope.parsers.limits import zstd
from tests.support.builders import SAMPLES, archive, coff_object, dll, tar_of, zip_of

POSIX = pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
LOADER = SAMPLES / "loader"
FG, G, NAMELESS = ((LOADER / name).read_bytes() for name in ("a-fg.so", "a-g.so", "nameless.so"))
LOG = (SAMPLES / "logs/2025.3-old-spir64.log").read_text()


def verdicts(result):
    return {f"{finding['rule']} {finding['severity']}" for finding in result.findings()}


def older(path, **changes):
    """The snapshot that a release which recorded less would have written."""
    document = json.loads(snapshot.dump(offscope.load(path))) | {"records": []}
    for file in document["files"]:
        file.pop("copy_of", None)
        file.pop("other_members", None)
    return json.dumps(document | changes)


@pytest.mark.parametrize(
    ("dropped", "content", "severity"),
    [
        ("libk.so", NAMELESS, "info"),
        ("libk.so", NAMELESS + b"\0", "breaking"),  # equal tables are no proof
        ("libother.so", NAMELESS, "breaking"),
        ("v2/libk.so.1", NAMELESS, "breaking"),
    ],
    ids=["a copy", "other bytes", "another name", "another folder"],
)
def test_a_second_name_has_equal_bytes_and_the_same_place(diff, write, dropped, content, severity):
    old, new = (
        write("old", {"libk.so.1": NAMELESS, dropped: content}),
        write("new", {"libk.so.1": NAMELESS}),
    )
    for baseline in (old, write("old.json", snapshot.dump(offscope.load(old)))):
        assert verdicts(diff(baseline, new)) == {f"file.removed {severity}"}


def test_an_older_snapshot_can_only_suggest_a_second_name(diff, write):
    old = write("old", {"libk.so.1": NAMELESS, "libk.so": NAMELESS})
    [finding] = diff(
        write("old.json", older(old)), write("new", {"libk.so.1": NAMELESS})
    ).findings()
    assert (finding["severity"], finding["evidence"]) == ("warning", "inferred")


def test_the_copy_that_has_the_soname_is_no_spare(diff, write):
    old = write("old", {"liba.so.1": FG, "liba.so.1.0": FG})
    assert verdicts(diff(old, write("new", {"liba.so.1.0": FG}))) == {"file.removed breaking"}


def test_a_library_that_became_a_link_to_a_text(diff, write):
    old = write("old.tar", tar_of({"liba.so.1": FG, "README": b"hi"}))
    result = diff(old, write("new.tar", tar_of({"liba.so.1": "README", "README": b"hi"})))
    assert (result.status, result.changes()[0]["detail"]) == (1, "now a link to README")


def test_a_link_that_was_the_only_way_to_a_name(diff, write):
    old = write("old.tar", tar_of({"a_dri.so": NAMELESS, "b_dri.so": "a_dri.so"}))
    assert diff(old, write("new.tar", tar_of({"a_dri.so": NAMELESS}))).status == 1


def test_a_link_through_a_linked_folder(inspect, run, write):
    members = {"usr/lib/liba.so.1.0": FG, "lib": "usr/lib", "opt/liba.so.1": "/lib/liba.so.1.0"}
    files = run("inspect", "--json", write("a.tar", tar_of(members))).json["files"]
    assert [file.get("links") for file in files] == [None, ["opt/liba.so.1"]]


def test_a_hard_link_is_a_file_as_on_disk(diff, write):
    buffer = io.BytesIO(tar_of({"a.so": NAMELESS}))
    with tarfile.open(fileobj=buffer, mode="a") as file:
        link = tarfile.TarInfo("b.so")
        link.type, link.linkname = tarfile.LNKTYPE, "a.so"
        file.addfile(link)
    folder = write("folder", {"a.so": NAMELESS, "b.so": NAMELESS})
    assert diff(write("a.tar", buffer.getvalue()), folder).findings() == []


@POSIX
def test_links_that_lead_outside_are_followed(diff, write):
    for side, content in (("old", FG), ("new", G)):
        store = write(f"store-{side}", {"liba.so.1.0": content})
        (store / "liba.so.1").symlink_to("liba.so.1.0")
        (store / "again").symlink_to(store)
        (write(side, {"README": ""}) / "lib").symlink_to(store)
    assert diff("old", "new").subjects("export.removed") == ["f"]


@POSIX
def test_a_link_to_a_library_that_is_not_there_is_a_gap(diff, write, tmp_path):
    (write("folder", {}) / "libk.so").symlink_to(tmp_path / "cache/libk.so")
    packed = write("a.tar", tar_of({"libk.so": "/cache/libk.so"}))
    assert (diff("folder", "folder").status, diff(packed, packed).status) == (2, 2)


def test_a_debian_package_may_link_to_another(diff, write):
    data = tar_of({"./usr/lib/libk.so": "/usr/lib/libk.so.1"})
    package = write("a.deb", archive({"debian-binary": b"2.0\n", "data.tar": data}))
    assert diff(package, package).status == 0


@pytest.mark.parametrize(
    "pack",
    [
        zip_of,
        tar_of,
        lambda files: zstd.compress(tar_of(files)),
        lambda files: gzip.compress(files["liba.so.1"]),
    ],
)
def test_what_is_packed_inside_is_known_by_content(diff, write, pack):
    old, new = (
        write(side, {"k.dat": pack({"liba.so.1": item})})
        for side, item in (("old", FG), ("new", G))
    )
    assert diff(old, new).subjects("export.removed") == ["f"]


@pytest.mark.parametrize("name", ["k.whl", "k.TAR.GZ", "k.conda", "k.deb"])
@pytest.mark.parametrize("content", [b"", b"<html>404</html>", gzip.compress(FG)[:40]], ids=len)
def test_what_is_only_named_like_a_package_is_a_gap(diff, write, name, content):
    folder = write("folder", {name: content})
    assert diff(folder, folder).status == 2


def test_an_archive_member_of_unknown_kind(diff, write):
    old, new = (
        write(f"{n}.a", archive({"f.obj": coff_object("f"), "lib.rmeta": n.encode()})) for n in "ab"
    )
    assert diff(old, new).subjects("file.changed") == ["lib.rmeta"]
    result = diff(write("old.json", older(old)), new)
    assert (result.findings(), "not code were not compared" in result.json["notes"][0]) == (
        [],
        True,
    )


@pytest.mark.parametrize(
    ("folder", "moved"),
    [("k-1.data/data/k", True), ("k-1.data/scripts/k", True), ("k-1.data/platlib/k", False)],
)
@pytest.mark.parametrize(
    ("name", "content"), [("liba.so.1", FG), ("table.txt", b"1")], ids=["binary", "text"]
)
def test_a_move_within_a_wheel(diff, write, folder, moved, name, content):
    old, new = (
        write(side, zip_of({f"{at}/{name}": content})) for side, at in (("a", folder), ("b", "k"))
    )
    assert ("file.changed" in diff(old, new).rules) == moved


def test_members_of_one_name_and_size_are_told_apart(diff, write):
    old, new = (write(name, zip_of({"k.dll": dll(name)})) for name in "fg")
    assert diff(old, new).subjects("export.removed") == ["f"]


def test_bytes_that_differ_are_never_no_change(run, write):
    old = write("old/k.dll", dll("f"))
    new = write("new/k.dll", dll("f").replace(b"\xc3", b"\xcc"))
    result = run("diff", old, new, "--fail-on", "info")
    assert (result.status, "no change" in result.out) == (0, False)
    assert "k.dll differs only in parts that are not compared" in result.out
    assert "no change found" in run("diff", old, old).out
    baseline = write("old.json", snapshot.dump(offscope.load(old)))
    assert "no change in what a snapshot records" in run("diff", baseline, new).out


def test_a_snapshot_that_knows_fewer_formats_keeps_its_gaps(diff, write):
    old = write("old", {"libk.so": b"text"})
    assert (
        diff(write("old.json", older(old, formats=["elf"])), write("new", {"libk.so": FG})).status
        == 2
    )


def test_a_format_that_a_snapshot_could_only_hash_is_a_note(diff, write):
    old = write("old.json", older(write("old", {"k.bin": b"text"}), formats=["elf"]))
    result = diff(old, write("new", {"k.bin": SAMPLES / "opencl/pocl7.poclbin"}))
    assert (result.status, "has only its hash" in result.json["notes"][0]) == (0, True)


@pytest.mark.parametrize(
    "notice",
    [
        "#9 6.375 [output clipped, log limit 200KiB/s reached]",
        "\x1b[33;1mJob's log exceeded limit of 4194304 bytes.\x1b[0;m",
        "The job exceeded the maximum log length, and has been terminated.",
    ],
)
def test_a_log_that_ci_cut_short(diff, write, notice):
    whole, cut = write("a/build.log", LOG), write("b/build.log", f"{LOG}{notice}\n")
    assert (diff(whole, cut).status, diff("a", "b").status) == (2, 2)


def log(version, split):
    return LOG.replace("2025.3.2", version).replace(
        '"-split=auto" ', f'"-split={split}" ' if split else ""
    )


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (("2025.3.2", "auto"), ("2025.3.2", None), [("auto", None)]),
        (("2026.1.0", None), ("2026.1.0", "none"), [("auto", None)]),
        (("2025.3.2", None), ("2026.1.0", "none"), []),
        (("2026.1.0", None), ("2026.1.0", None), []),
        (("2025.3.2", "auto"), ("2026.1.0", None), "unknown"),
        (("2026.1.0", None), ("2025.3.2", None), "unknown"),
    ],
)
def test_what_an_absent_split_means(diff, write, old, new, expected):
    result = diff(write("a.log", log(*old)), write("b.log", log(*new)))
    changes = [(change["old"], change["new"]) for change in result.changes("postlink.changed")]
    assert (changes, result.status) == (([], 2) if expected == "unknown" else (expected, 0))


def test_amdgpu_metadata_with_integer_keys(run, write):
    run("extract", SAMPLES / "hip/base.so", "-o", "images")
    content = next(write("images", {}).glob("*.hsaco")).read_bytes()
    # The new entry takes up as much room as the one that it replaces.
    entry = msgpack.packb(".uses_dynamic_stack") + msgpack.packb(False)
    patched = content.replace(entry, msgpack.packb(7) + msgpack.packb("x" * (len(entry) - 2)))
    [file] = run("inspect", "--json", write("k.hsaco", patched)).json["files"]
    assert (patched != content, file["gaps"], len(file["images"][0]["kernels"])) == (True, [], 4)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("sample", "comment"),
    [("cuda/kernels.ptx", "// A licence.\n" * 5000), ("properties/before.properties", "")],
    ids=["ptx", "properties"],
)
def test_text_as_people_save_it(diff, write, encoding, sample, comment):
    path = SAMPLES / sample
    saved = write(f"saved/{path.name}", (comment + path.read_text()).encode(encoding))
    result = diff(path, saved)
    assert (result.status, result.rules - {"image.code"}) == (0, set())
