"""Whether a module's imports are supplied by a set of files, by each loader's own rules.

The libraries of this machine are never consulted, so an import from outside the set is unknown.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Literal, NamedTuple

from offscope.diff.export_model import is_instance
from offscope.model import Export, File, Import
from offscope.names.cxx import group, parts
from offscope.names.demangle import readable
from offscope.names.paths import library_stem

_LONGEST_FORWARD = 32
_C_LIBRARY = re.compile(r"libc[.-]|ld-")
# Which machines' code a process of each kind can call.
_RUNS = {"x86_64": ("arm64ec", "arm64x"), "arm64": ("arm64x",), "arm64ec": ("x86_64", "arm64x")}
_RUNS["arm64x"] = ("arm64",)


class Resolution(NamedTuple):
    state: Literal["resolved", "missing", "unknown"]
    provider: File | None = None  # that has it, or ought to
    export: Export | None = None
    why: str = ""
    guessed: bool = False


_UNKNOWN = Resolution("unknown")


class Libraries:
    """The files that one build, and the consumers given with it, can bind to."""

    def __init__(self, files: Iterable[File], single: File | None, complete: bool) -> None:
        self.files = list(files)
        self.complete = complete and all(file.whole("exports") for file in self.files)
        self._modules = [f for f in self.files if f.is_module or f.facts.type == "import library"]
        self._named: dict[str, list[File]] = defaultdict(list)
        self._tables: dict[tuple[int, bool], dict[str, Export]] = {}
        for file in self._modules:
            names = {path.rpartition("/")[2] for path in (file.path, *file.links)}
            if file.format == "elf":
                # A file given by name may be called anything; consumers know it by its SONAME.
                names = {file.facts.soname} if file is single and file.facts.soname else names
                names |= {file.facts.soname or file.name}
            else:
                if file is single or file.format != "pe":
                    names.add(file.facts.dll_name or file.name)
                names = {name.lower() for name in names}
            for name in names:
                self._named[name].append(file)

    def find(self, name: str, user: File) -> File | None:
        """The library that `user` gets when it asks for `name`."""
        elf = user.format == "elf"
        if not elf:
            name = name.lower() if "." in name else f"{name.lower()}.dll"
        found = self._named.get(name.rpartition("/")[2], ())
        folder = user.path.rpartition("/")[0]
        return min(
            (file for file in found if (file.format == "elf") == elf),
            key=lambda f: (
                not runs_with(user, f),
                not f.is_module,
                f.path.rpartition("/")[0] != folder,
            ),
            default=None,
        )

    def same_path(self, file: File) -> File | None:
        return next(
            (f for f in self._named.get(file.facts.soname or file.name, ()) if f.path == file.path),
            None,
        )

    def table(self, file: File, ec: bool) -> dict[str, Export]:
        """A DLL's exports by name and by `#ordinal`."""
        if (id(file), ec) not in self._tables:
            exports = file.ec_exports if ec and file.ec_exports else file.exports
            table = {f"#{e.ordinal}": e for e in exports} | {e.bare: e for e in exports}
            self._tables[id(file), ec] = table
        return self._tables[id(file), ec]

    @cached_property
    def symbols(self) -> dict[str | None, list[tuple[File, Export]]]:
        found = defaultdict(list)
        for file in self._modules:
            for export in file.exports if file.format == "elf" else ():
                found[export.name].append((file, export))
        return dict(found)

    def closure(self, user: File) -> tuple[dict[str, File], set[str]]:
        """What `user` needs, directly or not: the libraries in this set, and the names outside it."""
        inside: dict[str, File] = {}
        outside, pending = set(), list(user.needed)
        while pending:
            name = pending.pop()
            if name not in inside and name not in outside:
                if library := self.find(name, user):
                    inside[name] = library
                    pending += library.needed
                else:
                    outside.add(name)
        return inside, outside


def runs_with(user: File, library: File) -> bool:
    mine, theirs = user.facts.machine or "", library.facts.machine or ""
    return mine in theirs.split(", ") or theirs in _RUNS.get(mine, ())


def resolve(
    user: File, now: Libraries, before: Libraries | None
) -> list[tuple[Import, Resolution]]:
    if user.format == "pe":
        return [(item, _windows(user, item, now, before)) for item in user.imports]
    return _Elf(user, now, before).resolve()


def _windows(user: File, item: Import, now: Libraries, before: Libraries | None) -> Resolution:
    found = _follow(user, item, now, before)
    if found.state == "resolved" and item.name is None and before and found.export:
        was = _follow(user, item, before, None).export
        if was and was.name and found.export.name and was.name != found.export.name:
            why = f"ordinal {item.ordinal} was {was.name} and is now {found.export.name}"
            return Resolution("missing", found.provider, why=why)
    if found.state == "missing" and item.delay:
        return found._replace(why=f"{found.why}; delay-loaded, so the first call fails")
    return found


def _follow(user: File, item: Import, now: Libraries, before: Libraries | None) -> Resolution:
    name, key, via = item.library or "", item.key, ""
    first: Resolution | None = None
    for _ in range(_LONGEST_FORWARD):
        library = now.find(name, user)
        provider = first.provider if first else library
        if library is None:
            if before and before.find(name, user) and now.complete:
                return Resolution("missing", provider, why=f"{via}{name} is not in the new build")
            return Resolution("unknown", provider, first.export if first else None, f"{via}{name}")
        if not runs_with(user, library):
            return Resolution(
                "missing", provider, why=f"{via}{name} is for {library.facts.machine}"
            )
        export = now.table(library, user.facts.machine in ("x86_64", "arm64ec")).get(key)
        if export is None:
            if not library.whole("exports"):
                return Resolution("unknown", provider)
            return Resolution("missing", provider, why=f"{via}not exported by {name}")
        first = first or Resolution("resolved", library, export)
        if not export.forwarder:
            return first
        name, _, key = export.forwarder.rpartition(".")
        name = name if name.lower().endswith((".dll", ".exe", ".drv", ".sys")) else f"{name}.dll"
        via = f"forwarded to {export.forwarder}: "
    return Resolution(
        "missing", first.provider if first else None, why="its forwarders form a loop"
    )


