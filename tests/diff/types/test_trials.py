"""A program is run on a library that was changed at random. `scripts/type_trials.py` runs many more."""

import pytest

from tests.trials import types


@pytest.mark.skipif(bool(types.MISSING), reason=types.MISSING or "")
@pytest.mark.parametrize("seed", range(20))
def test_the_verdict_is_what_the_run_shows(seed, tmp_path):
    ran, said, edits = types.trial(seed, tmp_path)
    assert said == (None if ran else "breaking"), edits
