"""A build: its files, and the packages that they came in."""

import posixpath
from enum import IntEnum, StrEnum
from typing import Literal

from offscope.model.base import Gap, Part, Record
from offscope.model.device import Image, Kpack
from offscope.model.host import ArchiveMember, Export, Facts, Import, Section, Slice, Vtable
from offscope.model.toolchain import Compiler, OptionSet
from offscope.model.types import TypeTable
from offscope.names.paths import INDEX_PREFIX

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
    PLATFORM = "platform"  # a file's `slices`, `cpu_level` and `flushes_subnormals`
    RUNNING = "running"  # an image's `unit` and `wrapping`, and `unread_code`
    CODE = "code"  # a kernel's `body` and `stub`, and an image's `code`
    LAUNCH = "launch"  # a kernel's `parameters`, and what it requires of clusters


class Depth(IntEnum):
    """How far into its files a build was read. Each depth includes those before it."""

    LINK_TABLES = 1  # exports, imports and needed libraries, which is all that loading takes
    DEVICE_HEADERS = 2  # each image's container and target, but not what is in the image
    KERNELS = 3  # kernels and their metadata
    CODE = 4  # the bytes of images are kept, so that kernels' instructions can be decoded


class File(Record, frozen=True, kw_only=True):
    path: str
    format: str
    links: tuple[str, ...] = ()  # symbolic links that lead to it
    size: int | None = None
    packed_size: int | None = None  # its share of the package
    sha256: str | None = None  # only for a file that is compared by hash; empty if not taken
    digest: str | None = None  # equal for binaries with equal bytes; it is never published
    copy_of: str | None = None  # the first binary of the build that has the same bytes
    facts: Facts = Facts()
    needed: tuple[str, ...] = ()
    needed_versions: dict[str, tuple[str, ...]] = {}  # by library, those that no import names
    slices: tuple[Slice, ...] = ()  # of a Mach-O module, one for each machine
    sections: tuple[Section, ...] = ()
    exports: tuple[Export, ...] = ()
    ec_exports: tuple[Export, ...] = ()  # the second table of an ARM64X DLL
    vtables: tuple[Vtable, ...] = ()
    unread_vtables: str | None = None  # the stamp of the file that has them; it is never published
    export_requests: tuple[str, ...] = ()  # from `.drectve`
    members: tuple[ArchiveMember, ...] = ()  # for following a link; they are never published
    other_members: dict[str, str] = {}  # hashes of an archive's members that are not code
    imports: tuple[Import, ...] = ()
    images: tuple[Image, ...] = ()
    kpack: Kpack | None = None
    unread_code: dict[str, str] = {}  # by language, a hash of the kernel sources and shaders in it
    option_sets: tuple[OptionSet, ...] = ()
    compilers: tuple[Compiler, ...] = ()
    types: TypeTable | None = None  # None if it has no debug information, or that was not read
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
    def delayed_libraries(self) -> set[str | None]:
        """The DLLs that are loaded only when one of their functions is first called."""
        delayed = {item.library for item in self.imports if item.delay}
        return delayed and delayed - {item.library for item in self.imports if not item.delay}

    @property
    def has_dwarf(self) -> bool:
        return any(section.name in (".debug_info", ".zdebug_info") for section in self.sections)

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


class Requirement(Record, frozen=True):
    """One thing that a package asks of another, in the notation of its own kind of package."""

    name: str  # a wheel's is normalised, as in nvidia-cublas-cu12
    specifier: str = ""  # the versions that will do, or a URL after an @
    marker: str = ""  # the whole condition under which it applies
    extra: str = ""  # it applies only to those who ask for this extra
    with_extras: tuple[str, ...] = ()  # the other package's, as in cuda-toolkit[cublas]
    alternatives: tuple[str, ...] = ()  # the names of Debian packages that will do as well


