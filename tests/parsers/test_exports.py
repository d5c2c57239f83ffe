"""Reading export tables, and what changed in them. Answers: the READMEs in samples/."""

import pefile
import pytest
from elftools.elf.elffile import ELFFile

from tests.support import builders, samples
from tests.support.builders import SAMPLES, dll

PE, ELF, ODD = SAMPLES / "exports/pe", SAMPLES / "exports/elf", SAMPLES / "odd"
API = "clBuildProgram clCreateContext clGetDeviceIDs clGetExtensionFunctionAddress clGetPlatformIDs clIcdGetPlatformIDsKHR clReleaseContext".split()


def tinycl(variant):
    return PE / variant / "libtinycl.dll"


@pytest.mark.parametrize("path", samples.SAMPLE_TRUTH["files"])
def test_table_equals_llvm_and_binutils(inspect, path):
    samples.check_exports(inspect(SAMPLES / "exports" / path), samples.SAMPLE_TRUTH["files"][path])


@pytest.mark.parametrize("name", samples.SAMPLE_TRUTH["pairs"])
def test_pair_equals_set_difference(diff, name):
    truth = samples.SAMPLE_TRUTH["pairs"][name]
    samples.check_pair(diff(*(SAMPLES / "exports" / truth[side] for side in ("old", "new"))), truth)


@pytest.mark.parametrize(
    "path",
    [
        PE / "consumers/driver.dll",
        PE / "consumers/client-ordinal.dll",
        PE / "consumers/client-delay-lld.dll",
    ],
    ids=samples.label,
)
def test_pe_imports_equal_pefile(inspect, path):
    pe = pefile.PE(data=path.read_bytes())
    tables = [
        *getattr(pe, "DIRECTORY_ENTRY_IMPORT", ()),
        *getattr(pe, "DIRECTORY_ENTRY_DELAY_IMPORT", ()),
    ]
    expected = {
        (t.dll.decode(), i.name.decode() if i.name else i.ordinal)
        for t in tables
        for i in t.imports
    }
    assert expected
    assert {
        (i["library"], i.get("name") or i["ordinal"]) for i in inspect(path)["imports"]
    } == expected


def test_elf_imports_and_sections_equal_pyelftools(inspect):
    with (path := SAMPLES / "sycl/base.so").open("rb") as stream:
        elf = ELFFile(stream)
        sections = [(s.name, s["sh_size"]) for s in elf.iter_sections()][1:]
        imports = {
            s.name
            for s in elf.get_section_by_name(".dynsym").iter_symbols()
            if s["st_shndx"] == "SHN_UNDEF"
        }
    file = inspect(path)
    assert [(s["name"], s["size"]) for s in file["sections"]] == sections
    assert {item["name"] for item in file["imports"]} == imports - {""}


def test_builder_agrees_with_pefile():
    pe = pefile.PE(data=dll(("f", 5, None), (None, 7, "other.#1"), imports={"k.dll": ["g", 3]}))
    assert [(s.name, s.ordinal, s.forwarder) for s in pe.DIRECTORY_ENTRY_EXPORT.symbols] == [
        (b"f", 5, None),
        (None, 7, b"other.#1"),
    ]
    assert [i.name or i.ordinal for i in pe.DIRECTORY_ENTRY_IMPORT[0].imports] == [b"g", 3]


def test_delay_imports_that_gnu_ld_does_not_list(inspect):
    imports = inspect(PE / "consumers/client-delay-gnu.dll")["imports"]
    assert {i["name"] for i in imports if i.get("delay")} == {
        "clBuildProgram",
        "clGetPlatformIDs",
        "tcl_log",
    }


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("no-section-headers.so", ["odd_close", "odd_hook", "odd_open", "odd_table"]),
        ("many-sections.o.xz", ["odd_first", "odd_last"]),
        ("name-bytes.so", ["[bold]name[/bold]", "caf\\xe8", "caf\\xe9", "größe", "plain"]),
        ("version-marker-old.so", ["odd_close@ODD_1", "odd_open@ODD_1"]),
        (
            "name-characters.dll",
            [
                "a_first",
                "b.part.0",
                "c/pkg.(*T).Run",
                "d%List$i%",
                "e<lambda_1>",
                "f with space",
                "gö",
                "z_last",
            ],
        ),
        ("exports-9000.dll", [f"n{n:04}" for n in range(9000)]),
        ("thin.a", ["thin_one", "thin_two", "thin_value"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_odd_tables(inspect, name, expected):
    file = inspect(ODD / name)
    assert (list(map(samples.key, file["exports"])), file["gaps"]) == (expected, [])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("ordinal-base-100.dll", {"zeta": 100, "alpha": 103, "#104": 104, "mid": 110}),
        ("two-names-one-ordinal.dll", {"odd_open": 1, "odd_open_v1": 1, "odd_close": 2}),
    ],
)
def test_odd_ordinals(inspect, name, expected):
    assert {samples.key(e): e["ordinal"] for e in inspect(ODD / name)["exports"]} == expected


