"""The verdicts on installed environments. `tests/environments` has those on real files."""

from msgspec.structs import replace

from offscope.model import HostGpu, Import, SearchFolder
from tests.support.environment_records import (
    WINDOWS_SITE,
    environment,
    extension,
    icd,
    installed,
    library,
    mac_extension,
    on_this_machine,
    pyd,
)
from tests.support.host_records import dylib
from tests.support.records import function, image, pe, program
from tests.support.verdicts import accept, level, rows, verify

OLD_NAME, NEW_NAME = "_ZN5frame9SetDeviceEa", "_ZN5frame9SetDeviceEab"
FRAME = ("libframe.so",)
COMM = ("libcomm.so.2",)
COMM_PATH = "nvidia/comm/lib/libcomm.so.2"
TO_COMM = "$ORIGIN/../nvidia/comm/lib"
H100 = HostGpu("H100", "sm_90", "580.65")


def by_subject(finding, change):
    return f"{finding.rule} {level(finding)} {change.subject.rpartition('/')[2]}"


def frame(*exports, version="2.0", **fields):
    module = extension("frame", needed=FRAME, runpath="$ORIGIN/lib")
    return installed(
        f"frame {version}", module, library("frame/lib/libframe.so", *exports), **fields
    )


def audio(*imports, needs=("frame==2.0",), version="2.0"):
    """It has no search path, and relies on frame having been imported."""
    return installed(f"audio {version}", extension("audio", *imports, needed=FRAME), needs=needs)


def trainer(*imports, needs=("nvidia-comm-cu12==2.26",), **fields):
    module = extension("trainer", *imports, **{"needed": COMM, "runpath": TO_COMM} | fields)
    return installed("trainer 1.0", module, needs=needs)


def comm(*exports, version="2.26", path=COMM_PATH):
    return installed(f"nvidia-comm-cu12 {version}", library(path, *exports))


def lost_comm(state):
    return installed("nvidia-comm-cu12 2.26", damage={COMM_PATH: state})


def with_optional(module):
    return installed("k 1.0", extension("k"), module)


HEALTHY = environment(frame(OLD_NAME), audio(OLD_NAME))
MISFIT = environment(frame(OLD_NAME), audio(NEW_NAME, needs=["frame==2.1"], version="2.1"))
STRAY_COMM = library("opt/lib/libcomm.so.2", "commInit")
OPT_FIRST = (SearchFolder("opt/lib", "etc/conda/activate.d/k.sh"),)

