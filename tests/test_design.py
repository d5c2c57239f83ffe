"""What the design promises: one pipeline, one differ, and rules that keep to themselves."""

import ast
import re
from collections import Counter
from pathlib import Path

import pytest

import offscope
from offscope import pipeline
from offscope.diff.rule import Cause, Detail
from offscope.diff.rules import RULES
from offscope.names import demangle
from offscope.parsers.host import pe_exports
from offscope.parsers.host.elf_file import ElfFile
from offscope.parsers.window import Window
from offscope.request import Request, Source
from offscope.views.sheets.catalog import sheet_type
from offscope.views.sheets.sheet import Scope
from offscope.views.wording import findings
from tests.names.test_names import doubling
from tests.support import samples
from tests.support.builders import SAMPLES, dll, zip_of
from tests.support.tui_driver import synchronous, tui

PACKAGE = Path(offscope.__file__).parent
SOURCES = {path: path.read_text("utf-8") for path in PACKAGE.rglob("*.py")}


def starting(magic):
    return [path for path in samples.INPUTS if path.read_bytes().startswith(magic)]


def test_only_the_rules_name_a_rule():
    named = re.compile("|".join(f'"{re.escape(rule_id)}"' for rule_id in RULES))
    assert [
        p for p, text in SOURCES.items() if p.parent.name != "rules" and named.search(text)
    ] == []


def test_a_name_stands_for_one_type():
    nodes = (node for text in SOURCES.values() for node in ast.parse(text).body)
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and name[0] != "_"] == []


@pytest.mark.parametrize(("old", "new"), samples.PAIRS, ids=samples.label)
def test_the_rows_of_a_finding_are_marked_in_its_sheet(old, new):
    report = pipeline.run(Request(Source(str(old)), Source(str(new))))
    for ruling in report.rulings:
        rows = {row for hit in ruling.hits for row in hit.rows}
        # An ordinal that only shifted is listed, but is no change of its export.
        if findings.look(ruling).table and rows and ruling.rule.id != "export.ordinals-shifted":
            sheet = sheet_type(findings.look(ruling).table)(report, Scope())
            marked = {source for row in sheet.rows if row.mark != " " for source in row.sources}
            assert rows <= marked, ruling.cause


@synchronous
async def test_a_kernel_is_marked_when_its_image_changes_its_numerics():
    async with tui(SAMPLES / "opencl/unlinked.bc", SAMPLES / "opencl/fast-math.bc") as user:
        await user.press("4")
        assert user.shows("Kernels  2 · changes only")


@synchronous
async def test_one_library_with_two_logs():
    library = str(SAMPLES / "sycl/base.so")
    logs = (SAMPLES / f"logs/2025.3-old-spir64{name}.log" for name in ("", "-kernel"))
    async with tui(*(Source(library, str(log)) for log in logs)) as user:
        assert user.shows("-split=auto -> -split=kernel")


def emptied(value):
    """Clear every list and dict that can be reached."""
    children = value if isinstance(value, tuple | list) else ()
    if isinstance(value, dict):
        children = value.values()
    for child in [*children, *(getattr(value, f) for f in getattr(value, "__struct_fields__", ()))]:
        emptied(child)
    if isinstance(value, list | dict):
        value.clear()


@pytest.mark.parametrize("name", ["logs/2025.3-old-spir64.log", "sycl/props.so", "cuda/base.so"])
def test_editing_a_build_does_not_change_the_next(name):
    before = repr(build := offscope.load(SAMPLES / name))
    emptied(build)
    assert repr(build) != before == repr(offscope.load(SAMPLES / name))


def test_bombs_do_not_stop_the_demangling_of_other_names(diff, write, monkeypatch):
    monkeypatch.setattr(demangle, "_guard", demangle._Guard())
    bombs = [doubling(35) + letter for letter in "abcdefhijl"]
    # It sorts after the bombs, and has enough back-references to be demangled in the child.
    ordinary = "_Z4late1A" + "S_" * 16
    result = diff(write("a.dll", dll(*bombs, ordinary)), write("b.dll", dll()))
    assert [c["display"] for c in result.changes() if "display" in c] == [
        f"late({', '.join('A' * 17)})"
    ]
    assert result.json["notes"] == [
        "10 names stayed mangled, because the readable form would be too long."
    ]


