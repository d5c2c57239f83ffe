"""File names without what a release or a packaging tool adds to them."""

import ntpath
import posixpath
import re
from collections.abc import Mapping
from functools import lru_cache

INDEX_PREFIX = "pypi:"  # starts a path that names a release on a package index
_LONGEST_CHAIN = 40  # of links, as in Linux
_BINARY = re.compile(
    r"\.(so(\.[\w.+-]*)?|dll|pyd|exe|dylib|a|lib|o|obj|fatbin|cubin|hsaco|hipfb|spv|bc|syclbin"
    r"|syclfb|kpack|ptx|zebin|poclbin)$",
    re.IGNORECASE,
)
_SHARED = re.compile(r"\.(so(\.\d[\w.+-]*)?|dll|pyd|dylib)$", re.IGNORECASE)
_NOT_BINARY = re.compile(
    r"\.(py|txt|md|json|conf|symbols|gz|html|sig|asc|hmac|sha\d+|md5|def|map|log|manifest|list)$"
)
_PYTHON_TAG = re.compile(
    r"\.(cpython-\d+\w*(-[\w-]+)?|cp\d+\w*-\w+|abi3t?(-\w+-linux-\w+|-darwin)?|pypy\d+-[\w-]+)(?=\.)"
)
_WHEEL_TAGS = re.compile(r"-(cp|py|pp)\d[\w.]*-[\w.]+-[\w.]+(?=\.whl$)")
# By kind, the names of packages. Their groups are the project, the version, and what else tells it.
PACKAGE_FILES = {
    "wheel": r"([^/-]+)-([^/-]+)((?:-[^/-]+){3,4})\.whl",
    "conda": r"([^/]+)-(\d[^/-]*)-([^/-]+)\.(?:conda|tar\.bz2)",
    "deb": r"([^/_]+)_(\d[^/_]*)_([^/_]+)\.deb",
    "rpm": r"([^/]+)-(\d[^/-]*-[^/-]+)\.(?!src\.)(\w+)\.rpm",
}
_PACKAGE_ENDS = (".whl", ".conda", ".tar.bz2", ".deb", ".rpm")
# auditwheel and maturin write -1a2b3c4d, torchvision's script .1a2b3c4d, and delvewheel 32 digits
# or, in some releases, 26 letters. A date has eight digits too, but is a version.
_REPAIR_HASH = re.compile(
    r"-(?:[0-9a-f]{32}|[a-z2-7]{26}(?=\.dll$))(?=[.-])"
    r"|(?:-|(?<!\.so)\.(?=\w{8}\.(?:so|dll|dylib)))(?!20[0-3]\d[01]\d[0-3]\d)[0-9a-f]{8}(?=[.-])"
)
_DEVICE_SUFFIXES = tuple(
    ".metallib .air .metal .cl .cu .hip .glsl .comp .vert .frag .hlsl .wgsl .dxil .cso".split()
)
_VENDORED_FOLDER = re.compile(r"(?:^|/)(?:[^/]*\.libs|\.dylibs)/")
_VERSION = re.compile(r"[-_.]v?\d+(\.\d+)*((a|b|rc|\.post|\.dev)\d+)?(?=[-_.]|$)")
_WHEEL_DATA = re.compile(r"(^|/)[^/]+\.data/(data|purelib|platlib|scripts|headers)/")
_WHEEL_ROOT = re.compile(r"(^|/)[^/]+\.data/(?:purelib|platlib)/")
_LIBRARY_SUFFIX = re.compile(r"\.(so|dll|pyd|dylib)$")
_STATIC_SUFFIX = re.compile(r"\.(dll\.a|a|lib)$")


def looks_binary(name: str) -> bool:
    """Whether a file of this name ought to be native or device code."""
    return bool(_BINARY.search(name)) and not _NOT_BINARY.search(name)


def is_library_name(name: str) -> bool:
    """Whether a file of this name ought to be something that a loader opens."""
    is_shared = ".so" in name or name.lower().endswith((".dll", ".pyd", ".dylib"))
    return is_shared and bool(_SHARED.search(name)) and looks_binary(name)


