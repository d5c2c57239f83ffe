"""The exports that a library must keep for its consumers."""

from collections.abc import Sequence
from typing import NamedTuple

from offscope.answers.export_model import is_generated
from offscope.answers.loading.failure import Fault
from offscope.answers.roles import ExportRole
from offscope.diff.changes import Changes
from offscope.diff.report import Report
from offscope.diff.result import Unread
from offscope.model import Export, File, Import
from offscope.names.cxx import group
from offscope.names.globs import matches_name
from offscope.names.text import listed
from offscope.platforms.loaders.process import State
from offscope.sides import Side

_OPENCL = ("clGetPlatformIDs", "clIcdGetPlatformIDsKHR", "clGetExtensionFunctionAddress")
_MOST_GLOBS = 8


class NoExportList(Exception):
    """The message is for the user."""


class Needs(NamedTuple):
    library: File
    exports: list[Export]  # with an ordinal only where a consumer imports by it
    unknown: list[str]  # names that the library lacks, so that nothing says which are variables
    nameless: list[str]  # ordinals for which it has no name

    @property
    def left_out(self) -> list[str]:
        names = {export.bare for export in self.exports}
        return [e.bare for e in self.library.exports if not (e.bare in names or is_generated(e))]


def gaps_in_the_way(report: Report) -> list[Unread]:
    """A list that lacks a name would break a consumer, so none is written after one of these."""
    return [gap for gap in report.gaps if gap.part not in ("images", "kernels", "options")]


def api_globs(report: Report, library: File, public: Sequence[str]) -> list[str]:
    """A guess at the names that programs call, whether or not any was given as a consumer."""
    names = [export.bare for export in library.exports if export.name]
    if declared := [glob for glob in public if any(matches_name(name, glob) for name in names)]:
        return declared
    if any(name in _OPENCL for name in names):
        return ["cl[A-Z]*"]  # `cl*` would take `clang::` too.
    # Nothing tells its API from its internals, so all stays that is not known to be neither.
    changes = report.changes_with(library.path)
    interface = changes.interface(changes.by_path[library.path], Side.NEW)
    own = (e.bare for e in library.exports if e.name and interface.of(e) is ExportRole.INTERFACE)
    globs = sorted(set(map(_family, own)))
    return globs if len(globs) <= _MOST_GLOBS else ["*"]


def _family(name: str) -> str:
    """A glob for the name and those like it. A C++ name may start with `vtable for` or a type."""
    family = group(name)
    glob = f"*{family}*" if family.endswith("::") else family
    return glob if matches_name(name, glob) else name


def needs_of(report: Report, keep: Sequence[str] = (), path: str | None = None) -> Needs:
    """`path` chooses among several libraries."""
    if path:
        changes, library = report.changes_with(path), report.by_path[path].new
    else:
        changes, *others = [
            c for c in report.installations if c.new.loading.layout.modules
        ] or report.installations[:1]
        if others:
            raise NoExportList(f"give one library: {report.new.path} holds several wheels")
        library = _library(changes)
    definitions = changes.given.link_inputs.definitions
    wanted: dict[str, Export] = {}
    unknown, nameless = set(), set()
    for item, export in _imports_of(changes, library):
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
    return Needs(
        library=library,
        exports=sorted(wanted.values(), key=lambda export: export.key),
        unknown=sorted(unknown) if library.format == "pe" else [],
        nameless=sorted(nameless),
    )


def _as_exported(name: str, like: Export) -> Export:
    return Export(name, like.version, like.kind, default=like.default, forwarder=like.forwarder)


def _library(changes: Changes) -> File:
    """In a folder, the one that its consumers use, and that is not among them."""
    build = changes.new.build
    given = {pair.new.name for pair in changes.consumer_pairs}
    libraries = [f for f in build.files if f.facts.type == "shared library" and not f.copy_of]
    if len(libraries) > 1:
        others = [file for file in libraries if file.name not in given] or libraries
        libraries = [file for file in others if _imports_of(changes, file)] or others
    if not libraries:
        raise NoExportList(f"{build.path} holds no shared library. Objects go with --link-input.")
    if len(libraries) > 1:
        raise NoExportList(f"give one library: {listed([file.path for file in libraries])}")
    return libraries[0]


def _imports_of(changes: Changes, library: File) -> list[tuple[Import, Export | None]]:
    """Every import that is asked of the library, with the export that it binds to."""
    loading = changes.new.loading
    module = loading.by_path[library.path]
    missing = {(f.module, f.item) for f in changes.loading.failures if f.fault is Fault.SYMBOL}
    found = []
    for user, bindings in loading.bindings.items():
        links_to_it = any(each.module is module for each in loading.needs(user).values())
        if user is module:
            continue
        for item, binding in bindings.items():
            # An ELF import names no library, so one that nothing supplies may be meant for this.
            is_loose = binding.state is State.UNBOUND and links_to_it
            meant = (user, item) in missing or item.name in changes.given.link_inputs.definitions
            if binding.provider is module or (is_loose and meant):
                found.append((item, binding.export))
    return found
