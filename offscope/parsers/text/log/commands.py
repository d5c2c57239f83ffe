"""Reads one command of a build log: its program, its output, and the files and libraries it names."""

import re
from functools import lru_cache
from ntpath import basename

from offscope.parsers.base import shared_values
from offscope.parsers.text.log import arguments
from offscope.parsers.text.log.lines import HEX, words

DRIVERS = "icpx icx icx-cl icx-cc dpcpp dpcpp-cl clang++ clang clang-cl mpiicpx mpiicx".split()
LINKERS = "ld ld.bfd ld.gold ld.lld ld.mold lld-link link xild xilink".split()
_OTHERS = """sycl-post-link clang-linker-wrapper clang-offload-wrapper clang-offload-bundler llc lld
    llvm-link llvm-foreach llvm-spirv spirv-to-ir-wrapper file-table-tform ocloc ptxas""".split()
_NAMES = "|".join(map(re.escape, DRIVERS + LINKERS + _OTHERS))
PROGRAM = re.compile(
    rf'(?:^|[\s"/\\])(?:\w+-\w+-\w+-)??({_NAMES})(?:-\d+)?(?:\.exe|\.EXE)?"?\s+(?=["@/-]|\S*[./\\]\w)'
)
TEMPORARY = re.compile(rf"-{HEX}\.[a-z]+")
_FOLDER = re.compile(rf"-{HEX}[0-9a-f]{{4}}[/\\]")
OUTPUT = re.compile(
    r'-(?:o|outputs?|-output-file|-create|-out-file-list)"?[= ]"?'
    r'(?:[^" ]| (?![-/]|\w:))*?(-[0-9a-f]{6}\.[a-z]+)'
)
_TRIPLE = r"(spirv?(?:32|64)?(?:_\w+)?|nvptx64|amdgcn|native_cpu)"
_EXTRACTED = rf"-{_TRIPLE}-(?:unknown-unknown|nvidia-cuda|amd-amdhsa|unknown-linux-gnu)-([\w:+.]*)"
DEVICE_INPUT = re.compile(rf"{_EXTRACTED}-[0-9a-f]{{6}}\.")
_LIBRARY_SUFFIX = re.compile(rf"(?:\.new)?(?:(?:{_EXTRACTED})?(?:-[0-9a-f]{{6}})+)?\.\w+$")
SECOND_COMMAND = re.compile(rf' "(?<! -- ")(?<!"--" ")(?:/|\w:)[^"]*[/\\](?:{_NAMES})(?:\.exe)?" ')
LINKED_FILE = re.compile(r'\.(?:bc|o|obj|cubin|txt)(?=[" ]|$)')
_OUTPUT_FLAG = re.compile(r'(?:^| )"?(?:-o"? |[-/](?:out|OUT):)')


def output_of(argv: list[str]) -> str | None:
    for index, word in enumerate(argv):
        following = argv[index + 1] if index + 1 < len(argv) else ""
        if word == "-o":
            return following
        if word[1:5].lower() == "out:":
            return word[5:]
        if word[:3] in ("-Fe", "/Fe"):
            return word[3:].lstrip(":") or following
    return None


def program_in(line: str) -> re.Match[str] | None:
    """The drivers quote the program, which saves trying every word for it."""
    quote = line.find('" ')
    start = line.rfind("/", 0, quote) if line.find(" -", 0, quote) < 0 < quote else -1
    return (start >= 0 and PROGRAM.match(line, start)) or PROGRAM.search(line)


def link_output(text: str) -> str | None:
    found = _OUTPUT_FLAG.search(text)
    return output_of(words(text[found.start() : found.end() + 1024])) if found else None


def post_link_arguments(text: str) -> arguments.Arguments:
    """The options come first and the files last, so thousands of links share the first part."""
    head, found, tail = text.rpartition(' "-o" ' if text[:1] == '"' else " -o ")
    files = words(tail)
    if not found or len(files) != 2 or "," in files[0] or files[1][:1] in "-@":
        return arguments.parse(words(text))
    parsed = _options(head)
    return parsed._replace(outputs=[*parsed.outputs, files[0]], inputs=[*parsed.inputs, files[1]])


@shared_values
def _options(text: str) -> arguments.Arguments:
    return arguments.parse(words(text))


def link_folder(line: str) -> str:
    """The old driver gives each link a folder, which tells equal file names apart."""
    found = _FOLDER.search(line)
    return found[0][1:-1] if found else ""


def output_stem(text: str) -> str | None:
    """`libk.so` for `-o /tmp/libk.so-1a2b3c.table`. Unquoted, the name may hold spaces."""
    found = OUTPUT.search(text)
    return re.split(r'[/\\",=]|^-\w+ ', text[found.start() : found.start(1)])[-1] if found else None


@lru_cache(maxsize=4096)
def library_name(name: str) -> str:
    return _LIBRARY_SUFFIX.sub("", name)


@lru_cache(maxsize=256)
def libraries_in(text: str) -> tuple[str, ...]:
    files = (word for word in text.replace('"', " ").split() if LINKED_FILE.search(word[-8:]))
    return interned(tuple(sorted({library_name(basename(name)) for name in files})))


@lru_cache(maxsize=256)
def interned(items: tuple[str, ...]) -> tuple[str, ...]:
    """The first tuple that was equal to it, so that thousands of links keep one copy."""
    return items
