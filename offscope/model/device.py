"""Device code: images, and the kernels in them."""

from typing import Literal

from offscope.model.base import Record, Value

Stub = Literal["empty", "trap", "assert", "print", "exit or trap"]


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


# Give its fields by keyword. It lacks `kw_only` because that nearly doubles the time of unpickling.
class Image(Record, frozen=True):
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


class Kpack(Record, frozen=True):
    """Where a ROCm library looks for the device code that was split from it."""

    name: str
    search_paths: tuple[str, ...]
    found: tuple[str, ...] = ()  # the files of the build that hold some

    def owns(self, image: Image) -> bool:
        return (image.owner or "").partition("#")[0] == self.name