def test_no_section_headers(inspect, diff):
    file = inspect(ODD / "no-section-headers.so")
    assert (file["facts"]["soname"], file["sections"], file["imports"]) == (
        "libodd.so.1",
        [],
        [{"name": "host_log"}],
    )
    assert diff(ODD / "no-section-headers.so", ODD / "data-size-old.so").findings() == []


def test_many_sections(inspect):
    assert len(inspect(ODD / "many-sections.o.xz")["sections"]) == 66_007  # and the null one


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("debug-only.so.debug", "separate debug file"),
        ("lfs-pointer.dll", "git lfs pull"),
        ("linker-script.so", "libodd.so.1, libodd-extra.so.1"),
    ],
)
def test_stand_ins_are_named(diff, name, said):
    for other in (ODD / name, ODD / "data-size-old.so"):
        result = diff(other, ODD / name)
        assert (result.status, result.findings()) == (2, [])
        assert said in result.err


def test_stand_in_where_a_library_was(diff, write):
    old, new = (
        write("old", {"libodd.so": ODD / "data-size-old.so"}),
        write("new", {"libodd.so": ODD / "linker-script.so"}),
    )
    assert diff(old, new).status == 2
    assert diff(new, new).status == 0  # as in any -dev package


def test_thin_archive_without_its_members(run, write):
    result = run("inspect", write("thin.a", ODD / "thin.a"))
    assert result.status == 2
    assert "thin archive" in result.err


def test_data_size(diff):
    grown = diff(ODD / "data-size-old.so", ODD / "data-size-new.so")
    assert [(c["subject"], c["old"], c["new"]) for c in grown.changes()] == [("odd_table", 16, 24)]
    assert grown.status == 0
    assert diff(ODD / "data-size-new.so", ODD / "data-size-old.so").status == 1


def test_unused_version_node_is_information(diff):
    result = diff(
        ODD / "version-marker-old.so", ODD / "version-marker-new.so", "--fail-on", "warning"
    )
    assert (result.status, result.subjects()) == (0, ["ODD_PRIVATE"])


@pytest.mark.parametrize(("variant", "linker"), [("gnu-auto", "GNU ld"), ("lld-auto", "lld")])
def test_linker(inspect, variant, linker):
    assert inspect(tinycl(variant))["facts"]["linker"] == linker


@pytest.mark.parametrize(
    ("variant", "model"),
    [
        ("gnu-exclude-libs", "auto-export"),
        ("lld-auto", "auto-export"),
        ("lld-dllexport", "marked"),
        ("def/gnu-v1", "explicit ordinals"),
    ],
)
def test_export_model_is_labelled(inspect, variant, model):
    found = inspect(tinycl(variant))["export_model"]
    assert (found["model"], found["evidence"]) == (model, "inferred")


def test_groups(inspect):
    assert inspect(tinycl("gnu-auto"))["export_groups"] == {
        "llvm::": 8,
        "cl*": 7,
        "tcl_*": 5,
        "clang::": 1,
        "tcl::": 1,
    }


def test_the_libpocl_change(diff):
    result = diff(tinycl("gnu-exclude-libs"), tinycl("lld-dllexport"))
    assert (
        len(result.changes("export.removed")),
        len(result.changes("export.ordinals-shifted")),
    ) == (6, 7)
    assert {(c["old"], c["new"]) for c in result.changes("export.model")} == {
        ("GNU ld", "lld"),
        ("auto-export", "marked"),
    }


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (tinycl("gnu-exclude-libs"), tinycl("lld-auto")),
        (ELF / "exclude-libs/libtinycl.so.1", ELF / "default/libtinycl.so.1"),
    ],
)
def test_leak(diff, run, old, new):
    result = diff(old, new)
    assert (
        result.status,
        len(result.changes("export.leaked")),
        result.changes("export.added"),
    ) == (0, 9, [])
    assert len(run("check", "--json", new).changes("export.leaked")) == 9
    assert run("check", "--json", old).findings() == []


@pytest.mark.parametrize(
    ("library", "name"),
    [
        ("libpocl.dll", "_Z16populateModulePMPN4llvm6ModuleE"),  # only a parameter
        ("libpocl.dll", "_ZN4pocl3runERN4llvm6ModuleE"),
        ("libpocl.dll", "_ZNSt6vectorIiSaIiEE9push_backERKi"),  # any user of the header has it
        ("libmkl.dll", "_ZSt3absN6oneapi3mkl4fp16E"),  # its own overload of std::abs
        ("libpocl.dll", "pocl_llvm_build"),
        ("libLLVM-22.dll", "_ZN4llvm6Module4dumpEv"),
        ("libstdc++-6.dll", "_ZNSt9exceptionD2Ev"),
    ],
)
def test_no_leak(run, write, library, name):
    assert run("check", "--json", write(library, dll(name, name=library))).findings() == []


