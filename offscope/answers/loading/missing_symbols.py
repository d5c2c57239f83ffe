"""Which imports, versions and forwarders are not supplied, and how sure that is."""

from collections.abc import Iterator
from functools import cache

from offscope.answers.export_model import is_instance
from offscope.answers.loading import clues
from offscope.answers.loading.failure import Certainty, Clue, Failure, Fault, Judgement, Past
from offscope.answers.loading.outcome import Loading
from offscope.answers.unlinked import is_made_from_list
from offscope.model import Export, Import
from offscope.names.paths import library_stem
from offscope.platforms.knowledge.libraries import system_may_supply
from offscope.platforms.loaders.layout import Module
from offscope.platforms.loaders.process import Binding, Found, Process, Reach, State


def failures(loading: Loading, process: Process, module: Module, past: Past) -> Iterator[Failure]:
    for item, binding in loading.bindings_in(process, module).items():
        failure = Failure(
            Fault.SYMBOL, process, module, item.key, binding.error, item, binding.library
        )
        if binding.state is State.OUTSIDE and binding.export:
            yield from _lost_forward(failure, past)
        elif binding.state is State.REFUSED:
            if not _host_supplies(loading, process, module, item):
                yield failure
        elif binding.state is State.UNBOUND and not item.weak and not process.in_doubt:
            judgement = _unbound(process, module, item, past)
            if judgement and not _host_supplies(loading, process, module, item):
                yield failure._replace(judgement=judgement)


def _host_supplies(loading: Loading, process: Process, module: Module, item: Import) -> bool:
    hosted = (other for other in loading.hosted(process) if module in other.needs)
    return any(other.bind(module, item).state is State.BOUND for other in hosted)


def _lost_forward(failure: Failure, past: Past) -> Iterator[Failure]:
    """A forwarder to a DLL outside the build is a fault only if the old build had that DLL."""
    process, name = failure.process, failure.library or ""
    if past.held(process, name) and not process.from_system(name) and not process.in_doubt:
        yield failure._replace(error=f"forwarded: {process.not_found(name, Found(Reach.OUTSIDE))}")


def _unbound(process: Process, module: Module, item: Import, past: Past) -> Judgement | None:
    """No library of the process has it, but a host or an unknown library from outside might."""
    name = item.name or ""
    if clues.needs_device_link(name) or is_made_from_list(module.file):
        return Judgement(Certainty.CERTAIN)
    if system_may_supply(name):
        return None
    definers = [other for other in process.layout.definers.get(name, ()) if other is not module]
    libraries = [other for other in definers if not other.is_program]

    def judged(certainty: Certainty, clue: Clue | None = None, *names: str) -> Judgement:
        """That a library of the build has the symbol says more than any other clue."""
        if libraries:
            return Judgement(certainty, Clue.NOT_LOADED, (libraries[0].file.name,))
        return Judgement(certainty, clue, names)

    # dyld looks for such a name in all that is loaded, and what macOS's own libraries have is not
    # known. They hardly have a name that the build defines.
    system_might = module.file.format == "mach-o" and not definers
    if process.root.is_program and not (system_might or process.unknown_libraries):
        return judged(Certainty.CERTAIN)
    was = past.binding(module, item)
    # Any program that exports it may be the host of a library, though never of another program.
    hosted = len(libraries) < len(definers) and not process.root.is_program
    if was and was.provider and was.export and not (hosted and was.provider.is_program):
        provider = past.successor(was.provider).file.name
        if heir := _outside_heir(process, was.provider, was.export, past):
            return Judgement(Certainty.POSSIBLE, Clue.MAY_HAVE_MOVED, (provider, heir))
        others_may_load = (
            libraries and not process.root.is_program and not past.self_contained(process)
        )
        certainty = Certainty.POSSIBLE if others_may_load else Certainty.CERTAIN
        return judged(certainty, Clue.NO_LONGER_EXPORTED, provider)
    if hosted:
        return None
    if probable := clues.probably_meant(process, module, name):
        return probable
    needs = [found for needs in process.needs.values() for found in needs.values()]
    if needs and all(found.module for found in needs):
        return Judgement(Certainty.POSSIBLE, Clue.IN_NO_NEEDED_LIBRARY)
    if module not in past.modules or was:
        return None
    # A library that was linked with -flat_namespace asks even for the system's names in this way.
    is_flat = system_might and not any(other.library for other in module.file.imports)
    if clues.named_like_the_build(process, module, name) or (
        not is_flat and _needed_no_host(process, module, past)
    ):
        return judged(Certainty.POSSIBLE, Clue.NEW_AND_UNDEFINED)
    return None


def _outside_heir(process: Process, provider: Module, export: Export, past: Past) -> str | None:
    """A library from outside that may supply what a library of the build did."""
    if is_instance(export):
        return min(process.unknown_libraries, default=None)  # Any may have an inline copy.
    # One that is new may have been split off from the provider, or may stand in for it.
    old_stems = set(map(library_stem, past.unknown_libraries))
    stem = library_stem(provider.file.name)
    replaced = not process.layout.by_stem.get(stem)
    fresh = (name for name in process.unknown_libraries if library_stem(name) not in old_stems)
    return min(
        (name for name in fresh if replaced or library_stem(name).startswith(stem)), default=None
    )


def _needed_no_host(process: Process, module: Module, past: Past) -> bool:
    """Whether the module took nothing from a host before, and no unknown library can help now."""
    if process.unknown_libraries:
        return False
    bindings = past.bindings(module).items()
    unbound = (item for item, found in bindings if found.state is State.UNBOUND and not item.weak)
    return all(system_may_supply(item.name or "") for item in unbound)


def other_refusals(process: Process, module: Module, past: Past) -> Iterator[Failure]:
    for subject, binding in process.other_refusals(module):
        fault = Fault.FORWARDER if subject in module.exports or subject[:1] == "#" else Fault.SYMBOL
        failure = Failure(fault, process, module, subject, binding.error, library=binding.library)
        if binding.state is State.REFUSED:
            yield failure
        elif binding.state is State.OUTSIDE:
            yield from _lost_forward(failure, past)


def bound_otherwise(loading: Loading, module: Module, past: Past) -> Iterator[Failure]:
    """Imports that still bind, but to another function, or only with another module's help."""
    process = loading.home[module]
    if not (old := past.modules.get(module)):
        return
    # In a module that was linked again, the ordinals are the linker's business.
    as_it_was = module.given or (
        old.file.imports == module.file.imports and not old.file.differs_from(module.file)
    )
    direct = {found.module for found in process.needs[module].values()}
    once_direct = {found.module for found in past.needs(process, module).values()}
    alone = cache(lambda: loading.start(module))
    for item, now in loading.bindings[module].items():
        was = past.binding(module, item)
        if now.state is not State.BOUND or not was or not was.export or not now.provider:
            continue
        failure = Failure(Fault.SYMBOL, process, module, item.key, "", item)
        if item.name is None and as_it_was and (change := _other_name(was, now)):
            yield failure._replace(error=f"ordinal {item.ordinal} {change}")
        elif now.provider not in direct and was.provider in once_direct:
            own = alone().bind(module, item)
            if own.state is not State.BOUND and not system_may_supply(item.name or ""):
                names = (now.provider.file.name,)
                yield failure._replace(
                    fault=Fault.BORROWED,
                    error=own.error,
                    judgement=Judgement(Certainty.POSSIBLE, Clue.NOT_ASKED_FOR, names),
                )


def _other_name(was: Binding, now: Binding) -> str:
    old, new = (binding.export and binding.export.name for binding in (was, now))
    return f"was {old} and is now {new}" if old and new and old != new else ""
