"""The flags that several commands share."""

from argparse import ArgumentTypeError

from offscope.cli.declaration import Flag, InputFlag, OutputFlag
from offscope.names.text import parse_size
from offscope.views.reports.formats import FORMATS


def _size(text: str) -> int:
    if not (size := parse_size(text)):
        raise ArgumentTypeError(f"{text!r} is not a size such as 8G")
    return size


def _count(text: str) -> int:
    if not (text.isascii() and text.isdigit() and int(text)):
        raise ArgumentTypeError(f"{text!r} is not a number from 1 on")
    return int(text)


def _report(text: str) -> tuple[str, str]:
    name, _, path = text.partition("=")
    if name not in FORMATS or not path:
        raise ArgumentTypeError(f"{text!r} is not FORMAT=FILE, with one of {', '.join(FORMATS)}")
    return name, path


ONE_BUILD = InputFlag("new", help="a binary, log, directory, package or snapshot, or pypi:NAME")
JSON = Flag("--json", dest="format", action="store_const", const="json", help="print JSON")
ALL = Flag("--all", action="store_true", help="list everything, not a first screen")
OUTPUT = OutputFlag(help="write it there, not to stdout")
TARGET = Flag("--target", metavar="T", help="such as sm_90, compute_90, gfx90a or spir64")
LINK_INPUT = InputFlag(
    "--link-input",
    action="append",
    help="objects and archives that the (new) library was linked from; repeatable",
)
DEBUG = InputFlag(
    "--debug",
    action="append",
    help="separate debug files, or folders or packages of them; repeatable",
)

REPORTS = (
    JSON,
    Flag("--format", choices=tuple(FORMATS), help="default: text"),
    OutputFlag(help="write the report there, not to stdout"),
    Flag(
        "--report",
        action="append",
        type=_report,
        metavar="FORMAT=FILE",
        help="write this report too; repeatable",
    ),
    ALL,
)
GATE = (
    Flag(
        "--fail-on",
        choices=("breaking", "warning", "info", "never"),
        help="the least severe finding that fails; default: the policy's, else breaking",
    ),
    InputFlag(
        "--policy",
        metavar="FILE",
        help="accepted changes and other settings; default: offscope.toml, else [tool.offscope] in pyproject.toml",
    ),
    InputFlag(
        "--consumer",
        action="append",
        help="modules that must still load, or objects that must link; repeatable",
    ),
    InputFlag(
        "--with",
        dest="beside",
        action="append",
        help="packages that are installed beside it, such as pypi:torch==2.8.0; repeatable",
    ),
    LINK_INPUT,
    DEBUG,
)
LOGS = (
    InputFlag("--old-log", metavar="FILE", help="the old side's build log"),
    InputFlag("--new-log", metavar="FILE", help="the new side's build log"),
)
READING = (
    Flag(
        "--only",
        action="append",
        metavar="GLOB",
        help="read only the packages whose file names match, such as '*cp312*'; repeatable",
    ),
    Flag(
        "--index-url",
        metavar="URL",
        help="the index for pypi:; default: PIP_INDEX_URL, else UV_DEFAULT_INDEX, else PyPI",
    ),
    Flag(
        "-j",
        "--jobs",
        type=_count,
        metavar="N",
        help="how many processes read files; default: one for each core",
    ),
    Flag(
        "--max-size",
        type=_size,
        metavar="SIZE",
        help="the most that one image or package member may unpack to, such as 8G",
    ),
)


def kernel(required: bool) -> Flag:
    return Flag(
        "--kernel",
        metavar="GLOB",
        required=required,
        help="a raw or readable name, with or without its scope and arguments",
    )
