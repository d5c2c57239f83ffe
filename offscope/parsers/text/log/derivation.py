"""What clang-linker-wrapper would pass to sycl-post-link, for logs that show only its own line.

The wrapper passes the target's row, then the words of `--sycl-post-link-options`. Each table was
checked by running that release; any other release is unknown.
"""

from offscope.parsers.text.log.records import WrapperLine

_ALWAYS = (
    "-properties -split=auto -symbols -emit-exported-symbols -emit-imported-symbols -lower-esimd"
)
_ONLY_KERNELS = "-emit-only-kernels-as-entry-points"
_JIT = f"-spec-const=native    {_ONLY_KERNELS} -emit-param-info -split-esimd"
_AOT = f"-spec-const=emulation {_ONLY_KERNELS} -emit-param-info -split-esimd"
_NVIDIA = "-spec-const=emulation -emit-program-metadata -emit-param-info"
_AMD = "-spec-const=emulation -emit-program-metadata"
_LIBRARIES = "--device-lib-dir=."

ERAS = {
    "2025.1": {
        "spir64": _JIT,
        "spirv64": _JIT,
        "spir64_gen": _AOT,
        "spir64_x86_64": _AOT,
        "nvptx64": _NVIDIA,
        "amdgcn": _AMD,
        "native_cpu": _NVIDIA,
    },
    "2025.3": {
        "spir64": f"{_JIT} {_LIBRARIES}",
        "spirv64": f"{_JIT} {_LIBRARIES}",
        "spir64_gen": _AOT,
        "spir64_x86_64": _AOT,
        "nvptx64": f"{_NVIDIA} {_LIBRARIES}",
        "amdgcn": f"{_AMD} {_LIBRARIES}",
    },
}

# Wrapper flags that take a word out of the row.
_DROPS = {
    "sycl-allow-device-image-dependencies": _ONLY_KERNELS,
    "no-sycl-remove-unused-external-funcs": _ONLY_KERNELS,
    "no-sycl-device-code-split-esimd": "-split-esimd",
    "sycl-thin-lto": "-symbols",
}


def values(line: WrapperLine, name: str) -> list[str]:
    """What each occurrence of a wrapper flag holds, under either number of dashes."""
    pairs = (word.lstrip("-").partition("=") for word in line.words)
    return [value for key, _, value in pairs if key == name]


def targets(line: WrapperLine) -> list[str]:
    """Those that the line names. The objects may hold more."""
    named = [value.partition("=")[0] for value in values(line, "device-compiler") if "=" in value]
    named += values(line, "triple")
    named += [
        v.partition("=")[0] for v in values(line, "sycl-post-link-options") if v[:5] == "sycl:"
    ]
    return sorted({name.removeprefix("sycl:").partition("-")[0] for name in named} - {""})


def option_words(line: WrapperLine) -> list[str]:
    """The last `--sycl-post-link-options`: it replaces the earlier ones."""
    given = values(line, "sycl-post-link-options")
    return given[-1].split() if given else []


def derive(line: WrapperLine, era: str, target: str) -> list[str] | None:
    """The tool's arguments. None if the tables do not cover the release or the target."""
    row = ERAS.get(era, {}).get(target)
    if row is None:
        return None
    dropped = {word for flag, word in _DROPS.items() if values(line, flag)}
    argv = [word for word in f"{_ALWAYS} {row}".split() if word not in dropped]
    if values(line, "syclbin"):
        argv.append("-emit-kernel-names")
    if values(line, "sycl-add-default-spec-consts-image") and row == _AOT:
        argv.append("-generate-device-image-default-spec-consts")
    return argv + option_words(line)
