"""The grammars of .def files, version scripts and plain lists, against the linkers themselves."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from offscope.model import Export, Import
from tests.support import records

NAMES = ["f", "g", "h", "global", "extern", "a#b", "f.part.0", "?m@@YAXXZ"]
SCRIPTS = {
    "V1 { f; g; };": "f@V1 g@V1",
    "{ global: f; local: *; };": "f",
    "V1 { };\nV2 { global: f; } V1;": "f@V2",
    "V1 { local: *; };": "",
    'V1 { global: f; "a#b"; g;\n local: *; };': "a#b@V1 f@V1 g@V1",
    'V1 { global: f; extern "C" { g; h }; local: *; };': "f@V1 g@V1 h@V1",
    'V1 { global: f; local: extern "C++" { std::*; }; _*; *; };': "f@V1",
    f"/* {'licence ' * 2000} */ V_1.0 {{ # g;\n f /* h; */ ; }};": "f@V_1.0",
    "V1 { global: global; f.part.0; local: *; };": "f.part.0@V1 global@V1",
    "V1 {\r\n global :\r\n  f;\r\n};\r\n": "f@V1",
    "VERSION { f; };": "f@VERSION",
}
DEFS = {
    "LIBRARY k.dll\nEXPORTS\nf\n; g\nh DATA\n": "f h",
    'LIBRARY "k.dll" BASE=268435456\nVERSION 1.2\nHEAPSIZE 4096,4096\nEXPORTS f g\n': "f g",
    "EXPORTS\nf @1\ng @2 NONAME\nh @ 3 PRIVATE\n": "#2 f h",
    'EXPORTS\nalias = f\n"a#b"\n?m@@YAXXZ\n': "?m@@YAXXZ a#b alias",
    "EXPORTS\nf\n  @7\n  NONAME\nsleep = kernel32.Sleep\n": "#7 sleep",
}
# Not every linker takes these.
DIALECTS = {
    "; Saved on an old Mac\rEXPORTS\rf ; the first\rg\r": "f g",
    "EXPORTS\nf\nSTACKSIZE 65536\nEXPORTS\ng\n": "f g",
    "EXPORTS\nf @1 RESIDENTNAME\ng EXPORTAS h\nk,DATA\nm @0x10 NONAME\n": "#16 f h k",
    "EXPORTS\nf == g\n@fast@8\n_std@4 data\n": "@fast@8 _std@4 g",
    "DESCRIPTION 'a; b'\nSECTIONS\n.shared READ WRITE SHARED\nIMPORTS\na = b.c\nEXPORTS\nf\n": "f",
    "LIBRARY\nEXPORTS\nf\nDATA PRELOAD MOVEABLE\n\x1a": "f",
    '"V1" { f; };\n"V2" { g; } "V1";': "f@V1 g@V2",
    "VERSION { V1 { global: f; }; }": "f@V1",
    'V-1 { local: *; global: extern "C" { extern "C" { f }; }; extern; };': "extern@V-1 f@V-1",
    '# ours\nf@V1\ng@@V2 # why\nh@8\n?m@@YAXXZ\n"a b"\n': "?m@@YAXXZ a b f@V1 g@V2 h@8",
}
CONFLICT = "<<<<<<< HEAD\ng\n=======\nh\n>>>>>>> other\n"
FAULTS = [
    ("a.def", f"EXPORTS\nf\n{CONFLICT}", "line 3 has a merge conflict"),
    ("a.def", f"{CONFLICT}EXPORTS\nf\n", "line 1 has a merge conflict"),
    ("a.map", f"V1 {{ f;\n{CONFLICT} }};", "line 2 has a merge conflict"),
    ("a.txt", f"f\n{CONFLICT}", "line 2 has a merge conflict"),
    ("a.def", "EXPORTS\nf\nVERSION\ng\n", "line 4 has `g`"),
    ("a.def", "EXPORTS\n#ifdef X\nf\n#endif\n", "line 2 has `#ifdef`"),
    ("a.def", "EXPORTS\nf\n// why\n", "line 3 has `//`"),
    ("a.def", "EXPORTS\nf @65536\n", "line 2 has `@65536`"),
    ("a.def", "EXPORTS\nf @" + "9" * 5000, "line 2 has `@999"),
    ("a.def", "EXPORTS\nf\ndata\n", "line 3 has `data`"),
    ("a.def", 'EXPORTS\n"f\ng\n', 'line 2 has `"`'),
    ("a.def", "LIBRARY k\nf\nEXPORTS\ng\n", "line 2 has `f`"),
    ("a.def", "EXPORTS\nf\n NONAME\ng\n", "line 3 has NONAME without an ordinal"),
    ("a.def", "EXPORTS\nf =", "ends at line 2"),
    ("a.map", "V1 { f;\ng h; };", "line 2 has `h` where `;`"),
    ("a.map", "V1 { f; };\nV2 { g;\n", "ends at line 2"),
    ("a.map", "V1 { f; };\n" + "/* " * 100_000, "comment that starts at line 2"),
    ("a.map", "{ f; };\nV1 { g; };", "line 2 starts another node"),
    ("a.map", "V1 {\nf*; };", "line 2 has the pattern `f*`"),
    ("a.map", 'V1 { extern "C++" {\n"k::f()"; }; };', "line 2 has the C++ name"),
    ("a.exp", "_f\n_g*\n", "line 2 has the pattern `_g*`"),
    ("a.txt", "f\ng\nT h\n", "line 3 has `T h`"),
]


def keys(file):
    return sorted(Export(e.get("name"), e.get("version"), ordinal=e.get("ordinal")).key for e in file["exports"])  # fmt: skip


def tool(*command):
    if sys.platform != "linux" or not shutil.which(command[0]):
        pytest.skip(f"it needs {command[0]}, on Linux")
    subprocess.run(command, check=True, capture_output=True)


def assemble(assembler, names=NAMES):
    Path("k.s").write_text("".join(f'.globl "{name}"\n"{name}": .byte 0\n' for name in names))
    tool(assembler, "k.s", "-o", "k.o")


@pytest.mark.parametrize("linker", ["ld.bfd", "ld.lld"])
@pytest.mark.parametrize("text", SCRIPTS, ids=range(len(SCRIPTS)))
def test_a_script_lists_what_the_linker_exports(inspect, write, text, linker):
    assert keys(inspect(write("exports", text))) == SCRIPTS[text].split()
    assemble("as", NAMES[:-1])  # In ELF, `@@` starts a version.
    tool(linker, "-shared", "k.o", "--version-script=exports", "-o", "k.so")
    linked = [key for key in keys(inspect("k.so")) if re.search(r"@V", key) or "*; }" in text]
    assert linked == SCRIPTS[text].split()


@pytest.mark.parametrize("linker", ["x86_64-w64-mingw32-ld", "ld.lld"])
@pytest.mark.parametrize("text", DEFS, ids=range(len(DEFS)))
def test_a_def_file_lists_what_the_linker_exports(inspect, write, text, linker):
    assert keys(inspect(write("k.def", text))) == DEFS[text].split()
    assemble("x86_64-w64-mingw32-as")
    tool(linker, "-m", "i386pep", "--shared", "-e", "f", "k.o", "k.def", "-o", "k.dll")
    assert keys(inspect("k.dll")) == DEFS[text].split()


@pytest.mark.parametrize("text", DIALECTS, ids=range(len(DIALECTS)))
def test_dialects(inspect, write, text):
    assert " ".join(keys(inspect(write("exports", text)))) == DIALECTS[text]


@pytest.mark.parametrize(("name", "text", "said"), FAULTS, ids=[row[2] for row in FAULTS])
def test_what_is_not_understood_is_a_gap_with_its_line(run, write, name, text, said):
    result = run("diff", write(name, text), name)
    assert (result.status, said in result.err) == (2, True)


@pytest.mark.parametrize("text", ['{"a": 1}\n', "{}\n", "hello\n", "two words\n", "\n" * 200_000], ids=len)  # fmt: skip
def test_other_text_is_no_list(inspect, write, text):
    assert inspect(write("notes", text))["format"] == "unknown"


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("f\ng\n", "export-list"),
        ("_ZTI1A\n_ZTS1A\n_Z1fv\n", "export-list"),
        ("V1 { f; };", "version-script"),
        ("_ZTS6Kernel\n_Z1fv\n", "post-link-symbols"),
        ("_Z19__sycl_kernel_scalePf\n", "post-link-symbols"),
    ],
)
def test_only_kernel_names_make_a_sym_file_sycl(inspect, write, text, kind):
    assert inspect(write("k.sym", text))["format"] == kind


@pytest.mark.parametrize("output", ["k.def", "k.map", "k.txt", "exports"])
@pytest.mark.parametrize("form", ["def", "version-script", "list"])
def test_diff_reads_whatever_export_list_writes(run, diff, write, form, output):
    odd = ["EXPORTS", "NAME", "STUB", "data", "local", "größe", "a b", "3d", "k*", "_s@4", "#e"]
    library = write("k.json", records.saved(records.so(*NAMES, *odd)))
    assert run("export-list", library, "--keep", "*", "--format", form, "-o", output).status == 0
    result = diff(output, library)
    assert (result.status, result.rules - {"file.identity"}) == (0, set())


@pytest.mark.parametrize(
    ("text", "missing"),
    [("f\n", []), ("f\ng\nmalloc\n", ["g", "malloc"]), ("V1 { f; };", []), ("f@V2\n", ["f@V2"])],
)
def test_a_list_as_a_consumer_can_fail_an_elf_library(run, write, text, missing):
    file = records.so(
        Export("f", "V1"), versions=("V1",), needed=("libother.so",), imports=(Import("x"),)
    )
    library = write("k.json", records.saved([file]))
    result = run("check", "--json", library, "--consumer", write("needs.txt", text))
    assert (result.status, result.subjects("consumer.broken")) == (int(bool(missing)), missing)


def test_a_list_for_mach_o_links(run, diff, inspect):
    Path("k.c").write_text("void f(void) {} void g(void) {} void _h(void) {}")
    tool("clang-14", "--target=arm64-apple-macos11", "-c", "k.c")
    link = "ld64.lld-14 -dylib -arch arm64 -platform_version macos 11 11 k.o".split()
    tool(*link, "-o", "all.dylib")
    run("export-list", "all.dylib", "--keep", "f", "--keep", "_h", "-o", "k.exp")
    tool(*link, "-exported_symbols_list", "k.exp", "-o", "k.dylib")
    assert keys(inspect("k.dylib")) == ["_h", "f"]
    assert diff("k.exp", "k.dylib").rules | diff("k.dylib", "k.exp").rules <= {"file.identity"}
    assert run("check", "k.dylib", "--consumer", "k.exp").status == 0