def test_leak_in_msvc_names(run, write):
    result = run(
        "check",
        "--json",
        write("a.dll", dll("?dump@Module@llvm@@QEBAXXZ", "?f@@YAXPEAVModule@llvm@@@Z")),
    )
    assert result.subjects("export.leaked") == ["?dump@Module@llvm@@QEBAXXZ"]


def test_fixed_ordinals_and_forwarders(diff):
    result = diff(tinycl("def/lld-v1"), tinycl("def/lld-v2"))
    assert (result.subjects("export.removed"), result.subjects("export.added")) == (
        ["#12", "tcl_hash"],
        ["#11", "#14"],
    )
    assert {(c["subject"], c["old"], c["new"]) for c in result.changes("export.changed")} == {
        ("clGetPlatformIDs", 5, 6),
        ("clGetDeviceIDs", 6, 5),
        ("clCreateContext", None, "other.clCreateContext"),
        ("tcl_sleep", "kernel32.Sleep", "kernelbase.Sleep"),
    }


def test_dll_against_elf_compares_bare_names(diff):
    result = diff(ELF / "hidden/libtinycl.so.1", tinycl("lld-dllexport"))
    assert (result.status, result.changes(*samples.PRESENCE)) == (0, [])


def test_identity(diff, write):
    old = write("a.dll", dll("f", name="a.dll"))
    assert diff(old, write("b.dll", dll("f", name="A.DLL"))).findings() == []
    result = diff(old, write("c.dll", dll("f", name="c.dll", machine=builders.X86)))
    assert (result.status, result.subjects("file.identity")) == (1, ["DLL name", "machine"])


@pytest.mark.parametrize(
    ("name", "count", "data"),
    [("gnu.dll.a", 13, 1), ("lld.dll.a", 22, 3), ("msvc.lib", 14, 1), ("def-v1.lib", 10, 1)],
)
def test_import_libraries(inspect, name, count, data):
    file = inspect(PE / "implib" / name)
    assert file["facts"]["type"] == "import library"
    assert file["facts"]["dll_name"].endswith("tinycl.dll")
    assert (len(file["exports"]), sum(e["kind"] == "data" for e in file["exports"])) == (
        count,
        data,
    )


def test_import_library_against_its_dll(diff):
    assert (
        diff(PE / "implib/gnu.dll.a", tinycl("gnu-exclude-libs")).changes(*samples.PRESENCE) == []
    )


def test_objects(inspect):
    assert inspect(PE / "objects/gnu-runtime.obj")["export_requests"] == API
    assert len(requests := inspect(PE / "objects/msvc-runtime.obj")["export_requests"]) == 10
    assert "tcl_debug_level" in requests
    for path in (PE / "objects/clang-hidden-runtime.obj", ELF / "runtime.o"):
        exports = inspect(path)["exports"]
        assert [e["name"] for e in exports if "visibility" not in e] == API
        assert sum(e.get("visibility") == "hidden" for e in exports) == 4


@pytest.mark.parametrize("bsd", [False, True])
def test_archives(inspect, write, bsd):
    members = {"a.obj": builders.coff_object("f", "g"), "b.obj": builders.coff_object("h")}
    assert [
        e["name"] for e in inspect(write("x.a", builders.archive(members, bsd)))["exports"]
    ] == ["f", "g", "h"]


@pytest.mark.parametrize(
    ("count", "warns"), [(65_000, True), (52_428, True), (52_427, False), (6_500, False)]
)
def test_ordinal_headroom(run, write, count, warns):
    result = run("check", "--json", write("many.dll", dll(*(f"f{n}" for n in range(count)))))
    assert (result.status, result.rules) == (0, {"export.ordinal-limit"} if warns else set())


def test_archives_count_together_against_the_limit(run, write):
    halves = {
        f"lib{side}.a": builders.archive(
            {"m.o": builders.coff_object(*(f"{side}{n}" for n in range(35_000)))}
        )
        for side in "ab"
    }
    folder = write("libs", halves)
    result = run("check", "--json", folder)
    assert (
        result.status,
        [change["new"] for change in result.changes("export.ordinal-limit")],
    ) == (1, [70_000])
    assert "35,000 symbols, against the limit of 65,535" in " ".join(
        run("check", folder / "liba.a").out.split()
    )
