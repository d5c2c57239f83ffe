"""Write screenshots/ from the corpus. Needs `rsvg-convert`, and looks best with Fira Code.

Usage: python scripts/screenshots.py [FOLDER [--all]]

`--all` writes every screen at all sizes and in both themes, for looking over.
"""

import asyncio
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT))
from tests.conftest import CORPUS  # noqa: E402
from tests.support.builders import SAMPLES  # noqa: E402
from tests.support.samples import TRUTH  # noqa: E402
from tests.support.tui_driver import tui  # noqa: E402

LARGE, MEDIUM, SMALL = (160, 48), (120, 35), (80, 24)


def pair(name: str) -> list[Path]:
    return [CORPUS / TRUTH["pairs"][name][side] for side in ("old", "new")]


DRIVERS = tuple(
    str(CORPUS / f"pocl-{name}-6.0/lib") for name in ("cpu", "cpu-minimal", "cuda", "remote")
)
VISION = [CORPUS / f"torchvision-{version}-linux.whl" for version in ("0.23.0", "0.24.1")]
LOGS = [SAMPLES / f"logs/ninja-{name}.log" for name in ("before", "after")]
CODE = [SAMPLES / f"code/cuda/{name}.fatbin" for name in ("base", "double")]
# Inputs, consumers, and then for each screen: its name, the keys to it, and how it is kept.
SCENES = (
    (VISION, (), [("summary", "", "dark", MEDIUM), ("gpus", "5", "dark", SMALL)]),
    (
        pair("pocl-6.0-7.1"),
        DRIVERS,
        [("drivers", "", "light", SMALL), ("exports", "2 home enter j j j", "dark", LARGE)],
    ),
    (pair("pocl-6.0-7.1")[:1], DRIVERS, [("users", "g", "dark", SMALL)]),
    (
        pair("nvjpeg-12-13"),
        (),
        [("kernels", "4 j j j j j j enter j", "light", MEDIUM), ("matrix", "m", "dark", MEDIUM)],
    ),
    (CODE, (), [("code", "4 enter tab", "dark", MEDIUM)]),
    (LOGS, (), [("options", "6 j", "light", SMALL)]),
)


async def main(folder: Path, everything: bool) -> None:
    for paths, consumers, screens in SCENES:
        async with tui(*paths, size=screens[0][3], consumers=consumers, find_policy=False) as user:
            for name, keys, *kept in screens:
                await user.press(keys)
                for theme, size in (
                    [(t, s) for t in ("dark", "light") for s in (LARGE, MEDIUM, SMALL)]
                    if everything
                    else [kept]
                ):
                    user.app.theme = f"textual-{theme}"
                    await user.pilot.resize_terminal(*size)
                    await user.settle()
                    # Without this the renderer drops leading spaces.
                    svg = user.app.export_screenshot().replace(
                        "<svg ", '<svg xml:space="preserve" ', 1
                    )
                    target = folder / f"{name}-{theme}-{size[0]}x{size[1]}.png"
                    target.parent.mkdir(parents=True, exist_ok=True)
                    subprocess.run(["rsvg-convert", "-o", target], input=svg.encode(), check=True)
                    print(target)


if __name__ == "__main__":
    asyncio.run(
        main(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "screenshots", "--all" in sys.argv)
    )
