"""`offscope accept` writes entries that are short, that hide nothing else, and that last."""

import tomllib

import pytest

from offscope.diff.accepting.patterns import package_globs
from tests.support import builders
from tests.support.records import function, other, saved, so, wheel
from tests.test_cases import unpack


@pytest.fixture
def accepted(run, write, tmp_path):
    """Accepts what fails, checks that it then passes with no stale entry, and gives the entries."""

    def accept(old, new):
        paths = write("old.json", saved(old)), write("new.json", saved(new))
        assert run("accept", *paths, "--reason", "Meant.").status == 0
        after = run("diff", *paths, "--json")
        assert (after.status, after.findings("policy.stale")) == (0, [])
        entries = tomllib.loads((tmp_path / "offscope.toml").read_text())["accept"]
        return [
            {k: v for k, v in entry.items() if k not in ("rule", "reason")} for entry in entries
        ]

    return accept


@pytest.fixture
def status(run, write):
    return lambda old, new: run("diff", write("a", saved(old)), write("b", saved(new))).status


def numbered(prefix, count=50):
    return [f"{prefix}{number}" for number in range(count)]


def test_a_change_of_export_model_is_one_short_entry(accepted, status):
    methods = [f"_ZN4core6Engine3f{number:02}Ev" for number in range(50)]
    old = so("k_open", "k_close", "helper", *numbered("k_impl_"), *methods)
    entries = accepted(old, so("k_open", "k_close"))
    assert entries == [{"subject": ["core::Engine::*", "helper", "k_impl_*"]}]
    assert status(old, so("k_open")) == 1


def test_no_glob_matches_a_name_that_is_still_there(accepted, status):
    old = so(*numbered("k_impl_", 5))
    assert accepted(old, so("k_impl_0")) == [{"subject": numbered("k_impl_", 5)[1:]}]
    assert status(old, so()) == 1


def test_a_symbol_version_is_kept_only_where_another_is_still_there(accepted):
    old = so(function("f", "V1", default=False), function("f", "V2"), function("g", "V1"))
    [entry] = accepted(old, so(function("f", "V2")))
    assert entry == {"subject": ["f@V1", "g"]}


def test_files_with_the_same_change_share_an_entry(accepted):
    old = [so("f", path=path) for path in ("liba.so.1.0", "libb.so", "libc.so")]
    new = [so(path="liba.so.1.0"), so(path="libb.so"), old[2]]
    assert accepted(old, new) == [{"subject": "f", "file": ["liba.so", "libb.so"]}]


def test_a_file_is_told_from_its_namesake(accepted, status):
    old = [so("f", path="cu11/libk.so"), so("f", path="cu12/libk.so")]
    entries = accepted(old, [so(path="cu11/libk.so"), old[1]])
    assert entries == [{"subject": "f", "file": "cu11/libk.so"}]
    assert status(old, [so(path=file.path) for file in old]) == 1


def test_an_entry_outlives_the_version(accepted, status):
    def release(version):
        library = so(function("f", f"V_{version}"), path=f"k/libk.so.{version}", soname="libk.so.1")
        return wheel("py3-none-linux_x86_64", library, other("k/k.h"), name="k", version=version)

    assert accepted(release("1.0"), release("1.1")) == [{"subject": "V_*", "file": "libk.so"}]
    assert status(release("1.1"), release("1.2")) == 0


def names(*tags):
    return [f"k-1.0-{tag}.whl" for tag in tags]


LINUX, WINDOWS = "manylinux_2_17_x86_64.manylinux2014_x86_64", "win_amd64"
EVERY = names(*(f"{py}-{py}-{system}" for py in ("cp39", "cp310") for system in (LINUX, WINDOWS)))


@pytest.mark.parametrize(
    ("chosen", "expected"),
    [
        (EVERY[:1], ["k-*-cp39-cp39-manylinux*_x86_64.whl"]),
        (EVERY[:2], ["k-*-cp39-cp39-*"]),
        (EVERY[1::2], ["k-*-win_amd64.whl"]),
        (["libk1_1.0-2_amd64.deb"], ["libk1_[0-9]*_amd64.deb"]),
        (["k-core-1.0-cuda_h0a6386f_0.conda"], ["k-core-[0-9]*-cuda_*.conda"]),
    ],
)
def test_globs_for_packages(chosen, expected):
    assert package_globs(chosen, [name for name in EVERY if name not in chosen]) == expected


def test_accepting_one_missing_wheel_does_not_accept_another(run, tmp_path):
    case = unpack("wheels-one-missing", tmp_path) / "wheels-one-missing"
    run("accept", case / "old", case / "new", "--reason", "Meant.")
    [entry] = tomllib.loads((tmp_path / "offscope.toml").read_text())["accept"]
    assert entry["package"] == "k-*-cp313-cp313-manylinux*_x86_64.whl"
    assert [run("diff", case / "old", case / side).status for side in ("new", "worse")] == [0, 1]


def test_a_change_in_one_wheel_is_accepted_for_it_and_is_not_stale_in_others(run, write, tmp_path):
    def release(version, *lacking):
        (tmp_path / version).mkdir()
        for python in ("cp311", "cp312"):
            library = builders.dll("f") if python in lacking else builders.dll("f", "g")
            about = {"k.dist-info/WHEEL": b"", "k.dist-info/METADATA": b"Name: k\nVersion: 1"}
            content = builders.zip_of({"k/k.dll": library, **about})
            write(f"{version}/k-{version}-{python}-{python}-win_amd64.whl", content)
        return tmp_path / version

    old, new = release("1.0"), release("1.1", "cp311")
    run("accept", old, new, "--reason", "Meant.")
    assert run("diff", old, release("1.2", "cp311"), "--fail-on", "warning").status == 0
    assert run("diff", old, release("1.3", "cp311", "cp312")).status == 1
    [old_312], [new_312] = old.glob("*cp312*"), new.glob("*cp312*")
    for inputs in ((old, new), (old, new, "--only", "*cp312*"), (old, new_312), (old_312, new_312)):
        assert run("accept", *inputs, "--prune").out == "Nothing to prune.\n"
