"""A release as a set of packages."""

import json
from pathlib import Path

import pytest
from msgspec.structs import replace

from offscope.diff.engine import analyse
from offscope.diff.packages import pair_packages
from offscope.model import Import, Package, Section
from offscope.platforms.packages import package_name
from offscope.views.wording.summary.loading import loading
from offscope.views.wording.summary.room import Room
from tests.support import builders, records
from tests.support.host_records import LIBC, glibc_import
from tests.support.index import WINDOWS, wheel
from tests.support.verdicts import accept, built, comparison, require, rows, verify

LINUX, MAC = "manylinux_2_17_x86_64", "macosx_11_0"


def cp(minor, platform=LINUX):
    return f"cp3{minor}-cp3{minor}-{platform}"


# Old and new tags, and by their places which are compared (0>1), gone (0>) and new (>1).
PAIRINGS = {
    "a raised floor": ([cp(12)], [cp(12, "manylinux_2_28_x86_64")], "0>0"),
    "an older spelling": ([cp(12, "manylinux2014_x86_64")], [cp(12)], "0>0"),
    "the lower of two floors dropped": ([cp(12), cp(12, "manylinux_2_28_x86_64")], [cp(12, "manylinux_2_28_x86_64")], "0>0 1>0"),
    "a higher floor added": ([cp(12)], [cp(12), cp(12, "manylinux_2_28_x86_64")], "0>0 >1"),
    "musl is another C library": ([cp(12)], [cp(12, "musllinux_1_2_x86_64")], "0> >0"),
    "an unrepaired wheel": ([cp(12)], [cp(12, "linux_x86_64")], "0>0"),
    "abi3 replaces several": ([cp(11), cp(12)], [f"cp311-abi3-{LINUX}"], "0>0 1>0"),
    "but not an older Python": ([cp(10), cp(11)], [f"cp311-abi3-{LINUX}"], "0> 1>0"),
    "nor a free-threaded one": ([f"cp313-cp313t-{LINUX}"], [f"cp311-abi3-{LINUX}"], "0> >0"),
    "as abi3t does": ([f"cp315-cp315t-{LINUX}"], [f"cp315-abi3.abi3t-{LINUX}"], "0>0"),
    "abi3 from a later Python on": ([f"cp39-abi3-{LINUX}"], [f"cp310-abi3-{LINUX}"], "0> 0>0"),
    "several replace abi3": ([f"cp311-abi3-{LINUX}"], [cp(11), cp(12)], "0>0 0>1"),
    "and leave a hole": ([f"cp311-abi3-{LINUX}"], [cp(11), cp(13)], "0> 0>0 0>1"),
    "universal2 replaces two": ([cp(12, f"{MAC}_arm64"), cp(12, f"{MAC}_x86_64")], [cp(12, f"{MAC}_universal2")], "0>0 1>0"),
    "two replace universal2": ([cp(12, f"{MAC}_universal2")], [cp(12, f"{MAC}_arm64"), cp(12, f"{MAC}_x86_64")], "0>0 0>1"),
    "one does not": ([cp(12, f"{MAC}_universal2")], [cp(12, f"{MAC}_arm64")], "0> 0>0"),
    "Python 2 left the tag": (["py2.py3-none-win32"], ["py3-none-win32"], "0>0"),
    "a pure wheel became a native one": (["py3-none-any"], [cp(12)], "0> 0>0"),
}  # fmt: skip


@pytest.mark.parametrize(("old", "new", "expected"), PAIRINGS.values(), ids=PAIRINGS)
def test_pairing(old, new, expected):
    olds, news = [f"k-1-{tag}.whl" for tag in old], [f"k-2-{tag}.whl" for tag in new]
    places = {None: ""} | {name: at for side in (olds, news) for at, name in enumerate(side)}
    pairs = pair_packages(*({name: package_name(name) for name in side} for side in (olds, news)))
    assert sorted(f"{places[pair.old]}>{places[pair.new]}" for pair in pairs) == expected.split()


def release(**files):
    """A folder from the files of each package, by its path."""
    kinds = {"whl": "wheel", "conda": "conda", "deb": "deb", "rpm": "rpm"}
    inside = [
        replace(f, path=f"{root}/{f.path}", links=tuple(f"{root}/{link}" for link in f.links))
        for root, own in files.items()
        for f in own
    ]
    packages = []
    for root in files:
        tags = ("-".join(root[:-4].split("-")[-3:]),) if root.endswith(".whl") else ()
        packages.append(Package(f"{root}/", kinds[root.rpartition(".")[2]], tags))
    return {"files": inside, "packages": packages}


def wheels(version, *tags, files=None):
    return release(**{f"k-{version}-{tag}.whl": files or [extension()] for tag in tags})


