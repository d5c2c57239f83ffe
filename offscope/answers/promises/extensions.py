"""Whether the Pythons that a wheel is for can import its extension modules."""

import posixpath
import re
from collections.abc import Iterator
from itertools import repeat
from operator import attrgetter
from typing import NamedTuple

from offscope.answers.loading.outcome import Loading
from offscope.answers.promises.breach import Breach, Promise
from offscope.grouping import grouped
from offscope.model import File, Import, Package
from offscope.names.paths import python_tag
from offscope.names.versions import Version
from offscope.platforms import tags
from offscope.platforms.knowledge import pythons
from offscope.platforms.knowledge.libraries import Origin, is_python_api, origin_of
from offscope.platforms.knowledge.platforms import Level
from offscope.platforms.loaders.layout import Module
from offscope.platforms.loaders.process import State
from offscope.platforms.tags import Python

INIT_PREFIXES = ("PyInit_", "PyInitU_", "PyModExport_", "PyModExportU_")
# The part of a suffix that names the Python, and the part that names the platform.
_SUFFIX = r"(cpython-\d+\w*|cp\d+\w*|abi3t?|pypy\d+-pp\d+)(?:-(.+))?"
# In a suffix, or in the name of the interpreter's library.
_ONE_RELEASE = r"(cpython-|cp|(?:lib)?python|pypy)(3)\.?(\d+)(t?)"


class _Misfit(NamedTuple):
    """Why one Python does not import one file."""

    promise: Promise
    subject: str  # the Pythons, or the suffix, that the file is for
    library: str | None = None  # the interpreter's, if it is that which ties it
    certain: bool = True


def is_extension(file: File) -> bool:
    """Whether Python can import it."""
    names = filter(None, map(attrgetter("name"), file.exports))
    return file.is_module and any(map(str.startswith, names, repeat(INIT_PREFIXES)))


def by_import_name(modules: list[Module]) -> list[list[Module]]:
    """The extensions. A wheel may hold one several times, and Python takes the one with its suffix."""
    extensions = (m for m in modules if not m.is_program and is_extension(m.file))
    found = grouped(extensions, lambda m: (m.file.folder, m.file.name.partition(".")[0]))
    return list(found.values())


def init_function(loading: Loading, module: Module) -> Iterator[Breach]:
    file = module.file
    uses_python = any(is_python_api(item.name or "") for item in file.imports)
    named_so = python_tag(file.name) or file.name.endswith(".pyd")
    # Libraries that are only opened with ctypes are often named like extensions.
    if not (named_so and uses_python and file.whole("exports")) or module in loading.linked:
        return
    name = file.name.partition(".")[0]
    name = posixpath.basename(file.folder) if name == "__init__" else name
    wanted = [prefix + name for prefix in INIT_PREFIXES]
    # A lone file may be called anything.
    renamed = loading.layout.build.single and is_extension(file)
    if (
        name.isascii()
        and name.isidentifier()
        and not renamed
        and module.exports.keys().isdisjoint(wanted)
    ):
        error = f"dynamic module does not define module export function ({wanted[0]})"
        yield Breach(Promise.INIT, module, wanted[0], "exported", certain=True, error=error)


def unimportable(package: Package, modules: list[Module]) -> Iterator[Breach]:
    for variants in by_import_name(modules):
        for tag in package.tags:
            misfits = [(m, misfit) for m in variants if (misfit := _misfit(m.file, tag))]
            if len(misfits) < len(variants):
                continue
            for module, (promise, subject, library, certain) in misfits:
                names = (library,) if library else ()
                yield Breach(promise, module, subject, tag, certain, names=names)
            break


def _misfit(file: File, tag: str) -> _Misfit | None:
    python = tags.python_of(tag)
    suffix = re.fullmatch(_SUFFIX, python_tag(file.name))
    if suffix and not _is_for_platform(file, suffix[2], tag):
        return _Misfit(Promise.SUFFIX, file.name[file.name.index(".") :])
    if not python:
        return None
    if suffix and (found := _by_suffix(suffix[1], python)):
        return found
    for library in file.needed:
        if others := _other_pythons(posixpath.basename(library).lower(), python):
            return _Misfit(Promise.PYTHON, others, library)
    return None


