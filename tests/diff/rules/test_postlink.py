"""Device links: which pair up, and what each kind of evidence allows to be said."""

from msgspec.structs import replace

from tests.support.device_records import inferred_split
from tests.support.records import (
    link,
    log,
    other,
    so,
)
from tests.support.verdicts import briefly, cut, having, rows, verify

UNKNOWN = link(evidence="unknown", options={})
IN_DOUBT = link(options={"O": "2"}, compiler="2026.0")
NVPTX = "libk.so/sycl/nvptx64"
SPIR64 = "libk.so/sycl/spir64"
SPLIT_CHANGED = "postlink.changed warning split"
SPLIT_BY_KERNEL = {"split": "kernel", "O": "2"}
SPLIT_GUESSED = "postlink.changed info split"


def flagged(flag):
    return log(link(ignored_flags=(flag,)))


def options(**values):
    return log(link(options=values))


def derived(target="spir64", **fields):
    return link(target, evidence="derived", **fields)


def replaced(old, new):
    return f"postlink.run-removed warning {old}; postlink.run-added info {new}"


def inferred(target="spir64", size=None, **values):
    return so(size=size, option_sets=(link(target, evidence="inferred", options=values),))


def logged(build, *links):
    return having(build, logs=[log(*links)])


SEVERITIES = {
    "an option": (
        log(link()),
        log(link(options={"split": "kernel", "O": "2"})),
        "postlink.changed warning",
    ),
    "an option of little weight": (
        log(link()),
        log(link(options={"split": "auto", "O": "3"})),
        "postlink.changed info",
    ),
    "levels that are equal": (log(link()), log(link(options={"split": "auto", "O": "s"})), ""),
    "an inferred option": (
        inferred_split("kernel"),
        inferred_split("not kernel"),
        "postlink.changed info",
    ),
    "a link went": (log(link(), link("nvptx64")), log(link()), "postlink.run-removed warning"),
    "a link came": (log(link()), log(link(), link("nvptx64")), "postlink.run-added info"),
    "a link that a cut log lacks": (
        log(link(), link("nvptx64")),
        log(link(), gaps=cut("options")),
        "gap",
    ),
    "a link that a wrapper's line may hide": (
        log(link(), link("nvptx64")),
        log(link(evidence="derived")),
        "gap",
    ),
    "a flag is ignored": (log(link()), flagged("-fa"), "postlink.flag-ignored warning"),
    "it was ignored before": (flagged("-fa"), flagged("-fa"), ""),
    "a builtin library went": (
        log(link(libraries=("libsycl-crt",))),
        log(link(libraries=())),
        "link.libraries warning",
    ),
    "a builtin library came": (
        log(link(libraries=())),
        log(link(libraries=("libsycl-crt",))),
        "link.libraries info",
    ),
    "fast math at the link": (
        log(link(link_options="")),
        log(link(link_options="-cl-fast-relaxed-math")),
        "image.fp-mode warning",
    ),
    "an undefined function at the link": (
        log(link()),
        log(link(undefined=("helper",))),
        "image.unresolved warning",
    ),
}


@rows(SEVERITIES)
def test_severities(row):
    verify(row, words=briefly)


