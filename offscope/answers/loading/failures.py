"""All that is newly wrong with a build's loading."""

from collections import defaultdict
from collections.abc import Iterator

from offscope.answers.loading import missing_libraries, missing_symbols
from offscope.answers.loading.failure import Certainty, Failure, Fault, Past
from offscope.answers.loading.outcome import Loading
from offscope.names.paths import without_tags
from offscope.platforms.loaders.layout import Module


def _failures(loading: Loading, past: Past) -> Iterator[Failure]:
    for process in loading.processes.values():
        lost = [
            f for m in process.order for f in missing_libraries.failures(loading, process, m, past)
        ]
        yield from lost
        # The loader stops at a library that is absent, and that library may have had anything.
        libraries = (
            process.needs[f.module][f.library or ""] for f in lost if f.fault is Fault.LIBRARY
        )
        if all(found.module in process.order for found in libraries):
            for module in process.order:
                yield from missing_symbols.failures(loading, process, module, past)
        else:
            found = (
                f
                for m in process.order
                for f in missing_symbols.failures(loading, process, m, past)
            )
            yield from (failure for failure in found if failure.library)
    for module, process in loading.home.items():
        yield from missing_symbols.other_refusals(process, module, past)
        yield from missing_symbols.bound_otherwise(loading, module, past)


def new_failures(loading: Loading, past: Past) -> list[Failure]:
    """One for each module and subject. What the old build's modules had already is left out."""
    known: dict[tuple[Module | None, str], dict[Module, Certainty]] = defaultdict(dict)
    for old in _failures(past.loading, Past(None, {})) if past.loading else ():
        # A consumer was given in order to be checked, so only guesses about it are excused.
        if not old.module.given or old.judgement.certainty < Certainty.CERTAIN:
            known[old.module, without_tags(old.subject)][old.process.root] = old.judgement.certainty

    worst: dict[tuple[Module, str], Failure] = {}
    for failure in _failures(loading, past):
        by_root = known.get((past.modules.get(failure.module), without_tags(failure.subject)), {})
        earlier = past.process(failure.process)
        before = by_root.get(earlier.root, 0) if earlier else max(by_root.values(), default=0)
        key, certainty = (failure.module, failure.subject), failure.judgement.certainty
        if before < certainty and (key not in worst or worst[key].judgement.certainty < certainty):
            worst[key] = failure
    return list(worst.values())