def extension(**fields):
    return records.so("PyInit__e", path="k/_e.so", **fields)


def lib(*exports, name="libk.so.1", **fields):
    return [records.so(*exports, path=f"lib/{name}", **fields)]


TOOL = [records.program("f", path="bin/k", needed=("libk.so.1",))]
USER = extension(needed=("libq.so.1",), imports=(Import("q"),), runpath="$ORIGIN")
WHOLE = [USER, records.so("q", path="k/libq.so.1")]
ON_MACOS = [
    replace(extension(needed=("@loader_path/libq.dylib",)), format="mach-o"),
    replace(records.so("q", path="k/libq.dylib"), format="mach-o"),
]
UNIVERSAL = [extension(machine="arm64, x86_64")]
TWO, ONE = wheels(1, cp(11), cp(12)), wheels(2, cp(12))
GONE = f"package.removed breaking k-{cp(11)}"
ACCEPTED = GONE.replace("breaking", "accepted")

VERDICTS = {
    "a wheel went": (TWO, ONE, GONE),
    "a wheel came": (ONE, TWO, f"package.added info k-{cp(11)}"),
    "a folder of one wheel is a release": (wheels(1, cp(11)), ONE, f"{GONE}; package.added info k-{cp(12)}"),
    "only the source archive was built": (wheels(1, cp(11)), [records.other("k.txt")], f"{GONE}; file.added info k.txt"),
    "a second version does not escape": (
        wheels(1, cp(12), files=WHOLE),
        release(**{f"k-1-{cp(12)}.whl": WHOLE, f"k-2-{cp(12)}.whl": [USER, records.so(path="k/libq.so.1")]}),
        "consumer.broken breaking q; export.removed breaking q",
    ),
    "universal2 was split": (
        wheels(1, cp(12, f"{MAC}_universal2"), files=UNIVERSAL),
        release(**{f"k-2-{cp(12, f'{MAC}_{m}')}.whl": [extension(machine=m)] for m in ("arm64", "x86_64")}),
        "",
    ),
    "a new wheel lacks what its sibling ships": (
        wheels(1, cp(12), files=WHOLE),
        release(**{f"k-2-{cp(12)}.whl": WHOLE, f"k-2-{cp(13)}.whl": [USER]}),
        f"package.added info k-{cp(13)}; package.promise breaking libq.so.1; package.promise warning libq.so.1",
    ),
    "on macOS too, where it is asked for by a path": (
        wheels(1, cp(12, f"{MAC}_x86_64"), files=ON_MACOS),
        release(**{f"k-2-{cp(12, f'{MAC}_x86_64')}.whl": ON_MACOS, f"k-2-{cp(13, f'{MAC}_x86_64')}.whl": ON_MACOS[:1]}),
        f"package.added info k-{cp(13, f'{MAC}_x86_64')}; package.promise breaking @loader_path/libq.dylib; package.promise warning @loader_path/libq.dylib",
    ),
    "an older entry accepts its wheel": (TWO, ONE, ACCEPTED, accept("file.removed", subject="k-1.whl/k/_e.so", file="_e.so")),
    "so does one written by hand": (TWO, ONE, ACCEPTED, accept("file.removed", subject="*-cp311-*")),
    "one for another wheel does not": (TWO, ONE, f"{GONE}; policy.stale warning k-1.whl/k/_e.pyd", accept("file.removed", subject="k-1.whl/k/_e.pyd")),
    "nor one for a file of any wheel": (TWO, ONE, f"{GONE}; policy.stale warning *", accept("file.removed", file="_e.so")),
    "each wheel must meet a requirement": (
        None,
        release(**{f"k-2-{cp(12)}.whl": WHOLE, f"k-2-{cp(13)}.whl": [extension()]}),
        "policy.required breaking q",
        require(exports=["q"]),
    ),
    "conda packages pair by Python and subdir": (
        release(**{f"{d}/k-1-py312h1234567_0.conda": lib("f", machine=m) for d, m in (("linux-64", "x86_64"), ("linux-aarch64", "arm64"))}),
        release(**{"linux-aarch64/k-2-py312h89abcde_3.conda": lib("f", machine="arm64")}),
        "package.removed breaking k-py312-linux-64",
    ),
    "a conda flavour went": (
        release(**{"k-1-cpu_h1234567_0.conda": lib("f"), "k-1-cuda126_h1234567_0.conda": lib("f", "g")}),
        release(**{"k-2-cpu_h7654321_0.conda": lib("f")}),
        "package.removed breaking k-cuda126",
    ),
    "Debian packages of one machine are used together": (
        release(**{"libk1_1-1_amd64.deb": lib("f"), "k_1-1_amd64.deb": TOOL}),
        release(**{"libk1_2-1_amd64.deb": lib(), "k_2-1_amd64.deb": TOOL}),
        "consumer.broken breaking f; export.removed breaking f",
    ),
    "their links stay, though each path starts with another version": (
        release(**{"libk1_1-1_amd64.deb": lib("f", links=("lib/libk.so",))}),
        release(**{"libk1_2-1_amd64.deb": lib("f", links=("lib/libk.so",))}),
        "",
    ),
    "one of them went": (
        release(**{"libk1_1-1_amd64.deb": lib("f"), "libq1_1-1_amd64.deb": lib("q", name="libq.so.1")}),
        release(**{"libk1_2-1_amd64.deb": lib("f")}),
        "package.removed breaking libq1-amd64",
    ),
    "RPMs pair by distribution": (
        release(**{f"k-1-1.{d}.x86_64.rpm": lib("f", d) for d in ("el8", "el9")}),
        release(**{f"k-2-1.{d}.x86_64.rpm": lib("f", d) for d in ("el9", "el10")}),
        "package.removed breaking k-el8.x86_64; package.added info k-el10.x86_64",
    ),
}  # fmt: skip