IMPORTS = {
    "a dependency has loaded the library": (None, HEALTHY, ""),
    "an import that the library lacks": (None, MISFIT, f"consumer.broken breaking {NEW_NAME}"),
    "a pin that is not met is no fault": (
        None,
        environment(frame(OLD_NAME), audio(OLD_NAME, needs=["frame==9"])),
        "",
    ),
    "a weak import": (None, environment(frame(OLD_NAME), audio(Import(NEW_NAME, weak=True))), ""),
    "a version that the library lacks": (
        None,
        environment(
            trainer(Import("commInit", "libcomm.so.2", "COMM_2")),
            comm(function("commInit", "COMM_1")),
        ),
        "consumer.broken breaking commInit@COMM_2",
    ),
    "a declared package is absent": (
        None,
        environment(trainer("commInit")),
        "consumer.broken breaking libcomm.so.2",
    ),
    "it may be in a folder that was not read": (
        None,
        environment(trainer("commInit"), has_unseen_packages=True),
        "",
    ),
    "it is declared only for another system": (
        None,
        environment(trainer("commInit", needs=["nvidia-comm-cu12; sys_platform == 'win32'"])),
        "",
    ),
    "no search path reaches it, and Python code may load it": (
        None,
        environment(trainer("commInit"), comm("commInit", path="comm/libcomm.so.2")),
        "",
    ),
    "a version that was not asked for has moved it": (
        None,
        environment(trainer("commInit"), comm("commInit", version="3", path="comm/libcomm.so.2")),
        "consumer.broken breaking libcomm.so.2",
    ),
    "a version that was not asked for has another SONAME": (
        None,
        environment(trainer("commInit"), comm("commInit", version="3", path="comm/libcomm.so.3")),
        "consumer.broken breaking libcomm.so.2",
    ),
    "that other SONAME shows whose the library is": (
        None,
        environment(
            trainer("commInit", needs=["talk==2"]),
            installed("talk 3", library("talk/libcomm.so.3", "commInit")),
        ),
        "consumer.broken breaking libcomm.so.2",
    ),
    "torch's build for the CPU lacks a library, and no system has that": (
        None,
        environment(
            trainer(needs=["torch==2.7.1"], needed=("libc10_cuda.so",)),
            installed("torch 2.7.1+cpu", library("torch/lib/libc10.so")),
        ),
        "consumer.broken breaking libc10_cuda.so",
    ),
    "a package has a module for each of torch's GPUs": (
        None,
        environment(
            installed(
                "k 1.0",
                extension("k", name="cuda", needed=("libc10_cuda.so",)),
                extension("k", name="hip", needed=("libc10_hip.so",)),
                needs=["torch"],
            ),
            installed("torch 2.7.1", library("torch/lib/libc10_cuda.so")),
        ),
        "",
    ),
    "the copy on the search path wins": (
        None,
        environment(
            trainer("commFree"),
            comm("commInit"),
            installed("k 1.0", library("k/libcomm.so.2", "commFree")),
        ),
        "consumer.broken breaking commFree",
    ),
    "a module for another Python": (
        None,
        environment(
            frame(OLD_NAME),
            installed(
                "audio 1.0",
                extension("audio", NEW_NAME, needed=FRAME, path="audio/_C.cpython-39-x.so"),
            ),
        ),
        "",
    ),
    "a package for another processor": (
        None,
        environment(
            program(path="bin/python", needed=()),
            installed("k 1.0", extension("k", machine="arm64"), tags=["cp311-cp311-linux_aarch64"]),
        ),
        "consumer.broken breaking _C.cpython-311-x86_64-linux-gnu.so",
    ),
    "a symbol that nothing has": (
        None,
        environment(installed("k 1.0", extension("k", "k_gone"))),
        "consumer.broken warning k_gone",
    ),
    "such a symbol in one module of several": (
        None,
        environment(with_optional(extension("k", "k_gone", name="extra"))),
        "consumer.broken info k_gone",
    ),
}

NEEDS_AVUTIL = with_optional(extension("k", "av_log", name="video", needed=("libavutil.so.58",)))
NEEDS_CUDA = installed("k 1.0", extension("k", "cuInit", needed=("libcuda.so.1",)))
C_LIBRARY = library("usr/lib/libc.so.6")


def with_executable_stack(glibc):
    module = extension("k", needed=("libc.so.6",), executable_stack=True)
    system = [library("/usr/lib/libc.so.6", function("f", glibc))]
    return on_this_machine(installed("k 1.0", module), system=system)


SYSTEM = {
    "a library of the system is out of sight": (None, environment(NEEDS_AVUTIL), ""),
    "this machine has it": (
        None,
        on_this_machine(NEEDS_AVUTIL, system=[library("/usr/lib/libavutil.so.58", "av_log")]),
        "",
    ),
    "this machine lacks it": (
        None,
        on_this_machine(NEEDS_AVUTIL),
        "consumer.broken warning libavutil.so.58",
    ),
    "a plug-in for another release of the system's library": (
        None,
        on_this_machine(
            with_optional(library("k/libplug.so", imports=["pmix_load"], needed=("libpmix.so.2",))),
            system=[library("/usr/lib/libpmix.so.2", "pmix_init")],
        ),
        "consumer.broken warning pmix_load",
    ),
    "glibc 2.41 refuses an executable stack": (
        None,
        with_executable_stack("GLIBC_2.41"),
        "consumer.broken breaking executable stack",
    ),
    "an earlier one does not": (None, with_executable_stack("GLIBC_2.36"), ""),
    "an image lacks it": (
        None,
        environment(NEEDS_AVUTIL, C_LIBRARY, location="/", system_folders=("/usr/lib",)),
        "consumer.broken warning libavutil.so.58",
    ),
    "an image need not have the driver": (
        None,
        environment(NEEDS_CUDA, C_LIBRARY, location="/", system_folders=("/usr/lib",)),
        "",
    ),
    "LD_LIBRARY_PATH comes before a RUNPATH": (
        None,
        environment(trainer("commFree"), comm("commFree"), STRAY_COMM, library_path=OPT_FIRST),
        "consumer.broken breaking commFree",
    ),
    "but after an RPATH": (
        None,
        environment(
            trainer("commFree", runpath_inherited=True),
            comm("commFree"),
            STRAY_COMM,
            library_path=OPT_FIRST,
        ),
        "",
    ),
    "the interpreter's RPATH comes before it too": (
        None,
        environment(
            program(path="bin/python", needed=(), runpath="$ORIGIN/../lib", runpath_inherited=True),
            trainer("commFree", needs=(), runpath=None),
            library("lib/libcomm.so.2", "commFree"),
            STRAY_COMM,
            library_path=OPT_FIRST,
        ),
        "",
    ),
}


