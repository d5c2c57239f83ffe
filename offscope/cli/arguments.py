"""Commands and flags."""

import argparse
import os
from functools import partial

from offscope import __version__

_PATHS = "A PATH is a binary, container, device image, build log, snapshot, directory or package; - is standard input."
_STATUS = "Exit status: 0 passed, 1 failed the gate, 2 incomplete (a gap, or a wrong call)."
_RUNS_STATUS = (
    "Exit status: 1 if it fails on a GPU that was named, 2 if that cannot be told, else 0."
)
_PLAIN_STATUS = "Exit status: 0, or 2 for a gap or a wrong call. It is no gate."
_STATUSES = {
    "runs": _RUNS_STATUS,
    "code": _PLAIN_STATUS,
    "export-list": _PLAIN_STATUS,
    "history": _PLAIN_STATUS,
}
# Shared code reads these, so they are None for a command that lacks them.
_SHARED = (
    "old new paths old_log new_log consumer link_input policy fail_on max_size jobs"
    " output report format all"
).split()
FORMATS = ("text", "json", "markdown", "html", "sarif", "junit")
_COMMANDS = {
    "view": "open the TUI on one input, or two side by side (the default command)",
    "demo": "open the TUI on a small pair of builds that ships with offscope",
    "inspect": "say what is in a build",
    "diff": "compare two builds",
    "check": "run the rules that need only one build",
    "runs": "say which GPUs run a build, from which driver on",
    "history": "show several releases as columns, with what changed from each to the next",
    "code": "list a kernel's code, or show how it differs between two builds",
    "export-list": "write the exports that consumers need, as a linker takes them",
    "snapshot": "write a baseline that stands for a build",
    "accept": "add policy entries for the findings that fail the gate",
    "extract": "write the device images, unpacked, as files",
    "explain": "say why a rule matters and what to do",
}


