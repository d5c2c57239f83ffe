"""A package's requirements and plain files, and the weights that depend on its being a package."""

from msgspec.structs import replace

from offscope.model import Requirement
from tests.support.records import function, gpu, image, other, package, so, wheel
from tests.support.verdicts import CUT_LISTING, accept, comparison, rows, verify

TAG = "cp312-cp312-manylinux_2_17_x86_64"
INIT = other("k/__init__.py")


def extension(**fields):
    return so("PyInit__e", path="k/_e.cpython-312-x86_64-linux-gnu.so", soname=None, **fields)


def holding(*files, version="1.0", **fields):
    files = [other(file, file) if isinstance(file, str) else file for file in files]
    return wheel(TAG, INIT, *files, name="k", version=version, **fields)


def needing(*requirements, kind="wheel", version="1.0"):
    names = tuple(each.name for each in requirements if not each.extra)
    fields = {"name": "k", "version": version, "requires": names, "requirements": requirements}
    return package(kind, INIT, **fields)


def numpy(specifier="", marker="", **fields):
    return Requirement("numpy", specifier, marker, **fields)


def in_extra(extra, name="numpy"):
    return Requirement(name, marker=f'extra == "{extra}"', extra=extra)


def pythons(old, new, expected):
    sides = holding(requires_python=old), holding(requires_python=new)
    return *sides, expected and f"package.metadata {expected} Requires-Python"


def numpys(old, new, expected, kind="wheel"):
    sides = (needing(numpy(specifier), kind=kind) for specifier in (old, new))
    return *sides, expected and f"package.metadata {expected} numpy"


METADATA = {
    "Pythons left out": pythons(">=3.9", ">=3.13", "warning"),
    "a first bound": pythons("", ">=3.9", "warning"),
    "a patch left out": pythons(">=3.9", ">=3.9,!=3.14.1", "warning"),
    "Pythons gained": pythons(">=3.9,<3.13", ">=3.9", "info"),
    "the same Pythons": pythons("~=3.9", ">=3.9, <4", ""),
    "narrowed": numpys(">=1", ">=2", "warning"),
    "capped": numpys("", "<2", "warning"),
    "widened": numpys("==1.*", ">=1", "info"),
    "another spelling": numpys(">=1.0", ">=1", ""),
    "a pin moves by a patch": numpys("==2.7.0", "==2.7.1", "info"),
    "a pin moves further": numpys("==2.7.1", "==2.8.0", "warning"),
    "a URL": numpys(">=1", "@ https://example.invalid/n.whl", "warning"),
    "Debian's widened": numpys(">> 2", ">= 1", "info", "deb"),
    "conda's narrowed": numpys(">=1,<2.0a0", ">=1.2,<2.0a0", "warning", "conda"),
    "a sibling's pin": (
        needing(numpy("= 1.0-1"), kind="deb", version="1.0-1"),
        needing(numpy("= 2.0-1"), kind="deb", version="2.0-1"),
        "package.metadata info numpy",
    ),
    "a further choice": (
        needing(numpy(), kind="deb"),
        needing(numpy(alternatives=("b",)), Requirement("b", alternatives=("numpy",)), kind="deb"),
        "package.metadata info numpy; package.metadata info b",
    ),
    "added": (needing(), needing(numpy()), "package.metadata warning numpy"),
    "dropped": (needing(numpy()), needing(), "package.metadata info numpy"),
    "added to an extra": (needing(), needing(in_extra("gpu")), "package.metadata info numpy"),
    "no longer optional": (
        needing(in_extra("gpu")),
        needing(numpy()),
        "package.metadata warning numpy; package.metadata info numpy",
    ),
    "an extra is gone": (needing(in_extra("gpu")), needing(), "package.metadata warning [gpu]"),
    "one for developers": (needing(in_extra("tests")), needing(), "package.metadata info numpy"),
    "a marker in other words": (
        needing(numpy(marker='platform_system == "Linux"')),
        needing(numpy(marker='sys_platform == "linux"')),
        "",
    ),
    "on more systems": (
        needing(numpy(marker='os_name == "nt"')),
        needing(numpy()),
        "package.metadata warning numpy",
    ),
    "on fewer systems": (
        needing(numpy()),
        needing(numpy(marker='os_name == "nt"')),
        "package.metadata info numpy",
    ),
    "an older snapshot": (package("wheel", INIT), needing(numpy()), ""),
}