def on_windows(title, *files, **fields):
    return installed(title, *files, site=WINDOWS_SITE, **fields)


def windows(wanted):
    return environment(
        on_windows("frame 2.0", pyd("frame", "frame.dll", "f"), pe("f", path="frame/frame.dll")),
        on_windows("audio 2.0", pyd("audio", "FRAME.dll", wanted), needs=["frame"]),
    )


def macos(wanted):
    name = "@rpath/libframe.dylib"
    return environment(
        installed(
            "frame 2.0",
            mac_extension("frame", name, "f", runpath="@loader_path/lib"),
            dylib("f", path="frame/lib/libframe.dylib"),
        ),
        installed("audio 2.0", mac_extension("audio", name, wanted), needs=["frame"]),
    )


OTHER_SYSTEMS = {
    "Windows, healthy": (None, windows("f"), ""),
    "Windows, a misfit": (None, windows("g"), "consumer.broken breaking g"),
    "Windows looks beside python.exe": (
        None,
        environment(
            pe(path="python.exe", type="executable"),
            pe("f", path="msvcp140.dll"),
            on_windows("k 1.0", pyd("k", "msvcp140.dll", "g")),
        ),
        "consumer.broken breaking g",
    ),
    "macOS, healthy": (None, macos("f"), ""),
    "macOS, a misfit": (None, macos("g"), "consumer.broken breaking g"),
}

OLDER_COMM = installed("nvidia-comm-cu11 2.18", library(COMM_PATH, "commInit"))

DAMAGE = {
    "a needed library is gone": (
        None,
        environment(trainer("commInit"), lost_comm("gone")),
        "install.damaged breaking libcomm.so.2",
    ),
    "a needed library is cut short": (
        None,
        environment(trainer("commInit"), lost_comm("cut short")),
        "install.damaged breaking libcomm.so.2",
    ),
    "a needed library is overwritten": (
        None,
        environment(trainer("commFree"), lost_comm("overwritten"), OLDER_COMM),
        "install.damaged breaking commFree",
    ),
    "an older policy accepted that as a broken consumer": (
        None,
        environment(trainer("commFree"), lost_comm("overwritten"), OLDER_COMM),
        "install.damaged accepted commFree",
        accept("consumer.broken", subject="commFree"),
    ),
    "an extension is gone": (
        None,
        environment(frame(damage={"frame/m.abi3.so": "gone"})),
        "install.damaged breaking m.abi3.so",
    ),
    "an extension of its tests is gone": (
        None,
        environment(frame(damage={"frame/tests/m.abi3.so": "gone"})),
        "install.damaged warning m.abi3.so",
    ),
    "nobody needs the library that is gone": (
        None,
        environment(frame(), lost_comm("gone")),
        "install.damaged warning libcomm.so.2",
    ),
    "only the package that overwrote it is needed": (
        None,
        environment(
            trainer("commInit", needs=["nvidia-comm-cu11"]), lost_comm("overwritten"), OLDER_COMM
        ),
        "install.damaged warning libcomm.so.2",
    ),
}


def bundling(name, soname, *exports, imports=()):
    module = extension(name, *imports, needed=(soname,), runpath="$ORIGIN")
    return installed(f"{name} 1.0", module, library(f"{name}/{soname}", *exports))


