"""Listings of machine code, from the vendors' disassemblers."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator

from offscope.model.assembly import Assembly, NoListing, Part
from offscope.parsers.code.amdgpu import Amdgpu
from offscope.parsers.code.graph import reached
from offscope.parsers.code.objects import Extent, Objects
from offscope.parsers.code.sass import Sass
from offscope.parsers.host.elf_file import STT_FUNC, ElfFile
from offscope.parsers.window import Window

_PATIENCE = 120  # seconds
_LONGEST_TABLE = 1 << 14  # bytes that are shown
_NVDISASM = "Listing SASS takes nvdisasm: pip install 'offscope[sass]', or put it on PATH."
_OTHER_NVDISASM = "Release 12.9 reads sm_50 to sm_121, and 13 sm_75 and later."
_OBJDUMP = "Listing AMDGPU code takes llvm-objdump on PATH: install LLVM or ROCm."
_SASS_LINE = re.compile(r"\s*(?:/\*[0-9a-f]+\*/\s+(.*?)\s*;?|([.$\w]+:))\s*")
_AMD_LINE = re.compile(r"\s+(\S.*?)\s*// ([0-9A-F]+):[^<]*(?:<.*\+0x([0-9a-f]+)>)?.*")


def _nvdisasms() -> Iterator[str | None]:
    """The wheel's is not on PATH. The newest no longer reads sm_70, which an older one may."""
    folders = [os.path.join(root, "nvidia", "cu13", "bin") for root in sys.path if root]
    yield shutil.which("nvdisasm", path=os.pathsep.join(folders))
    yield shutil.which("nvdisasm")


def _objdumps() -> Iterator[str | None]:
    """The newest first, since an old one does not know the newer GPUs."""
    yield from (shutil.which(f"llvm-objdump-{release}") for release in range(40, 12, -1))
    yield shutil.which("llvm-objdump")
    yield shutil.which("llvm-objdump", path="/opt/rocm/llvm/bin")


def _run(
    programs: Iterator[str | None], options: list[str], data: Window, advice: str, remedy: str
) -> str:
    """`advice` is for when no program is installed, and `remedy` for when none can list the image."""
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "image")
        with open(path, "wb") as file:
            file.write(data.view())
        for program in dict.fromkeys(filter(None, programs)):
            try:
                done = subprocess.run(
                    [program, *options, path],
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    encoding="utf-8",
                    errors="replace",
                    timeout=_PATIENCE,
                )
            except (OSError, subprocess.TimeoutExpired) as error:
                said = str(error)
            else:
                if not done.returncode:
                    return done.stdout
                said = " ".join(done.stderr.replace(path, "the image").split())[:200]
                if done.returncode < 0 or "Stack dump" in done.stderr:
                    said = "it crashed"
            advice = f"{os.path.basename(program)} cannot list it ({said}). {remedy}"
    raise NoListing(advice)


def _tables(objects: Objects, places: list[Extent]) -> Iterator[Part]:
    for place in places:
        content = b"" if objects.is_code(place) else objects.content(place)[:_LONGEST_TABLE]
        if re.fullmatch(rb"[ -~\n\t]{4,}\0", content):
            yield Part(place.name, [repr(content[:-1])[1:]])
        elif content:
            rows = (content[at : at + 16] for at in range(0, len(content), 16))
            yield Part(place.name or "data", [row.hex(" ", -4) for row in rows])


def sass(data: Window, target: str, kernel: str) -> Assembly:
    code = Sass(ElfFile(data), target)
    functions, tables = reached(code.root(kernel), code.piece)
    sections = {place.section: place for place in functions + tables if code.objects.is_code(place)}
    symbols = code.objects.elf.symtab
    numbers = [
        str(number)
        for number, (name, info, _, section, _, _) in enumerate(zip(*symbols, strict=True))
        if info & 15 == STT_FUNC
        and section in sections
        and sections[section].name == f".text.{name}"
    ]
    text = _run(
        _nvdisasms(), ["-c", "-ndf", "-fun", ",".join(numbers)], data, _NVDISASM, _OTHER_NVDISASM
    )
    listed = dict(
        re.findall(r"^\s*\.section\s+(\.text\.[^,\s]+)(.*?)(?=^//-|\Z)", text, re.M | re.S)
    )
    if not listed.keys() >= {place.name for place in sections.values()}:
        raise NoListing("nvdisasm did not list it.")
    parts = [
        Part(p.name.removeprefix(".text."), _sass_lines(listed[p.name])) for p in sections.values()
    ]
    parts += _tables(code.objects, functions + tables)
    return Assembly(
        parts, r"\.L_\w+|`\([^)]*\)|^\$\S+:", r"\b(?:U?[RP]|B)\d+(?:\.reuse)?|0x[0-9a-f]+"
    )


def _sass_lines(text: str) -> list[str]:
    found = filter(None, map(_SASS_LINE.fullmatch, text.splitlines()))
    lines = [" ".join((line[1] or line[2]).split()) for line in found]
    while lines and lines[0].endswith(":"):
        del lines[0]
    # The end of a function is a branch to itself, padding, and their labels.
    while lines and (lines[-1].endswith(":") or lines[-1] == "NOP"):
        del lines[-1]
    closing = len(lines) > 1 and lines[-1] == f"BRA `({lines[-2][:-1]})"
    return lines[:-2] if closing else lines


def amdgpu(data: Window, target: str, kernel: str) -> Assembly:
    code = Amdgpu(ElfFile(data), target)
    objects = code.objects
    functions, tables = reached(code.root(kernel), code.piece)
    places = [place for place in functions + tables if place.name and objects.is_code(place)]
    names = ",".join(place.name for place in places)
    text = _run(
        _objdumps(), ["-d", f"--disassemble-symbols={names}"], data, _OBJDUMP, "A newer LLVM may."
    )
    lines = [found for found in map(_AMD_LINE.fullmatch, text.splitlines()) if found]
    if not lines:
        raise NoListing("llvm-objdump did not list it.")
    parts = [Part(place.name, _amdgpu_lines(code, place, lines)) for place in places]
    parts += _tables(objects, functions + tables)
    return Assembly(parts, r"\.L\d+|@\S+", r"\b[sva](?:\d+|\[\d+:\d+\])|offset\d?:\d+")


def _amdgpu_lines(code: Amdgpu, place: Extent, lines: list[re.Match[str]]) -> list[str]:
    """With labels for the targets of branches, and names for distances to other symbols."""
    start = code.objects.elf.sections[place.section].address + place.start
    own = {at: line for line in lines if 0 <= (at := int(line[2], 16) - start) < place.size}
    targets = sorted({int(line[3], 16) for line in own.values() if line[3]})
    labels = {at: f".L{number}" for number, at in enumerate(targets)}
    symbols, found = code.symbols_in(place), []
    for at, line in own.items():
        text = " ".join(line[1].split())
        if at in labels:
            found.append(f"{labels[at]}:")
        if line[3] or at + 4 in symbols:
            last = labels[int(line[3], 16)] if line[3] else f"@{symbols[at + 4] or 'data'}"
            text = f"{text.rpartition(' ')[0]} {last}"
        found.append(text)
    return found
