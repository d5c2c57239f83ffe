"""Build logs and compiler lists. Answers: `expected.json` beside the samples."""

import gzip
import io
import json
import re
import sys

import pytest

from offscope.parsers.text.log.arguments import parse
from tests.support.builders import SAMPLES
from tests.support.samples import LOGS

DIRECTORY, SYCL = SAMPLES / "logs", SAMPLES / "sycl"
PLAIN, KERNEL = DIRECTORY / "2025.3-old-spir64.log", DIRECTORY / "2025.3-old-spir64-kernel.log"
EVIDENCE = {"seen": "seen", "derivable": "derived"}


def effective(options, log):
    """The normalising that the samples' README describes."""
    found = {
        k: v for k, v in options.items() if v is not False or k == "lower-esimd-force-stateless-mem"
    }
    found["spec-const"] = {"rt": "native", "default": "emulation"}.get(
        found["spec-const"], found["spec-const"]
    )
    return (
        found | {"device-lib-dir": True}
        if "device-lib-dir" in found
        else found | ({"properties": True} if log < "2025" else {})
    )


@pytest.mark.parametrize("name", LOGS["logs"])
def test_log(run, name):
    result = run("inspect", "--json", DIRECTORY / name)
    [file], truth = result.json["files"], LOGS["logs"][name]["invocations"]
    provable = [i for i in truth or () if i["evidence"] in EVIDENCE]
    if truth is None or (truth and not provable):
        assert (result.status, {s["evidence"] for s in file["option_sets"]} - {"unknown"}) == (
            2,
            set(),
        )
        assert "add -v to the link flags" in result.err
        return
    expected = [
        (
            i["output"],
            i["kind"],
            i["target"],
            i.get("arch") if i.get("arch_in_log", True) else None,
            EVIDENCE[i["evidence"]],
            i.get("filter"),
            effective(i["options"], name),
        )
        for i in provable
    ]
    found = [
        (
            s["output"],
            s["kind"],
            s["target"],
            s.get("arch"),
            s["evidence"],
            s.get("filter"),
            s["options"],
        )
        for s in file["option_sets"]
        for _ in range(s.get("runs", 1))
    ]
    assert (result.status, sorted(found, key=lambda row: str(row[:4]))) == (
        0,
        sorted(expected, key=lambda row: str(row[:4])),
    )


@pytest.mark.parametrize(
    "pair", LOGS["pairs"], ids=lambda pair: f"{pair['before']}-{pair['after']}"
)
def test_pair(diff, pair):
    result = diff(DIRECTORY / pair["before"], DIRECTORY / pair["after"])
    changed = {}
    for change in result.changes("postlink.changed"):
        changed.setdefault(change["scope"], {})[change["subject"]] = [change["old"], change["new"]]
    assert (
        changed,
        result.subjects("postlink.run-removed"),
        result.subjects("postlink.run-added"),
    ) == (pair["changed"], pair["removed"], pair["added"])
    assert result.status == (
        2 if pair["before"] == "2025.1-new-spir64.log" else 0
    )  # it names no target
    if not (pair["changed"] or pair["removed"] or pair["added"]):
        assert result.findings() == []


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("-split=auto --split kernel", {"split": "kernel"}),
        (
            "-symbols -symbols=0 --properties=TRUE -lower-esimd=",
            {"properties": True, "lower-esimd": True},
        ),
        ("-O3 -O1", {"O": "3"}),
        ("-O3 -O3=false -O1", {"O": "1"}),
        ("-spec-const=default -S -out-dir x", {"spec-const": "emulation"}),
        ("-novel=1 -other -valued 7", {"novel": "1", "other": True, "valued": "7"}),
    ],
)
def test_effective_values(words, expected):
    assert parse(f"{words} -o a.table a.bc".split()).options == {"O": "2"} | expected


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: b"\xfe\xff" + text.encode("utf-16-be"),
        lambda text: ("caf\xe9\n" + text).encode("latin-1"),
        lambda text: re.sub(r"(?m)^", "#14 1.234 \x1b[0m", text).encode(),
        lambda text: re.sub(r"(?m)^", "[2026-03-02T09:14:07.123Z] 3>  ", text).encode(),
        lambda text: re.sub(r"(?m)^ ", "", text).rstrip().encode(),
    ],
)
@pytest.mark.parametrize(
    "name", ["ninja-before.log", "2025.3-new-two-targets-v.log", "2025.3-new-cpu.log"]
)
def test_as_people_save_them(diff, write, name, saved):
    result = diff(DIRECTORY / name, write("saved", saved((DIRECTORY / name).read_text())))
    assert (result.status, result.findings()) == (0, [])