LOGS = {
    "an option that offscope does not know": (
        options(O="2"),
        options(O="2", novel=True),
        "postlink.changed warning novel",
    ),
    "only -O has equal levels": (
        options(novel="2"),
        options(novel="s"),
        "postlink.changed warning novel",
    ),
    "only a split mode can be unknown": (
        options(novel="a"),
        options(novel="unknown"),
        "postlink.changed warning novel",
    ),
    "nothing is known of the old options": (log(UNKNOWN), log(link()), ""),
    "the new split mode is unknown": (log(link()), log(IN_DOUBT), "gap new unknown"),
    "the old one is": (log(IN_DOUBT), log(link()), "gap old unknown"),
    "with nothing to hold it against": (log(UNKNOWN), log(IN_DOUBT), ""),
    "on either side": (log(IN_DOUBT), log(UNKNOWN), ""),
    "a wrapper's line that shows the link": (log(derived()), log(link()), ""),
    "two wrappers' lines are alike": (
        log(derived(), derived("nvptx64")),
        log(derived()),
        f"postlink.run-removed warning {NVPTX}",
    ),
    "a link that was only guessed": (
        log(link(), link("nvptx64", evidence="unknown")),
        log(link()),
        "",
    ),
    "no link is left in the log": (
        [log(link())],
        [other("build.log")],
        f"postlink.run-removed warning {SPIR64}",
    ),
    "another target": (log(link()), log(link("nvptx64")), replaced(SPIR64, NVPTX)),
    "another arch": (
        log(link(arch="pvc")),
        log(link(arch="dg2")),
        replaced(f"{SPIR64}/pvc", f"{SPIR64}/dg2"),
    ),
    "the old log names no arch": (
        log(link()),
        log(link(arch="pvc", options=SPLIT_BY_KERNEL)),
        SPLIT_CHANGED,
    ),
    "nor one of its targets": (
        log(link("unknown"), link(output="b")),
        log(link(options=SPLIT_BY_KERNEL), link(output="b")),
        SPLIT_CHANGED,
    ),
    "lines that name nothing": (
        log(link("unknown", output="unknown")),
        log(link(options=SPLIT_BY_KERNEL)),
        SPLIT_CHANGED,
    ),
    "are not paired among others": (
        log(link("unknown", output="a"), link(output="b")),
        log(link(), link(output="b")),
        replaced("a/sycl/unknown", SPIR64),
    ),
    "a flag is no longer ignored": (log(link(ignored_flags=("-fa",))), log(link()), ""),
    "one more is": (
        log(link(ignored_flags=("-fa",))),
        log(link(ignored_flags=("-fa", "-fb"))),
        "postlink.flag-ignored warning -fb",
    ),
    "a function is no longer undefined": (log(link(undefined=("f",))), log(link()), ""),
    "one more is undefined": (
        log(link(undefined=("f",))),
        log(link(undefined=("f", "g"))),
        "image.unresolved warning g",
    ),
    "the tool's line shows every library": (
        log(link(libraries=("devicelib",))),
        log(link(libraries=())),
        "link.libraries warning devicelib",
    ),
    "the wrapper's only some": (
        log(link(libraries=("devicelib", "libsycl-crt", "libsycl-bfloat16"))),
        log(derived(libraries=())),
        "link.libraries warning libsycl-crt",
    ),
}


@rows(LOGS)
def test_logs(row):
    verify(row)


BINARIES = {
    "an option that only the old one proves": (
        inferred(split="kernel", symbols=True),
        inferred(split="kernel"),
        "",
    ),
    "or only the new one": (inferred(split="kernel"), inferred(split="kernel", symbols=True), ""),
    "an option went on": (
        inferred(symbols=False),
        inferred(symbols=True),
        "postlink.changed info symbols",
    ),
    "it stayed on": (inferred(symbols=True), inferred(symbols=True, size=1), ""),
    "it stayed off": (inferred(symbols=False), inferred(symbols=False, size=1), ""),
    "auto is not kernel": (
        logged(inferred(split="not kernel"), link()),
        inferred(split="not kernel", size=1),
        "",
    ),
    "the old log against the new binary": (
        logged(so(), link()),
        inferred(split="kernel"),
        SPLIT_GUESSED,
    ),
    "the old binary against the new log": (
        inferred(split="kernel"),
        logged(so(), link()),
        SPLIT_GUESSED,
    ),
    "an OpenMP link is not SYCL's": (
        logged(so(), replace(link(), kind="openmp")),
        inferred(split="kernel"),
        "",
    ),
    "a guess gives way to the binary": (
        logged(inferred(split="not kernel"), UNKNOWN),
        inferred(split="kernel"),
        SPLIT_GUESSED,
    ),
    "an unknown split mode is no gap here": (logged(so(), IN_DOUBT), inferred(split="kernel"), ""),
}


@rows(BINARIES)
def test_binaries(row):
    verify(row)