class _Elf:
    """Any loaded library may supply an import, so one library's table cannot prove a failure."""

    def __init__(self, user: File, now: Libraries, before: Libraries | None) -> None:
        self.user, self.now, self.before = user, now, before
        self.inside, self.outside = now.closure(user)
        self.was_inside = before.closure(user)[0] if before else {}
        # What the module itself asked for in the old build, where it is part of both.
        earlier = before.same_path(user) if before else None
        self.once_inside = before.closure(earlier)[0] if before and earlier else self.was_inside
        self.loaded = {id(file) for file in self.inside.values()}

    def resolve(self) -> list[tuple[Import, Resolution]]:
        found = [(item, self._one(item)) for item in self.user.imports]
        for name in self.user.needed:
            if (why := self._unloadable(name)) and not any(r.why == why for _, r in found):
                found.append((Import(name, name), Resolution("missing", why=why)))
        return found

    def _unloadable(self, name: str) -> str | None:
        if library := self.inside.get(name):
            return (
                None if runs_with(self.user, library) else f"{name} is for {library.facts.machine}"
            )
        if name in self.was_inside and self.now.complete:
            return f"{name} is not in the new build"
        return None

    def _suppliers(self, item: Import, libraries: Libraries) -> list[tuple[File, Export]]:
        return [
            (file, export)
            for file, export in libraries.symbols.get(item.name, ())
            if file.path != self.user.path
            and (
                export.version in (None, item.version)
                # Without a version, the loader takes the oldest definition or the default one.
                or (
                    not item.version
                    and (export.default or export.version in file.facts.versions[:1])
                )
            )
        ]

    def _one(self, item: Import) -> Resolution:
        named = self.inside.get(item.library or "")
        if item.library and not named and item.library not in self.was_inside:
            return Resolution("unknown", why=item.library)
        was = self._suppliers(item, self.before) if self.before else []
        for name, library in self.was_inside.items():
            if any(file is library for file, _ in was) and (why := self._unloadable(name)):
                return Resolution("missing", self.inside.get(name), why=why)
        if named and named.whole("exports") and item.version not in named.facts.versions:
            if named.facts.versions:
                return Resolution(
                    "missing", named, why=f"{item.library} has no version {item.version}"
                )
            if not named.facts.version_table:
                return Resolution("missing", named, why=f"{item.library} has no symbol versions")
        suppliers = self._suppliers(item, self.now)
        for file, export in suppliers:
            if id(file) in self.loaded or file.facts.type == "executable":
                return Resolution("resolved", file, export)
        if suppliers:
            return self._not_loaded(item, suppliers[0], [file for file, _ in was])
        if item.weak:
            return Resolution("unknown", named, why="weak, so the module loads without it")
        if not self.now.complete:
            return _UNKNOWN
        for name, library in self.was_inside.items():
            if any(file is library for file, _ in was):
                return Resolution(
                    "missing", self.inside.get(name), why=f"no longer exported by {name}"
                )
        if strong := next((file for file, export in was if not is_instance(export)), None):
            return Resolution("missing", why=f"no longer exported by {strong.name}")
        if named:
            return Resolution("missing", named, why=f"not exported by {item.library}")
        return self._without_history(item)

    def _not_loaded(
        self, item: Import, supplier: tuple[File, Export], was: list[File]
    ) -> Resolution:
        """It is in the build, but in no library that this module asks for."""
        used = {id(file) for file in self.once_inside.values()}
        if item.weak or used.isdisjoint(map(id, was)):
            return Resolution("unknown" if self.loaded else "resolved", *supplier)
        # A program loads only what it asks for. For a library, someone else may.
        why = f"now only in {supplier[0].name}, which it does not ask for"
        return Resolution("missing", why=why, guessed=self.user.facts.type != "executable")

    def _without_history(self, item: Import) -> Resolution:
        # A plug-in may import from its host. One that needs the C library is an ordinary plug-in.
        program = self.user.facts.type == "executable"
        if (
            self.inside
            and not self.outside
            and (program or not any(map(_C_LIBRARY.match, self.inside)))
        ):
            first = self.inside.get(self.user.needed[0])
            return Resolution(
                "missing",
                first,
                why="none of the libraries that it needs exports it",
                guessed=not program,
            )
        # With an old build there is proof. Without, names are a clue, if no relative is absent.
        if self.before or self._relative_absent:
            return _UNKNOWN
        for name, library in self.inside.items():
            if group(item.key).strip("_*:").lower() == library_stem(name):
                return Resolution(
                    "missing", library, why=f"named like {name}, which lacks it", guessed=True
                )
        if item.key.startswith("_Z") and (owner := self._overloads.get(_qualified(item.key))):
            why = f"{owner.name} has it only with other parameters"
            return Resolution("missing", owner, why=why, guessed=True)
        return _UNKNOWN

    @cached_property
    def _relative_absent(self) -> bool:
        stems = tuple(map(library_stem, self.inside))
        return any(library_stem(name).startswith(stems) for name in self.outside)

    @cached_property
    def _overloads(self) -> dict[str, File]:
        return {
            _qualified(export.bare): library
            for library in self.inside.values()
            for export in library.exports
            if export.binding == "global" and export.bare.startswith("_Z")
        }


def _qualified(name: str) -> str:
    scope, base, _, special = parts(readable(name))
    return f"{special}{scope}::{base}"