def test_a_file_is_fetched_without_unpacking_the_other_members(write, monkeypatch):
    library = (SAMPLES / "cuda/base.so").read_bytes()
    wheel = str(write("a.whl", zip_of({"a.txt": "a", "k/libk.so": library, "z.txt": "z"})))
    file = offscope.load(wheel).files[1]
    opened = []
    monkeypatch.setattr("zipfile.ZipExtFile.close", lambda member: opened.append(member.name))
    data = pipeline.fetch(wheel, file)
    assert (data.size, set(opened)) == (len(library), {"k/libk.so"})


def both_routes(path, monkeypatch):
    """Whether pefile was believed, and whether the bulk reader gives the same exports."""
    answers, by_pefile = [], pe_exports.ExportDirectory.by_pefile
    monkeypatch.setattr(
        pe_exports.ExportDirectory,
        "by_pefile",
        lambda *given: answers.append(by_pefile(*given)) or answers[-1],
    )
    [file] = offscope.load(path).files
    monkeypatch.setattr(pe_exports.ExportDirectory, "by_pefile", lambda *given: None)
    assert offscope.load(path).files[0] == file
    return None not in answers


@pytest.mark.parametrize("path", starting(b"MZ"), ids=samples.label)
def test_pefile_and_the_bulk_reader_agree(path, monkeypatch):
    believed = both_routes(path, monkeypatch)
    assert believed or path.parent.name == "odd" or "9000" in path.name


@pytest.mark.parametrize(
    ("exports", "believed"),
    [
        (["a", "b" * 3000], True),
        (["a", "b c", "d"], False),
        (["a", "é"], False),
        ([(None, number, None) for number in range(1, 300)], False),
    ],
    ids=["long name", "space", "not ASCII", "one address"],
)
def test_pefile_is_checked_against_the_directory(write, monkeypatch, exports, believed):
    assert both_routes(write("k.dll", dll(*exports)), monkeypatch) == believed


@pytest.mark.parametrize("path", starting(b"\x7fELF"), ids=samples.label)
def test_pyelftools_and_the_bulk_reader_agree(path):
    data = Window(path.read_bytes())
    assert ElfFile(data, numerous=False).sections == ElfFile(data, numerous=True).sections


def nodes_in(*packages):
    paths = (path for path in SOURCES if path.relative_to(PACKAGE).parts[0] in packages)
    return [(path, node) for path in paths for node in ast.walk(ast.parse(SOURCES[path]))]


def test_nothing_below_the_views_takes_a_width():
    nodes = nodes_in("diff", "answers", "platforms")
    assert [p.name for p, node in nodes if isinstance(node, ast.arg) and node.arg == "width"] == []


def test_no_rule_words_anything():
    helpers = {"counted", "listed", "size_text", "signed_size", "words", "shortened"}
    names = ((path, node.name) for path, node in nodes_in("diff") if isinstance(node, ast.alias))
    assert [
        (p.name, name) for p, name in names if p.parent.name == "rules" and name in helpers
    ] == []


def test_every_cause_and_detail_is_worded():
    def leaves(kind):
        return [leaf for child in kind.__subclasses__() for leaf in leaves(child) or [child]]

    assert RULES  # Listing them imports every module of rules.
    for kind in (*leaves(Cause), *leaves(Detail)):
        wording = PACKAGE / "views/wording/rules" / f"{kind.__module__.rpartition('.')[2]}.py"
        assert f"case {kind.__name__}(" in SOURCES[wording], kind


def test_no_loop_chooses_what_it_goes_over():
    """`for x in xs if wanted else ()` hides an `if` where nobody looks for one."""
    loops = ((path, node) for path, node in nodes_in(*(p.name for p in PACKAGE.iterdir())))
    hidden = [
        f"{path.name}:{node.lineno}"
        for path, node in loops
        if isinstance(node, ast.For) and isinstance(node.iter, ast.IfExp)
        if isinstance(node.iter.orelse, ast.Tuple | ast.List) and not node.iter.orelse.elts
    ]
    assert hidden == []
