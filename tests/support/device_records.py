"""Device code and device links that several tables of verdicts share."""

from tests.support.records import gpu, image, link, so
from tests.support.verdicts import cut

KERNEL_GAP = {"gaps": cut("kernels")}
REPACKED = "image.repackaged info"
MISCELLANEOUS = "SYCL/misc properties"
OPTIMISED = {MISCELLANEOUS: {"optLevel": 2}}


def sm90(*kernels, **fields):
    return gpu(image("sm_90", *kernels, **fields))


def intel(*devices, kernels="k", **fields):
    return image("spir64_gen", *kernels, devices=devices, **fields)


def both_kernels(target, **fields):
    return image(target, "k", "j", **fields)


def ptx_80(version):
    return image("compute_80", facts={"PTX version": version})


def spirv(*kernels, **fields):
    return gpu(image("spir64", *kernels, **fields))


def inferred_split(split):
    return so(option_sets=(link(evidence="inferred", options={"split": split}),))
