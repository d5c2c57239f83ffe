"""What the text report says, as someone reads it who knows only the README."""

import re
import unicodedata
from pathlib import Path

import pytest

import offscope
from offscope.cli.commands import COMMANDS
from offscope.views.reports import text as text_report
from offscope.views.reports.style import Style
from tests.support import samples
from tests.support.builders import dll, zip_of
from tests.support.host_records import MANYLINUX, abi3_module
from tests.support.installing import SITE, pip_install
from tests.support.records import gpu, image, saved, so, wheel
from tests.support.samples import SAMPLES
from tests.support.types import library_with, unpack

DEMO = Path(offscope.__file__).parent / "demo"
DLL = SAMPLES / "exports/pe/lld-dllexport/libtinycl.dll"
ELF = SAMPLES / "exports/elf/default/libtinycl.so.1"


CAME = "(?:added|are in|only on the right|more in programs)"


@pytest.fixture
def compare(run, write):
    """The text report of two builds that are made of records."""

    def report(old, new, *flags):
        return run("diff", write("a.json", saved(old)), write("b.json", saved(new)), *flags).out

    return report


def answer(out, label):
    """The lines of the summary under one label, as one text."""
    found = re.search(rf"^{label} +(.*(?:\n {{10}}\S.*)*)", out, re.MULTILINE)
    return found[1] if found else ""


def total(pattern, text):
    return sum(int(figure.replace(",", "")) for figure in re.findall(rf"([\d,]+) {pattern}", text))


def assert_that_the_figures_add_up(result):
    assert_that_the_exports_add_up(result)
    assert_that_the_kernels_add_up(result)
    assert_that_the_findings_add_up(result)


def assert_that_the_kernels_add_up(result):
    text = answer(result.out, "Kernels")
    if result.status == 2 or not (totals := re.match(r"([\d,]+)(?: -> ([\d,]+))?", text)):
        return
    before, after = (int((figure or totals[1]).replace(",", "")) for figure in totals.groups())
    went, came = (total(verbs, text) for verbs in ("(?:removed|only on the left)", CAME))
    assert before - went + came == after, text


def assert_that_the_findings_add_up(result):
    in_verdict = total(r"(?:breaking|warning|info)", re.search("[A-Z]{6,}: .*", result.out)[0])
    shown = len(re.findall("^(?:breaking|warning|info) ", result.out, re.MULTILINE))
    also = " ".join(answer(result.out, "also").split())
    counts = r"(\d+) (?:more breaking|more warning|minor finding|findings? that repeat)"
    # One clause may hold a semicolon of its own.
    clauses = [own for own in re.split("; (?!it is)", also) if own and not re.match(counts, own)]
    assert shown + len(clauses) + sum(map(int, re.findall(counts, also))) == in_verdict, result.out


def assert_that_the_exports_add_up(result):
    text = f"{answer(result.out, 'Exports')} {answer(result.out, 'Hidden')}"
    totals = re.match(r"([\d,]+)(?: (?:->|and) ([\d,]+))?", text)
    if not totals or result.status == 2 or "one side has no host code" in text:
        assert "no name was added or removed" not in text
        return
    before, after = (int((figure or totals[1]).replace(",", "")) for figure in totals.groups())
    went = total("(?:removed(?! file)|were in|moved to another|only on the left|fewer in)", text)
    assert "new packages together" in text or before - went + total(CAME, text) == after, text


@pytest.mark.parametrize(("old", "new"), samples.PAIRS, ids=samples.label)
def test_the_figures_add_up(run, old, new):
    assert_that_the_figures_add_up(run("diff", old, new))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("pocl-core-6.0.conda", "pocl-core-7.1.conda"),
        ("pocl-cuda-6.0.conda", "pocl-cuda-7.1.conda"),
        ("shiboken-6.9.3-arm64.whl", "shiboken-6.10.1-arm64.whl"),
        ("ncnn-1.0.20250503-linux.whl", "ncnn-1.0.20250916-linux.whl"),
        ("nvjpeg-12.4.0-linux.whl", "nvjpeg-13.0.1-linux.whl"),
        ("torchvision-0.24.1-linux.whl", "torchvision-0.26.0-linux.whl"),
    ],
)
def test_the_figures_of_real_releases_add_up(run, corpus, old, new):
    assert_that_the_figures_add_up(run("diff", corpus(old), corpus(new)))


