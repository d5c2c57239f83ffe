"""A changed header opens as a text diff, and the summary says what version the changes need."""

import zipfile

import pytest

from tests.support.records import saved, so, wheel
from tests.support.tui_driver import synchronous, tui


@pytest.fixture
def wheels(tmp_path):
    paths = tmp_path / "old.zip", tmp_path / "new.zip"
    for path, line in zip(paths, ("int f(int);", "int f(long); // <b>\x1b"), strict=True):
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("include/k.h", f"#pragma once\n{line}\n")
    return paths


def test_the_page_has_the_lines_as_text(run, wheels):
    page = run("diff", *wheels, "--format", "html").out
    assert '<span class="removed">-int f(int);</span>' in page
    assert '<span class="added">+int f(long); // &lt;b&gt;\\x1b</span>' in page


def test_a_snapshot_is_said_to_have_none(run, wheels):
    run("snapshot", wheels[0], "-o", "old.json")
    page = run("diff", "old.json", wheels[1], "--format", "html").out
    assert "the old side is a snapshot, which keeps only a hash of this file" in page


@synchronous
async def test_the_tui_opens_them_unless_the_file_has_changed(wheels):
    async with tui(*wheels) as user:
        await user.press("enter enter")
        assert user.shows("-int f(int);", "+int f(long);")
        await user.press("escape")
        wheels[0].write_bytes(wheels[1].read_bytes())
        await user.press("enter")
        assert user.shows("the old file has changed")


@pytest.mark.parametrize(
    ("new", "line"),
    [
        (so(), "these changes need more than a patch release; 1.0 -> 1.0.1 is a patch"),
        (so("f", "g"), "no break was found; new exports usually come with a minor release"),
        (so("f"), "nothing that was compared needs more than a patch release"),
        (so("f", needed=("libcudart.so.12",)), "no break was found; the warnings may"),
        (so("f", needed=("libxcb.so.1",)), "a higher version would not fix"),
    ],
)
def test_the_version_line(run, write, new, line):
    paths = (
        write(
            version, saved(wheel("py3-none-manylinux_2_28_x86_64", file, name="k", version=version))
        )
        for file, version in ((so("f"), "1.0"), (new, "1.0.1"))
    )
    assert f"Version   {line}" in run("diff", *paths).out
