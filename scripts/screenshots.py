"""Write screenshots/ from the corpus. Needs `rsvg-convert`, and looks best with Fira Code.

Usage: python scripts/screenshots.py [FOLDER [--all]]

`--all` writes every screen at all sizes and in both themes, for looking over.
"""

import asyncio
import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))
from tests.conftest import CORPUS  # noqa: E402
from tests.support.builders import SAMPLES  # noqa: E402
from tests.support.samples import TRUTH  # noqa: E402
from tests.support.tui_driver import DEMO, tui  # noqa: E402

LARGE, MEDIUM, SMALL = (160, 48), (120, 35), (80, 24)


def pair(name: str) -> list[Path]:
    return [CORPUS / TRUTH["pairs"][name][side] for side in ("old", "new")]


DRIVERS = tuple(
    str(CORPUS / f"pocl-{name}-6.0/lib") for name in ("cpu", "cpu-minimal", "cuda", "remote")
)
VISION = [CORPUS / f"torchvision-{version}-linux.whl" for version in ("0.23.0", "0.24.1")]
LOGS = [SAMPLES / f"logs/ninja-{name}.log" for name in ("before", "after")]
CODE = [SAMPLES / f"code/cuda/{name}.fatbin" for name in ("base", "double")]
# They are installed without their dependencies, so that there is something to find.
INSTALLED = (
    "torchvision-0.24.1-linux.whl",
    "nvjpeg-12.4.0-linux.whl",
    "ncnn-1.0.20250916-linux.whl",
    "dpctl-0.21.0-linux.whl",
)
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
    (
        DEMO,
        (),
        [
            ("search", "f t c l _ a l l o c enter", "dark", MEDIUM),
            ("list", "escape 2 U W", "light", SMALL),
            ("types", "escape 8 enter", "dark", SMALL),
            ("bytes", "4 x", "dark", SMALL),
        ],
    ),
    ([Path("old"), Path("new")], (), [("wheels", "", "dark", MEDIUM)]),
    ([Path(".venv")], (), [("environment", "", "light", SMALL)]),
    (CODE, (), [("code", "4 enter tab", "dark", MEDIUM)]),
    (LOGS, (), [("options", "6 j", "light", SMALL)]),
)


def make_inputs() -> None:
    """Two releases of several wheels each and an environment, from the corpus, in the current folder."""
    for folder, version in (("old", "0.20.2"), ("new", "0.21.0")):
        os.mkdir(folder)
        for platform, tag in (("linux", "manylinux_2_28_x86_64"), ("win64", "win_amd64")):
            name = f"dpctl-{version}-cp311-cp311-{tag}.whl"
            shutil.copy(CORPUS / f"dpctl-{version}-{platform}.whl", Path(folder, name))
    packages = Path(".venv/lib/python3.11/site-packages")
    for wheel in INSTALLED:
        shutil.unpack_archive(CORPUS / wheel, packages, "zip")
    Path(".venv/pyvenv.cfg").write_text("version = 3.11.2\n")
    for record in packages.glob("*.dist-info"):
        (record / "INSTALLER").write_text("pip\n")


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
    output = Path(sys.argv[1]).resolve() if sys.argv[1:] else ROOT / "screenshots"
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        os.environ["OFFSCOPE_CONFIG"] = scratch  # The themes that it tries must not be remembered.
        make_inputs()
        asyncio.run(main(output, "--all" in sys.argv))
