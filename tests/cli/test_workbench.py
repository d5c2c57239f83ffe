"""From drivers that will not load to the list that mends them. Real linkers and loaders judge."""

import ctypes
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace

from offscope.answers.linking import forecast
from offscope.model import ArchiveMember, Import
from offscope.views.tui import watch
from tests.support import builders, records
from tests.support.tui_driver import synchronous, tui

ROOT = Path(__file__).parents[2]
DEMO, EXPORTS = ROOT / "offscope/demo/workbench", ROOT / "tests/samples/exports"
AUTO, MARKED, FIXED = (DEMO / name / "libtinycl.dll" for name in ("auto", "marked", "fixed"))
# What src/driver.c uses.
NEEDED = ["clReleaseContext", "tcl_alloc", "tcl_compile", "tcl_debug_level", "tcl_log"]
DEF = "EXPORTS\nclReleaseContext\ntcl_alloc\ntcl_compile\ntcl_debug_level DATA\ntcl_log\n"


def tool(*command, **options):
    if not shutil.which(command[0]):
        pytest.skip(f"needs {command[0]}")
    subprocess.run(list(map(str, command)), check=True, **options)


@pytest.mark.parametrize("consumer", [DEMO / "driver.obj", EXPORTS / "pe/consumers/driver.dll"])
def test_a_def_file(run, consumer):
    assert run("export-list", AUTO, "--consumer", consumer)[:2] == (0, DEF)
    # The new library lacks the names, so only its link inputs can say which is a variable.
    unsure = run("export-list", MARKED, "--consumer", consumer)
    assert (unsure.status, "DATA" in unsure.err) == (2, True)
    sure = run(
        "export-list", MARKED, "--consumer", consumer, "--link-input", DEMO / "marked-objects"
    )
    assert sure[:2] == (0, DEF)


def test_an_archive_as_a_consumer(run, write):
    archive = write(
        "drivers.a", builders.archive({"driver.obj": (DEMO / "driver.obj").read_bytes()})
    )
    assert run("export-list", AUTO, "--consumer", archive, "--format", "list").out.split() == NEEDED


def test_ordinals_are_kept_where_they_are_imported(run, write):
    library = write("libx.dll", builders.dll(("f", 3, None), ("g", 7, None), (None, 9, None)))
    user = write("user.dll", builders.dll(name="user.dll", imports={"libx.dll": ["f", 7]}))
    assert run("export-list", library, "--consumer", user).out == "EXPORTS\nf\ng @7\n"
    nameless = write("other.dll", builders.dll(name="other.dll", imports={"libx.dll": [9]}))
    result = run("export-list", library, "--consumer", user, nameless)
    assert (result.status, "#9" in result.err) == (2, True)


def test_keep(run):
    result = run("export-list", AUTO, "--keep", "clGet*IDs", "--keep", "tcl::*", "--format", "list")
    assert result.out.split()[1:] == ["clGetDeviceIDs", "clGetPlatformIDs"]
    assert "SpirvReader" in result.out
    assert run("export-list", AUTO, "--keep", "nothing*").status == 2


def test_a_gap_writes_no_list(run, write):
    cut = write("cut.obj", (DEMO / "driver.obj").read_bytes()[:300])
    result = run("export-list", AUTO, "--consumer", DEMO / "driver.obj", cut, "-o", "out.def")
    assert (result.status, Path("out.def").exists(), "cut.obj" in result.err) == (2, False, True)


@pytest.mark.skipif(sys.platform != "linux", reason="it loads an ELF library")
@pytest.mark.parametrize("linker", ["ld.bfd", "ld.lld"])
def test_a_version_script_links_and_loads(run, inspect, tmp_path, linker):
    for name in ("runtime.c", "driver.c"):
        tool("gcc", "-fPIC", "-c", EXPORTS / "src" / name)
    Path("compile.c").write_text("int tcl_compile(const char *options) { return 41; }")
    tool("gcc", "-fPIC", "-c", "compile.c")
    link = [linker, "-shared", "runtime.o", "compile.o", "-soname", f"libt-{linker}.so"]
    tool(*link, "-o", "all.so")
    assert run("export-list", "all.so", "--consumer", "driver.o", "-o", "t.map").status == 0
    tool(*link, "--version-script=t.map", "-o", library := tmp_path / f"libt-{linker}.so")
    tool(
        linker, "-shared", "driver.o", library, "-rpath", tmp_path, "-z", "defs", "-o", "driver.so"
    )
    assert ctypes.CDLL(tmp_path / "driver.so", os.RTLD_NOW).tcl_cpu_init_device_ops
    loaded = ctypes.CDLL(library)
    assert (loaded.tcl_compile(b""), hasattr(loaded, "tcl_hash")) == (41, False)
    assert sorted(export["name"] for export in inspect(library)["exports"]) == NEEDED
    assert run("diff", "--json", "t.map", library).rules == set()


