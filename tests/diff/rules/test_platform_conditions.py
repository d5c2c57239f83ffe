"""What dyld refuses, what a module asks of the CPU, and Windows' floors and runtime."""

from offscope.model import Import, Recorded
from tests.support.host_records import MANYLINUX, by_visual_cpp, dll, dylib, object_file, sliced
from tests.support.records import package, pe, program, saved, so, wheel
from tests.support.verdicts import having, rows, verify

ARM_TAG, WINDOWS_TAG = "py3-none-macosx_11_0_arm64", "cp312-cp312-win_amd64"
TWICE = {"search_paths": ("/a", "/a")}
SYNCH = "api-ms-win-core-synch-l1-2-0.dll"
LOCKS, SETS_UP = "_Mtx_lock", "_Mtx_init_in_situ"


def on_arm(file=None, **fields):
    return sliced(file or dylib(), arm64=fields)


def without_platform_facts(build):
    return having(build, records=[fact for fact in Recorded if fact is not Recorded.PLATFORM])


def runtime(version):
    return pe("f", LOCKS, SETS_UP, path="msvcp140.dll", linker_version=version)


def weighed(finding, change):
    return f"{finding.severity} {change.subject}"


CONDITIONS = {
    "a sound library": (None, on_arm(signature="valid"), ""),
    "an LC_RPATH twice": (None, on_arm(sdk="15.4", **TWICE), "breaking repeated LC_RPATH"),
    "with an older SDK": (None, on_arm(sdk="15.2", **TWICE), "warning repeated LC_RPATH"),
    "programs are held to it later": (
        None,
        on_arm(dylib(type="executable"), sdk="15.4", **TWICE),
        "warning repeated LC_RPATH",
    ),
    "it was so before": (on_arm(**TWICE), on_arm(dylib("f"), **TWICE), ""),
    "but a newer SDK makes it count": (
        on_arm(**TWICE),
        on_arm(sdk="26.0", **TWICE),
        "breaking repeated LC_RPATH",
    ),
    "a library twice": (
        None,
        on_arm(sdk="15.0", needed=("/usr/lib/libz.1.dylib",) * 2),
        "breaking repeated library",
    ),
    "no UUID": (None, on_arm(has_uuid=False), "breaking no LC_UUID"),
    "no UUID and an old SDK": (None, on_arm(sdk="11.3", has_uuid=False), "warning no LC_UUID"),
    "not even libSystem": (None, on_arm(sdk="15.4", needed=()), "breaking no library"),
    "which an older SDK allows": (None, on_arm(needed=()), ""),
    "a stale signature": (None, on_arm(signature="stale"), "breaking stale signature"),
    "no signature yet": (None, on_arm(signature="none"), "warning no signature"),
    "nobody signs a wheel's files later": (
        None,
        wheel(ARM_TAG, on_arm(signature="none")),
        "breaking no signature",
    ),
    "a helper for another system": (None, wheel(WINDOWS_TAG, on_arm(signature="none")), ""),
    "code for a phone": (None, on_arm(platform="iOS", signature="none"), ""),
    "a slice that the tag never loads": (
        None,
        wheel(ARM_TAG, sliced(dylib(), arm64={}, x86_64=TWICE)),
        "",
    ),
    "a CPU level": (None, so(cpu_level="x86-64-v3"), "warning CPU level"),
    "that of a whole distribution": (None, so(cpu_level="x86-64-v2"), ""),
    "is too much for a wheel": (
        None,
        wheel(MANYLINUX, so(cpu_level="x86-64-v2")),
        "warning CPU level",
    ),
    "or when it is new": (so(), so(cpu_level="x86-64-v2"), "warning CPU level"),
    "it rose": (so(cpu_level="x86-64-v3"), so(cpu_level="x86-64-v4"), "warning CPU level"),
    "it fell": (so(cpu_level="x86-64-v4"), so(cpu_level="x86-64-v3"), ""),
    "glibc chooses by the folder": (
        None,
        [so(path="glibc-hwcaps/x86-64-v3/libk.so", cpu_level="x86-64-v3")],
        "",
    ),
    "-ffast-math": (so(), so(flushes_subnormals=True), "warning fast-math"),
    "is a program's own business": (None, program(needed=(), flushes_subnormals=True), ""),
    "an older snapshot knows neither": (
        without_platform_facts(so()),
        so(flushes_subnormals=True, cpu_level="x86-64-v3"),
        "",
    ),
    "nor of signatures": (
        without_platform_facts(dylib(needed=("/usr/lib/libSystem.B.dylib",))),
        on_arm(signature="none"),
        "",
    ),
    "a shipped runtime that crashes": (
        None,
        [runtime("14.38"), by_visual_cpp("14.40", LOCKS)],
        "warning std::mutex with an old Visual C++ runtime",
    ),
    "one that is only older": (
        None,
        [runtime("14.38"), by_visual_cpp("14.40", LOCKS, SETS_UP)],
        "info old Visual C++ runtime",
    ),
    "one of the same ten": (None, [runtime("14.40"), by_visual_cpp("14.44", LOCKS)], ""),
}