def kernels_in(**files):
    return [gpu(image("sm_90", *names.split()), path=f"{name}.so") for name, names in files.items()]


@pytest.mark.parametrize(
    ("new", "said"),
    [
        (kernels_in(a="add mul"), "3 -> 2: 1 removed;"),
        (kernels_in(a="add", b="mul sort"), "3: 1 now in fewer files;"),
        (kernels_in(a="add mul", b="add mul sort"), "3: 1 now in more files;"),
        (kernels_in(a="add mul", b="mul sort", c="scan"), "3 -> 4: 1 added;"),
    ],
)
def test_kernels_are_counted_over_the_whole_build(compare, new, said):
    assert answer(compare(kernels_in(a="add mul", b="mul sort"), new), "Kernels").startswith(said)


def test_a_set_has_no_old_total_that_its_changes_do_not_lead_from(run, write):
    """The name that one wheel loses stays in the other."""

    def wheel_with(version, python, *names):
        stem, tag = f"k-{version}", f"{python}-{python}-win_amd64"
        members = {"k/k.dll": dll(*names), f"{stem}.dist-info/WHEEL": f"Tag: {tag}\n".encode()}
        return {f"{stem}-{tag}.whl": zip_of(members)}

    old = write("old", wheel_with(1, "cp312", "f", "g") | wheel_with(1, "cp313", "f", "g"))
    new = write("new", wheel_with(2, "cp312", "f") | wheel_with(2, "cp313", "f", "g"))
    text = answer(run("diff", old, new).out, "Exports")
    assert text.startswith("2 in the new packages together: 1 removed")


def test_a_dll_and_an_elf_library_are_left_and_right(run):
    out = run("diff", ELF, DLL, "--all").out
    assert "libtinycl.so.1 (left) and libtinycl.dll (right)" in out
    assert "only on the left" in out
    assert not re.search("raise the SONAME|new name|exports? removed", out)


@pytest.mark.parametrize(("shared", "is_left_and_right"), [(0, True), (10, False)])
def test_libraries_of_other_names_are_related_by_their_exports(
    run, write, shared, is_left_and_right
):
    old = write("a.dll", dll(*(f"f{n}" for n in range(20)), name="a.dll"))
    new = write("b.dll", dll(*(f"f{n}" for n in range(20 - shared, 40)), name="b.dll"))
    assert ("(left)" in run("diff", old, new).out) == is_left_and_right


def test_wide_letters_fit_the_terminal(run, write):
    names = [f"計算する関数の名前{'長' * n}" for n in range(12)]
    old = write("古い版", {"図書館.dll": dll("f", *names)})
    new = write("新しい版", {"図書館.dll": dll("f")})
    for out in (run("diff", old, new).out, run("inspect", old).out):
        assert "図書館.dll" in out
        assert max(map(cells, out.splitlines()[1:])) <= 100


def test_the_start_of_an_unknown_file_is_no_python_literal(run, write):
    assert 'it starts with "Copyrigh"' in run("inspect", write("a", b"Copyright 2020\n")).err
    assert "with the bytes 00 01 ff" in run("inspect", write("b", b"\0\1\xff")).err


def test_a_lost_fallback_is_one_finding_on_the_screen(run, diff, write):
    """Every GPU that could compile the PTX has a cubin, so only future ones lose by it."""
    cubins = [image(f"sm_{n}", "k") for n in (75, 80, 90, 100, 110, 120)]
    old = write("old.json", saved(gpu(*cubins, image("compute_75", "k"))))
    new = write("new.json", saved(gpu(*cubins)))
    out = run("diff", old, new).out
    assert ("no PTX is left" in out, "target removed" in out) == (True, False)
    assert diff(old, new).subjects("target.removed") == diff(old, new).subjects(
        "target.fallback-lost"
    )


