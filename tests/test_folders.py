"""A tree that is deeper than Python's limit on recursion."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from offscope.views.tui.watch import Watch

LIBRARY = Path(__file__).parent / "samples/sycl/base.so"


@pytest.fixture
def bottom():
    if sys.platform != "linux":
        pytest.skip("other systems allow no path of this length")
    folders = ["top" + "/d" * depth for depth in range(1200)]
    for folder in folders:
        os.mkdir(folder)
    yield Path(shutil.copy(LIBRARY, folders[-1]))
    # pytest's own cleaning would run into the limit too.
    for folder in reversed(folders):
        shutil.rmtree(folder)


def test_a_library_at_the_bottom_is_read_and_watched(run, bottom):
    files = run("inspect", "--json", "top").json["files"]
    assert [(file["path"].count("/"), file["format"]) for file in files] == [(1199, "elf")]
    watch = Watch(["top"])
    bottom.write_bytes(b"rebuilt")
    assert [watch.settled_changes(), watch.settled_changes()] == [[], ["top"]]
