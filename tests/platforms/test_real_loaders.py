"""The model gives the real loader's answer. `scripts/loader_trials.py` runs many more seeds."""

import pytest

from tests.support.spread import spread
from tests.trials import elf, windows
from tests.trials.packages import trial


def check(platform, seed, tmp_path):
    if platform.MISSING:
        pytest.skip(platform.MISSING)
    ran, said, changes = trial(platform, seed, tmp_path)
    # A plug-in's import that was never there may come from a host, so the model can only warn.
    unsure = said == "warning" and "import_what_is_not_there" in changes
    assert (said is None) == ran, changes
    assert ran or said == "breaking" or unsure, changes


@pytest.mark.parametrize("seed", spread(range(40), one_in=8))
def test_glibc(seed, tmp_path):
    check(elf, seed, tmp_path)


@pytest.mark.wine
@pytest.mark.parametrize("seed", range(12))
def test_wine(seed, tmp_path):
    check(windows, seed, tmp_path)
