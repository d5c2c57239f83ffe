"""The samples that have debug information, and their tables of types."""

import shutil
import subprocess
import sys
import tarfile
import tomllib
from functools import cache

import pytest

from offscope.parsers.base import Context, Known
from offscope.parsers.debug.read import read_types
from offscope.parsers.debug.separate import DebugFiles
from offscope.parsers.limits import Budget
from offscope.parsers.reader import read_file
from offscope.parsers.window import Window
from tests.support.builders import SAMPLES

PAIRS = tomllib.loads((SAMPLES / "types/pairs.toml").read_text(encoding="utf-8"))


@cache
def members(archive):
    """The files of `dialects` or `pairs`, by path."""
    with tarfile.open(SAMPLES / f"types/{archive}.tar.xz") as tar:
        return {
            member.name.removeprefix("./"): tar.extractfile(member).read()
            for member in tar
            if member.isfile()
        }


def unpack(archive, prefix, folder):
    """Writes the files whose paths start so, and returns `folder / prefix`."""
    for name, content in members(archive).items():
        if name.startswith(prefix):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
    return folder / prefix


def file_of(content):
    context = Context("module", True, Budget(), Known(), lambda _: None)
    return read_file("module", Window(content), context)


def table_of(content, debug_files=None, as_consumer=False, file=None):
    found = DebugFiles(Budget())
    for name, data in (debug_files or {}).items():
        found.add(name, Window(data))
    file = file or file_of(content)
    return read_types(file, Window(content), Budget(), found.find, as_consumer)


def library_with(folder, name, header, compiler="gcc"):
    """Its one export takes the `struct b` and the `enum a` that the header defines."""
    if sys.platform != "linux" or not shutil.which(compiler):
        pytest.skip(f"it needs {compiler}, on Linux")
    (folder / name).mkdir()
    (folder / name / "k.h").write_text(header)
    (folder / name / "k.c").write_text('#include "k.h"\nint f(struct b *p, enum a e) { return 0; }')
    command = [compiler, "-g", "-shared", "-fPIC", "k.c", "-o", "libk.so"]
    subprocess.run(command, cwd=folder / name, check=True)
    return folder / name / "libk.so"