def test_standard_input(diff, monkeypatch):
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(KERNEL.read_bytes())))
    )
    assert diff(PLAIN, "-").subjects() == ["split"]


def test_lines_picked_out_with_grep(diff, write):
    old, new = (
        write(
            log.name,
            "".join(line for line in log.read_text().splitlines(True) if "sycl-post-link" in line),
        )
        for log in (PLAIN, KERNEL)
    )
    assert diff(old, new).subjects() == ["split"]


def test_a_command_that_breaks_into_the_tools_line(diff, write):
    text = (DIRECTORY / "ninja-before.log").read_text()
    intruder = ' "/opt/bin/llvm-link" /tmp/icpx-0123456789/a-aaaaaa.bc -o /tmp/icpx-0123456789/a-bbbbbb.bc\n'
    result = diff(
        DIRECTORY / "ninja-before.log",
        write("torn.log", text.replace("param-info -symbols", f"param-info -sym{intruder}bols")),
    )
    assert (result.status, result.findings()) == (0, [])


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[: text.index("-symbols")],
        lambda text: text[: text.index("file-table-tform")],
        lambda text: text.replace('"-symbols"', '"@more.rsp"'),
        lambda text: "ninja: no work to do.\n",
    ],
)
def test_a_log_that_cannot_prove_its_set(diff, write, damage):
    result = diff(PLAIN, write("b.log", damage(PLAIN.read_text())))
    assert (result.status, result.findings()) == (2, [])


def test_compile_commands(diff):
    result = diff(*[DIRECTORY / "compile_commands.json"] * 2)
    assert (result.status, {gap["reason"] for gap in result.json["gaps"]}) == (2, {"unknown"})


def test_a_wrapper_line_may_hide_a_target(diff):
    result = diff(
        DIRECTORY / "2025.3-old-two-targets.log", DIRECTORY / "2025.3-new-hidden-target.log"
    )
    assert (result.status, result.findings("postlink.run-removed")) == (2, [])


def test_cause_stands_beside_effect(run):
    out = run(
        "diff", SYCL / "base.so", SYCL / "split.so", "--old-log", PLAIN, "--new-log", KERNEL
    ).out
    assert re.search(r"-split=auto -> -split=kernel .*\n.*1 image -> 3", out)


def test_the_flag_behind_a_change(diff):
    [change] = diff(DIRECTORY / "ninja-before.log", DIRECTORY / "ninja-after.log").changes(
        "postlink.changed"
    )
    assert "caused by adding -fno-sycl-remove-unused-external-funcs" in change["detail"]


def test_a_flag_that_the_new_driver_ignored(diff, write):
    driver = "icpx -fsycl -fsycl-device-code-split=off -shared k.o -o libk.so -v\n"
    old, new = (
        write(name, driver + (DIRECTORY / name).read_text())
        for name in ("2025.3-old-spir64-off.log", "2025.3-new-spir64-off-v.log")
    )
    result = diff(old, new)
    assert result.subjects("postlink.flag-ignored") == ["-fsycl-device-code-split=off"]
    assert "the new driver, which ignores" in result.changes("postlink.changed")[0]["detail"]


def test_the_rest_of_the_device_link(diff, write):
    noisy = (DIRECTORY / "2025.3-old-undefined-v.log").read_text().replace("my lib", "libk")
    result = diff(
        DIRECTORY / "2025.3-old-spir64-v.log",
        write("b.log", re.sub(r" \S+/libsycl-cmath\.bc", "", noisy)),
    )
    assert (result.subjects("image.unresolved"), result.subjects("link.libraries")) == (
        ["_Z7missingi"],
        ["libsycl-cmath"],
    )
    assert [change["new"] for change in result.changes("image.fp-mode")] == [
        "-cl-fast-relaxed-math"
    ]


