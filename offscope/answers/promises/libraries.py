"""A wheel holds the libraries that it needs, but for those that its tag lets it leave out."""

from collections.abc import Iterator

from offscope.answers.loading import clues
from offscope.answers.loading.outcome import Loading
from offscope.answers.promises.breach import Breach, Promise
from offscope.answers.promises.extensions import is_extension
from offscope.model import Package
from offscope.names.paths import is_vendored
from offscope.platforms import tags
from offscope.platforms.knowledge import manylinux
from offscope.platforms.knowledge.libraries import Origin, origin_of
from offscope.platforms.knowledge.platforms import Platform
from offscope.platforms.loaders.layout import Module
from offscope.platforms.loaders.process import Process

# The NDK's native APIs, which every device has. libc++_shared.so is not among them.
_ANDROID_LIBRARIES = frozenset(
    f"lib{name}.so"
    for name in "c m dl z log android stdc++ EGL GLESv1_CM GLESv2 GLESv3 vulkan OpenSLES OpenMAXAL "
    "aaudio amidi binder_ndk camera2ndk icu jnigraphics mediandk nativewindow neuralnetworks sync".split()
)


def left_out(loading: Loading, package: Package, modules: list[Module]) -> Iterator[Breach]:
    tag = package.platform_tags[0]
    other_libc = {"manyl": Origin.MUSL, "musll": Origin.GLIBC}.get(tag[:5])
    for module in modules:
        process, needs = loading.home[module], loading.needs(module)
        delayed = module.file.delayed_libraries
        absent = [
            name
            for name, found in needs.items()
            if not (found.module or name in delayed or process.is_optional(module, name))
        ]
        if wrong := [n for n in absent if origin_of(n) is other_libc and n.startswith("libc.")]:
            # That explains whatever else it asks of the wrong system.
            yield Breach(Promise.C_LIBRARY, module, wrong[0], tag, certain=True)
            continue
        for name in absent:
            if _is_libpython(name) and tag.startswith(("manylinux", "musllinux", "macosx")):
                yield Breach(Promise.LIBPYTHON, module, name, tag, certain=False)
        unknown = [name for name in absent if not _may_be_left_out(process, package, name)]
        # A dependency's other libraries are seldom named like it.
        borrows = any(clues.comes_from_a_dependency(process, module, name) for name in unknown)
        for name in unknown:
            error = process.not_found(name, needs[name])
            if is_vendored(name):
                # Only the wheel whose repair gave it this name, or this folder, can have it.
                others = any(not is_vendored(other) for other in unknown)
                yield Breach(
                    Promise.LEFT_OUT, module, name, tag, not (borrows and others), error=error
                )
            elif not borrows and not tag.startswith("linux_"):
                yield Breach(
                    Promise.LEFT_OUT,
                    module,
                    name,
                    tag,
                    certain=False,
                    error=error,
                    in_plug_in=_is_plug_in(loading, module),
                )


def _is_plug_in(loading: Loading, module: Module) -> bool:
    """Toolkits such as Qt ship one for each database or add-on, whether its library is there or not."""
    in_folder = not {"plugins", "qml"}.isdisjoint(module.file.folder.lower().split("/"))
    is_entry = module.is_program or is_extension(module.file)
    return in_folder and not is_entry and module not in loading.linked


def _is_libpython(name: str) -> bool:
    """Many builds of Python have no such file. On Windows it is the rule to link against it."""
    return name.rpartition("/")[2].startswith("libpython") and origin_of(name) is Origin.PYTHON


def _may_be_left_out(process: Process, package: Package, name: str) -> bool:
    origin, tag = origin_of(name), package.platform_tags[0]
    if origin in (Origin.PYTHON, Origin.DRIVER):
        return True
    if tag.startswith("android"):
        return name in _ANDROID_LIBRARIES
    if tag.startswith("musllinux"):
        return origin is Origin.MUSL or name in manylinux.MUSLLINUX_LIBRARIES
    if tag.startswith("manylinux") and (first := manylinux.first_to_allow(name)):
        promised = tags.promised_floors(package).get(Platform.GLIBC)
        return not promised or promised[0] >= first
    # Nearly every Windows has Visual C++'s redistributable. A note names what is needed of it.
    return process.from_system(name) or origin is Origin.MSVC
