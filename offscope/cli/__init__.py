"""The command line. Results go to stdout and all else to stderr."""

import gc
import os
import sys

INCOMPLETE = 2


def main(argv: list[str] | None = None) -> int:
    # The model has no cycles, and a collector that scans it over and over doubles the time.
    collecting = gc.isenabled()
    gc.disable()
    try:
        return _run(sys.argv[1:] if argv is None else argv)
    except KeyboardInterrupt:
        return 130
    finally:
        if collecting:
            gc.enable()


def _run(argv: list[str]) -> int:
    from offscope.cli.arguments import parse

    arguments = parse(argv)
    from offscope.cli import commands, console

    try:
        status: int = getattr(commands, arguments.command)(arguments)
        return status
    except console.UsageError as error:
        console.complain(str(error))
    except OSError as error:
        console.complain(f"cannot write {error.filename or 'the output'}: {error.strerror}")
        if error.filename is None:
            console.drop_output()
    except MemoryError:
        console.complain("there is not enough memory for this input")
    except Exception:
        # Python's own status for this is 1, which a CI job would read as a verdict.
        if os.environ.get("OFFSCOPE_DEBUG"):
            raise
        console.complain(
            f"internal error: {sys.exc_info()[1]!r}. This is a bug; OFFSCOPE_DEBUG=1 shows where."
        )
    return INCOMPLETE
