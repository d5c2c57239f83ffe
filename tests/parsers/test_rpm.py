"""RPMs that rpmbuild made. `samples/rpm/build.sh` says what is in them."""

from pathlib import Path

import pytest

import offscope

RPMS = sorted((Path(__file__).parents[1] / "samples/rpm").glob("*.rpm"))


@pytest.mark.parametrize("version", [1, 2, 3], ids=["gzip", "zstd", "xz"])
def test_files_links_and_requirements(version):
    build = offscope.load(RPMS[version - 1])
    files = {file.path.removeprefix("usr/lib64/"): file for file in build.files}
    library = files[f"libk.so.1.{version}"]
    assert sorted(files) == ["k.txt", "k_driver.so", library.name]
    assert library.links == ("usr/lib64/libk.so.1",)
    assert files["k_driver.so"].exports == library.exports
    assert [gap for file in build.files for gap in file.gaps] == []
    [package] = build.packages
    assert (package.kind, package.name, package.version) == ("rpm", "k", f"{version}-1.el9")
    assert package.requires == ("k-data", "libc.so.6")


def test_a_lost_export_is_breaking(diff):
    result = diff(RPMS[0], RPMS[1])
    assert (result.status, set(result.subjects("export.removed"))) == (1, {"g"})


@pytest.mark.parametrize("sample", RPMS, ids=lambda path: path.name)
def test_wherever_it_is_cut_there_is_a_gap(write, sample):
    whole = sample.read_bytes()
    for size in (*range(5, len(whole), 397), len(whole) - 1):
        build = offscope.load(write("k.rpm", whole[:size]))
        assert any(file.gaps for file in build.files), size
