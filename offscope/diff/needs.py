"""The exports that a library must keep for its consumers."""

from collections.abc import Sequence
from typing import NamedTuple

from offscope.answers.export_model import is_generated
from offscope.answers.loading.failure import Fault
from offscope.diff.analysis import Analysis
from offscope.diff.policy import matches_name
from offscope.model import Export, File, Import
from offscope.names.text import counted, listed
from offscope.platforms.loaders.process import State


class NoExportList(Exception):
    """The message is for the user."""


class Needs(NamedTuple):
    library: File
    exports: list[Export]  # with an ordinal only where a consumer imports by it
    doubts: list[str]  # why the list may not do

    @property
    def left_out(self) -> list[str]:
        names = {export.bare for export in self.exports}
        return [e.bare for e in self.library.exports if not (e.bare in names or is_generated(e))]


def needs_of(analysis: Analysis, keep: Sequence[str] = ()) -> Needs:
    library = _library(analysis)
    definitions = analysis.link_inputs.definitions
    wanted: dict[str, Export] = {}
    unknown, nameless = set(), set()
    for item, export in _imports_of(analysis, library):
        if not export and item.name in definitions:
            export = _as_exported(item.key, definitions[item.key].export)
        if export and export.name:
            by_ordinal = item.name is None or (export.key in wanted and wanted[export.key].ordinal)
            wanted[export.key] = export if by_ordinal else _as_exported(export.name, export)
        elif item.name:
            unknown.add(item.name)
            wanted[item.key] = Export(item.name, item.version)
        else:
            nameless.add(item.key)
    candidates = [e for e in library.exports if e.name]
    exported = {export.bare for export in candidates}
    candidates += [_as_exported(n, d.export) for n, d in definitions.items() if n not in exported]
    for glob in keep:
        if not (kept := [export for export in candidates if matches_name(export.bare, glob)]):
            raise NoExportList(f'--keep "{glob}" matches no export of {library.name}')
        wanted = {e.key: _as_exported(e.bare, e) for e in kept} | wanted
    doubts = []
    if unknown and library.format == "pe":
        doubts.append(
            f"{library.name} lacks {counted(len(unknown), 'name')} ({listed(sorted(unknown))}), so a "
            "variable among them has no DATA. Give a build that exports them, or --link-input."
        )
    if nameless:
        doubts.append(
            f"{library.name} has no name for the imports {listed(sorted(nameless))}. "
            "Add each as `name @N NONAME`."
        )
    return Needs(library, sorted(wanted.values(), key=lambda export: export.key), doubts)


def _as_exported(name: str, like: Export) -> Export:
    return Export(name, like.version, like.kind, default=like.default, forwarder=like.forwarder)


def _library(analysis: Analysis) -> File:
    """In a folder, the one that its consumers use, and that is not among them."""
    build = analysis.new
    given = {file.name for consumer in analysis.consumer_builds for file in consumer.files}
    libraries = [f for f in build.files if f.facts.type == "shared library" and not f.copy_of]
    if len(libraries) > 1:
        others = [file for file in libraries if file.name not in given] or libraries
        libraries = [file for file in others if _imports_of(analysis, file)] or others
    if not libraries:
        raise NoExportList(f"{build.path} holds no shared library. Objects go with --link-input.")
    if len(libraries) > 1:
        raise NoExportList(f"give one library: {listed([file.path for file in libraries])}")
    return libraries[0]


def _imports_of(analysis: Analysis, library: File) -> list[tuple[Import, Export | None]]:
    """All that is asked of it, each with the export that it binds to."""
    loading = analysis.loading
    module = loading.by_path[library.path]
    missing = {(f.module, f.item) for f in analysis.failures if f.fault is Fault.SYMBOL}
    found = []
    for user, bindings in loading.bindings.items():
        links_to_it = any(each.module is module for each in loading.needs(user).values())
        for item, binding in bindings.items() if user is not module else ():
            # An ELF import names no library, so one that nothing supplies may be meant for this.
            is_loose = binding.state is State.UNBOUND and links_to_it
            meant = (user, item) in missing or item.name in analysis.link_inputs.definitions
            if binding.provider is module or (is_loose and meant):
                found.append((item, binding.export))
    return found
