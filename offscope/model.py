"""What a build holds, as plain immutable records.

Field names are the JSON field names, so they are part of the public contract. A field that does
not apply keeps its default and is left out of the JSON.
"""

import posixpath
from enum import StrEnum
from typing import Any, Literal, TypeAlias

from msgspec import Struct

Value: TypeAlias = Any
"""JSON data: a string, number or boolean, or a list (never a tuple) or dict of them."""

Part = Literal[
    "file", "members", "sections", "exports", "imports", "images", "kernels", "options", "compilers"
]
Reason = Literal[
    "missing",
    "unreadable",
    "empty",
    "unrecognised",
    "truncated",
    "malformed",
    "unsupported",
    "limit",
    "external",
    "unknown",
]
Evidence = Literal["seen", "derived", "inferred", "unknown"]
Stub = Literal["empty", "trap", "assert", "print", "exit or trap"]
FileType = Literal[
    "shared library", "executable", "object", "static library", "import library", "export list"
]

# A gap in any of these leaves the part on the left in doubt too.
_RESTS_ON: dict[Part, tuple[Part, ...]] = {
    "exports": ("members",),
    "imports": ("members",),
    "images": ("members", "sections"),
    "kernels": ("members", "sections", "images"),
}


class Recorded(StrEnum):
    """Facts that not every snapshot has. A comparison that needs one asks `Build.records`."""

    COPIES = "copies"
    OTHER_MEMBERS = "other members"
    LOADING = "loading"  # the `LOAD_FACTS`, `needed_versions` and `packages`
    RUNNING = "running"  # an image's `unit` and `wrapping`, and `unread_code`
    CODE = "code"  # a kernel's `body` and `stub`, and an image's `code`


class Record(Struct, frozen=True, omit_defaults=True, gc=False):
    """Records form trees, never cycles, so the garbage collector need not track them."""


class Gap(Record, frozen=True):
    """Something that could not be read. It forbids claims about its part."""

    part: Part
    reason: Reason
    detail: str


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


class Section(Record, frozen=True):
    name: str
    size: int
    flags: str = ""  # of r (loaded), w and x
    offset: int | None = None  # None if it has no bytes in the file


class Resources(Record, frozen=True):
    """What one kernel takes on one target. None: the format does not say."""

    registers: int | None = None  # CUDA registers, AMD VGPRs, Intel GRFs
    scalar_registers: int | None = None
    accumulator_registers: int | None = None
    shared: int | None = None  # bytes of shared memory, LDS or SLM
    scratch: int | None = None  # bytes of stack or private memory
    spills: int | None = None  # AMD: registers spilled; Intel and PoCL: bytes
    constant: int | None = None
    simd: int | None = None


class Body(Record, frozen=True, kw_only=True):
    """A kernel's instructions and those of its callees, without names, positions or debug data."""

    digest: str
    length: int  # in instructions
    opcodes: str | None = None  # a digest of those alone, in their order
    unscheduled: str | None = None  # the digest without the scheduling bits of SASS
    data: str | None = None  # a digest of the tables and strings that it refers to
    nearby: str | None = None  # of all that it may read, where a reference cannot be followed
    uses: tuple[str, ...] | None = ()  # classes of instruction; None if they cannot be told
    unknown: tuple[str, ...] = ()  # opcodes whose class offscope does not know


class Kernel(Record, frozen=True):
    name: str
    resources: Resources | None = None
    # Beyond what its image requires: "work-group size 64x1x1", "launch bound 128x1x1".
    requires: tuple[str, ...] = ()
    # Floating-point words beyond its image's: "ContractionOff", "no-nans-fp-math".
    fp_mode: tuple[str, ...] = ()
    code: str | None = None  # a digest of its own machine code, as evidence for a rename
    facts: dict[str, Value] = {}
    stub: Stub | None = None  # all that its body does, if that is no work
    body: Body | None = None  # it is worked out only when it is needed
    fingerprint: bytes | None = None  # where it is equal, so is the body; it is never published


AS_DATA = "data"  # the container of an image that has none