def test_a_version_script_keeps_each_name_in_its_version(run):
    versions = EXPORTS / "elf/versions"
    [library] = (versions / "v2").iterdir()
    result = run("export-list", library, "--consumer", versions / "user-of-v2.so")
    imports = run("inspect", "--json", versions / "user-of-v2.so").json["files"][0]["imports"]
    for item in (item for item in imports if item.get("library") == library.name):
        assert re.search(rf"{item['version']} {{[^}}]*{item['name']};", result.out)
    assert result.out.count("local: *") == 1


def linked_with_the_def(run, linker):
    run("export-list", AUTO, "--consumer", DEMO / "driver.obj", "-o", "drivers.def")
    link = [linker, "-m", "i386pep", "--shared", "-e", "DllMainCRTStartup"]
    inputs = sorted((DEMO / "marked-objects").iterdir(), key=lambda path: path.suffix == ".a")
    tool(*link, "--exclude-all-symbols", *inputs, "drivers.def", "--out-implib", "t.dll.a", "-o", "libtinycl.dll")  # fmt: skip
    tool(*link, DEMO / "objects/entry.obj", DEMO / "driver.obj", "t.dll.a", "-o", "driver.dll")


@pytest.mark.parametrize("linker", ["x86_64-w64-mingw32-ld", "ld.lld"])
def test_a_def_file_links(run, linker):
    linked_with_the_def(run, linker)
    [driver] = run("check", "--json", "libtinycl.dll", "--consumer", "driver.dll").json["consumers"]
    assert (driver["resolved"], driver["missing"]) == (5, 0)


@pytest.mark.wine
@pytest.mark.parametrize("linker", ["x86_64-w64-mingw32-ld", "ld.lld"])
def test_what_a_def_file_links_runs(run, linker):
    linked_with_the_def(run, linker)
    Path("main.c").write_text(
        "#include <windows.h>\nstruct ops { const char *name; int (*run)(int); } ops;\nint main() {"
        '((void (*)(void *))GetProcAddress(LoadLibraryA("driver.dll"), "tcl_cpu_init_device_ops"))(&ops);'
        "ops.run(8); return ops.name[0] != 'c'; }"
    )
    tool("x86_64-w64-mingw32-gcc", "main.c", "-o", "main.exe")
    tool("wine", "main.exe", env=os.environ | {"WINEDEBUG": "-all"})
    assert Path("main.exe").exists()


@pytest.mark.parametrize(
    ("name", "text", "rules"),
    [
        ("a.def", DEF, set()),
        ("a.def", f"; ours\r\nLIBRARY tinycl\r\n{DEF}".encode("utf-16"), set()),
        ("a.def", DEF.replace(" DATA", ""), {"export.changed"}),
        ("a.def", "EXPORTS tcl_log @99", {"export.changed"}),
        ("a.def", 'EXPORTS\n"tcl_log" = inner\ntcl_gone ; why\n', {"export.removed"}),
        ("a.txt", "# ours\ntcl_log\n\ntcl_debug_level\n", set()),
        ("a.txt", "tcl_log\ntcl_hash\n", {"export.removed"}),
        ("a.map", "/* ours */ { global: tcl_hash; local: *; };", {"export.removed"}),
    ],
)
def test_a_list_stands_for_a_library(diff, write, name, text, rules):
    result = diff(write(name, text), FIXED)
    assert (result.rules - {"export.added"}, result.status) == (rules, int(bool(rules)))


@pytest.mark.parametrize(
    "text",
    ["{ global: tcl_*; local: *; };", "{ global: tcl_log;", "EXPORTS\nf NONAME", "EXPORTS\nf ="],
)
def test_a_list_that_cannot_be_read_is_a_gap(diff, write, text):
    assert diff(write("exports", text), FIXED).status == 2


def test_without_an_old_build_an_objects_needs_are_a_guess(run):
    check = ("check", "--json", MARKED, "--consumer", DEMO / "driver.obj")
    for extra, severity in (
        ((), "warning"),
        (("--link-input", DEMO / "marked-objects"), "breaking"),
    ):
        result = run(*check, *extra)
        assert [finding["severity"] for finding in result.findings()] == [severity]
        assert result.subjects() == NEEDED[1:]