def _size(text: str) -> int:
    from offscope.names.text import parse_size

    if not (size := parse_size(text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 8G")
    return size


def _count(text: str) -> int:
    if not (text.isascii() and text.isdigit() and int(text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 1 on")
    return int(text)


def _report(text: str) -> tuple[str, str]:
    name, _, path = text.partition("=")
    if name not in FORMATS or not path:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not FORMAT=FILE, with one of {', '.join(FORMATS)}"
        )
    return name, path


def _path(text: str) -> str:
    if not text:
        raise argparse.ArgumentTypeError("the path is empty")
    return text


def _add_arguments(name: str, parser: argparse.ArgumentParser) -> None:
    """The help lists the flags in the order in which they are added."""
    add = parser.add_argument
    if name == "explain":
        add("rule", nargs="?", metavar="RULE", help="a rule id; with none, the list")
    elif name != "demo":
        _add_inputs(name, parser)
        _add_formats(name, parser)
        _add_flags(name, parser)
        jobs = "processes that read; default: one for each core"
        add("-j", "--jobs", type=_count, metavar="N", help=jobs)
        limit = "the most that one image or package member may unpack to, such as 8G"
        add("--max-size", type=_size, metavar="SIZE", help=limit)


def _add_inputs(name: str, parser: argparse.ArgumentParser) -> None:
    add_path = partial(parser.add_argument, type=_path, metavar="PATH")
    if name == "view":
        add_path("paths", nargs="*", help="none for a file picker")
    elif name in ("diff", "accept"):
        add_path("old", metavar="OLD", nargs="?" if name == "accept" else None)
        add_path("new", metavar="NEW")
    elif name == "history":
        add_path("paths", nargs="+", help="builds or snapshots, oldest first")
    elif name == "code":
        add_path("old")
        add_path("new", metavar="NEW", nargs="?")
    else:
        add_path("new")


def _add_formats(name: str, parser: argparse.ArgumentParser) -> None:
    if name not in ("inspect", "diff", "check", "runs", "history"):
        return
    add_format = partial(parser.add_mutually_exclusive_group().add_argument, dest="format")
    add_output = partial(parser.add_argument, "-o", "--output", type=_path, metavar="FILE")
    add_format("--json", action="store_const", const="json", help="print JSON")
    if name == "history":
        add_format("--format", choices=("text", "json", "markdown", "html"), help="default: text")
        add_output(help="write it there, not to stdout")
        return
    if name in ("diff", "check"):
        add_format("--format", choices=FORMATS, help="default: text")
        add_output(help="write the report there, not to stdout")
        parser.add_argument(
            "--report",
            action="append",
            type=_report,
            metavar="FORMAT=FILE",
            help="write this report too; repeatable",
        )
    parser.add_argument("--all", action="store_true", help="list everything, not a first screen")


def _add_flags(name: str, parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_file = partial(add, type=_path, metavar="FILE")
    add_paths = partial(add, action="append", type=_path, metavar="PATH")
    if name == "code":
        add("--all", action="store_true", help="every kernel that matches, and equal lines too")
    if name in ("code", "extract"):
        add(
            "--kernel",
            metavar="GLOB",
            required=name == "code",
            help="a raw or readable name, with or without its scope and arguments",
        )
        add("--target", metavar="T", help="such as sm_90, compute_90, gfx90a or spir64")
    if name in ("view", "diff", "check", "accept"):
        add(
            "--fail-on",
            choices=("breaking", "warning", "info", "never"),
            help="the gate; default: the policy's, else breaking",
        )
        add_file("--policy", help="default: offscope.toml, else [tool.offscope] in pyproject.toml")
        add_paths(
            "--consumer", help="modules that must still load, or objects that must link; repeatable"
        )
    if name == "export-list":
        add_paths(
            "--consumer",
            action="extend",
            nargs="+",
            help="modules, objects or archives whose imports are to be exported",
        )
        add("--keep", action="append", metavar="GLOB", help="export these too; repeatable")
        add(
            "--format",
            choices=("def", "version-script", "list"),
            help="default: def for a DLL, version-script for ELF",
        )
        add_file("-o", "--output", help="write it there, not to stdout")
    if name in ("view", "diff", "check", "accept", "inspect", "export-list"):
        add_paths(
            "--link-input",
            help="objects and archives that the new library was linked from; repeatable",
        )
    if name in ("view", "diff", "accept"):
        add_file("--old-log", help="the old side's build log")
        add_file("--new-log", help="the new side's build log")
    if name == "runs":
        add(
            "--gpu",
            action="append",
            metavar="NAME",
            help="a product, cloud instance or target: T4, g5.xlarge, sm_89; repeatable",
        )
        add(
            "--driver",
            metavar="VERSION",
            help="NVIDIA's driver (535), the CUDA that it reports (12.2), or ROCm (6.2)",
        )
        add("--here", action="store_true", help="this machine's GPUs and driver")
    if name == "accept":
        add("--reason", required=True, help="why these changes are fine")
    if name == "snapshot":
        add_file("-o", "--output", required=True, help="gzipped if it ends in .gz")
        add_file("--log", dest="new_log", help="a build log to keep with it")
    if name == "extract":
        add_file("-o", "--output", required=True, metavar="DIR")
        add("--force", action="store_true", help="overwrite files that are there")


def parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="offscope",
        usage="offscope [PATH [PATH]]\n       offscope COMMAND ...",
        description=f"What changed between two builds of a GPU or OpenCL library, and whom it will hurt. {_PATHS}",
        epilog=_STATUS,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"offscope {__version__}")
    if not argv or argv[0] not in (*_COMMANDS, "-h", "--help", "--version"):
        if argv and argv[0].isalpha() and not os.path.exists(argv[0]):
            from difflib import get_close_matches

            for close in get_close_matches(argv[0], _COMMANDS, n=1, cutoff=0.7):
                parser.error(f'there is no file or command "{argv[0]}". Did you mean "{close}"?')
        argv = ["view", *argv]
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", prog="offscope")
    for name, summary in _COMMANDS.items():
        # Only the overall help needs every command's parser, and making them slows the start.
        if argv[0] == name or argv[0] not in _COMMANDS:
            text = f"{summary[0].upper()}{summary[1:]}."
            status = _STATUSES.get(name, _STATUS)
            command = commands.add_parser(
                name, help=summary, description=text, epilog=status, allow_abbrev=False
            )
            _add_arguments(name, command)
    arguments = parser.parse_args(argv, argparse.Namespace(**dict.fromkeys(_SHARED)))
    if arguments.command == "view" and len(arguments.paths) > 2:
        parser.error("give at most two paths")
    return arguments