def headings(out):
    return re.findall(r"^(?:breaking|warning) +(.*?)(?: {2,}\S+)?$", out, re.MULTILINE)


def test_a_library_that_a_wheel_lost_is_said_once(compare):
    library = "libz-0123abcd.so.1"
    module = abi3_module("deflate", needed=(library,))
    old = wheel(MANYLINUX, module, so("deflate", path=f"k/{library}"))
    new = wheel(MANYLINUX, module)
    out = compare(old, new)
    assert headings(out) == ["1 module would not load: a needed library is not found"]
    assert "1 finding that repeats another (package.promise)" in out
    assert "left out of the wheel" in compare(old, new, "--all")
    first_screen = compare(old, new, "--format", "markdown").partition("<details>")[0]
    assert "left out of the wheel" not in first_screen


def test_a_longer_array_is_said_once_unless_that_finding_is_accepted(run, diff, write, tmp_path):
    pair = unpack("pairs", "variable-longer/", tmp_path)
    sides = pair / "old/libcase.so", pair / "new/libcase.so"
    assert headings(run("diff", *sides).out) == ["1 variable with another type"]
    assert [found["severity"] for found in diff(*sides).findings("export.changed")] == ["warning"]
    write("offscope.toml", '[[accept]]\nrule = "export.signature"\nreason = "Fine."\n')
    assert headings(run("diff", *sides).out) == ["1 variable resized"]


def test_an_import_library_does_not_repeat_its_dll(run, corpus):
    out = run("diff", corpus("shiboken-6.9.3-arm64.whl"), corpus("shiboken-6.10.1-arm64.whl")).out
    assert "shiboken6.dll: " in out
    assert "shiboken6.lib: " not in out


def test_one_driver_is_one_finding_with_all_its_reasons(run, write):
    folder = SAMPLES / "gpu/bin"
    old = write(
        "old", {"a.fatbin": folder / "sm90-cu129.fatbin", "b.so": folder / "lib-sm90-cu120.so"}
    )
    new = write("new", {"a.fatbin": folder / "sm90-cu135.fatbin", "b.so": folder / "lib-sm90.so"})
    out = run("diff", old, new).out
    assert [text for text in headings(out) if "driver" in text] == ["now needs driver 580"]
    assert "a.fatbin: it is built with CUDA 13" in out
    assert "b.so: it links to the CUDA 13 runtime" in out


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("struct b { int z; };", "struct b : base { int z; };", "base class base added"),
        ("struct b : base { int z; };", "struct b { int z; };", "base class base removed"),
        ("struct b { int x, z; };", "struct b : base { int z; };", "y added"),
    ],
)
def test_a_base_class_that_came_or_went_is_named(run, tmp_path, old, new, said):
    """It is named only if no member that was there before has moved into it."""
    common = "enum a { A }; struct base { int x, y; };"
    sides = [
        library_with(tmp_path, name, common + text, "g++")
        for name, text in (("old", old), ("new", new))
    ]
    out = run("diff", *sides, "--all").out
    assert f"struct b changed: {said}" in out
    assert "x added" not in out
    assert "x removed" not in out


def test_code_for_another_xnack_setting_is_not_called_no_code(run):
    library = DEMO / "tinycl-2.0/lib/libk_hip.so"
    table = run("runs", library).out
    assert re.search(r"MI210, MI250\) +no +only for another XNACK setting:\s+gfx90a:xnack\+", table)
    assert "..." not in table
    assert "MI210 with xnack+" in answer(run("check", library).out, "GPUs")


