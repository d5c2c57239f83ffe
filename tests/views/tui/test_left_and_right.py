"""Two inputs that are no builds of one library are never called old and new."""

import re

from tests.support.samples import SAMPLES
from tests.support.tui_driver import synchronous, tui


@synchronous
async def test_no_tab_and_no_attachment_has_an_old_or_a_new_side():
    async with tui(SAMPLES / "cuda/base.so", SAMPLES / "hip/base.dll", size=(120, 35)) as driver:
        screens = []
        for key in "1234567A":
            await driver.press(key)
            screens.append(driver.screen)
    assert any(re.search("│ left .*│ right", screen) for screen in screens)
    assert "Left build log" in screens[-1]
    for screen in screens:
        assert not re.search(r"(?i)\b(old|new)\b", screen), screen
