"""The table of GPUs, which the TUI and the HTML page share."""

import pytest

import offscope
from offscope.diff.engine import analyse
from offscope.views.sheets.gpus import GpuSheet
from offscope.views.sheets.sheet import Scope
from tests.support.builders import SAMPLES

# The second is the first without sm_75.
BASE, DROPPED = SAMPLES / "cuda/base.so", SAMPLES / "cuda/arch-dropped.so"


@pytest.mark.parametrize(
    ("old", "new", "mark"),
    [((BASE, BASE), (BASE, DROPPED), "-"), ((BASE, DROPPED), (BASE, BASE), "+")],
)
def test_a_copy_is_compared_like_any_other_library(write, old, new, mark):
    for folder, (first, second) in (("old", old), ("new", new)):
        write(f"{folder}/liba.so", first)
        write(f"{folder}/libb.so", second)
    sheet = GpuSheet(analyse(offscope.load("old"), offscope.load("new")), Scope())
    changed = [(row.file, row.name.split()[0], row.mark) for row in sheet.rows if row.mark != " "]
    assert changed == [("libb.so", "sm_75", mark)]