def test_logs_in_a_directory(diff, write):
    beside = {
        "configure.log": "checking for cc... yes\n",
        "README.md": "Build it with\n\n    icpx -fsycl a.cpp -o a\n",
        "compile_commands.json": DIRECTORY / "compile_commands.json",
    }
    result = diff(
        write("a", beside | {"build.log": PLAIN}), write("b", beside | {"build.log": KERNEL})
    )
    assert (result.status, result.subjects()) == (0, ["split"])


def test_an_attached_log_that_is_none(diff):
    assert (
        diff(
            SYCL / "base.so", SYCL / "base.so", "--old-log", PLAIN, "--new-log", SYCL / "base.so"
        ).status
        == 2
    )


def test_inference_keeps_absence_apart_from_off(inspect):
    [found] = inspect(SYCL / "base.so")["option_sets"]
    assert found["evidence"] == "inferred"
    assert found["options"] == {
        "properties": True,
        "symbols": True,
        "emit-param-info": True,
        "emit-kernel-names": False,
        "spec-const": "native",
        "split": "not kernel",
    }
    assert "split" not in inspect(SYCL / "split.so")["option_sets"][0]["options"]


def test_an_inferred_change_never_fails_the_gate(diff, write):
    old, new = (
        write(name, f"[SYCL/kernel names]\nk=1|1\n{more}")
        for name, more in (("a.prop", "[SYCL/kernel param opt]\n"), ("b.prop", ""))
    )
    write("offscope.toml", 'severity = { "postlink.changed" = "breaking" }')
    result = diff(old, new, "--fail-on", "info")
    assert (
        result.status,
        [(f["evidence"], f["changes"][0]["subject"]) for f in result.findings()],
    ) == (0, [("inferred", "emit-param-info")])


LISTS = SAMPLES / "properties"
COMPILERS = json.loads((LISTS / "expected.json").read_text())


@pytest.mark.parametrize("name", ["before", "after"])
def test_compiler_list_resolves(inspect, name):
    found = {
        c["id"]: c["settings"] | ({"alias": ":".join(c["aliases"])} if "aliases" in c else {})
        for c in inspect(LISTS / f"{name}.properties")["compilers"]
    }
    assert found == COMPILERS["resolved"][name]


def test_compiler_list_diff(diff):
    result, truth = diff(LISTS / "before.properties", LISTS / "after.properties"), COMPILERS["diff"]
    assert (
        result.status,
        result.subjects("compiler.link-broken"),
        result.subjects("compiler.added"),
    ) == (1, truth["broken_links"], truth["added"])
    assert {c["old"]: c["new"] for c in result.changes("compiler.renamed")} == truth["renamed"]
    assert {
        (c["subject"], c["scope"]): [c["old"], c["new"]] for c in result.changes("compiler.changed")
    } == {(i, k): v for i, keys in truth["changed"].items() for k, v in keys.items()}


def test_the_offered_alias_lines_mend_the_links(diff, write):
    broken = diff(LISTS / "before.properties", LISTS / "after.properties").changes(
        "compiler.link-broken"
    )
    lines = "".join(change["detail"].removeprefix("fix it with ") + "\n" for change in broken)
    assert (
        diff(
            LISTS / "before.properties",
            write("mended.properties", (LISTS / "after.properties").read_text() + lines),
        ).status
        == 0
    )


@pytest.mark.parametrize(
    "text",
    [
        "compilers=&a\ngroup.a.compilers=&a",
        "compilers=&elsewhere",
        "compiler.a.exe=cc",
        "compilers=a\noptions+=-O2",
    ],
)
def test_a_compiler_list_that_does_not_resolve(diff, write, text):
    result = diff(LISTS / "before.properties", write("b.properties", text))
    assert (result.status, result.findings("compiler.link-broken")) == (2, [])