CONFLICTS = {
    "LLVM's and Intel's OpenMP": (
        None,
        environment(bundling("a", "libomp.so"), bundling("b", "libiomp5.so")),
        "install.conflict warning libomp.so; install.conflict warning libiomp5.so",
    ),
    "two copies under one name are one runtime": (
        None,
        environment(bundling("a", "libomp.so"), bundling("b", "libomp.so")),
        "",
    ),
    "GCC's OpenMP minds no other": (
        None,
        environment(bundling("a", "libgomp.so.1"), bundling("b", "libiomp5.so")),
        "",
    ),
    "the order of imports decides": (
        None,
        environment(
            bundling("a", "libz3.so", "f"), bundling("b", "libz3.so", "f", "g", imports=["g"])
        ),
        "install.conflict warning g",
    ),
    "either copy will do": (
        None,
        environment(
            bundling("a", "libz3.so", "f"), bundling("b", "libz3.so", "f", "g", imports=["f"])
        ),
        "",
    ),
}


def with_code(target):
    return installed("k 1.0", extension("k", images=(image(target, format="cubin"),)))


LIBRARIES_ALONE = installed("k 1.0", library("k/libk.so", images=(image("sm_70", format="cubin"),)))

GPUS = {
    "it has code for this GPU": (None, on_this_machine(with_code("sm_90"), gpus=[H100]), ""),
    "it has none": (
        None,
        on_this_machine(with_code("sm_70"), gpus=[H100]),
        "install.gpu breaking k 1.0",
    ),
    "a package of libraries alone has none": (
        None,
        on_this_machine(LIBRARIES_ALONE, gpus=[H100]),
        "install.gpu warning k 1.0",
    ),
    "it is built for another vendor's GPUs": (
        None,
        on_this_machine(with_code("sm_90"), gpus=[HostGpu("MI300X", "gfx942")]),
        "install.gpu warning k 1.0",
    ),
    "this machine has no GPU": (None, on_this_machine(with_code("sm_70")), ""),
}

DRIVER = library("lib/libk.so", "clGetExtensionFunctionAddress")

OPENCL = {
    "a driver by its name": (None, environment(icd("libk.so"), DRIVER), ""),
    "a driver by the end of its path": (None, environment(icd("/opt/k/lib/libk.so"), DRIVER), ""),
    "a stale path": (
        None,
        environment(icd("/opt/k/lib64/libk.so"), DRIVER),
        "consumer.broken breaking libk.so",
    ),
    "no such driver": (None, environment(icd("libk.so")), "consumer.broken breaking libk.so"),
    "outside an environment it is only out of sight": (None, [icd("libk.so")], ""),
    "a GPU's driver is out of sight": (None, environment(icd("libnvidia-opencl.so.1")), ""),
    "no entry point": (
        None,
        environment(icd("libk.so"), replace(DRIVER, exports=())),
        "consumer.broken breaking libk.so",
    ),
    "a driver that does not load": (
        None,
        on_this_machine(icd("libk.so"), replace(DRIVER, needed=("libhwloc.so.15",))),
        "consumer.broken breaking libk.so; consumer.broken warning libhwloc.so.15",
    ),
}

CHANGES = {
    "nothing changed": (HEALTHY, HEALTHY, ""),
    "it newly fails": (
        HEALTHY,
        MISFIT,
        f"consumer.broken breaking {NEW_NAME}; package.metadata info audio",
    ),
    "it failed before too": (MISFIT, MISFIT, ""),
    "it was mended": (MISFIT, HEALTHY, "package.metadata info audio"),
    "a package came": (environment(frame(OLD_NAME)), HEALTHY, "package.added info audio"),
    "a package went": (HEALTHY, environment(frame(OLD_NAME)), "package.removed info audio"),
    "a needed package went": (
        environment(trainer("commInit"), comm("commInit")),
        environment(trainer("commInit")),
        "consumer.broken breaking libcomm.so.2; package.removed info nvidia-comm-cu12",
    ),
}


@rows(IMPORTS | SYSTEM | OTHER_SYSTEMS | DAMAGE | CONFLICTS | GPUS | OPENCL)
def test_check(row):
    verify(row, words=by_subject)


@rows(CHANGES)
def test_diff(row):
    verify(row, words=by_subject)
