"""The hex view, and what the tabs of device code open on."""

import re

import pytest

from offscope.parsers.window import Window
from offscope.sides import Side
from offscope.views.tui.contents import ShownBytes
from offscope.views.tui.screens.viewer import Viewer
from tests.support.builders import SAMPLES
from tests.support.tui_driver import DEMO, synchronous, tui


def offset(user):
    return int(re.search(r"at (0x\w+) of", user.screen)[1], 16)


async def open_bytes(user, *sides):
    contents = [
        ShownBytes(side, "data", Window(data)) for side, data in zip(Side, sides, strict=True)
    ]
    await user.app.push_screen(Viewer(contents))
    await user.settle()


@synchronous
async def test_n_goes_from_one_run_of_differences_to_the_next_and_round_the_end():
    old = bytes(1 << 20)
    new = bytearray(old + b"longer")
    new[0x100:0x140] = b"\xff" * 0x40
    new[0x3FFF8:0x40010] = b"\xee" * 0x18  # It lies across two of the pieces that are searched.
    async with tui(*DEMO) as user:
        await open_bytes(user, old, bytes(new))
        assert re.search(r"~0+100│ 00 00 .*│ ff ff ", user.screen)
        seen = []
        for key in "nnnNN":
            await user.press(key)
            seen.append(offset(user))
        assert seen == [0x3FFF8, 0x100000, 0x100, 0x100000, 0x3FFF8]
        await user.press("escape")
        await open_bytes(user, old, old)
        assert user.shows("no difference")


@synchronous
async def test_text_and_bytes_are_found_on_either_side():
    old, new = bytes(0x1006) + b"needle" + bytes(0x2000), bytes(0x2000) + b"\xde\xad needle"
    async with tui(*DEMO) as user:
        await open_bytes(user, old, new)
        await user.burst("home", "slash", *"needle", "enter")
        assert offset(user) == 0x1000
        await user.press("n")
        assert offset(user) == 0x2000
        await user.burst("escape", "home", "slash", *"de ad", "enter")
        assert offset(user) == 0x2000
        await user.burst("slash", *" 99", "enter")
        assert user.shows("no match")


@pytest.mark.parametrize("library", ["pe/gnu-auto/libtinycl.dll", "elf/default/libtinycl.so.1"])
@synchronous
async def test_a_variable_opens_on_its_value(library):
    async with tui(SAMPLES / "exports" / library) as user:
        await user.burst("slash", *"tcl_debug_level", "enter", "x")
        # int tcl_debug_level = 1;
        assert user.shows("tcl_debug_level in libtinycl", "0000│ 01 00 00 00")


@synchronous
async def test_a_variable_that_grew_is_shown_on_both_sides():
    """From `int tcl_table[4] = {1}` to `tcl_table[8]`."""
    folder = SAMPLES / "exports/elf/versions"
    async with tui(*(next((folder / v).glob("lib*.so*")) for v in ("v1", "v2"))) as user:
        await user.burst("2", "slash", *"tcl_table", "enter", "x")
        assert (user.shows("old 16 bytes, beside new 32 bytes"), offset(user)) == (True, 16)


@synchronous
async def test_a_split_changes_no_kernels_floating_point_flags():
    async with tui(SAMPLES / "sycl/base.so", SAMPLES / "sycl/split.so", size=(160, 48)) as user:
        await user.press("4")
        assert ("Fill" in user.cursor, user.shows("AllowContract")) == (True, False)
        await user.press("j")
        assert user.shows("the whole image's floating-point flags  AllowContract")


@synchronous
async def test_a_spirv_kernel_has_one_heading():
    async with tui(SAMPLES / "sycl/split.so", size=(120, 60)) as user:
        await user.press("4 j enter")
        assert user.shows("FunctionCall void @_ZTS5Scale", "FMul")
        assert len(re.findall(r"│ Scale ", user.screen)) == 1


@synchronous
async def test_the_gpus_of_many_libraries_open_as_one_table(write):
    library = (SAMPLES / "cuda/base.so").read_bytes()
    folder = write("libs", {f"k{n}.so": library + bytes(n) for n in range(16)})
    async with tui(folder) as user:
        await user.press("5")
        assert re.search(r"sm_75 .* in 16 libraries +native", user.screen)


@synchronous
async def test_a_vendored_library_does_not_hide_that_a_gpu_is_lost(write):
    base = SAMPLES / "cuda/base.so"
    old, new = (
        write(name, {"k/libk.so": own, "k.libs/libv-0123abcd.so": base.read_bytes() + b"\0"})
        for name, own in (("old", base), ("new", base.with_stem("arch-dropped")))
    )
    async with tui(old, new) as user:
        await user.press("5")
        assert re.search(r"- sm_75 .* native .* no ", user.cursor)


@synchronous
async def test_a_lone_files_summary_gives_its_change_in_size():
    old, new = SAMPLES / "cuda/base.so", SAMPLES / "cuda/heavier.so"
    was, now = (path.stat().st_size / 1024 for path in (old, new))
    async with tui(old, new) as user:
        assert user.shows(f"{was:.1f} KiB → {now:.1f} KiB (+{now - was:.1f} KiB): .nv_fatbin +")
        await user.press("home")
        await user.choose("Size")
        await user.press("enter")
        assert ".nv_fatbin" in user.cursor
