"""Which needed libraries are not found, and how sure that is."""

import posixpath
from collections.abc import Iterator

from offscope.answers.loading import clues
from offscope.answers.loading.failure import Certainty, Clue, Failure, Fault, Judgement, Past
from offscope.answers.loading.outcome import Loading
from offscope.model import Import
from offscope.names.paths import library_stem
from offscope.platforms.loaders.layout import Module
from offscope.platforms.loaders.process import Process, Reach


def failures(loading: Loading, process: Process, module: Module, past: Past) -> Iterator[Failure]:
    for name, found in process.needs[module].items():
        if found.reach in (Reach.PATH, Reach.UNREAD) or not process.layout.whole:
            continue
        if process.is_optional(module, name):
            continue
        was = past.need(process, module, name)
        if found.reach is Reach.WRONG_MACHINE:
            # The loader passes over it, and may go on to find the system's own.
            fails = (was and was.module) or module.given or not process.from_system(name)
            judgement = Judgement(Certainty.CERTAIN) if fails else None
        elif found.module:
            judgement = _unreached(loading, process, module, name, past)
        else:
            judgement = _absent(process, module, name, past)
        if not judgement:
            continue
        error = process.not_found(name, found)
        failure = Failure(
            Fault.LIBRARY, process, module, name, error, library=name, judgement=judgement
        )
        if host := loading.helpful_host(process, module, name):
            if was and was.reach is Reach.PATH:
                judgement = Judgement(Certainty.POSSIBLE, Clue.ONLY_WITH_HOST, (host.file.name,))
                yield failure._replace(fault=Fault.BORROWED, judgement=judgement)
        elif found.module not in process.order and (
            items := _imports_from(process, module, name, past)
        ):
            yield from (failure._replace(subject=item.key, item=item) for item in items)
        else:
            yield failure


def _imports_from(process: Process, module: Module, name: str, past: Past) -> list[Import]:
    """Those that name the library, or that it supplied in the old build."""
    was, bindings = past.needs(process, module).get(name), past.bindings(module)
    supplied = {
        item
        for item, found in bindings.items()
        if was and found.provider and found.provider is was.module
    }
    return [item for item in module.file.imports if item.library == name or item in supplied]


def _unreached(
    loading: Loading, process: Process, module: Module, name: str, past: Past
) -> Judgement | None:
    """The build holds it, but no search path leads there."""
    found, was = process.needs[module][name], past.need(process, module, name)
    if module.given or process.root.given or not found.module:
        return None
    certain = Judgement(Certainty.CERTAIN, Clue.ELSEWHERE, (found.module.file.path,))
    possible = certain._replace(certainty=Certainty.POSSIBLE)
    if past.reached(process, module, name):
        if not process.hosts_add_folders or process.root.is_program:
            return certain
        if module.in_wheel:
            return None
        return certain if loading.hosted(process) else possible
    # Only its SONAME is right, and the loader opens files by name.
    misnamed = posixpath.basename(found.path).lower() != posixpath.basename(name).lower()
    if misnamed and past.held(process, name):
        return certain
    # If the old build did without a path to it, something else must load it first.
    managed = was and was.module and not process.root.is_program
    # An absolute name says where the library will be installed, and needs no search path.
    by_place = found.reach is Reach.ASSUMED and (name.startswith("/") or found.module.given)
    # A wheel's declared dependencies are imported first, and load their own libraries.
    supplier = found.module.package
    if module.in_wheel and module.package and supplier and supplier.name in module.package.requires:
        return None
    if past.self_contained(process) and not managed and not by_place:
        return certain
    return possible if found.reach is Reach.UNREACHED else None


def _absent(process: Process, module: Module, name: str, past: Past) -> Judgement | None:
    """The build does not hold it. That is a fault only if the build ought to."""
    was = past.need(process, module, name)
    if process.from_system(name) or (was and not was.module):
        return None
    if past.held(process, name):
        if clues.comes_from_a_dependency(process, module, name):
            return Judgement(Certainty.POSSIBLE, Clue.MAY_BE_IN_DEPENDENCY)
        return Judgement(Certainty.CERTAIN, Clue.LEFT_THE_BUILD)
    relatives = process.layout.by_stem.get(library_stem(name), [])
    relatives = [other for other in relatives if process.is_library(other) and other is not module]
    # What a wheel leaves out is a matter of its promises.
    if not relatives or module.given or module.in_wheel or module not in past.modules:
        return None
    sure = past.reached(process, module, name) or past.self_contained(process)
    certainty = Certainty.CERTAIN if sure else Certainty.POSSIBLE
    return Judgement(certainty, Clue.OTHER_RELEASE, (relatives[0].file.name,))
