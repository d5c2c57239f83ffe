"""Whose interface it is: the role of each file, and of each export."""

import posixpath
import re
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from offscope.answers.export_model import (
    Dependency,
    dependency_of,
    is_generated,
    is_instance,
    leakable,
)
from offscope.answers.linking import LinkInputs
from offscope.answers.loading.outcome import Loading
from offscope.answers.promises import INIT_PREFIXES, is_extension
from offscope.model import Export, File
from offscope.names.contents import is_header
from offscope.names.cxx import namespace, outline, parts
from offscope.names.demangle import readable
from offscope.names.globs import matches_file, matches_name
from offscope.names.paths import is_vendored, python_tag
from offscope.names.stable import stable
from offscope.platforms.loaders.layout import Module

_COMPILER_MADE = re.compile(
    r"_GLOBAL__N_|_INTERNAL_?[0-9a-f]{8}|\?A0x[0-9a-f]{8}"  # private to one source file
    r"|__device_stub__|__wrapper__device_stub|^fatbinData|^__cuda[A-Z]|^__nv_|__nv_[hd]+l_"
    r"|^__pyx_|^_Z\d+__pyx_|^__Pyx_"  # Cython
)


def _is_compiler_made(name: str) -> bool:
    """Few names have any of these marks, which are found far faster than the pattern."""
    marked = "__" in name or "_INTERNAL" in name or name.startswith(("?", "fatbin"))
    return bool(marked and _COMPILER_MADE.search(name))


class Declared(NamedTuple):
    """Globs for the files and exports that a project calls public or private."""

    public: tuple[str, ...] = ()
    private: tuple[str, ...] = ()


class FileRole(Enum):
    PUBLIC = auto()  # a library that others link against
    EXTENSION = auto()  # of Python
    PLUGIN = auto()
    PROGRAM = auto()
    VENDORED = auto()
    PRIVATE = auto()  # it is declared so

    @property
    def is_internal(self) -> bool:
        """Whether only the build's own modules load it."""
        return self in (FileRole.VENDORED, FileRole.PRIVATE)


class ExportRole(Enum):
    INTERFACE = auto()
    INLINE = auto()  # a copy of inline or template code
    COMPILER_MADE = auto()
    LEAKED = auto()  # from a dependency that was linked in
    INCIDENTAL = auto()


def file_role(file: File, loading: Loading, declared: Declared) -> FileRole:
    if _named_by(declared.public, file):
        return FileRole.PUBLIC
    if _named_by(declared.private, file):
        return FileRole.PRIVATE
    if is_vendored(file.path):
        return FileRole.VENDORED
    if is_extension(file):
        return FileRole.EXTENSION
    module = loading.by_path.get(file.path)
    # A lone file may be called anything, and nothing shows who links against it.
    if not module or loading.layout.build.single:
        return FileRole.PUBLIC
    if module.is_program:
        return FileRole.PROGRAM
    # A linker finds `libk.so` by its file name, and a DLL always has a name of its own.
    named = (
        file.facts.soname or file.facts.dll_name or posixpath.basename(file.path).startswith("lib")
    )
    if module in loading.linked:
        return FileRole.PUBLIC
    if named and not python_tag(file.name) and not _cannot_be_linked(module, loading):
        return FileRole.PUBLIC
    return FileRole.PLUGIN


def _cannot_be_linked(module: Module, loading: Loading) -> bool:
    """A program would ask for its SONAME, which its wheel has no file for. Nor is there a header."""
    file, package = module.file, module.package
    soname = file.facts.soname
    if not (package and module.in_wheel and file.format == "elf" and soname) or soname == file.name:
        return False
    build = loading.layout.build
    paths = (path for other in build.files for path in (other.path, *other.links))
    own = (path for path in paths if path.startswith(package.root))
    return build.whole and not any(
        is_header(path) or posixpath.basename(path) == soname for path in own
    )


def _named_by(globs: tuple[str, ...], file: File) -> bool:
    return any(matches_file(path, glob) for glob in globs for path in (file.path, *file.links))


class Interface:
    """The roles of one file's exports."""

    def __init__(
        self, file: File, loading: Loading, declared: Declared, inputs: LinkInputs
    ) -> None:
        self._inputs = inputs
        self.file, self.role = file, file_role(file, loading, declared)
        # A glob that names the file does not speak of its exports too.
        self._public, self._private = (
            [glob for glob in globs if not _named_by((glob,), file)]
            for globs in (declared.public, declared.private)
        )

    @property
    def is_public(self) -> bool:
        return self.role is FileRole.PUBLIC

    def of(self, export: Export) -> ExportRole:
        name = export.bare
        if self._public and any(matches_name(name, glob) for glob in self._public):
            return ExportRole.INTERFACE
        if self._private and any(matches_name(name, glob) for glob in self._private):
            return ExportRole.INCIDENTAL
        if is_generated(export) or _is_compiler_made(name):
            return ExportRole.COMPILER_MADE
        if self._kernels and stable(name) in self._kernels:
            return ExportRole.COMPILER_MADE
        if is_instance(export) or (not export.binding and self._is_template(name)):
            return ExportRole.INLINE
        if self.role is FileRole.EXTENSION and name.startswith(INIT_PREFIXES):
            return ExportRole.INTERFACE
        # `dlsym` finds only what has a C name.
        if not self.is_public and (self.role is not FileRole.PLUGIN or namespace(name) is not None):
            return ExportRole.INCIDENTAL
        # Most names are of no dependency, and for those the whole table need not be judged.
        suspect = self._inputs.files or dependency_of(export) in self._leakable
        leaked = suspect and export in self._leaked
        return ExportRole.LEAKED if leaked else ExportRole.INTERFACE

    @cached_property
    def _kernels(self) -> set[str]:
        """A C++ kernel's launch stub has the kernel's own name."""
        names = (kernel.name for image in self.file.images for kernel in image.kernels)
        return {stable(name) for name in set(names) if name.startswith("_Z")}

    @cached_property
    def _leakable(self) -> set[Dependency]:
        return leakable(self.file)

    @cached_property
    def _leaked(self) -> dict[Export, str]:
        return self._inputs.leaks(self.file, self.file.exports)

    def _is_template(self, name: str) -> bool:
        """PE has no weak symbols, so only its name shows an instance of a template."""
        if not name.startswith(("_Z", "?")) or "<" not in (text := readable(name)):
            return False
        scope, base, _, _ = parts(text)
        return "<" in outline(f"{scope}::{base}")
