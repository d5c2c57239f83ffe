"""Two inputs that are no builds of one library are never called old and new."""

import re

from tests.support.samples import SAMPLES
from tests.support.tui_driver import synchronous, tui


@synchronous
async def test_no_tab_has_an_old_or_a_new_side():
    async with tui(SAMPLES / "cuda/base.so", SAMPLES / "hip/base.dll", size=(120, 35)) as driver:
        screens = []
        for tab in "1234567":
            await driver.press(tab)
            screens.append(driver.screen)
    assert any(re.search("│ left .*│ right", screen) for screen in screens)
    for screen in screens:
        assert not re.search(r"\b(old|new)\b", screen), screen