@rows(VERDICTS)
def test_verdicts(row):
    verify(row, "package.", "consumer.", "file.", "policy.", "export.removed")


def test_a_wheel_inside_a_package_is_only_its_data():
    def holder(version):
        inner = wheels(version, cp(10 + version))
        return inner | {"packages": [Package("", "conda"), *inner["packages"]]}

    assert comparison(holder(1), holder(2)).packages == ()


TAGS = [cp(minor, machine) for minor in (11, 12) for machine in ("win32", "win_amd64")]


def folder(version, tags=TAGS, **fields):
    return {name: data for tag in tags for name, data in wheel(version, tag, **fields).items()}


@pytest.fixture
def sets(write):
    """`g` leaves both wheels for 3.12, and one for 3.11 is gone."""
    tags = [cp(minor, "win_amd64") for minor in (10, 11, 12)] + ["cp312-cp312t-win_amd64"]
    old = write("old", folder("1.0", tags, exports=("f", "g")))
    return old, write("new", folder("1.1", tags[1:2], exports=("f", "g")) | folder("1.1", tags[2:]))


def test_a_change_in_several_wheels_is_said_once_and_names_them(run, sets):
    text = " ".join(run("diff", *sets).out.split())
    assert text.startswith("k 1.0 -> 1.1, 3 wheels FAILED: 2 breaking")
    assert "cp310 on Windows x86-64: missing" in text
    assert "1 export removed, in 2 wheels (cp312/cp312t on Windows x86-64)" in text
    assert "Exports 2 in the new packages together: 1 removed" in text
    assert run("diff", *sets, "--all").out.count(" g\n") == 1


def test_what_check_finds_in_a_new_wheel_does_not_count_as_added(run, write):
    leaky = records.so("PyInit__e", *(f"_ZN4llvm3f{n:02}Ev" for n in range(99)), path="k/_e.so")
    new = release(**{f"k-2-{cp(12)}.whl": [extension()], f"k-2-{cp(13)}.whl": [leaky]})
    paths = write("a.json", records.saved(wheels(1, cp(12)))), write("b.json", records.saved(new))
    text = run("diff", *paths, "--all").out
    assert "export.leaked" in text
    assert "Exports   1: no name was added or removed" in text


@pytest.mark.parametrize("view", ["junit", "sarif"])
def test_a_wheel_that_went_is_named_once(run, sets, view):
    gone = f"k-1.0-{cp(10, 'win_amd64')}.whl"
    assert run("diff", *sets, "--format", view).out.count(gone) == 1


def test_wheels_with_different_floors_give_a_range():
    def needing(glibc):
        return [extension(needed=(LIBC,), imports=(glibc_import(glibc),))]

    files = {f"k-1-{cp(12, f'manylinux_2_{n}_x86_64')}.whl": needing(f"2.{n}") for n in (17, 28)}
    report = analyse(built(release(**files)), built(release(**files)))
    assert "glibc 2.17 to 2.28, as before" in " ".join(loading(report, Room()))


def test_json_has_a_row_for_each_wheel(diff, sets):
    result = diff(*sets)
    outcomes = {(row["new"] or row["old"][0]): row["outcome"] for row in result.json["packages"]}
    assert outcomes == {
        "k-1.0-cp310-cp310-win_amd64.whl": "failed",
        "k-1.1-cp311-cp311-win_amd64.whl": "passed",
        "k-1.1-cp312-cp312-win_amd64.whl": "failed",
        "k-1.1-cp312-cp312t-win_amd64.whl": "failed",
    }
    assert [change["package"] for change in result.changes("export.removed")] == list(outcomes)[2:]


