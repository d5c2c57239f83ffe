"""glibc's loader: where it looks for libraries, and how it binds symbols."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from offscope.model import Export, Import
from offscope.names.paths import has_repair_hash, library_stem
from offscope.platforms.loaders.layout import Module
from offscope.platforms.loaders.process import Binding, Found, Process, Reach, State

_ORIGIN = re.compile(r"\$(?:ORIGIN\b|\{ORIGIN\})")
_LIB = re.compile(r"\$(?:LIB\b|\{LIB\})")
# Where the loader looks last, in a build that is a piece of a file system.
_SYSTEM_FOLDER = re.compile(r"(?:usr/(?:local/)?)?lib(?:32|64)?(?:/\w+-linux-\w+)?")


def search_entries(module: Module) -> list[str]:
    return [entry for entry in (module.file.facts.runpath or "").split(":") if entry]


def is_relative(entry: str) -> bool:
    return bool(_ORIGIN.search(entry)) or entry.startswith(("@loader_path", "@executable_path"))


class ElfProcess(Process):
    opens_modules = frozenset(("dlopen", "dlmopen"))

    def _path_owners(self, user: Module) -> list[Module]:
        """A RUNPATH serves only its own module, and turns off the RPATHs of those that led to it."""
        if user.file.facts.runpath and not user.file.facts.runpath_inherited:
            return [user]
        loaders = self.chain(user)[::-1] + ([self.host.root] if self.host else [])
        if self.layout.interpreter and self.layout.interpreter.program:
            loaders.append(self.layout.interpreter.program)
        return [module for module in loaders if module.file.facts.runpath_inherited]

    def _folders(self, entry: str, owner: Module) -> Iterator[str]:
        if is_relative(entry):
            # For a library, this is the folder in which it was found, though that was a link.
            origin = posixpath.dirname(self.opened_as.get(owner, owner.path)) or "."
            entry = _ORIGIN.sub(lambda _: origin, entry)
        elif entry.startswith("/"):
            entry = owner.prefix + entry.lstrip("/")
        else:
            return  # It is relative to the working folder, which is not known.
        for spelled in dict.fromkeys(_LIB.sub(name, entry) for name in ("lib", "lib64")):
            yield self.layout.real_folder(spelled)

    def search_path(self, user: Module, name: str) -> Iterator[str]:
        folder, file_name = posixpath.split(name)
        if not self.layout.named(file_name):
            return
        entries = [(folder, user)] if folder else []
        entries = entries or [(e, o) for o in self._path_owners(user) for e in search_entries(o)]
        folders = [found for entry, owner in entries for found in self._folders(entry, owner)]
        if not folder:
            # LD_LIBRARY_PATH comes after an RPATH, but before a RUNPATH.
            has_runpath = user.file.facts.runpath and not user.file.facts.runpath_inherited
            at = 0 if has_runpath else len(folders)
            folders[at:at] = self.layout.library_path
            folders += self.layout.system_folders
        for found in folders:
            yield posixpath.normpath(posixpath.join(found, file_name))
        is_deb = bool(user.package and user.package.kind == "deb")
        for path, _ in self.layout.named(name):
            place = posixpath.dirname(path).removeprefix(user.prefix)
            if _SYSTEM_FOLDER.fullmatch(place) and (is_deb or place.startswith("usr/")):
                yield path

    def held(self, name: str) -> list[tuple[str, Module]]:
        return super().held(name) or self._by_soname(name)

    def _by_soname(self, name: str) -> list[tuple[str, Module]]:
        """No file has this name, though ldconfig would make a link of it."""
        relatives = self.layout.by_stem.get(library_stem(name), ())
        # A vendored copy was renamed so that it would not answer to this name.
        own = (module for module in relatives if not has_repair_hash(module.file.name))
        return [(module.path, module) for module in own if module.file.facts.soname == name]

    def relies_on_paths(self, user: Module) -> bool:
        return user.in_wheel or any(search_entries(module) for module in self.chain(user))

    def loaded_names(self, module: Module) -> Iterable[str]:
        return [module.file.facts.soname] if module.file.facts.soname else []

    def not_found(self, name: str, found: Found) -> str:
        if found.reach is Reach.WRONG_MACHINE and found.module:
            facts = found.module.file.facts
            if facts.bits != self.root.file.facts.bits:
                return f"{name}: wrong ELF class: ELFCLASS{facts.bits}"
            return f"{name}: cannot open shared object file: the one here is for {facts.machine}"
        return f"{name}: cannot open shared object file: No such file or directory"

    def bind(self, user: Module, item: Import) -> Binding:
        named = None
        if item.library:
            found = self.needs[user].get(item.library) or self._loaded.get(item.library)
            if not found or found.module not in self.order:
                return Binding(State.OUTSIDE, library=item.library)
            named = found.module
            if error := _version_error(user, named, item.library, item.version or ""):
                return Binding(State.REFUSED, named, None, error, item.library)
        for module in self.candidates(item.name or ""):
            if module is not user and (export := matching_export(module, item)):
                return self._bound(item, module, export, named)
        error = f"undefined symbol: {item.name}"
        if item.version:
            error += f", version {item.version}"
        refused = named and not item.weak and not self.in_doubt
        return Binding(
            State.REFUSED if refused else State.UNBOUND, named, None, error, item.library
        )

    @staticmethod
    def _bound(item: Import, module: Module, export: Export, named: Module | None) -> Binding:
        error = ""
        if item.copy_size is not None and export.visibility == "protected":
            # Unless the loader refuses this, the program and the library each use their own copy.
            error = f"copy relocation against non-copyable protected symbol `{item.name}'"
        elif module is named and not module.file.facts.version_table:
            error = f"{item.library}: no version information available, and ld.so aborts"
        return Binding(State.REFUSED if error else State.BOUND, module, export, error, item.library)

    def other_refusals(self, user: Module) -> Iterator[tuple[str, Binding]]:
        """A version may be needed although no symbol asks for it."""
        for library, versions in user.file.needed_versions.items():
            found = self.needs[user].get(library)
            if not found or found.module not in self.order:
                continue
            for version in versions:
                if error := _version_error(user, found.module, library, version):
                    yield version, Binding(State.REFUSED, None, None, error, library)


def _version_error(user: Module, library: Module | None, name: str, version: str) -> str:
    """A library that defines no versions at all draws only a warning."""
    defined = library.file.facts.versions if library and library.file.whole("exports") else ()
    if not defined or version in defined:
        return ""
    return f"{name}: version `{version}' not found (required by {user.file.name})"


def matching_export(module: Module, item: Import) -> Export | None:
    exports = module.exports.get(item.name or "", ())
    if item.version:
        return next((e for e in exports if e.version in (item.version, None)), None)
    # Without a version, the loader takes the oldest definition, or else the default one.
    oldest = (None, *module.file.facts.versions[:1])
    first = next((export for export in exports if export.version in oldest), None)
    return first or next((export for export in exports if export.default), None)
