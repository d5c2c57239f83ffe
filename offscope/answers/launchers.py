"""Who launches a kernel, and so who is hurt when its parameters change."""

from enum import Enum, auto
from functools import cached_property

from offscope.answers.roles import Interface
from offscope.model import AS_DATA, Image

# Here the compiler lists the fatbins that it registers, with a stub for each of their kernels.
_REGISTERING_SECTIONS = (".nvFatBi", ".nv_fatb", "__nv_rel", "__nv_fat")
# These are the compilers' own names, which only the host code that they made with them knows.
_OPENMP_REGION, _SYCL_TYPE_NAME = "__omp_offloading_", "_ZTS"


class Launcher(Enum):
    ANYONE = auto()  # the file is device code alone, so whoever loads it looks the kernel up
    BY_NAME = auto()  # a host file holds it under a plain name, and has no stub for it
    OWN_CODE = auto()  # the host code that was compiled with it
    OWN_PACKAGE = auto()  # the file is vendored, or is declared private


class Launchers:
    """Those of one file's kernels."""

    def __init__(self, interface: Interface) -> None:
        self._interface, self._file = interface, interface.file

    def of(self, name: str, image: Image) -> Launcher:
        is_generated = name.startswith(_OPENMP_REGION) or (
            image.model == "sycl" and name.startswith(_SYCL_TYPE_NAME)
        )
        # A kpack file holds what was split from a library, which keeps the stubs.
        if is_generated or image.owner:
            return Launcher.OWN_CODE
        if self._file.facts.type and (name.startswith(("_Z", "?")) or self._has_stub(name, image)):
            return Launcher.OWN_CODE
        if self._interface.role.is_internal or self._interface.is_declared_private(name):
            return Launcher.OWN_PACKAGE
        return Launcher.BY_NAME if self._file.facts.type else Launcher.ANYONE

    def _has_stub(self, name: str, image: Image) -> bool:
        """A stub is often hidden. But a compiler that embeds an image makes one for each kernel."""
        if image.container == AS_DATA or (image.container == "cuda-fatbin" and not self._registers):
            return name in self._functions
        return True

    @cached_property
    def _registers(self) -> bool:
        """Whether the file registers its kernels. Nearly all do, so one without sections is taken to."""
        names = [section.name for section in self._file.sections]
        return not names or any(name.startswith(_REGISTERING_SECTIONS) for name in names)

    @cached_property
    def _functions(self) -> set[str]:
        return {export.bare for export in self._file.exports if export.kind == "function"}
