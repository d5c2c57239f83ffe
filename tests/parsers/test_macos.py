"""Mach-O. Answers: llvm-objdump, and how the samples were built."""

import re
import shutil
import subprocess
import zipfile

import pytest

import offscope
from tests.support.builders import SAMPLES, zip_of

HERE = SAMPLES / "macos"


def agrees_with_llvm(path):
    if not shutil.which("llvm-objdump"):
        pytest.skip("needs llvm-objdump")

    def dump(*flags):
        command = ["llvm-objdump", "--macho", "--arch=all", *flags, path]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    [file] = offscope.load(path).files
    trie = re.findall(
        r"^(?:0x\w+ +|\[re-export\] )_?(\S+)( \[weak_def)?", dump("--exports-trie"), re.M
    )
    if not trie:
        # llvm-objdump 14 does not find a trie that has a load command of its own.
        listed = subprocess.check_output(["llvm-nm", "-gUm", path], text=True)
        trie = [(name, weak) for weak, name in re.findall(r"\) (weak )?external _?(\S+)", listed)]
    assert {(e.name, e.binding == "weak") for e in file.exports} == {
        (n, bool(weak)) for n, weak in trie
    }
    assert {item.name for item in file.imports} == set(
        re.findall(r"\*UND\* _?(\S+)", dump("--syms"))
    )
    libraries = set(re.findall(r"^\t(\S+) \(compat", dump("--dylibs-used"), re.M))
    assert {*file.needed, file.facts.soname} - {None} == libraries
    paths = dict.fromkeys(re.findall(r"^ +path (\S+)", dump("--private-headers"), re.M))
    assert (file.facts.runpath or "", file.gaps) == (":".join(paths), ())


@pytest.mark.parametrize(
    "path", sorted([*HERE.glob("*.dylib"), *HERE.glob("*.bundle")]), ids=lambda p: p.name
)
def test_tables(path):
    agrees_with_llvm(path)


@pytest.mark.corpus
def test_a_real_library(corpus, tmp_path):
    with zipfile.ZipFile(corpus("mlx-metal-0.29.3-macos.whl")) as wheel:
        agrees_with_llvm(wheel.extract("mlx/lib/libmlx.dylib", tmp_path))


def test_facts(inspect):
    file = inspect(HERE / "universal.dylib")
    assert (file["facts"]["machine"], file["facts"]["lowest_system"]) == ("arm64, x86_64", "10.13")
    assert {e["name"]: e["kind"] for e in file["exports"] if "_Z" not in e["name"]} == {
        "count": "data", "f": "function", "g": "function",
    }  # fmt: skip
    for name in ("fg.o", "universal.a"):
        assert [export["name"] for export in inspect(HERE / name)["exports"]] == ["f", "g"]


def verdicts(result):
    return {f"{finding['rule']} {finding['severity']}" for finding in result.findings()}


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("fg.dylib", "f.dylib", {"export.removed breaking"}),
        ("fg.dylib", "fg-14.dylib", {"dependency.changed warning"}),
        ("universal.dylib", "universal-g-on-arm.dylib", {"export.changed breaking"}),
        ("universal.dylib", "fg.dylib", {"file.identity breaking", "dependency.changed warning"}),
        ("fg.dylib", "universal.dylib", {"file.identity info", "dependency.changed info"}),
    ],
)
def test_libraries(diff, old, new, expected):
    assert verdicts(diff(HERE / old, HERE / new)) == expected


def wheel(write, name, files, tag="cp39-abi3-macosx_11_0_arm64"):
    members = {f"k/{path}": (HERE / sample).read_bytes() for path, sample in files.items()}
    return write(name, zip_of(members | {"k-1.dist-info/WHEEL": f"Tag: {tag}\n"}))


GOOD = {"m.abi3.so": "user.bundle", "lib/libk.dylib": "fg.dylib"}


@pytest.mark.parametrize(
    ("files", "said"),
    [
        (
            GOOD | {"lib/libk.dylib": "f.dylib"},
            "Symbol not found: _g, expected in @rpath/libk.dylib",
        ),
        (GOOD | {"m.abi3.so": "user-no-rpath.bundle"}, "Library not loaded: @rpath/libk.dylib"),
        (
            {"m.abi3.so": "user.bundle", "libk.dylib": "fg.dylib"},
            "the build has it only as k/libk.dylib",
        ),
        (GOOD | {"lib/libk.dylib": "f-and-libg.dylib", "lib/libg.dylib": "g.dylib"}, None),
    ],
)
def test_loading(diff, write, files, said):
    result = diff(wheel(write, "old", GOOD), wheel(write, "new", files))
    assert result.status == int(bool(said))
    assert not said or said in result.changes("consumer.broken")[0]["detail"]


@pytest.mark.parametrize(
    ("library", "tag", "expected"),
    [
        ("fg.dylib", "macosx_11_0_arm64", set()),
        ("fg-14.dylib", "macosx_11_0_arm64", {"package.promise warning"}),
        ("universal.dylib", "macosx_10_13_universal2", set()),
        ("universal.dylib", "macosx_10_9_universal2", {"package.promise warning"}),
        ("fg.dylib", "macosx_11_0_universal2", {"package.promise breaking"}),
    ],
)
def test_the_tag(run, write, library, tag, expected):
    path = wheel(write, "k", {"libk.dylib": library}, f"py3-none-{tag}")
    assert verdicts(run("check", "--json", path)) == expected


def test_a_snapshot_from_before_mach_o_was_read(diff, write):
    gap = '{"part": "file", "reason": "unsupported", "detail": "a Mach-O file; offscope reads ELF and PE"}'
    file = f'{{"path": "fg.dylib", "format": "mach-o", "gaps": [{gap}]}}'
    old = f'{{"schema": "offscope.inspect/1", "single": true, "formats": ["mach-o"], "files": [{file}]}}'
    result = diff(write("old.json", old), HERE / "fg.dylib")
    assert (result.status, result.findings(), "Take a new snapshot" in result.err) == (2, [], True)