@rows(CONDITIONS)
def test_conditions(row):
    verify(row, "load.condition", words=weighed)


def on_vista(*imports):
    return pe(imports=(Import("f", "kernel32.dll"), *imports), lowest_system="6.0")


WINDOWS = {
    "a system DLL": (on_vista(), on_vista(Import("f", "WinSCard.dll")), "info WinSCard.dll"),
    "an API set of Windows 8": (
        on_vista(),
        on_vista(Import("WaitOnAddress", SYNCH)),
        f"info {SYNCH}; warning {SYNCH}",
    ),
    "unless it is delay-loaded": (
        on_vista(),
        on_vista(Import("WaitOnAddress", SYNCH, delay=True)),
        f"info {SYNCH}",
    ),
    "or Python needs as much": (
        wheel(WINDOWS_TAG, on_vista()),
        wheel(WINDOWS_TAG, on_vista(Import("WaitOnAddress", SYNCH))),
        f"info {SYNCH}",
    ),
    "the C runtime's sets date nothing": (
        on_vista(),
        on_vista(Import("f", "api-ms-win-crt-heap-l1-1-0.dll")),
        "info api-ms-win-crt-heap-l1-1-0.dll",
    ),
    "a newer toolset": (by_visual_cpp("14.29"), by_visual_cpp("14.38"), "warning Visual C++ 14.38"),
    "of the same ten": (by_visual_cpp("14.40"), by_visual_cpp("14.44"), "info Visual C++ 14.44"),
    "conda brings the runtime": (
        package("conda", by_visual_cpp("14.29")),
        package("conda", by_visual_cpp("14.44", LOCKS)),
        "info Visual C++ 14.44",
    ),
    "Python brings vcruntime": (
        wheel(WINDOWS_TAG, by_visual_cpp("14.29", library="VCRUNTIME140.dll")),
        wheel(WINDOWS_TAG, by_visual_cpp("14.44", library="VCRUNTIME140_1.dll")),
        "info VCRUNTIME140_1.dll",
    ),
    "but not msvcp": (
        wheel(WINDOWS_TAG, dll("f", library="kernel32.dll")),
        wheel(WINDOWS_TAG, by_visual_cpp("14.44")),
        "info kernel32.dll; warning msvcp140.dll",
    ),
    "mutexes that the runtime no longer sets up": (
        by_visual_cpp("14.40", LOCKS, SETS_UP),
        by_visual_cpp("14.40", LOCKS),
        f"warning {SETS_UP}",
    ),
    "as before": (by_visual_cpp("14.40", LOCKS), by_visual_cpp("14.40", LOCKS, "f"), ""),
}


@rows(WINDOWS)
def test_windows(row):
    verify(row, "dependency.changed", words=weighed)


def test_a_helper_for_another_system_sets_no_floor(run, write):
    def report(tag):
        return run(
            "check", write("k.json", saved(wheel(tag, dylib(), dll("f", library=SYNCH))))
        ).out

    assert "Windows 8" in report("py3-none-win_amd64")
    assert "Windows 8" not in report(ARM_TAG)


def test_the_static_libraries_of_a_package_get_no_count_of_exports(run, write):
    archive = object_file(defines=("f",), path="k/a.obj")
    assert "would produce 1 symbol," in run("check", write("a.json", saved(archive))).out
    assert (
        "auto-export" not in run("check", write("b.json", saved(wheel(WINDOWS_TAG, archive)))).out
    )


def test_the_summary_does_not_call_a_runtime_that_now_crashes_as_before(run, write):
    old, new = (saved(by_visual_cpp("14.40", *names)) for names in ((LOCKS, SETS_UP), (LOCKS,)))
    summary = run("diff", write("a.json", old), write("b.json", new)).out.partition("\n\n")[0]
    assert "now crashes with a Visual C++ runtime from before 14.40" in summary
    assert "14.40, as before" not in summary
