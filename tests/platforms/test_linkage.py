"""Who would fail to load. The ELF outcomes are those that glibc 2.36 gave."""

import pytest

from tests.support import builders
from tests.support.builders import SAMPLES, dll

PE, ELF = SAMPLES / "exports/pe", SAMPLES / "exports/elf"
INTERNALS = ["tcl_alloc", "tcl_compile", "tcl_debug_level", "tcl_log"]
LOADS = {"v0": "v0 v1 v2 v3", "v1": "v1 v2", "v2": "v2 v3"}


@pytest.mark.parametrize("library", ["v0", "v1", "v2", "v3"])
@pytest.mark.parametrize("user", LOADS)
def test_versions_table(diff, run, user, library):
    consumer = ("--consumer", ELF / f"versions/user-of-{user}.so")
    old, new = (ELF / f"versions/{name}/libver.so.1" for name in (user, library))
    for result in (diff(old, new, *consumer), run("check", "--json", new, *consumer)):
        assert ("consumer.broken" not in result.rules) == (library in LOADS[user])


def test_the_libpocl_change(diff, run):
    arguments = [PE / "gnu-exclude-libs/libtinycl.dll", PE / "lld-dllexport/libtinycl.dll"]
    arguments += [
        "--consumer",
        PE / "consumers/driver.dll",
        "--consumer",
        PE / "consumers/client.dll",
    ]
    result = diff(*arguments)
    assert result.findings()[0]["rule"] == "consumer.broken"
    assert [(c["file"], c["subject"]) for c in result.changes("consumer.broken")] == [
        (str(PE / "consumers/driver.dll"), name) for name in INTERNALS
    ]
    used, unused = result.findings("export.removed")
    assert ([c["subject"] for c in used["changes"]], len(unused["changes"])) == (INTERNALS, 2)
    assert "Export the missing symbols, or build the module into" in run("diff", *arguments).out


@pytest.mark.parametrize(
    ("library", "consumer"),
    [
        ("pe/{}/libtinycl.dll", "pe/consumers/driver.dll"),
        ("elf/{}/libtinycl.so.1", "elf/consumers/driver.so"),
    ],
)
def test_unchanged_modules_in_a_directory(diff, run, write, library, consumer):
    variants = (
        ("gnu-exclude-libs", "lld-dllexport") if "pe/" in library else ("exclude-libs", "hidden")
    )
    root = SAMPLES / "exports"
    old, new = (
        write(
            v,
            {
                library.rpartition("/")[2]: root / library.format(v),
                "drivers/" + consumer.rpartition("/")[2]: root / consumer,
            },
        )
        for v in variants
    )
    assert diff(old, new).subjects("consumer.broken") == INTERNALS
    assert run("check", "--json", new).subjects("consumer.broken") == INTERNALS
    assert run("check", old).status == 0
    assert diff(new, new).findings() == []  # it was broken before


def test_a_copy_of_the_old_library_among_the_consumers_supplies_nothing(diff, write):
    old, new = (ELF / variant / "libtinycl.so.1" for variant in ("exclude-libs", "hidden"))
    folder = write("prefix", {"libtinycl.so.1": old, "driver.so": ELF / "consumers/driver.so"})
    assert diff(old, new, "--consumer", folder).subjects("consumer.broken") == INTERNALS


def test_ordinal_import(diff):
    old, new = (PE / f"def/lld-{v}/libtinycl.dll" for v in ("v1", "v2"))
    assert diff(old, new, "--consumer", PE / "consumers/client-ordinal.dll").subjects(
        "consumer.broken"
    ) == ["#12"]


@pytest.mark.parametrize("linker", ["lld", "gnu"])
def test_delay_import(diff, linker):
    old, new = (PE / variant / "libtinycl.dll" for variant in ("gnu-exclude-libs", "lld-dllexport"))
    result = diff(old, new, "--consumer", PE / f"consumers/client-delay-{linker}.dll")
    assert result.subjects("consumer.broken") == ["tcl_log"]
    assert "first call" in result.findings()[0]["message"]


def test_renamed_dll(diff):
    new = PE / "msvc-dllexport-internals/tinycl.dll"
    result = diff(
        PE / "gnu-exclude-libs/libtinycl.dll", new, "--consumer", PE / "consumers/driver.dll"
    )
    assert {c["detail"] for c in result.changes("consumer.broken")} == {
        "libtinycl.dll: The specified module could not be found (error 126); it is not in the new build"
    }


@pytest.mark.parametrize(
    ("files", "state"),
    [
        ({"a.dll": dll("f")}, "resolved"),
        ({"a.dll": dll("F")}, "missing"),
        ({"a.dll": dll("f", machine=builders.X86)}, "missing"),
        ({"a.dll": dll(("f", 1, "B.g")), "b.dll": dll("g")}, "resolved"),
        ({"a.dll": dll(("f", 1, "b.v2.#7")), "b.v2.dll": dll((None, 7, None))}, "resolved"),
        ({"a.dll": dll(("f", 1, "b.g")), "b.dll": dll("h")}, "missing"),
        ({"a.dll": dll(("f", 1, "a.f"))}, "missing"),
        ({"a.dll": dll(("f", 1, "kernel32.Sleep"))}, "unknown"),
        ({"other.dll": dll("f")}, "unknown"),
    ],
)
def test_windows_rules(run, write, files, state):
    user = write("user.dll", dll(imports={"A.DLL": ["f"]}))
    status = run("check", "--json", write("build", files), "--consumer", user).json["consumers"][0]
    assert status[state] == 1


def test_ordinal_that_now_holds_another_function(diff, write):
    user = write("user.dll", dll(imports={"libx.dll": [2]}))
    result = diff(
        write("a.dll", dll("b", "c")), write("b.dll", dll("a", "b", "c")), "--consumer", user
    )
    assert [c["detail"] for c in result.changes("consumer.broken")] == [
        "ordinal 2 was c and is now b"
    ]


@pytest.mark.parametrize("content", [None, b"text", {"README": "x"}])
def test_consumer_that_cannot_be_checked_is_a_gap(diff, write, content):
    library = write("a.dll", dll("f"))
    path = "absent.dll" if content is None else write("given", content)
    assert diff(library, library, "--consumer", path).status == 2
