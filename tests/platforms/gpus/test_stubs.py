"""Which kernels without a body count as stubs."""

import pytest

from offscope.model import Kernel
from offscope.platforms.gpus.stubs import stubs_in
from tests.support.records import image


@pytest.mark.parametrize(
    ("name", "stub", "elsewhere", "counts"),
    [
        ("k", "empty", "empty", True),
        ("EmptyKernel", "empty", None, False),
        ("k", "print", "print", False),
        ("k", "print", None, True),
    ],
)
def test_a_stub_may_be_meant(name, stub, elsewhere, counts):
    images = image("sm_75", Kernel(name, stub=stub)), image("sm_90", Kernel(name, stub=elsewhere))
    assert (name in stubs_in(images)["sm_75"]) == counts
