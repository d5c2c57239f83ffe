"""The small inputs of `cases/cases.toml`, each with the status and the names that it must give."""

import shlex
import sys
import tarfile
import tomllib
from pathlib import Path

import pytest

CASES = Path(__file__).parent / "cases"
RUNS = [run for runs in tomllib.loads((CASES / "cases.toml").read_text()).values() for run in runs]


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    if sys.platform == "win32":
        pytest.skip("some of the packed cases hold symbolic links")
    folder = tmp_path_factory.mktemp("cases")
    with tarfile.open(CASES / "small.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # new in Python 3.11.4
        archive.extractall(folder)
    return folder


@pytest.mark.parametrize("case", RUNS, ids=lambda case: f"{case['case']}: {case['args']}")
def test_case(run, request, monkeypatch, case):
    top = CASES if (CASES / case["case"]).is_dir() else request.getfixturevalue("unpacked")
    monkeypatch.chdir(top / case["case"])
    result = run(*shlex.split(case["args"]), "--all")
    said = " ".join((result.out + result.err).lower().split())
    assert result.status in case["exit"]
    assert [name for name in case.get("names", []) if name.lower() not in said] == []