@rows(METADATA)
def test_metadata(row):
    verify(row, "package.")


def test_metadata_that_was_not_recorded_is_said_to_be_left_out():
    notes = comparison(*METADATA["an older snapshot"][:2]).notes
    assert [note for note in notes if note.startswith("Declared dependencies were not")]


def gone(path, expected):
    return holding(path), holding(), f"{expected} {path}"


OBJECTS = [f"k/{number}x.o" for number in range(10)]
CONTENTS = {
    "a header": gone("k/include/k.cuh", "package.contents warning"),
    "a kernel source": gone("k/add.cl", "package.contents warning"),
    "a module": gone("k/core.py", "package.contents warning"),
    "a private module": gone("k/_impl/core.py", "file.removed info"),
    "an example's header": gone("k/examples/util.h", "file.removed info"),
    "a test": gone("k/tests/util.py", "file.removed info"),
    "a module became a package": (
        holding("k/core.py"),
        holding("k/core/__init__.py"),
        "file.removed info k/core.py",
    ),
    "a folder of data became a namespace package": (
        holding(replace(other("k/lib/__init__.py"), size=0), "k/lib/x/data.bin"),
        holding("k/lib/x/data.bin"),
        "file.removed info k/lib/__init__.py",
    ),
    "and lost its code": (
        holding(replace(other("k/lib/__init__.py", "a = 1"), size=5), "k/lib/data.bin"),
        holding("k/lib/data.bin"),
        "package.contents warning k/lib/__init__.py",
    ),
    "an empty package": (
        holding(replace(other("k/lib/__init__.py"), size=0)),
        holding(),
        "package.contents warning k/lib/__init__.py",
    ),
    "a module moved": (
        holding("k/a/m.py"),
        holding("k/b/m.py"),
        "package.contents warning k/a/m.py",
    ),
    "a kernel source moved": (holding("k/a/add.cl"), holding("k/b/add.cl"), ""),
    "headers moved together": (holding("k/include/k.h"), holding("k/c/include/k.h"), ""),
    "not in a package": ([INIT, other("k.h")], [INIT], "file.removed info k.h"),
    "not listed whole": (holding("k/k.h"), holding(CUT_LISTING), "gap new truncated"),
    "an older entry": (*gone("k/k.h", "package.contents accepted"), accept("file.removed")),
    "an older severity": (
        *gone("k/k.h", "package.contents breaking"),
        {"policy": {"severity": {"file.removed": "breaking"}}},
    ),
    "many of a new kind": (holding(), holding(*OBJECTS), "package.contents warning .o"),
    "a few": (holding(), holding(*OBJECTS[1:]), ""),
    "of a known kind": (holding(OBJECTS[0]), holding(*OBJECTS), ""),
}


@rows(CONTENTS)
def test_contents(row):
    verify(row, "package.", "file.removed")


def newly(library, expected, before=(), **fields):
    old = holding(extension(needed=before), **fields)
    new = holding(extension(needed=(*before, library)), **fields)
    return old, new, f"package.promise {expected} {library}"


def node(version, path=None):
    return so(
        function("a", f"V_{version}"), path=path or f"k/libk.so.{version}", soname="libk.so.1"
    )


def instances(template, first, count):
    return [template.format(number) for number in range(first, first + count)]


def kernels(old, new):
    return gpu(image("sm_90", "k", *old)), gpu(image("sm_90", "k", *new))


