"""The command line. Results go to stdout and all else to stderr."""

import gc
import os
import signal
import sys

INCOMPLETE = 2
# Windows has no SIGHUP.
_STOPPING = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]


def run_and_exit() -> None:
    """Exits without a last garbage collection, which would take a twentieth of the time."""
    gc.disable()
    _stop_by_exception()
    try:
        status = main()
    finally:
        # All that is left is to end the workers and remove the temporary folder.
        for number in (*_STOPPING, signal.SIGINT):
            signal.signal(number, signal.SIG_IGN)
        gc.freeze()
    sys.exit(status)


def main(argv: list[str] | None = None) -> int:
    # The model has no cycles, and a collector that scans it over and over doubles the time.
    collecting = gc.isenabled()
    gc.disable()
    handlers = {number: signal.getsignal(number) for number in _STOPPING}
    _stop_by_exception()
    try:
        return _guarded(sys.argv[1:] if argv is None else argv)
    except KeyboardInterrupt:
        return 130
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if collecting:
            gc.enable()


def _stop_by_exception() -> None:
    """As an exception, a signal removes what is half written and stops the workers."""

    def stop(number: int, _: object) -> None:
        # A closing terminal and `timeout` signal twice, and the second must not cut that work short.
        if not isinstance(sys.exception(), SystemExit):
            sys.exit(128 + number)

    for number in _STOPPING:
        if signal.getsignal(number) is not signal.SIG_IGN:  # as it is under `nohup`
            signal.signal(number, stop)


def _guarded(argv: list[str]) -> int:
    from offscope.cli import console

    console.prepare()
    try:
        return _run(argv)
    except console.UsageError as error:
        console.complain(str(error))
    except OSError as error:
        console.complain(_trouble(error))
    except MemoryError:
        console.complain("there is not enough memory for this input")
    except Exception as error:
        # Python's own status for this is 1, which a CI job would read as a verdict.
        if os.environ.get("OFFSCOPE_DEBUG"):
            raise
        console.complain(f"internal error: {error!r}. This is a bug; OFFSCOPE_DEBUG=1 shows where.")
    finally:
        console.finish()
    return INCOMPLETE


def _run(argv: list[str]) -> int:
    from offscope.cli import console
    from offscope.cli.arguments import parse

    if sys.platform == "win32":
        from offscope.cli import wildcards

        argv = wildcards.expanded(argv)
    try:
        command, arguments = parse(argv)
    except SystemExit:
        console.emit(b"")  # The help is still in the buffer, and writing it may fail.
        raise
    return command.run(arguments)


def _trouble(error: OSError) -> str:
    from offscope.atomic import WriteError

    reason = error.strerror or str(error)
    if isinstance(error, WriteError):
        return f"cannot write {error.filename}: {reason}"
    return f"{error.filename or 'system error'}: {reason}"
