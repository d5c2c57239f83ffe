"""The CPU level and -ffast-math's constructor, in libraries that this machine's GCC links."""

import platform
import shutil
import subprocess
import sys

import pytest

import offscope

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or platform.machine() != "x86_64" or not shutil.which("gcc"),
    reason="needs GCC for Linux on x86-64",
)
SOURCE = "int n; __attribute__((constructor)) static void start(void) { n = 1; }"
FLUSHES = "import ctypes, sys; ctypes.CDLL(sys.argv[1]); print(sys.float_info.min / 2 == 0)"


def linked(folder, *flags):
    path = folder / "libk.so"
    command = ["gcc", "-shared", "-fPIC", "-s", "-o", path, "-xc", "-", "-xnone", *flags]
    if subprocess.run(command, input=SOURCE, text=True, capture_output=True).returncode:
        pytest.skip(f"GCC cannot link with {flags}")
    return path


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
@pytest.mark.parametrize("fast", [False, True])
def test_the_constructor_is_found_where_loading_changes_arithmetic(tmp_path, linker, fast):
    flags = [f"-fuse-ld={linker}"]
    if fast:
        # From GCC 13 on, -ffast-math no longer adds it to a library.
        flags.append(subprocess.getoutput("gcc -print-file-name=crtfastmath.o"))
    path = linked(tmp_path, *flags)
    seen = subprocess.check_output([sys.executable, "-c", FLUSHES, path], text=True)
    assert seen.strip() == str(fast)
    assert offscope.load(path).files[0].facts.flushes_subnormals == fast


@pytest.mark.parametrize("level", ["x86-64-v2", "x86-64-v3", "x86-64-v4"])
def test_the_declared_level(tmp_path, level):
    path = linked(tmp_path, f"-Wl,-z,{level},-z,ibt,--fatal-warnings")
    assert offscope.load(path).files[0].facts.cpu_level == level
