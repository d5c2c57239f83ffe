"""Snapshots and policy files."""

import errno
import json
import os
from pathlib import Path

import pytest

import offscope
from offscope import snapshot
from tests.support.builders import SAMPLES, dll

V1 = Path(__file__).parents[1] / "fixtures/v1"
DEMO = [Path(offscope.__file__).parent / "demo" / name for name in ("tinycl-1.0", "tinycl-2.0")]
SYCL = SAMPLES / "sycl"


def in_any_order(value):
    if isinstance(value, list):
        return sorted(map(in_any_order, value), key=repr)
    if isinstance(value, dict):
        return {key: in_any_order(item) for key, item in sorted(value.items())}
    return value


def test_version_1_snapshots_open_whole():
    """Every field that was written comes back."""
    for path in (V1 / "demo.snapshot.json", V1 / "fields.snapshot.json"):
        again = snapshot.parse("again", snapshot.dump(offscope.load(path)))
        files = json.loads(snapshot.to_json(again.files))
        assert in_any_order(files) == in_any_order(json.loads(path.read_text())["files"])
        assert again.logs == offscope.load(path).logs


def test_version_1_snapshot_and_policy(diff):
    assert diff(V1 / "demo.snapshot.json", DEMO[1]).subjects(
        "target.removed", "consumer.broken"
    ) == ["sm_75", "tcl_alloc", "tcl_compile", "tcl_debug_level", "tcl_log"]
    result = diff(V1 / "demo.snapshot.json", DEMO[1], "--policy", V1 / "offscope.toml")
    assert (result.status, result.json["fail_on"], result.json["summary"]["accepted"]) == (
        0,
        "warning",
        5,
    )


def test_a_rebuild_changes_no_line(run, write, tmp_path):
    for name in ("base.so", "rebuilt.so"):
        run("snapshot", write("libk.so", SYCL / name), "-o", f"{name}.json")
    assert (tmp_path / "base.so.json").read_text() == (tmp_path / "rebuilt.so.json").read_text()


def test_one_row_per_line(run, write):
    old, new = (
        run("snapshot", write("a.dll", dll(*names)), "-o", "-").out.splitlines()
        for names in ("ab", "abc")
    )
    assert [line for line in new if '"c"' in line] == [
        '    {"name": "c", "kind": "function", "ordinal": 3}'
    ]
    assert len(new) == len(old) + 1


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: json.dumps(json.loads(text), sort_keys=True, indent=4),
    ],
)
def test_snapshot_as_people_save_it(run, diff, write, saved):
    result = diff(write("saved", saved(run("snapshot", DEMO[0], "-o", "-").out)), DEMO[0])
    assert (result.status, result.findings()) == (0, [])


def test_gzip_log_and_inspect_output(run, diff, write, tmp_path):
    logs = [SAMPLES / f"logs/2025.3-old-spir64{name}.log" for name in ("", "-kernel")]
    assert run("snapshot", SYCL / "base.so", "--log", logs[0], "-o", "a.gz").status == 0
    assert (tmp_path / "a.gz").read_bytes()[:2] == b"\x1f\x8b"
    assert diff("a.gz", SYCL / "base.so", "--new-log", logs[1]).subjects() == ["split"]
    assert (
        diff(
            write("b", run("inspect", "--json", SYCL / "props.so").out), SYCL / "props.so"
        ).findings()
        == []
    )


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda text: text.replace("inspect/1", "inspect/99"), "newer offscope"),
        (lambda text: text[:900], "damaged"),
        (lambda text: text.replace('"size": 16', '"size": "big"'), "$.files[0]."),
        (
            lambda text: text.replace('   "exports"', '<<<<<<< HEAD\n   "exports"'),
            "merge conflict at line",
        ),
    ],
)
def test_a_snapshot_that_cannot_be_read(run, diff, write, damage, said):
    library = SAMPLES / "odd/data-size-old.so"
    result = diff(write("base.json", damage(run("snapshot", library, "-o", "-").out)), library)
    assert (result.status, result.findings(), said in result.err, "base.json" in result.err) == (
        2,
        [],
        True,
        True,
    )


def test_a_better_parser_shows_a_note_against_an_old_baseline(run, diff, write):
    document = json.loads(run("snapshot", SAMPLES / "cuda/base.so", "-o", "-").out)
    document["formats"].remove("cuda-fatbin")
    del document["files"][0]["images"]
    result = diff(
        write("old.json", json.dumps(document)), SAMPLES / "cuda/base.so", "--fail-on", "info"
    )
    assert (result.status, result.findings()) == (0, [])
    assert "6 images could be read, so that code was not compared" in result.json["notes"][0]


def test_a_damaged_input_leaves_the_baseline_alone(run, write):
    baseline = write("base.json", "old")
    for source in ("absent.so", write("cut.so", (SYCL / "base.so").read_bytes()[:30_000])):
        assert (run("snapshot", source, "-o", baseline).status, baseline.read_text()) == (2, "old")


