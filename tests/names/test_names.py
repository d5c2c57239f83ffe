"""Demangling, the structure of names, and hints of renames."""

import subprocess
import sys

import pytest

from offscope.diff.tables.renames import export_hints
from offscope.diff.tables.substitution import substitutions
from offscope.names import cxx, paths
from offscope.names.demangle import readable
from offscope.names.stable import stable
from offscope.views.wording import hints
from tests.support.builders import SAMPLES, dll


@pytest.mark.parametrize("name", ["f", "i", "_Reset", "_Zebra", "?", "caf\\xe9"])
def test_c_names_stay(name):
    assert readable(name) == name


def doubling(levels):
    """`f(P<A, A>, P<that, that>, ...)`: each parameter is twice the one before."""
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    return "_Z1f1PI1AS0_E" + "".join(f"S_IS{digits[n]}_S{digits[n]}_E" for n in range(1, levels))


def test_the_bomb_is_a_valid_name():
    assert readable(doubling(2)) == "f(P<A, A>, P<P<A, A>, P<A, A>>)"


@pytest.mark.parametrize(
    "name",
    [
        doubling(22),
        doubling(35),
        "_Z1f" + "1AI" * 15_000 + "i" + "E" * 15_000,
        "_Z1f" + "P" * 60_000 + "i",
        "?f@@YAX" + "PEA" * 20_000 + "H@Z",
    ],
    ids=lambda name: str(len(name)),
)
def test_no_name_hangs_or_kills_it(write, name):
    old, new = write("a.dll", dll(name, "_Z1gi")), write("b.dll", dll("f"))
    done = subprocess.run(
        [sys.executable, "-m", "offscope", "diff", "--all", old, new],
        capture_output=True,
        timeout=120,
        check=False,
    )
    assert (done.returncode, done.stderr) == (1, b"")
    assert b"g(int)" in done.stdout
    assert len(done.stdout) < 100_000


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("f(int)", ("", "f", "(int)", "")),
        (
            "a::B<c::D, 2>::run(e::F const&) const",
            ("a::B<c::D, 2>", "run", "(e::F const&) const", ""),
        ),
        ("unsigned long* a::f<int>(int)", ("a", "f<int>", "(int)", "")),
        ("vtable for a::B", ("a", "B", "", "vtable for ")),
        ("a::operator<(a::B, a::B)", ("a", "operator<", "(a::B, a::B)", "")),
        ("a::B::operator()(int)", ("a::B", "operator()", "(int)", "")),
        ("(anonymous namespace)::f()", ("(anonymous namespace)", "f", "()", "")),
        ("a::B::f() const::local", ("a::B::f() const", "local", "", "")),
        ("public: void __cdecl a::B::f(void) const", ("a::B", "f", "(void) const", "")),
    ],
)
def test_parts(text, expected):
    assert cxx.parts(text) == expected


@pytest.mark.parametrize("width", [0, 1, 10, 24, 40])
def test_shortened_names_fit_and_keep_the_function(width):
    short = cxx.shortened(
        "void a::b::Vector<std::pair<int, long>>::grow(std::string const&, int)", width
    )
    assert len(short) <= max(width, 1)
    assert "grow" in short or width < 24


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("uid36d8bdfb7a8ba24b____ZL10fill_value", "____ZL10fill_value"),
        ("__omp_offloading_fe00_5100bc_clear_l12", "__omp_offloading_801_2a_clear_l12"),
        ("__hip_cuid_aa867d131ae6f0a9", "__hip_cuid_1"),
        (
            "_ZN36_GLOBAL__N__dbdcd050_5_an_cu__Z2goPi1kEPi",
            "_ZN36_GLOBAL__N__0a1b2c3d_5_an_cu__Z2goPi1kEPi",
        ),
        (
            "_ZN37_GLOBAL__N__dbdcd050_5_an_cu_0badf00d1kEPi",
            "_ZN42_GLOBAL__N__0a1b2c3d_5_an_cu_1badf00d_12341kEPi",
        ),
    ],
)
def test_names_that_change_by_themselves(one, other):
    assert stable(one) == stable(other) == stable(stable(one))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("p/_m.cpython-311-x86_64-linux-gnu.so", "p/_m.cpython-313t-aarch64-linux-gnu.so"),
        ("p/_m.cp311-win_amd64.pyd", "p/_m.abi3.pyd"),
        ("p.libs/libk-21062cec.so.2.1", "p.libs/libk-0badf00d.so.3"),
        ("p-1.0.data/data/lib/k.5.dll", "p-2.0rc1.data/data/lib/k.6.dll"),
    ],
)
def test_file_names_across_releases(one, other):
    assert paths.without_version(one) == paths.without_version(other)


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("_f@8", "f", "decorated"),
        ("_ZN1a1fEv", "_ZN1a1fB5cxx11Ev", "decorated"),
        (
            "_Z16populateModulePMPvS_jjb",
            "_Z16populateModulePMPvS_jjbPN4llvm13TargetMachineE",
            "new parameter llvm::TargetMachine*",
        ),
        ("_Z1fi", "_Z1fl", "signature changed"),
        ("pocl_driver_build_program", "pocl_driver_build_gpu_program", "similar"),
    ],
)
def test_hint(old, new, reason):
    hint = export_hints([old], [new, "unrelated"])[old]
    assert (hint.name, hint.confidence) == (new, "likely")
    assert reason in hints.reason(hint.likeness)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("pocl_set_ftz", "pocl_get_path"),
        ("_ZN1a3runEv", "_ZN1b3runEv"),
        ("vector_add_i32", "vector_add_i64"),
        ("_ZN1a7getNameEv", "_ZN1a7setSizeEv"),
    ],
)
def test_no_hint_is_better_than_a_wrong_one(old, new):
    assert export_hints([old], [new]) == {}


@pytest.mark.parametrize(("old", "new"), [("_ZN1a1{}Ev", "_ZN1b1{}Ev"), ("tcl_{}", "tiny_{}")])
def test_one_substitution_explains_many(old, new):
    hints = export_hints([old.format(c) for c in "fgh"], [new.format(c) for c in "fgh"])
    assert {name: hint.name for name, hint in hints.items()} == {
        old.format(c): new.format(c) for c in "fgh"
    }


def test_a_hint_clears_nothing(diff):
    result = diff(
        *(SAMPLES / "exports/pe/stdcall" / name for name in ("gnu.dll", "gnu-kill-at.dll"))
    )
    assert result.status == 1
    assert [
        c["hint"] == c["subject"].partition("@")[0] for c in result.changes("export.removed")
    ] == [True] * 7


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("_ZTSN1a1kI{}EE", "_ZTSN1b1kI{}EE", "a -> b"),
        ("_ZTS3oldI{}E", "_ZTS5freshI{}E", "old -> fresh"),
        ("_ZTS1kI{}lLm1EE", "_ZTS1kI{}xLy1EE", "long -> long long"),
        ("_ZTS1kI{}fE", "_ZTS1kI{}dE", None),  # float was dropped and double added
    ],
)
def test_kernel_substitution(old, new, why):
    found = sorted(
        substitutions([old.format(c) for c in "bci"], [new.format(c) for c in "bci"], [])
    )
    found = [(was, now, hints.reason(likeness)) for was, now, likeness in found]
    assert found == ([(old.format(c), new.format(c), why) for c in "bci"] if why else [])