WITH_NUMPY = {"requires": ("numpy",), "requirements": (numpy(),)}
VERSIONED = so("a", path="libs.so.0.1", soname="libs.so.0", links=("libs.so.0",))
NO_SONAME = so("a", path="libs.so.0.1", soname=None, links=("libs.so.0",))
WEIGHTS = {
    "a distribution's library": newly("libxcb.so.1", "breaking", **WITH_NUMPY),
    "any library, with no dependency": newly("libzork.so.1", "breaking"),
    "a dependency might ship it": newly("libzork.so.1", "warning", **WITH_NUMPY),
    "an undeclared one might": newly("libc10.so", "warning", before=("libtorch.so",)),
    "a GPU runtime": newly("libcudart.so.12", "warning"),
    "it was needed before, under an extra": (
        holding(extension(needed=("libxcb.so.1",)), requires=("xcb",)),
        holding(extension(needed=("libxcb.so.1",))),
        "package.promise warning libxcb.so.1",
    ),
    "one build alone": (None, *newly("libxcb.so.1", "warning")[1:]),
    "a new optional plug-in": (
        holding(extension()),
        holding(extension(), so(path="k/libqxcb.so", needed=("libxcb.so.1",))),
        "package.promise warning libxcb.so.1",
    ),
    "nothing can link to it": (
        holding(node("1.0")),
        holding(node("1.1")),
        "export.version-moved info V_1.0",
    ),
    "with a header": (
        holding(node("1.0"), "k/k.h"),
        holding(node("1.1"), "k/k.h"),
        "export.version-moved breaking V_1.0",
    ),
    "under its SONAME": (
        holding(node("1.0", "k/libk.so.1")),
        holding(node("1.1", "k/libk.so.1")),
        "export.version-moved breaking V_1.0",
    ),
    "the link stays": ([VERSIONED], [NO_SONAME], "file.identity warning SONAME"),
    "the link goes too": (
        [VERSIONED],
        [replace(NO_SONAME, links=())],
        "file.identity breaking SONAME; file.removed info libs.so.0",
    ),
    "an extension became Python": (
        holding(extension()),
        holding("k/_e.py"),
        f"file.removed info {extension().path}",
    ),
    "with its device code": (
        holding(extension(images=(image("sm_90"),))),
        holding("k/_e.py"),
        f"file.removed warning {extension().path}",
    ),
    "only a stub is left": (
        holding(extension()),
        holding("k/_e.pyi"),
        f"file.removed breaking {extension().path}",
    ),
}


@rows(WEIGHTS)
def test_weights(row):
    verify(row, "package.promise", "export.version", "file.identity", "file.removed")


SCALE, SHIFT = "_Z5scaleILi{}EEvPf", "_Z5shiftILi{}EEvPd"
SORT, SCAN = "_ZN3cub4sortILi{}EEEvPf", "_ZN3cub6detail4scanILi{}EEEvPd"
INSTANCES = {
    "many made way": (*kernels(instances(SCALE, 0, 12), instances(SCALE, 50, 11)), "info"),
    "one type went": (*kernels(instances(SCALE, 0, 1), instances(SCALE, 50, 1)), "warning"),
    "most went": (*kernels(instances(SCALE, 0, 12), instances(SCALE, 50, 2)), "warning"),
    "another template came": (
        *kernels(instances(SCALE, 0, 12), instances(SHIFT, 50, 11)),
        "warning",
    ),
    "CUB's own": (*kernels(instances(SORT, 0, 2), instances(SCAN, 50, 1)), "info"),
}


@rows(INSTANCES)
def test_template_instances(row):
    verify(row, "kernel.removed", words=lambda finding, change: finding.severity)


def broken_in(version, needs, expected, old="1.4.2"):
    sides = holding(so("f"), version=old), holding(so(), version=version)
    return *sides, f"export.removed {expected} f", {"policy": {"breaking-needs": needs}}


MINOR = {"policy": {"breaking-needs": "minor"}}
VERSIONS = {
    "a patch": broken_in("1.4.3", "minor", "breaking"),
    "minor": broken_in("1.10", "minor", "accepted"),
    "minor is not major": broken_in("1.5.0", "major", "breaking"),
    "major is minor too": broken_in("2", "minor", "accepted"),
    "a release candidate": broken_in("2.0.0rc1", "major", "accepted"),
    "from the candidate": broken_in("2.0.0", "minor", "breaking", old="2.0.0rc1"),
    "Debian's revision": broken_in("1:1.4.2-7", "minor", "breaking", old="1:1.4.2-1"),
    "it fell": broken_in("0.9", "minor", "breaking"),
    "without the key": broken_in("2.0", "minor", "breaking")[:3],
    "no version": (so("f"), so(), "export.removed breaking f", MINOR),
    "a fault is no break": (
        holding(extension()),
        holding(extension(needed=("libxcb.so.1",)), version="2.0"),
        "package.promise breaking libxcb.so.1",
        MINOR,
    ),
}


@rows(VERSIONS)
def test_breaking_needs(row):
    verify(row, "export.removed", "package.promise")