@pytest.mark.parametrize("view", ["text", "markdown", "html"])
def test_every_report_has_the_wheel_in_which_nothing_is_wrong(run, sets, view):
    text = run("diff", *sets, "--format", view).out.replace("`", "")
    assert "cp311 on Windows x86-64" in text


def test_only_narrows_both_sides_and_calls_no_entry_stale(diff, sets, write):
    write("offscope.toml", '[[accept]]\nrule = "export.removed"\nsubject = "g"\nreason = "Fine."')
    write(f"new/k-1.1-{cp(13, 'win32')}.whl", b"damaged, and not opened")
    result = diff(*sets, "--only", "*cp311*", "--fail-on", "warning")
    assert (result.status, len(result.json["packages"])) == (0, 1)


def test_only_for_a_new_platform_adds_it_and_for_none_is_an_error(diff, sets, write):
    write("new", wheel("1.1", cp(13, "win_amd64")))
    assert diff(*sets, "--only", "*cp313*").rules == {"package.added"}
    result = diff(*sets, "--only", "*cp399*")
    assert result.status == 2
    assert "no package in it matches --only *cp399*" in result.err


def test_a_lone_wheel_meets_only_its_counterpart(diff, sets):
    old, new = sets
    before, after = old / f"k-1.0-{WINDOWS}.whl", new / f"k-1.1-{WINDOWS}.whl"
    alone = diff(before, after).findings()
    assert diff(old, after).findings() == diff(before, new).findings() == alone
    assert diff(old / "k-1.0-cp310-cp310-win_amd64.whl", new).rules == {"package.removed"}
    assert diff(new, old / "k-1.0-cp310-cp310-win_amd64.whl").rules == {"package.added"}


def test_a_damaged_wheel_is_a_gap_in_its_row_and_is_not_called_gone(diff, sets, write):
    write("new/k-1.1-cp311-cp311-win_amd64.whl", b"PK\x03\x04")
    result = diff(*sets)
    assert (result.status, len(result.changes("package.removed"))) == (2, 1)
    assert [row["outcome"] for row in result.json["packages"]].count("incomplete") == 1


def test_a_snapshot_stores_once_what_the_wheels_share(run, diff, write):
    names = [f"shared_{number}" for number in range(50)]
    old = folder("1.0", TAGS[1::2], exports=names, **{"k/a.py": b"a"})
    # This one lacks a file, and has the same table under another name.
    old |= wheel("1.0", cp(13, "win_amd64"), **{"k/other.dll": builders.dll(*names)})
    write("old", old), write("new", folder("1.1", TAGS[1::2], exports=names[1:]))
    assert run("snapshot", "old", "-o", "k.json").status == 0
    text = Path("k.json").read_text()
    assert json.loads(text)["schema"] == "offscope.inspect-set/1"
    assert (text.count("shared_7"), text.count("a.py")) == (1, 2)
    assert diff("k.json", "new").findings() == diff("old", "new").findings()
    assert diff("k.json", "old").findings() == []

    write("k.json", text.replace('"like": "k-1.0', '"like": "k-0.9'))
    result = diff("k.json", "new")
    assert result.status == 2
    assert "the snapshot is damaged: it refers to" in result.err


def test_history_counts_an_export_once_and_names_the_wheel_that_went(run, sets):
    releases = run("history", *sets, "--json").json["releases"]
    assert [(own["exports"], len(own["packages"])) for own in releases] == [(2, 4), (2, 3)]
    assert "dropped the wheel for cp310 on Windows x86-64" in run("history", *sets).out


def test_runs_answers_once_for_wheels_that_agree(run, write):
    files = {f"k-1-{cp(minor)}.whl": [records.gpu(target)] for minor, target in ((11, "sm_80"), (12, "sm_80"), (13, "sm_90"))}  # fmt: skip
    result = run("runs", write("k.json", records.saved(release(**files))), "--gpu", "A100")
    assert result.status == 1
    assert "libk.so, in 2 wheels (cp311/cp312 on Linux x86-64): runs" in result.out
    assert "libk.so, in cp313 on Linux x86-64: fails" in result.out


def test_an_export_that_lacks_types_for_two_reasons_counts_once():
    stripped = lib("f", "g")
    linked_to_debug_file = lib("f", "g", "h", sections=(Section(".gnu_debuglink", 16),))
    both = release(**{f"k-1-{cp(11)}.whl": stripped, f"k-1-{cp(12)}.whl": linked_to_debug_file})
    tally = analyse(built(both), built(both)).types
    assert (tally.compared, tally.lacking) == (0, {"stripped": 2, "separate": 1})
