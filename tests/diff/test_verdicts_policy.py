"""What a policy accepts and requires, and which file is the policy."""

import pytest

from offscope.model import Import
from offscope.names.globs import matches
from tests.support.records import gpu, image, link, log, other, saved, so
from tests.support.verdicts import cut, having, rows, verify

TAGGED, HASHED = "m.cpython-311-x86_64-linux-gnu.so", "libz-0a1b2c3d.so.1"
TWO = gpu(image("sm_75", "k", "j"), image("sm_90", "k", "j"))
NEEDY = so(needed=("libc.so.6",), imports=(Import("f", "libc.so.6", "GLIBC_2.34"),))
PACKED = having([so(packed_size=1001), so(path="libb.so", packed_size=1000)], size=2001)


def accept(rule, **keys):
    return {"policy": {"accept": [{"rule": rule, "reason": "Fine."} | keys]}}


def require(**keys):
    return {"policy": {"require": [{key.replace("_", "-"): value for key, value in keys.items()}]}}


# fmt: off
POLICY = {
    "a private name, as it is mangled": (so("_ZN6detail1fEv"), so(), "export.removed info _ZN6detail1fEv", {"policy": {"private": ["_ZN6detail*"]}}),
    "a file, without its tag": ([other("a"), so(path=TAGGED)], [other("a")], f"file.removed accepted {TAGGED}", accept("file.removed", subject="m.so")),
    "a library, without its hash": (so(), so(needed=(HASHED,)), f"dependency.changed accepted {HASHED}", accept("dependency.changed", subject="libz.so.1")),
    "a scope as the report gives it": (TWO, gpu("sm_75", "sm_90"), "kernel.removed accepted j", accept("kernel.removed", scope="sm_75, sm_90")),
    "a change that has no scope": (so("f"), so(), "export.removed breaking f; policy.stale warning *", accept("export.removed", scope="sm_*")),
    "check knows its own stale entries": (None, so(), "policy.stale warning *", accept("export.leaked")),
    "a log is no required file": (None, [so(), log(link())], "policy.required breaking build*", require(file="build*")),
    "glibc, of one file": (None, [NEEDY, so(path="libb.so")], "policy.required breaking GLIBC_2.34", require(file="libk.so", glibc="2.28")),
    "of another": (None, [NEEDY, so(path="libb.so")], "", require(file="libb.so", glibc="2.28")),
    "a file over its size": (None, PACKED, "policy.required breaking packed-size", require(file="libk.so", packed_size="1000")),
    "one at it": (None, PACKED, "", require(file="libb.so", packed_size="1000")),
    "a GPU's code may be in a gap": (None, so(gaps=cut("images")), "gap new truncated", require(gpus=["T4"])),
}

NEVER = 'fail-on = "never"\n'
FILES = {
    "a project that has other tools": ("pyproject.toml", "[tool]\nruff = {}\n", False, 1),
    "even one that is not valid": ("pyproject.toml", "[project\n", False, 1),
    "one that was named needs the table": ("pyproject.toml", "[tool]\nruff = {}\n", True, 2),
    "its top level is not the policy": ("pyproject.toml", NEVER, True, 2),
    "the table in a file of another name": ("other.toml", f"[tool.offscope]\n{NEVER}", True, 0),
    "offscope.toml has no other tools": ("offscope.toml", "[tool.ruff]\n", False, 2),
    "it is no table": ("pyproject.toml", "[tool]\noffscope = 1\n", False, 2),
}
# fmt: on


@rows(POLICY)
def test_policy(row):
    verify(row)


@pytest.mark.parametrize(("name", "text", "named", "status"), FILES.values(), ids=FILES)
def test_the_policy_file(diff, write, name, text, named, status):
    write(name, text)
    paths = write("old.json", saved(so("f"))), write("new.json", saved(so()))
    assert diff(*paths, *(("--policy", name) if named else ())).status == status


def test_a_loss_that_was_accepted_for_one_target_is_not_for_another(run, write):
    old = write("old.json", saved(TWO))
    first = write("first.json", saved(gpu("sm_75", image("sm_90", "k", "j"))))
    second = write("second.json", saved(gpu(image("sm_75", "k", "j"), "sm_90")))
    run("accept", old, first, "--reason", "Fine.")
    assert [run("diff", old, new).status for new in (first, second)] == [0, 1]


def test_a_name_with_brackets_matches_itself():
    assert matches("f[abi:cxx11]()", "f[abi:cxx11]()")
