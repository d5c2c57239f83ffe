"""The command line and its report formats."""

import json
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

import offscope
from offscope.diff.rules import RULES
from offscope.platforms.knowledge.gpus import Vendor, all_gpus
from offscope.views.reports.markdown import prose
from tests.support.builders import SAMPLES, device_code, dll

DEMO = [Path(offscope.__file__).parent / "demo" / name for name in ("tinycl-1.0", "tinycl-2.0")]
BASE = SAMPLES / "sycl/base.so"
HOSTILE = [
    "operator|",
    "<b>",
    "@team",
    "a`b",
    "```",
    "[x](http://y)",
    "]]>",
    "\x1b]0;title\x07",
    "\u202egnp",
    "a\nb",
    "\x9b2J",
]


def process(*arguments, env=None, **options):
    command = [sys.executable, "-m", "offscope", *map(str, arguments)]
    return subprocess.Popen(
        command,
        env=os.environ | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        **options,
    )


@pytest.fixture
def hostile(write):
    return write("a.dll", dll(*HOSTILE, name="<i>@team|.dll")), write("b.dll", dll("f"))


def test_demo_shows_all_three_diffs(run):
    result = run("demo")
    assert (result.status, len(result.out.splitlines()) <= 30) == (0, True)
    assert "FAILED" in result.out.splitlines()[0]
    assert all(
        text in result.out for text in ("export.removed", "sm_75", "-split=auto -> -split=kernel")
    )


def test_without_a_terminal_it_acts_as_inspect_or_diff(run):
    assert (run(BASE), run(*DEMO), run().status) == (run("inspect", BASE), run("diff", *DEMO), 2)