class Package(Record, frozen=True):
    """What a package says of itself. It has no `name` if its metadata is damaged or unrecorded."""

    root: str  # the start of its files' paths: empty, or a folder with its slash
    kind: Literal["wheel", "conda", "deb", "rpm"]
    tags: tuple[str, ...] = ()  # a wheel's, such as cp311-abi3-manylinux_2_28_x86_64
    requires: tuple[str, ...] = ()  # the names of the packages that it needs without any extra
    glibc: str | None = None  # the lowest that a conda or Debian package asks for
    name: str = ""  # a wheel's is normalised
    version: str = ""
    requires_python: str = ""  # a wheel's; the others have Python among their requirements
    requirements: tuple[Requirement, ...] = ()

    @property
    def platform_tags(self) -> list[str]:
        return sorted({tag.rpartition("-")[2] for tag in self.tags})


class Installed(Record, frozen=True):
    """A package of an environment."""

    package: Package
    site: str | None = None  # the site-packages folder, with its slash, if it installs into one
    files: tuple[str, ...] = ()  # those of the build's that it owns
    project: str = ""  # what pip calls a conda or Debian package


class Damage(Record, frozen=True):
    """A library that is not as its package recorded it."""

    path: str
    state: Literal["gone", "cut short", "overwritten"]
    package: int  # an index into the environment's `packages`


class SearchFolder(Record, frozen=True):
    """One entry of LD_LIBRARY_PATH."""

    path: str
    set_by: str  # a script of the environment, "image" or "process"


class HostGpu(Record, frozen=True):
    name: str
    target: str
    driver: str = ""
    jit: bool = True


class ThisMachine(Record, frozen=True):
    """The machine against which an environment was read."""

    system: str
    gpus: tuple[HostGpu, ...] = ()
    why_no_gpu: str = ""
    files: tuple[File, ...] = ()  # the libraries, interpreter and .icd files that it takes from it


class Environment(Record, frozen=True, kw_only=True):
    """Installed packages. A path in it is relative to `location`, unless it is absolute."""

    location: str  # on the machine that runs it, so / for an image
    packages: tuple[Installed, ...] = ()
    damage: tuple[Damage, ...] = ()
    dead_links: dict[str, str] = {}  # the links that are named like libraries, and lead to no file
    python: str = ""  # its version, if it has just one
    library_path: tuple[SearchFolder, ...] = ()
    system_folders: tuple[str, ...] = ()  # where the loader looks last; none if out of sight
    has_unseen_packages: bool = False  # Python also imports from a folder that was not read
    host: ThisMachine | None = None

    @property
    def is_consistent(self) -> bool:
        return all(0 <= damage.package < len(self.packages) for damage in self.damage)

    def absolute(self, path: str) -> str:
        return posixpath.normpath(posixpath.join(self.location, path))


class Build(Record, frozen=True, kw_only=True):
    """The files of one input, read from disk or from a snapshot."""

    path: str  # as the user gave it
    files: tuple[File, ...]
    single: bool = False  # one file given by name, not a directory or package
    logs: tuple[File, ...] = ()  # build logs attached to it
    packages: tuple[Package, ...] = ()
    size: int | None = None  # on disk
    packed: bool = False  # it is a package, not a directory or one file
    package_sizes: dict[str, int] = {}  # by path, of the package files that it holds
    partial: bool = False  # it is only some of the packages of a set
    formats: tuple[str, ...] = ()  # what its reader knew how to read
    records: tuple[str, ...] = ()  # which `Recorded` facts its reader took down
    depth: Depth = Depth.KERNELS
    environment: Environment | None = None  # its packages are in there, and not in `packages`
    # Those given with `--with`. They supply libraries, and are not judged.
    beside: tuple["Build", ...] = ()

    @property
    def whole(self) -> bool:
        """Whether its list of files is complete."""
        return not any(file.is_listing for file in self.files)

    @property
    def readable(self) -> bool:
        """Whether any of it could be read."""
        read = (file.whole("file") and not file.is_listing for file in self.files)
        return any(read) or not self.files  # Only a set of which no package was chosen has none.

    @property
    def from_index(self) -> bool:
        """Whether it is a release that a package index listed."""
        return self.path.startswith(INDEX_PREFIX)