def has_repair_hash(name: str) -> bool:
    return bool(_REPAIR_HASH.search(name))


def is_device_file(name: str) -> bool:
    """Whether a file that offscope does not read is named like device code, or like its source."""
    return name.lower().endswith(_DEVICE_SUFFIXES)


def is_compiled(name: str) -> bool:
    """Of such files, those that a program loads. A source may be shipped only to be read."""
    return name.lower().endswith((".metallib", ".dxil", ".cso"))


def is_vendored(path: str) -> bool:
    return bool(_VENDORED_FOLDER.search(path)) or has_repair_hash(posixpath.basename(path))


def python_tag(name: str) -> str:
    """`cpython-311-x86_64-linux-gnu` or `abi3`, if the file is named like an extension."""
    found = _PYTHON_TAG.search(name)
    return found[1] if found else ""


def without_tags(path: str) -> str:
    """Without Python and platform tags, and the hashes of the tools that repair wheels."""
    parts = (_WHEEL_TAGS.sub("", part) for part in _WHEEL_DATA.sub(r"\1", path).split("/"))
    return "/".join(_REPAIR_HASH.sub("", _PYTHON_TAG.sub("", part)) for part in parts)


@lru_cache(maxsize=4096)
def _project_of(name: str) -> str:
    found = (re.fullmatch(pattern, name) for pattern in PACKAGE_FILES.values())
    return next((match[1] for match in found if match), "")


def package_root(path: str) -> str:
    """The package file that a path of a folder lies in, or is. It is empty for any other file."""
    parts = path.split("/")
    for count, part in enumerate(parts, 1):
        if part.endswith(_PACKAGE_ENDS) and _project_of(part):
            return "/".join(parts[:count])
    return ""


def without_release(path: str) -> str:
    """`k.whl/k/libk.so` for `dist/k-1.0-py3-none-any.whl/k/libk.so`, and likewise in any package."""
    if not (root := package_root(path)):
        return path
    suffix = ".conda" if root.endswith(".tar.bz2") else posixpath.splitext(root)[1]
    return _project_of(posixpath.basename(root)) + suffix + path[len(root) :]


@lru_cache(maxsize=1 << 16)
def local_path(path: str) -> str:
    """What the copies of a file in all the packages of one project have in common."""
    return without_tags(without_release(path)) if package_root(path) else path


def without_version(path: str) -> str:
    """`lib/libk.so` for `lib/libk-1a2b3c4d.so.2.1`."""
    return "/".join(_VERSION.sub("", part) for part in without_tags(path).split("/"))


def installed_folder(path: str) -> str:
    """Without version numbers. A wheel's `.data/data` is installed elsewhere than its root."""
    parts = posixpath.dirname(_WHEEL_ROOT.sub(r"\1", path)).split("/")
    return "/".join(map(without_version, parts))


def site_of(path: str) -> str | None:
    """The site-packages folder that a path lies in, with its slash."""
    for name in ("site-packages/", "dist-packages/"):
        head, found, _ = path.partition(name)
        if found:
            return head + found
    return None


def followed(path: str, links: Mapping[str, str]) -> str:
    """Where `path` leads, given the paths that links lead to. A folder on the way may be a link."""
    for _ in range(_LONGEST_CHAIN):
        parts = path.split("/")
        heads = ("/".join(parts[: count + 1]) for count in range(len(parts)))
        if (link := next((head for head in heads if head in links), None)) is None:
            break
        path = posixpath.normpath(links[link] + path[len(link) :])
    return path


def short_file(path: str) -> str:
    return without_tags(posixpath.basename(path))


@lru_cache(maxsize=4096)
def library_stem(path: str) -> str:
    """What `libk.so.2`, `k.dll` and `K64_12.dll` have in common."""
    name = without_version(ntpath.basename(path).lower())
    name = re.sub(r"\.obj$", ".o", _STATIC_SUFFIX.sub(".a", name))
    return _LIBRARY_SUFFIX.sub("", name).removeprefix("lib").rstrip("0123456789_-") or name