def test_history_leaves_out_the_windows_that_every_linker_asks_for(run):
    out = run("history", DEMO / "tinycl-1.0", DEMO / "tinycl-2.0").out
    assert ("Lowest glibc" in out, "Lowest Windows" in out) == (True, False)


def test_a_length_says_which_target_it_is_of(run):
    sides = [DEMO / f"tinycl-{version}/lib/libk_hip.so" for version in ("1.0", "2.0")]
    said = re.search(r"(\d+ -> \d+) instructions for (\S+)", run("diff", *sides, "--all").out)
    listing = run("code", *sides, "--kernel", "window", "--target", said[2]).out
    assert f"instructions {said[1]}; now uses local memory" in listing


def test_a_check_of_no_native_code_says_so(run, write):
    assert "PASSED: no native code was found" in run("check", write("k", {"a.txt": "text"})).out


def test_only_a_command_that_has_a_verdict_says_that_it_can_fail(run):
    helps = {name: " ".join(run(name, "--help").out.split()) for name in COMMANDS}
    failing = {name for name, text in helps.items() if "1 if a finding failed it" in text}
    assert failing == {"diff", "check", "doctor"}


@pytest.mark.parametrize("view", ["markdown", "html"])
def test_every_view_has_left_and_right(run, view):
    out = run("diff", SAMPLES / "hip/base.so", SAMPLES / "hip/base.dll", "--format", view).out
    assert "(left) and" in out
    assert not re.search("(?i)(old|new) build", out.partition("<script")[0].partition("Why it")[0])


@pytest.mark.parametrize(
    ("text", "cut"),
    [
        ("registers 32 -> 40, and 1,234 more", "registers 32 -> 40, and ..."),
        ("a " + "n" * 40, "a " + "n" * 25 + "..."),
    ],
)
def test_a_line_is_cut_between_words_unless_a_name_is_long(text, cut):
    assert Style(30).cut(text) == cut


def cells(text):
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text)


def test_wide_letters_keep_the_columns_of_runs_by_package(run, tmp_path):
    """The two libraries are equal, and each package must still have its line."""
    for title in ("計算 1.0", "kernels 1.0"):
        library = {f"{title.split()[0]}/libk.so": (SAMPLES / "cuda/base.so").read_bytes()}
        pip_install(tmp_path / "env" / SITE, title, library)
    for flags, column in (((), "Kepler"), (("--gpu", "H100"), "native")):
        lines = [line for line in run("runs", "env", *flags).out.splitlines() if column in line]
        first, second = (cells(line.partition(column)[0]) for line in lines)
        assert first == second


def test_wide_letters_keep_the_halves_of_a_listing(run, write):
    source = (SAMPLES / "cuda/kernels.ptx").read_text()
    old, new = (
        write(name, source.replace("ret;", f'.pragma "{"計算" * count}"; {last};'))
        for name, count, last in (("a.ptx", 20, "ret"), ("b.ptx", 30, "exit"))
    )
    lines = run("code", old, new, "--kernel", "*", "--all").out.splitlines()
    assert {cells(line.partition(" |")[0]) for line in lines if " |" in line} == {49}


def test_parts_without_known_kernels_are_not_said_to_run_partly(run, write):
    first, second = image("sm_90", "", unit=0), image("sm_80", "", unit=1)
    out = run("runs", write("k.json", saved(gpu(first, second)))).out
    assert re.search(r"Hopper .* unknown .*sm_90; some parts", out), out


def test_a_long_summary_leaves_room_for_the_breaking_findings(run, monkeypatch):
    demo = [str(Path(offscope.__file__).parent / "demo" / f"tinycl-{v}") for v in ("1.0", "2.0")]
    whole = run("diff", *demo).out
    monkeypatch.setattr(text_report, "SCREEN", 22)
    out = run("diff", *demo).out
    assert len(out.splitlines()) <= 22
    assert out.count("\nbreaking  ") == whole.count("\nbreaking  ") == 5
    assert "not seen: " in out
    assert ("is shortened" in out, "is shortened" in whole) == (True, False)