class Image(Record, frozen=True, kw_only=True):
    """One piece of device code. Its container is only where it was found."""

    location: str = ""
    container: str = ""
    unit: int | None = None  # its fatbin or bundle, in file order; a driver takes one image of each
    wrapping: str | None = None  # one that old drivers cannot open: concat, CCOB 2
    owner: str | None = None  # in a kpack file, the library and the number of its bundle
    model: str = ""  # sycl, cuda, hip, openmp, opencl
    target: str = ""  # spir64, sm_90a, compute_90, gfx90a:xnack+
    devices: tuple[str, ...] = ()  # the GPUs of an Intel ahead-of-time image
    format: str = ""
    compression: str | None = None
    size: int = 0  # unpacked, as is the hash
    stored_size: int | None = None  # if compressed; its share, where images share a stream
    sha256: str = ""
    code: str | None = None  # for SPIR-V, a digest that leaves out names, source and extensions
    relocatable: bool = False  # input to a device link that may be in the same file
    producer: str | None = None
    compile_options: str = ""
    link_options: str = ""
    requires: tuple[str, ...] = ()  # aspects by name; "aspect 28" if the numbering is not known
    fp_mode: tuple[str, ...] = ()
    defined: tuple[str, ...] = ()  # external symbols other than kernels
    undefined: tuple[str, ...] = ()  # as the image lists them, builtins too
    kernels: tuple[Kernel, ...] = ()
    properties: dict[str, dict[str, Value]] = {}
    facts: dict[str, Value] = {}


class OptionSet(Record, frozen=True, kw_only=True):
    """The effective options of a device link, for one output and target."""

    tool: str
    output: str
    kind: str
    target: str
    arch: str | None = None
    evidence: Evidence
    # In a seen or derived set, an absent option is off. In an inferred one it is not known.
    options: dict[str, Value]
    filter: str | None = None  # TARGET in `-o TARGET,FILE`
    runs: int = 1
    basis: dict[str, str] = {}  # by option, the evidence for a derived or inferred value
    compiler: str | None = None
    driver: Literal["old", "new"] | None = None
    flags: tuple[str, ...] | None = None  # the user's that bear on it; None if not in the log
    ignored_flags: tuple[str, ...] = ()
    libraries: tuple[str, ...] | None = None  # builtin libraries linked in
    compile_options: str | None = None
    link_options: str | None = None
    undefined: tuple[str, ...] = ()  # device functions that the link warned of
    split_none: bool = False  # `-split=none` was passed, which only later compilers take

    @property
    def key(self) -> str:
        return "/".join(filter(None, (self.output, self.kind, self.target, self.arch)))

    @property
    def split_left_out(self) -> bool:
        """Whether the split mode is the tool's default, which depends on its release."""
        stated = self.split_none or "-fsycl-device-code-split=off" in (self.flags or ())
        splits = self.evidence == "seen" and "ir-output-only" not in self.options
        return splits and not stated and "split" not in self.options

    @property
    def split_in_doubt(self) -> bool:
        """The default is none up to oneAPI 2025.3. In intel/llvm it has since become auto."""
        return self.split_left_out and (self.compiler or "") >= "2025.4"


class Compiler(Record, frozen=True):
    """An entry of a Compiler Explorer list, with inheritance resolved."""

    id: str
    aliases: tuple[str, ...] = ()
    default: bool = False
    settings: dict[str, str] = {}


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
    runpath_inherited: bool = False  # it is an RPATH, which serves the libraries loaded below too
    executable_stack: bool = False
    page_size: int | None = (
        None  # the largest that its segments allow, where kernels differ in that
    )
    static_tls: int | None = None  # bytes
    no_dlopen: bool = False
    lowest_system: str | None = None  # the version of Windows or macOS that its header asks for
    weak_libraries: tuple[str, ...] = ()  # it loads without these
    reexports: tuple[str, ...] = ()  # libraries whose exports count as its own
    member_format: str | None = None  # of an archive's objects


LOAD_FACTS = (
    "runpath_inherited executable_stack page_size static_tls no_dlopen lowest_system".split()
)


class Kpack(Record, frozen=True):
    """Where a ROCm library looks for the device code that was split from it."""

    name: str
    search_paths: tuple[str, ...]
    found: tuple[str, ...] = ()  # the files of the build that hold some

    def owns(self, image: Image) -> bool:
        return (image.owner or "").partition("#")[0] == self.name


