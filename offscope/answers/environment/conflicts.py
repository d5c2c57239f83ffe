"""Libraries that work alone, and get in each other's way in one process."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from offscope.answers.environment.python import EnvironmentLoading, loaded_by
from offscope.grouping import grouped
from offscope.model import Import
from offscope.names.paths import library_stem
from offscope.platforms.knowledge.libraries import Origin, origin_of
from offscope.platforms.loaders.elf import matching_export
from offscope.platforms.loaders.layout import Module
from offscope.platforms.loaders.process import Process

# GCC's runtime does not mind a second copy. These abort with "OMP: Error #15".
_OPENMP = ("omp", "iomp", "iomp5md", "omp140.x86", "omp140.aarch")


class Loaded(NamedTuple):
    library: Module
    by: Module  # the module that an import loads


class OrderMatters(NamedTuple):
    """If `other` is loaded first, it takes the place of `library`, and `user` then fails."""

    user: Module
    item: Import
    library: Loaded
    other: Loaded


def openmp_runtimes(loading: EnvironmentLoading) -> Iterator[list[Loaded]]:
    """The OpenMP runtimes of each Python that would load more than one."""
    found: dict[tuple[str, str], Loaded] = {}
    for process in _imports(loading):
        prefix = loading.owners.prefix_of(process.root.file.path)
        for module in process.order:
            if library_stem(module.file.name) in _OPENMP:
                # Of those that answer to one name, only the first is loaded. macOS goes by the path.
                name = next(iter(process.loaded_names(module)), module.path)
                if module.file.format == "mach-o" and not name.startswith("@rpath/"):
                    name = module.path
                found.setdefault((prefix, name), Loaded(module, process.root))
    for keys in grouped(found, lambda key: key[0]).values():
        if len(keys) > 1:
            yield [found[key] for key in keys]


def _imports(loading: EnvironmentLoading) -> list[Process]:
    """Python code on Windows loads the DLLs of its package one by one, so each of those counts."""
    dlls = (
        process
        for root, process in loading.processes.items()
        if process.ignore_case and loading.site(root) is not None and loading.is_in_use(root)
    )
    return list(dict.fromkeys((*map(loading.start, loading.extensions), *dlls)))


def order_dependence(loading: EnvironmentLoading) -> Iterator[OrderMatters]:
    processes = _imports(loading)
    copies: dict[tuple[str, str], dict[Module, Module]] = {}
    for process in processes:
        prefix = loading.owners.prefix_of(process.root.file.path)
        for name, module in loaded_by(process).items():
            if origin_of(name) is not Origin.GLIBC:
                copies.setdefault((prefix, name), {}).setdefault(module, process.root)
    seen: set[tuple[Module, Module]] = set()
    for process in processes:
        prefix, python = (
            loading.owners.prefix_of(process.root.file.path),
            process.layout.interpreter,
        )
        for user in process.order:
            for name, found in process.needs[user].items():
                key = name.lower() if process.ignore_case else name
                if not found.module or (python and key in python.loaded):
                    continue  # A dependency has loaded it, and answers for it.
                for other, root in copies.get((prefix, key), {}).items():
                    is_rival = loading.owner(root) is not loading.owner(process.root)
                    if other is found.module or not is_rival or (user, other) in seen:
                        continue
                    seen.add((user, other))
                    own, rival = Loaded(found.module, process.root), Loaded(other, root)
                    lacking = _lacking(process, user, found.module, other)
                    yield from (OrderMatters(user, item, own, rival) for item in lacking)


def _lacking(process: Process, user: Module, library: Module, other: Module) -> Iterator[Import]:
    if not other.file.whole("exports"):
        return
    for item in user.file.imports:
        if item.weak or not matching_export(library, item) or matching_export(other, item):
            continue
        if process.bind(user, item).provider is library:
            yield item