def _is_for_platform(file: File, platform: str | None, tag: str) -> bool:
    """`platform` is the part of the file's suffix, such as x86_64-linux-gnu."""
    platform_tag, python = tag.rpartition("-")[2], tags.python_of(tag)
    system = tags.system_of(platform_tag)
    if system and not file.name.endswith(".pyd" if system == "Windows" else ".so"):
        # A library that extensions are linked against may be named after its Python too.
        return not file.name.endswith((".pyd", ".so"))
    if not platform or not system:
        return True
    if system == "Windows":
        return platform == platform_tag
    if system == "macOS":
        return platform == "darwin"
    processor, _, rest = platform.partition("-linux-")
    machines = tags.machines_of(platform_tag)
    if not rest or (machines and processor != pythons.processor_in_suffix(machines[0])):
        return False
    if platform_tag.startswith("manylinux"):
        return rest.startswith("gnu")
    if platform_tag.startswith("musllinux") and python and python.implementation == "CPython":
        return rest.startswith("musl") or python.version < pythons.first_with("musl suffix")
    return True


def _by_suffix(name: str, python: Python) -> _Misfit | None:
    has_abi3t = python.version >= pythons.first_with("abi3t")
    if name == "abi3t" and not has_abi3t:
        return _Misfit(Promise.PYTHON, f"Python {pythons.first_with('abi3t')} and later")
    if name == "abi3" and python.is_free_threaded:
        # An earlier one still opens the file, which works if only its name is wrong.
        return _Misfit(Promise.PYTHON, "a Python with the GIL", certain=has_abi3t)
    others = _other_pythons(name, python)
    return _Misfit(Promise.PYTHON, others) if others else None


def _other_pythons(name: str, python: Python) -> str | None:
    """Those to which a suffix or an interpreter's library ties a file, unless they include these."""
    if name == "python3.dll" and python.is_free_threaded:
        return "a Python with the GIL"
    if not (found := re.match(_ONE_RELEASE, name)):
        return None
    start, major, minor, free = found.groups()
    own = Python("PyPy" if start == "pypy" else "CPython", Version(f"{major}.{minor}"), bool(free))
    if own == python:
        return None
    if own.implementation == "PyPy":
        return f"PyPy {own.version}"
    if own.is_free_threaded:
        return f"free-threaded Python {own.version}"
    return f"Python {own.version}" + (" with the GIL" if python.is_free_threaded else "")


def beyond_stable_abi(
    loading: Loading, package: Package, modules: list[Module]
) -> Iterator[Breach]:
    found = ((tags.python_of(tag), tag) for tag in package.tags)
    stable = [(python.version, tag) for python, tag in found if python and python.is_stable]
    if not stable:
        return
    version, tag = min(stable)
    lowest = Level("Python", version)
    for module in (module for variants in by_import_name(modules) for module in variants):
        if names := tuple(_outside_stable_abi(loading, module, version)):
            yield Breach(
                Promise.STABLE_ABI, module, "abi3", tag, certain=False, needed=lowest, names=names
            )


def _outside_stable_abi(loading: Loading, module: Module, python: Version) -> list[str]:
    import abi3info

    def from_python(item: Import) -> bool:
        """A binding library may define such names itself, to make up for what the ABI lacks."""
        if item.library:
            return origin_of(item.library) is Origin.PYTHON
        return bindings[item].state is not State.BOUND

    file, bindings = module.file, loading.bindings[module]
    entries = *abi3info.FUNCTIONS.values(), *abi3info.DATAS.values()
    stable = {e.symbol.name for e in entries if (e.added.major, e.added.minor) <= python}
    imported = (item.name or "" for item in file.imports if not item.weak and from_python(item))
    return sorted(name for name in imported if is_python_api(name) and name not in stable)
