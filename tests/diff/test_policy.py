"""What a policy accepts, which file is the policy, and what fails the gate."""

import pytest

from offscope.model import Import
from offscope.names.globs import matches
from tests.support.device_records import inferred_split
from tests.support.records import (
    function,
    gpu,
    image,
    other,
    saved,
    so,
)
from tests.support.verdicts import accept, briefly, cut, rows, verify

KERNEL_LOST = (gpu(image("sm_75", "k", "j"), image("sm_90", "k", "j")), gpu("sm_75", "sm_90"))
TAGGED = "m.cpython-311-x86_64-linux-gnu.so"
HASHED_ZLIB = "libz-0a1b2c3d.so.1"
TWO_KERNELS = gpu(image("sm_75", "k", "j"), image("sm_90", "k", "j"))
NEVER_FAIL = 'fail-on = "never"\n'
POLICY_FILES = {
    "a project that has other tools": ("pyproject.toml", "[tool]\nruff = {}\n", False, 1),
    "even one that is not valid": ("pyproject.toml", "[project\n", False, 1),
    "one that was named needs the table": ("pyproject.toml", "[tool]\nruff = {}\n", True, 2),
    "its top level is not the policy": ("pyproject.toml", NEVER_FAIL, True, 2),
    "the table in a file of another name": (
        "other.toml",
        f"[tool.offscope]\n{NEVER_FAIL}",
        True,
        0,
    ),
    "offscope.toml has no other tools": ("offscope.toml", "[tool.ruff]\n", False, 2),
    "it is no table": ("pyproject.toml", "[tool]\noffscope = 1\n", False, 2),
}

ACCEPTANCE = {
    "a severity is overruled": (
        so("f"),
        so(),
        "export.removed info",
        {"policy": {"severity": {"export.removed": "info"}}},
    ),
    "accepted": (so("f"), so(), "export.removed accepted", accept("export.removed", subject="f")),
    "accepted without its version": (
        so(function("f", "V1"), function("g", "V1")),
        so(function("g", "V1")),
        "export.removed accepted",
        accept("export.removed", subject="f"),
    ),
    "another name": (
        so("f"),
        so(),
        "export.removed breaking; policy.stale warning",
        accept("export.removed", subject="g*"),
    ),
    "another file": (
        so("f"),
        so(),
        "export.removed breaking; policy.stale warning",
        accept("export.removed", file="libb*"),
    ),
    "another rule": (
        so("f"),
        so(),
        "export.removed breaking; policy.stale warning",
        accept("export.added"),
    ),
    "every target is in scope": (
        *KERNEL_LOST,
        "kernel.removed accepted",
        accept("kernel.removed", scope="sm_*"),
    ),
    "one target is not": (
        *KERNEL_LOST,
        "kernel.removed warning; policy.stale warning",
        accept("kernel.removed", scope="sm_75"),
    ),
    "a gap may hide what an entry is for": (
        so("f"),
        so(gaps=cut("exports")),
        "gap",
        accept("export.removed"),
    ),
    "check cannot use an entry for diff": (None, so(), "", accept("export.removed")),
}


@rows(ACCEPTANCE)
def test_acceptance(row):
    verify(row, words=briefly)


SUBJECTS_AND_SCOPES = {
    "a private name, as it is mangled": (
        so("_ZN6detail1fEv"),
        so(),
        "export.removed info _ZN6detail1fEv",
        {"policy": {"private": ["_ZN6detail*"]}},
    ),
    "a file, without its tag": (
        [other("a"), so(path=TAGGED)],
        [other("a")],
        f"file.removed accepted {TAGGED}",
        accept("file.removed", subject="m.so"),
    ),
    "a library, without its hash": (
        so(),
        so(needed=(HASHED_ZLIB,)),
        f"dependency.changed accepted {HASHED_ZLIB}",
        accept("dependency.changed", subject="libz.so.1"),
    ),
    "a scope as the report gives it": (
        TWO_KERNELS,
        gpu("sm_75", "sm_90"),
        "kernel.removed accepted j",
        accept("kernel.removed", scope="sm_75, sm_90"),
    ),
    "a change that has no scope": (
        so("f"),
        so(),
        "export.removed breaking f; policy.stale warning *",
        accept("export.removed", scope="sm_*"),
    ),
    "check knows its own stale entries": (
        None,
        so(),
        "policy.stale warning *",
        accept("export.leaked"),
    ),
}


def needing(*versions):
    return so(
        "f", imports=tuple(Import(f"f{v}", version=v) for v in versions), needed=("libz.so.1",)
    )


VENDORED = "k.libs/libz.0a1b2c3d.so.1"
FROM_THE_FIRST_RELEASE = {
    "a symbol version that is still newly needed": (
        needing(),
        needing("ZLIB_1.2"),
        "",
        accept("dependency.changed", subject="ZLIB_1.2"),
    ),
    "one that both builds need": (
        needing("ZLIB_1.2"),
        needing("ZLIB_1.2", "ZLIB_1.3"),
        "policy.stale warning ZLIB_1.2",
        accept("dependency.changed", subject="ZLIB_1.2"),
    ),
    "a removal that has become harmless": (
        so("f", "_init"),
        so("f"),
        "",
        accept("export.removed", subject="_init"),
    ),
    "an export whose version changed": (
        so(function("f", version="V1")),
        so("f"),
        "",
        accept("export.removed", subject="f@V1"),
    ),
    "a glob is no name for it": (
        so("f", "_init"),
        so("f"),
        "policy.stale warning _*",
        accept("export.removed", subject="_*"),
    ),
    "a file with the hash that it was given": (
        [so("f", path=VENDORED)],
        [so(path=VENDORED)],
        "",
        accept("export.removed", file="libz.0a1b2c3d.so"),
    ),
}


@rows(FROM_THE_FIRST_RELEASE)
def test_an_entry_is_not_stale_while_its_change_is_there(row):
    verify(row, "policy")


@rows(SUBJECTS_AND_SCOPES)
def test_subjects_and_scopes(row):
    verify(row)


@pytest.mark.parametrize(
    ("name", "text", "named", "status"), POLICY_FILES.values(), ids=POLICY_FILES
)
def test_the_policy_file(diff, write, name, text, named, status):
    write(name, text)
    paths = write("old.json", saved(so("f"))), write("new.json", saved(so()))
    assert diff(*paths, *(("--policy", name) if named else ())).status == status


def test_a_loss_that_was_accepted_for_one_target_is_not_for_another(run, write):
    old = write("old.json", saved(TWO_KERNELS))
    first = write("first.json", saved(gpu("sm_75", image("sm_90", "k", "j"))))
    second = write("second.json", saved(gpu(image("sm_75", "k", "j"), "sm_90")))
    run("accept", old, first, "--reason", "Fine.")
    assert [run("diff", old, new).status for new in (first, second)] == [0, 1]


def test_a_name_with_brackets_matches_itself():
    assert matches("f[abi:cxx11]()", "f[abi:cxx11]()")


@pytest.mark.parametrize(
    ("old", "new", "failing"),
    [
        (so("f"), so(), "breaking warning info"),
        (so(), so(needed=("libd.so",)), "warning info"),
        (so(), so("f"), "info"),
        (inferred_split("kernel"), inferred_split("not kernel"), ""),
    ],
)
def test_the_gate(diff, write, old, new, failing):
    paths = write("old.json", saved(old)), write("new.json", saved(new))
    gates = ("breaking", "warning", "info", "never")
    assert [gate for gate in gates if diff(*paths, "--fail-on", gate).status] == failing.split()
