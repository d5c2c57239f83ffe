"""What the text report says, as someone reads it who knows only the README."""

import re
import unicodedata

import pytest

from tests.support import samples
from tests.support.builders import dll
from tests.support.records import gpu, image, saved
from tests.support.samples import SAMPLES

DLL = SAMPLES / "exports/pe/lld-dllexport/libtinycl.dll"
ELF = SAMPLES / "exports/elf/default/libtinycl.so.1"


def answer(out, label):
    """The lines of the summary under one label, as one text."""
    found = re.search(rf"^{label} +(.*(?:\n {{10}}\S.*)*)", out, re.MULTILINE)
    return found[1] if found else ""


def total(pattern, text):
    return sum(int(figure.replace(",", "")) for figure in re.findall(rf"([\d,]+) {pattern}", text))


@pytest.mark.parametrize(("old", "new"), samples.PAIRS, ids=samples.label)
def test_the_figures_of_the_exports_add_up(run, old, new):
    result = run("diff", old, new)
    text = f"{answer(result.out, 'Exports')} {answer(result.out, 'Hidden')}"
    totals = re.match(r"([\d,]+)(?: (?:->|and) ([\d,]+))?", text)
    if not totals or result.status == 2 or "one side has no host code" in text:
        assert "no name was added or removed" not in text
        return
    before, after = (int((figure or totals[1]).replace(",", "")) for figure in totals.groups())
    went = total("(?:removed(?! file)|were in|moved to another|only on the left)", text)
    came = total("(?:added|are in|only on the right)", text)
    assert before - went + came == after, text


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
        widths = [
            sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in line)
            for line in out.splitlines()[1:]
        ]
        assert max(widths) <= 100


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