class ArchiveMember(Record, frozen=True):
    name: str
    defines: tuple[str, ...]
    needs: tuple[str, ...]


class File(Record, frozen=True, kw_only=True):
    path: str
    format: str
    links: tuple[str, ...] = ()  # symbolic links that lead to it
    size: int | None = None
    packed_size: int | None = None  # its share of the package
    sha256: str | None = None  # only for a file that is compared by hash
    digest: str | None = None  # of a binary's bytes; it is never published
    copy_of: str | None = None  # the first binary of the build that has the same bytes
    facts: Facts = Facts()
    needed: tuple[str, ...] = ()
    needed_versions: dict[str, tuple[str, ...]] = {}  # by library, those that no import names
    sections: tuple[Section, ...] = ()
    exports: tuple[Export, ...] = ()
    ec_exports: tuple[Export, ...] = ()  # the second table of an ARM64X DLL
    export_requests: tuple[str, ...] = ()  # from `.drectve`
    members: tuple[ArchiveMember, ...] = ()  # for following a link; they are never published
    other_members: dict[str, str] = {}  # hashes of an archive's members that are not code
    imports: tuple[Import, ...] = ()
    images: tuple[Image, ...] = ()
    kpack: Kpack | None = None
    unread_code: dict[str, str] = {}  # by language, a hash of the kernel sources and shaders in it
    option_sets: tuple[OptionSet, ...] = ()
    compilers: tuple[Compiler, ...] = ()
    notes: tuple[str, ...] = ()
    gaps: tuple[Gap, ...] = ()

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.path)

    @property
    def machines(self) -> list[str]:
        """A universal file or an archive may have several."""
        return self.facts.machine.split(", ") if self.facts.machine else []

    @property
    def is_module(self) -> bool:
        """Whether a loader loads it."""
        return self.facts.type in ("shared library", "executable")

    @property
    def is_listing(self) -> bool:
        """Whether it stands for a folder or package whose members could not all be listed."""
        return self.format in ("package", "directory")

    @property
    def opaque(self) -> bool:
        """Whether nothing is known of it but its hash."""
        return self.sha256 is not None

    def differs_from(self, other: "File") -> bool:
        """Whether the bytes of two binaries are known to differ. A snapshot does not say."""
        return None not in (self.digest, other.digest) and self.digest != other.digest

    def gaps_in(self, part: Part) -> list[Gap]:
        blocking = ("file", part, *_RESTS_ON.get(part, ()))
        return [gap for gap in self.gaps if gap.part in blocking]

    def whole(self, part: Part) -> bool:
        """Whether all of `part` was read, so that what is not listed is truly absent."""
        return not (self.gaps and self.gaps_in(part))


class Package(Record, frozen=True):
    """What a package says of itself."""

    root: str  # the start of its files' paths: empty, or a folder with its slash
    kind: Literal["wheel", "conda", "deb"]
    tags: tuple[str, ...] = ()  # a wheel's, such as cp311-abi3-manylinux_2_28_x86_64
    requires: tuple[str, ...] = ()  # the names of other packages
    glibc: str | None = None  # the lowest that a conda or Debian package asks for

    @property
    def platform_tags(self) -> list[str]:
        return sorted({tag.rpartition("-")[2] for tag in self.tags})


class Build(Record, frozen=True, kw_only=True):
    """The files of one input, read from disk or from a snapshot."""

    path: str  # as the user gave it
    files: tuple[File, ...]
    single: bool = False  # one file given by name, not a directory or package
    logs: tuple[File, ...] = ()  # build logs attached to it
    packages: tuple[Package, ...] = ()
    size: int | None = None  # on disk
    packed: bool = False  # it is a package, not a directory or one file
    formats: tuple[str, ...] = ()  # what its reader knew how to read
    records: tuple[str, ...] = ()  # which `Recorded` facts its reader took down

    @property
    def whole(self) -> bool:
        """Whether its list of files is complete."""
        return not any(file.is_listing for file in self.files)

    @property
    def readable(self) -> bool:
        """Whether any of it could be read."""
        return any(file.whole("file") and not file.is_listing for file in self.files)