@pytest.mark.parametrize(
    ("gate", "status"), [("never", 0), ("breaking", 0), ("warning", 1), ("info", 1)]
)
def test_gate(diff, gate, status):
    assert diff(BASE, BASE.with_name("fp64.so"), "--fail-on", gate).status == status


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (None, "missing"),
        (b"", "empty"),
        (b"hello\n", "unrecognised"),
        (bytes(range(256)), "unrecognised"),
        (BASE.read_bytes()[:9000], "truncated"),
        (dll("f")[:8210], "truncated"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input(run, diff, write, content, reason):
    path = "bad.so" if content is None else write("bad.so", content)
    for result in (diff(BASE, path, "--fail-on", "never"), diff(path, path)):
        assert (result.status, result.json["outcome"], result.json["gaps"][0]["reason"]) == (
            2,
            "incomplete",
            reason,
        )
        assert "bad.so" in result.err
        assert not result.changes("target.removed", "kernel.removed", "export.removed")
    assert [run(command, path).status for command in ("inspect", "check")] == [2, 2]


def test_files_of_different_kinds_are_not_passed(diff):
    assert diff(SAMPLES / "odd/data-size-old.so", SAMPLES / "logs/ninja-before.log").status == 2
    assert (
        diff(SAMPLES / "odd/data-size-old.so", SAMPLES / "properties/after.properties").status == 2
    )


@pytest.mark.parametrize(
    "arguments",
    [
        ("diff", BASE),
        ("dif", BASE, BASE),
        ("explain", "export.gone"),
        (BASE, BASE, BASE),
        ("diff", "-", "-"),
        ("diff", BASE, BASE, "--policy", "absent"),
        ("diff", BASE, BASE, "-o", "absent/x"),
    ],
)
def test_wrong_calls(run, arguments):
    result = run(*arguments)
    assert (result.status, result.out, bool(result.err)) == (2, "", True)


def test_an_input_is_never_overwritten(run, write):
    path = write("a.dll", dll("f"))
    assert (run("snapshot", path, "-o", path).status, path.read_bytes()) == (2, dll("f"))


def test_explain(run):
    assert all(rule in run("explain").out for rule in RULES)
    assert "What to do" in run("explain", "target.removed").out


def test_the_first_screen_is_short_and_all_is_complete(run, write):
    # No AMD processor runs another's code, so each kernel is lost for another set of GPUs.
    processors = [gpu.target for gpu in all_gpus() if gpu.vendor is Vendor.AMD][:40]
    targets = {name: [f"k{n}" for n in range(60)] for name in processors}
    old, new = (
        write("a", device_code(targets)),
        write("b", device_code({t: names[n:] for n, (t, names) in enumerate(targets.items())})),
    )
    assert len(run("diff", old, new).out.splitlines()) <= 30
    assert run("diff", "--all", old, new).out.count("kernel.target-lost") == 39


@pytest.mark.parametrize(
    "command",
    [
        ("diff",),
        ("diff", "--all"),
        ("diff", "--json"),
        *(("diff", "--format", name) for name in ("markdown", "sarif", "junit")),
        ("inspect", "--all"),
        ("inspect", "--json"),
    ],
)
def test_no_control_character_gets_through(run, hostile, command):
    out = run(*command, *hostile[: 1 if "inspect" in command else 2]).out
    assert "operator|" in out or command == ("diff",)
    assert not set(out) & set("\x1b\x07\u202e\x9b")


def test_json_keeps_names_exactly(diff, hostile):
    assert diff(*hostile).subjects("export.removed") == sorted(HOSTILE)


def test_markdown_keeps_names_as_text(run, hostile):
    tokens = MarkdownIt("gfm-like").parse(run("diff", "--format", "markdown", *hostile).out)
    inline = [child for token in tokens for child in token.children or ()]
    assert not {"html_inline", "link_open"} & {child.type for child in inline}
    assert not any("@" in child.content for child in inline if child.type == "text")
    assert {t.content.split(">")[0] for t in tokens if t.type == "html_block"} == {
        "<details",
        "</details",
    }
    assert {"operator|", "<b>", "@team", "```"} <= {
        line for t in tokens if t.type == "fence" for line in t.content.splitlines()
    }


def test_markdown_fits_a_comment(run, write):
    out = run(
        "diff",
        "--format",
        "markdown",
        write("a.dll", dll(*(f"größe_{n:040}" for n in range(9000)))),
        write("b.dll", dll("f")),
    ).out
    assert (len(out.encode()) < 65_536, out.startswith("## offscope: FAILED")) == (True, True)
    assert f"{9000 - sum(line.startswith('größe') for line in out.splitlines()):,} changes. " in out


def test_sarif_fingerprints_outlive_a_release(run, write):
    def prints(version, *names):
        old, new = (
            write("a", {f"k-{version}.dll": dll(*names)}),
            write(version, {f"k-{version}.1.dll": dll("a")}),
        )
        [sarif] = run(
            "diff", "--format", "sarif", old / f"k-{version}.dll", new / f"k-{version}.1.dll"
        ).json["runs"]
        assert {result["ruleId"] for result in sarif["results"]} <= {
            rule["id"] for rule in sarif["tool"]["driver"]["rules"]
        }
        return {
            r["locations"][0]["logicalLocations"][0]["name"]: (r["level"], r["partialFingerprints"])
            for r in sarif["results"]
        }

    first, second = prints("1.0", "a", "g"), prints("2.0", "a", "f", "g")
    assert first["g"] == second["g"] != second["f"]
    assert first["g"][0] == "error"


def test_junit(run, hostile):
    failed = ElementTree.fromstring(run("diff", "--format", "junit", *hostile).out)
    assert (failed.get("failures"), failed.get("errors")) == ("2", "0")
    assert "<b>" in failed.find(".//testcase[@classname='export.removed']/failure").text
    assert (
        ElementTree.fromstring(run("diff", "--format", "junit", BASE, "absent").out).get("errors")
        == "1"
    )
    assert (
        ElementTree.fromstring(run("diff", "--format", "junit", BASE, BASE).out).get("tests") == "1"
    )


def test_json_loads_no_interface_library():
    script = "import sys, offscope.cli; offscope.cli.main(sys.argv[1:]); print(*sys.modules, file=sys.stderr)"
    done = subprocess.run(
        [sys.executable, "-c", script, "diff", "--json", *DEMO],
        capture_output=True,
        text=True,
        check=True,
    )
    assert json.loads(done.stdout)["outcome"] == "failed"
    assert not {"textual", "rich"} & set(done.stderr.split())


@pytest.mark.slow
def test_output_does_not_depend_on_hash_order():
    outputs = {
        process(
            "diff", "--json", SAMPLES / "sycl", SAMPLES / "hip", env={"PYTHONHASHSEED": seed}
        ).communicate()[0]
        + process("diff", "--all", *DEMO, env={"PYTHONHASHSEED": seed}).communicate()[0]
        for seed in "123"
    }
    assert len(outputs) == 1


def test_a_closed_pipe_ends_quietly():
    with process(
        "diff", "--all", SAMPLES / "odd/exports-9000.dll", SAMPLES / "odd/name-characters.dll"
    ) as child:
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == (b"", 1)


def test_ctrl_c_ends_quietly(run, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("offscope.pipeline.Reader.read", interrupt)
    assert run("diff", *DEMO) == (130, "", "")


def test_a_console_that_is_not_utf8():
    out, err = process(
        "inspect", SAMPLES / "odd/name-bytes.so", env={"PYTHONIOENCODING": "ascii"}
    ).communicate()
    assert (b"gr\\xf6\\xdfe" in out, err) == (True, b"")


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_colour(run, monkeypatch, no_color, coloured):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("NO_COLOR", no_color)
    assert ("\x1b[" in run("diff", *DEMO).out) == coloured


def test_a_bug_is_not_a_verdict(run, monkeypatch):
    monkeypatch.delenv("OFFSCOPE_DEBUG")
    monkeypatch.setattr("offscope.pipeline.Reader.read", None)
    result = run("diff", *DEMO)
    assert (result.status, "internal error" in result.err) == (2, True)


def test_punctuation_stays_outside_a_name_in_markdown():
    said = prose("(see --debug), f(int). libk.so, <b>; ...")
    assert said == "(see `--debug`), `f(int)`. `libk.so`, `<b>`; `...`"
