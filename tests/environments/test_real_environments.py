"""The environments that `tests/corpus/environments.py` builds, with what glibc's loader said in each."""

import os
import tomllib
from pathlib import Path

import pytest

from tests.support.installing import said

BUILT = Path(
    os.environ.get("OFFSCOPE_ENVIRONMENTS") or Path.home() / ".cache/offscope-environments"
)
MANIFEST = tomllib.loads((Path(__file__).parents[1] / "corpus/environments.toml").read_text())


@pytest.mark.corpus
@pytest.mark.parametrize("name", MANIFEST["variant"])
def test_a_broken_one_fails_once_and_a_working_one_has_no_warning(run, name):
    if not (BUILT / name).exists():
        pytest.skip("tests/corpus/environments.py has not been run")
    truth, result = MANIFEST["variant"][name], run("check", BUILT / name, "--fail-on", "warning")
    assert result.status == ("error" in truth)
    if "error" in truth:
        assert result.out.partition("\n")[0].endswith("FAILED: 1 breaking")
        assert [word for word in truth["names"] if word not in said(result)] == []
