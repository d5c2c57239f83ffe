"""The limits of a launch, against what an H100 did with real launches."""

import json

import pytest

import offscope
from offscope.platforms.gpus.blocks import limits_of, threads_for
from tests.support.builders import SAMPLES

H100 = json.loads((SAMPLES / "launch/h100.json").read_text())


def test_the_largest_block_for_every_count_of_registers():
    launched = {int(count): size for count, size in H100["largest block by registers"].items()}
    assert list(launched) == list(range(24, 256))
    assert {count: threads_for(count, "sm_90") for count in launched} == launched


def test_an_old_tegra_has_half_the_registers_for_a_block():
    assert [threads_for(64, target) for target in ("sm_53", "sm_62", "sm_52")] == [512, 512, 1024]


def takes(limits, block, grid=2, cluster=None):
    x, y = block
    if x * y > limits.largest or limits.block not in (None, f"{x}x{y}x1"):
        return False
    if limits.cluster:
        size = int(limits.cluster.partition("x")[0])
        return grid % size == 0 and cluster in (None, size)
    if cluster:
        return cluster <= (limits.cluster_bound or 8)
    return not limits.needs_any_cluster


@pytest.mark.parametrize("name", H100["kernels"])
def test_the_launches_that_a_kernel_takes(name):
    (image,) = offscope.load(SAMPLES / "launch/limits.cubin").files[0].images
    limits = limits_of(next(kernel for kernel in image.kernels if kernel.name == name), image)
    real = H100["kernels"][name]
    assert {launch: not error for launch, error in real["errors"].items()} == {
        "block 32x2x1": takes(limits, (32, 2)),
        "block 16x16x1": takes(limits, (16, 16)),
        "grid of 1": takes(limits, (32, 2), grid=1),
        "cluster of 2": takes(limits, (32, 2), grid=4, cluster=2),
        "cluster of 4": takes(limits, (32, 2), grid=4, cluster=4),
    }
    # The search for the largest block tried only blocks of one dimension.
    assert limits.largest == (64 if name == "exact" else real["largest"])
