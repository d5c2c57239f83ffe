"""From the words of the command line to a command and its arguments."""

import os
from argparse import ArgumentParser, Namespace

from offscope import __version__
from offscope.cli.commands import COMMANDS, DEFAULT
from offscope.cli.declaration import GATE_STATUS, Command

_DESCRIPTION = (
    "What changed between two builds of a GPU or OpenCL library, and whom it will hurt. "
    "A PATH is a binary, container, device image, build log, snapshot, directory or package; "
    "- is standard input, and pypi:NAME or pypi:NAME==VERSION the wheels of a published release."
)


def command_for(argv: list[str]) -> Command:
    return COMMANDS.get(argv[0], DEFAULT) if argv else DEFAULT


def parse(argv: list[str]) -> tuple[Command, Namespace]:
    """Besides the flags, the arguments have `inputs`, `refuse` and `others`.

    The first lists the paths that are to be read. The second ends a wrong call as argparse does.
    The third is for a command that takes several paths as one release, and has all but the first.
    """
    parser = ArgumentParser(
        prog="offscope",
        usage="offscope [PATH [PATH]]\n       offscope COMMAND ...",
        description=_DESCRIPTION,
        epilog=GATE_STATUS,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"offscope {__version__}")
    command, first = command_for(argv), argv[0] if argv else ""
    if first in ("-h", "--help", "--version"):
        _add_commands(parser, list(COMMANDS.values()))
    else:
        # Only the overall help needs every command's parser, and making them slows the start.
        _add_commands(parser, [command])
        if first not in COMMANDS:
            _refuse_a_misspelt_command(parser, first)
            argv = [command.name, *argv]
    # Shared code reads the flags of other commands too, and finds that they were not given.
    not_given = {flag.dest: None for each in COMMANDS.values() for flag in each.flags}
    arguments = parser.parse_args(argv, Namespace(**not_given, others=()))
    arguments.inputs = command.inputs(arguments)
    arguments.refuse = parser.error
    return command, arguments


def _add_commands(parser: ArgumentParser, commands: list[Command]) -> None:
    parsers = parser.add_subparsers(metavar="COMMAND", prog="offscope")
    for command in commands:
        own_parser = parsers.add_parser(
            command.name,
            help=command.summary,
            description=f"{command.summary[0].upper()}{command.summary[1:]}.",
            epilog=command.status,
            allow_abbrev=False,
        )
        command.add_flags(own_parser)


def _refuse_a_misspelt_command(parser: ArgumentParser, word: str) -> None:
    if word.isalpha() and not os.path.exists(word):
        from difflib import get_close_matches

        if close := get_close_matches(word, COMMANDS, n=1, cutoff=0.7):
            parser.error(f'there is no file or command "{word}". Did you mean "{close[0]}"?')
