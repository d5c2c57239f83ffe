"""Each folder of `tests/fixtures` holds what one release wrote, which every later one must read.

`test_baselines.py` has the first release's.
"""

import json
import tarfile
from pathlib import Path

import pytest
from msgspec.structs import replace

import offscope
from offscope import snapshot
from offscope.model import Gap
from tests.snapshot.test_baselines import in_any_order
from tests.support.builders import SAMPLES

TESTS = Path(__file__).parents[1]
V2, V3 = TESTS / "fixtures/v2", TESTS / "fixtures/v3"
SNAPSHOTS = sorted((*V2.glob("*.snapshot.json"), *V3.glob("*.snapshot.json")))
DEMO = Path(offscope.__file__).parent / "demo"


def unpacked(archive, case, folder):
    with tarfile.open(TESTS / "cases" / archive) as cases:
        members = [member for member in cases if member.name.startswith(f"{case}/")]
        cases.extractall(folder, members, filter="data")
    return folder / case


def schema_of(build):
    return json.loads(snapshot.dump(build))["schema"]


@pytest.mark.parametrize("path", SNAPSHOTS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_every_field_that_was_written_comes_back(path):
    build = offscope.load(path)
    assert [gap for file in build.files for gap in file.gaps] == []
    written, again = json.loads(path.read_text()), json.loads(snapshot.dump(build))
    if written["schema"] != again["schema"]:
        # The second release did not yet store once what the wheels of a set share.
        assert again["schema"] == "offscope.inspect-set/1"
        assert snapshot.parse(build.path, snapshot.dump(build)) == build
    else:
        assert in_any_order(again) == in_any_order(written)


def test_the_second_release_and_its_policy(diff):
    result = diff(V2 / "demo.snapshot.json", DEMO / "tinycl-2.0", "--policy", V2 / "offscope.toml")
    assert result.subjects("target.removed") == ["sm_75"]
    assert (result.status, result.findings("policy.required")) == (1, [])


@pytest.mark.parametrize("baseline", [V2 / "wheels.snapshot.json", V3 / "set.snapshot.json"])
def test_a_set_and_the_third_policy(diff, tmp_path, baseline):
    case = unpacked("sets.tar.xz", "wheels-one-missing", tmp_path)
    assert diff(baseline, case / "old").rules == set()
    assert diff(baseline, case / "new").status == 1
    result = diff(baseline, case / "new", "--policy", V3 / "offscope.toml")
    assert (result.status, result.json["summary"]["accepted"]) == (0, 1)


def test_types_are_compared(diff):
    assert "type.changed" in diff(V3 / "types.snapshot.json", DEMO / "tinycl-2.0").rules


def test_an_environment_is_still_one(run):
    result = run("check", V3 / "environment.snapshot.json")
    assert (result.status, "install.damaged" in result.out) == (1, True)


def test_what_an_older_offscope_would_misread_has_a_schema_that_it_refuses():
    library = offscope.load(SAMPLES / "macos/f.dylib")
    gap = Gap("types", "malformed", "its debug information is damaged")
    with_gap = replace(library, files=(replace(library.files[0], gaps=(gap,)),))
    environment = offscope.load(V3 / "environment.snapshot.json")
    rpm = offscope.load(SAMPLES / "rpm/k-1-1.el9.x86_64.rpm")
    assert schema_of(library) == "offscope.inspect/1"
    assert {schema_of(build) for build in (with_gap, environment, rpm)} == {"offscope.inspect/3"}


def test_inspect_still_lists_the_packages_of_an_installed_folder(run, tmp_path):
    case = unpacked("environments.tar.xz", "env-two-packages-one-file", tmp_path)
    printed = run("inspect", case / "new", "--json").out
    names = {package["name"] for package in json.loads(printed)["packages"]}
    assert names == {"frame", "vendor-comm-cu11", "vendor-comm-cu12"}
    assert snapshot.parse("saved", printed.encode()).packages == ()
