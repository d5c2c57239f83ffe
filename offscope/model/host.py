"""What a library, program or object says in its headers and link tables."""

from typing import Literal

from offscope.model.base import Record

FileType = Literal[
    "shared library", "executable", "object", "static library", "import library", "export list"
]


class Export(Record, frozen=True):
    """A name or an ordinal that other modules can bind to."""

    name: str | None = None
    version: str | None = None
    kind: str | None = None  # function, data, tls, ifunc, absolute, other
    binding: str | None = None  # global, weak, unique
    size: int | None = None
    default: bool = True  # False for `f@V`, as against `f@@V`
    visibility: str | None = None  # protected; in objects also hidden
    ordinal: int | None = None
    forwarder: str | None = None
    machines: tuple[str, ...] = ()  # if only some of a universal file's have it

    @property
    def bare(self) -> str:
        """The name without its version, or `#ordinal`."""
        return f"#{self.ordinal}" if self.name is None else self.name

    @property
    def key(self) -> str:
        """`name`, `name@VERSION` or `#ordinal`."""
        return f"{self.name}@{self.version}" if self.version else self.bare


class Import(Record, frozen=True):
    """A name or an ordinal that a module needs from another."""

    name: str | None = None
    library: str | None = None
    version: str | None = None
    ordinal: int | None = None
    weak: bool = False
    delay: bool = False
    copy_size: int | None = None  # a variable that an executable copies at start-up
    machines: tuple[str, ...] = ()  # if only some of a universal file's need it

    @property
    def key(self) -> str:
        """`name`, `name@VERSION` or `#ordinal`."""
        if self.name is None:
            return f"#{self.ordinal}"
        return f"{self.name}@{self.version}" if self.version else self.name


class Vtable(Record, frozen=True):
    name: str
    slots: dict[str, int]  # of the exported functions that its class defines or overrides


class Section(Record, frozen=True):
    name: str
    size: int
    flags: str = ""  # of r (loaded), w and x
    offset: int | None = None  # None if it has no bytes in the file


class Facts(Record, frozen=True, kw_only=True):
    type: FileType | None = None
    machine: str | None = None
    bits: int | None = None
    byte_order: str | None = None
    soname: str | None = None
    dll_name: str | None = None
    linker: str | None = None
    linker_version: str | None = None
    compilers: tuple[str, ...] = ()
    runpath: str | None = None
    versions: tuple[str, ...] = ()  # the symbol versions that it defines, oldest first
    version_table: bool = False
    members: int | None = None
    build_id: str | None = None
    leads_to: str | None = None  # for a link to a folder of the build, that folder
    icd_library: str | None = None  # for an OpenCL .icd file, the library that it names
    runpath_inherited: bool = False  # it is an RPATH, which serves the libraries loaded below too
    executable_stack: bool = False
    # The largest that its segments allow, where kernels differ in that.
    page_size: int | None = None
    static_tls: int | None = None  # bytes
    no_dlopen: bool = False
    lowest_system: str | None = None  # the version of Windows or macOS that its header asks for
    weak_libraries: tuple[str, ...] = ()  # it loads without these
    reexports: tuple[str, ...] = ()  # libraries whose exports count as its own
    member_format: str | None = None  # of an archive's objects
    cpu_level: str | None = None  # such as x86-64-v3, if it declares one above the baseline
    flushes_subnormals: bool = False  # it has the constructor that -ffast-math adds


LOAD_FACTS = (
    "runpath_inherited executable_stack page_size static_tls no_dlopen lowest_system".split()
)


class Slice(Record, frozen=True, kw_only=True):
    """What a Mach-O module tells dyld, for one machine. What it says twice is listed twice."""

    machine: str
    platform: str = "macOS"  # or iOS, iOS simulator and so on
    lowest_system: str | None = None  # a version of that platform, as `sdk` is
    sdk: str | None = None
    needed: tuple[str, ...] = ()
    weak_libraries: tuple[str, ...] = ()
    reexports: tuple[str, ...] = ()
    search_paths: tuple[str, ...] = ()
    has_uuid: bool = True
    signature: Literal["valid", "stale", "none"] | None = None  # only arm64 code needs one


class ArchiveMember(Record, frozen=True):
    name: str
    defines: tuple[str, ...]
    needs: tuple[str, ...]