def test_origins(run):
    [file] = run("inspect", "--json", AUTO, "--link-input", DEMO / "objects").json["files"]
    origins = {export["name"]: export["origin"] for export in file["exports"]}
    assert origins["tcl_log"] == "runtime.obj"
    assert list(origins.values()).count("libtoyllvm.a(toyllvm.obj)") == 9
    assert sum("leaked_from" in export for export in file["exports"]) == 9


@pytest.mark.parametrize(
    ("archive", "names", "leaked"),
    [
        ("libaux.a", ["crc_a", "other"], ["crc_a", "other"]),
        ("libparts.a", ["own_b", "own_c", "other"], []),
        ("objects.a", ["crc_a"], []),
        ("libx.a", ["crc_a"], []),
    ],
)
def test_what_comes_from_a_foreign_archive_has_leaked(run, write, archive, names, leaked):
    members = {"m.o": builders.coff_object(*names)}
    inputs = write(
        "in", {"a.obj": builders.coff_object("own_a"), archive: builders.archive(members)}
    )
    library = write("libx.dll", builders.dll("own_a", *names))
    result = run("check", "--json", library, "--link-input", inputs)
    assert result.subjects("export.leaked") == leaked
    assert not any("at least" in finding["message"] for finding in result.findings())


def test_without_link_inputs_a_leak_is_a_lower_bound(run):
    assert (
        run("check", "--json", AUTO).findings("export.leaked")[0]["message"].startswith("at least")
    )


@pytest.mark.parametrize("command", ["check", "inspect"])
def test_a_bad_link_input_is_a_gap(run, command):
    for path in ("absent", MARKED):
        result = run(command, AUTO, "--link-input", path)
        assert (result.status, Path(path).name in result.err) == (2, True)


def test_the_forecast_follows_the_link():
    members = (
        ArchiveMember("a.o", ("a", "a2"), ("b",)),
        ArchiveMember("b.o", ("b",), ("a",)),
        ArchiveMember("c.o", ("c", "c2"), ()),
    )
    archive = records.coff("a", "a2", "b", "c", "c2")
    main = records.coff("main", type="object", imports=(Import("a"), Import("printf")))
    assert forecast([main, replace(archive, members=members)]) == (6, 4)
    assert forecast([replace(archive, members=members)]) == (5, None)


def test_an_archive_that_nothing_pulls_in_fails_no_build(run, write):
    large = builders.archive({"m.o": builders.coff_object(*(f"f{n}" for n in range(66_000)))})
    result = run("check", write("in", {"a.obj": builders.coff_object("main"), "big.a": large}))
    assert result.status == 0
    assert "66,001 if every member is linked" in " ".join(result.out.split())


@pytest.mark.parametrize(
    ("exports", "imports", "model"),
    [
        (["cl_a", "pocl_b", "POcl_c"], ["_Znwy"], "marked"),
        (["cl_a", "_ZNSt6vectorIiSaIiEED2Ev"], ["_Znwy"], "auto-export"),
        (["cl_a", "pocl_b", "POcl_c"], ["f"], None),
    ],
)
def test_the_model_needs_evidence(inspect, write, exports, imports, model):
    library = builders.dll(*sorted(exports), imports={"libstdc++-6.dll": imports})
    assert inspect(write("a.dll", library)).get("export_model", {}).get("model") == model


@synchronous
async def test_the_tui_writes_the_same_list():
    options = {"consumers": (str(DEMO / "driver.obj"),), "link_inputs": (str(DEMO / "objects"),)}
    async with tui(AUTO, size=(120, 35), **options) as user:
        await user.press("U W")
        await user.answer("")  # The API is marked, so it need not be kept.
        await user.answer("drivers.def")
        assert Path("drivers.def").read_text() == DEF
        await user.press("U g")
        assert user.shows("by origin", "libtoyllvm.a", "runtime.obj")


@synchronous
async def test_the_tui_follows_a_rebuild(write, monkeypatch):
    monkeypatch.setattr(watch, "SECONDS", 1000)
    library = write("libtinycl.dll", AUTO)

    async def look_twice():
        for _ in range(2):
            user.app.main.loader.look_for_a_rebuild()
            await user.settle()

    async with tui(library) as user:
        await user.press("slash")
        await user.type("tcl_")
        await user.press("enter")
        await user.choose("tcl_log")
        assert user.shows("tcl_hash")
        library.write_bytes(FIXED.read_bytes()[:700])
        await look_twice()
        assert user.shows("tcl_hash")
        library.write_bytes(FIXED.read_bytes())
        await look_twice()
        assert (user.shows("tcl_hash"), user.shows("filter: tcl_")) == (False, True)
        assert "tcl_log" in user.cursor