@pytest.mark.parametrize("unnamed", [True, False])
@pytest.mark.parametrize(
    "command",
    [
        ("snapshot", DEMO[0], "-o"),
        ("diff", *DEMO, "-o"),
        ("accept", *DEMO, "--reason", "x", "--policy"),
    ],
)
def test_a_full_disk_leaves_the_old_file_and_no_other(run, write, monkeypatch, command, unnamed):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = write("out/file", "# old\n")
    monkeypatch.setattr(os, "fsync", full)
    if not unnamed:
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    result = run(*command, path)
    assert (result.status, path.read_text(), os.listdir(path.parent)) == (2, "# old\n", ["file"])
    assert f"{path}: No space left" in result.err


@pytest.fixture
def pair(write):
    return write(
        "a.dll", dll("clCreateBuffer", "_ZN4pocl1fEv", "pocl_x", "?g@@YAXXZ", "kept", "z[1]")
    ), write("b.dll", dll("kept"))


def accept(subject, rule="export.removed", more=""):
    return f'[[accept]]\nrule = "{rule}"\nsubject = "{subject}"\nreason = "Fine."\n{more}\n'


def test_an_entry_accepts_single_changes(diff, write, pair):
    write(
        "offscope.toml",
        accept("pocl_*") + accept("pocl::*") + accept("z[1]") + accept("*", more='file = "other*"'),
    )
    result = diff(*pair)
    failing, accepted = result.findings("export.removed")
    assert (result.status, result.json["policy"], accepted["accepted"]) == (
        1,
        "offscope.toml",
        "Fine.",
    )
    assert [change["subject"] for change in failing["changes"]] == ["?g@@YAXXZ", "clCreateBuffer"]
    assert result.subjects("policy.stale") == ["*"]


def test_where_the_policy_is_found(diff, write, pair):
    write("pyproject.toml", '[project]\nname = "x"\n')
    assert "policy" not in diff(*pair).json
    write("pyproject.toml", '[tool.offscope]\nfail-on = "never"\n')
    assert (diff(*pair).status, diff(*pair, "--fail-on", "breaking").status) == (0, 1)
    write("offscope.toml", "")
    assert diff(*pair).status == 1
    assert (
        diff(*pair, "--policy", write("p.toml", 'severity.export.removed = "warning"')).status == 0
    )


def test_require(run, write):
    write(
        "offscope.toml",
        'require = [{ file = "libk*", exports = ["demo_fill", "lost"] }, { targets = ["sm_80", "sm_90"] }, { file = "gone*" }]',
    )
    assert run("check", "--json", DEMO[0]).subjects("policy.required") == [
        "demo_fill",
        "demo_fill",
        "gone*",
        "lost",
        "lost",
        "lost",
        "sm_80",
    ]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('\nfail_on = "info"', 'offscope.toml:2: unknown key "fail_on". Did you mean "fail-on"?'),
        (
            'fail-on = "warn"',
            'offscope.toml:1: unknown value "warn" in fail-on. Did you mean "warning"?',
        ),
        (
            accept("x") + accept("y", more='flie = "a"'),
            'offscope.toml:10: unknown key "flie" in accept entry 2. Did you mean "file"?',
        ),
        (
            accept("x", "export.remove"),
            'offscope.toml:2: unknown rule "export.remove". Did you mean "export.removed"?',
        ),
        ('[[accept]]\nrule = "export.removed"', 'accept entry 1 has no "reason"'),
        ("fail-on = ", "not valid TOML"),
    ],
)
def test_a_wrong_policy(diff, write, pair, text, said):
    write("offscope.toml", text)
    result = diff(*pair)
    assert (result.status, result.out) == (2, "")
    assert said in result.err


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("offscope.toml", "# keep me"),
        ("offscope.toml", "# keep me\r\n" + accept("pocl_*").replace("\n", "\r\n")),
        (
            "offscope.toml",
            'accept = [  # keep me\n  { rule = "export.removed", subject = "pocl_*", reason = "x" },\n]\n',
        ),
        (
            "pyproject.toml",
            '[tool.offscope]  # keep me\nfail-on = "breaking"\n\n[tool.other]\nx = 1\n',
        ),
    ],
)
def test_accept_writes_entries_and_keeps_comments(run, diff, write, pair, name, text):
    path = write(name, text)
    assert run("accept", *pair, "--reason", 'It is "fine".').status == 0
    result = diff(*pair)
    assert (result.status, result.changes("policy.stale"), "# keep me" in path.read_text()) == (
        0,
        [],
        True,
    )
    assert run("accept", *pair, "--reason", "Again.").out == "Nothing to accept.\n"
    assert (
        diff(write("a.dll", dll("xg@@YAXXZ", "kept")), pair[1]).status == 1
    )  # `?` was no wildcard
