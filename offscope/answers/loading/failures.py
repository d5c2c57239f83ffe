"""All that is wrong with the loading of one installation."""

from collections.abc import Iterable, Iterator

from offscope.answers.loading import missing_libraries, missing_symbols
from offscope.answers.loading.failure import Failure, Fault, Past
from offscope.answers.loading.outcome import Loading
from offscope.platforms.loaders.layout import Module
from offscope.platforms.loaders.process import Process


def failures_alone(loading: Loading) -> list[Failure]:
    """A module that is in several processes may have the same failure in each."""
    return list(failures(loading, Past(None, {})))


def failures(loading: Loading, past: Past) -> Iterator[Failure]:
    for process in loading.processes.values():
        yield from _in_process(loading, process, past)
    for module, process in loading.home.items():
        yield from missing_symbols.other_refusals(process, module, past)
        yield from missing_symbols.bound_otherwise(loading, module, past)


def _in_process(loading: Loading, process: Process, past: Past) -> Iterator[Failure]:
    lacks_a_library = False
    for module in process.order:
        for failure in missing_libraries.failures(loading, process, module, past):
            found = process.needs[module][failure.library or ""]
            lacks_a_library |= failure.fault is Fault.LIBRARY and found.module not in process.order
            yield failure
    for module in process.order:
        for failure in missing_symbols.failures(loading, process, module, past):
            # The absent library may have had any import that does not say where it is from.
            if failure.library or not lacks_a_library:
                yield failure


def surest(found: Iterable[Failure]) -> list[Failure]:
    """The most certain failure for each module and subject."""
    kept: dict[tuple[Module, str], Failure] = {}
    for failure in found:
        key = failure.module, failure.subject
        if key not in kept or kept[key].judgement.certainty < failure.judgement.certainty:
            kept[key] = failure
    return list(kept.values())
