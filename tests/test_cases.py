"""The small inputs of `cases/cases.toml`, each with the status and the names that it must give."""

import shlex
import sys
import tarfile
import tomllib
from functools import cache
from glob import glob
from pathlib import Path

import pytest

CASES = Path(__file__).parent / "cases"
RUNS = [run for runs in tomllib.loads((CASES / "cases.toml").read_text()).values() for run in runs]


def case_of(member):
    return member.name.removeprefix("./").partition("/")[0]


@cache
def archive_by_case():
    found = {}
    for path in sorted(CASES.glob("*.tar.xz")):
        with tarfile.open(path) as archive:
            found |= dict.fromkeys(map(case_of, archive), path)
    return found


def unpack(name, folder):
    with tarfile.open(archive_by_case()[name]) as archive:
        members = [member for member in archive if case_of(member) == name]
        if sys.platform == "win32" and any(member.issym() for member in members):
            pytest.skip("this case holds symbolic links")
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # new in Python 3.11.4
        archive.extractall(folder, members)
    return folder


def arguments(line):
    """As a shell expands them: a glob that matches nothing stays as it is."""
    return [name for word in shlex.split(line) for name in sorted(glob(word)) or [word]]


@pytest.mark.parametrize("case", RUNS, ids=lambda case: f"{case['case']}: {case['args']}")
def test_case(run, tmp_path, monkeypatch, case):
    top = CASES if (CASES / case["case"]).is_dir() else unpack(case["case"], tmp_path)
    monkeypatch.chdir(top / case["case"])
    result = run(*arguments(case["args"]), "--all")
    said = " ".join((result.out + result.err).lower().split())
    assert result.status in case["exit"]
    assert [name for name in case.get("names", []) if name.lower() not in said] == []
    assert [claim for claim in case.get("untrue", []) if claim.lower() in said] == []
