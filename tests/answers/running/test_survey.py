"""The verdicts of `offscope runs` on builds made of records."""

import pytest

from offscope.answers.answers import answers_of, gpu_libraries
from offscope.answers.running.survey import for_every_gpu, for_these_gpus
from offscope.model import File, Kpack
from offscope.platforms.gpus.gpu_names import machines_for
from tests.support.records import (
    function,
    gpu,
    image,
    kernel,
    other,
    so,
)
from tests.support.verdicts import built, cut

ROCBLAS = gpu("gfx906", "gfx90a", path="librocblas.so")
OWN_CODE = image("gfx90a", owner="blas#0")
FOREIGN_CODE = image("gfx906", owner="fft#0")
CUDA_13 = {"producer": "ptxas 13.0"}
NAMES_ITS_GPU = {"SYCL/device requirements": {"compile_target": "intel_gpu_pvc"}}


def calling(target="sm_90", model="cuda", **fields):
    return gpu(image(target, unit=0, model=model, undefined=("f",)), **fields)


def twice(binding, **fields):
    """Hopper has code for `k` in the first of its two fatbins."""
    images = image("sm_90", unit=0), image("sm_80", unit=1)
    return so(function("k", binding=binding), images=images, **fields)


def linked(*parts):
    return gpu(image("sm_80", unit=0), *parts)


def ptx(version, target="compute_80", *kernels, **fields):
    return image(target, *kernels, facts={"PTX version": version}, **fields)


def part(name, calls="", target="compute_80", version="8.0"):
    """It has the kernel `k`, or else defines the function of this name."""
    fields = {"defined": (name,), "undefined": tuple(calls), "unit": ord(name), "relocatable": True}
    return ptx(version, target, name if name == "k" else "", **fields)


def split(*images):
    return so(path="librocblas.so", images=images, kpack=Kpack("blas", (), ("rocblas/gfx.kpack",)))


def kpack(*images):
    return File(path="rocblas/gfx.kpack", format="kpack", images=images)


def side(name):
    return other(f"rocblas/library/{name}")


RUNS = {
    "one kernel is native, and another is left to the JIT": (
        gpu(image("sm_90", unit=0), ptx("8.0", "compute_80", "j", unit=1)),
        "H100",
        "jit",
    ),
    "a GPU by its target": (gpu("sm_90"), "sm_89", "fails"),
    "the last driver of a GPU": (gpu("sm_60"), "P100 580", "native"),
    "compiles its own PTX": (gpu(ptx("9.0", "compute_60")), "P100", "jit"),
    "but none that is later": (gpu(ptx("9.1", "compute_60")), "P100", "fails"),
    "PTX between two releases": (gpu(ptx("8.6")), "H100 565", "unknown"),
    "PTX beyond the table": (gpu(ptx("9.9")), "H100 700", "unknown"),
    "a runtime on Windows": (gpu("sm_90", needed=("cudart64_13.dll",)), "H100 570", "fails"),
    "the toolkit stands in for the runtime": (gpu(image("sm_90", **CUDA_13)), "H100 570", "fails"),
    "not for a cubin that the host loads": (
        gpu(image("sm_90", container="data", **CUDA_13)),
        "H100 570",
        "native",
    ),
    "Tile IR": (gpu("kind128_90"), "H100", "unknown"),
    "for a later GPU": (gpu("kind128_100"), "H100", "fails"),
    "a concat entry for another GPU": (gpu(image("sm_80", wrapping="concat")), "H100", "fails"),
    "one kernel may run": (
        gpu(image("sm_80", "k", "j", unit=0), image("sm_90", "i", unit=1, wrapping="concat")),
        "H100 590",
        "unknown",
    ),
    "a gap takes nothing from what was read": (gpu("sm_90", gaps=cut("images")), "H100", "native"),
    "a function that was never linked": (calling(), "H100", "fails"),
    "an object is yet to be": (calling(type="object"), "H100", "native"),
    "each fatbin has its own stub": (twice("global"), "H100", "partly"),
    "and so has each member of an archive": (
        twice("weak", type="static library"),
        "H100",
        "partly",
    ),
    "parts that call each other": (
        linked(part("k", "f"), part("f", "g"), part("g", "f")),
        "H100",
        "jit",
    ),
    "the last of them has no code": (
        linked(part("k", "f"), part("f", "g"), part("g", target="sm_80")),
        "H100",
        "fails",
    ),
    "the first is too new": (linked(part("k", "f", version="9.1"), part("f")), "H100 580", "fails"),
    "a split library": ([split(), kpack(OWN_CODE, FOREIGN_CODE)], "MI210", "native"),
    "has only its own code": ([split(), kpack(OWN_CODE, FOREIGN_CODE)], "MI50", "fails"),
    "beside a bundle that stayed": (
        [split(image("gfx90a", "j", unit=0)), kpack(OWN_CODE)],
        "MI210",
        "native",
    ),
    "one code object of each bundle": (
        [
            split(),
            kpack(
                image("gfx1100", owner="blas#0"), image("gfx11-generic", "k", "j", owner="blas#0")
            ),
        ],
        "gfx1100",
        "partly",
    ),
    "a copy answers once": (
        [gpu("sm_90"), gpu("sm_90", path="libk.so.1", copy_of="libk.so"), other("a")],
        "H100",
        "native",
    ),
    "other files do not make up for the index": (
        [ROCBLAS, side("TensileLibrary_gfx90a.dat"), side("gfx906.co")],
        "MI50",
        "fails",
    ),
    "side files are no matter without code": ([ROCBLAS, side("gfx90a.co")], "MI300X", "fails"),
    "another library's": ([ROCBLAS, other("rocfft/gfx90a.co")], "MI50", "native"),
    "a text in its folder": ([ROCBLAS, side("README")], "MI50", "native"),
    "an Intel GPU that the tables lack": (
        gpu(image("spir64_gen", devices=("64.99.1.0",))),
        "B580",
        "unknown",
    ),
    "a zebin without SPIR-V": (
        gpu(image("spir64_gen", devices=("pvc",), format="zebin")),
        "B580",
        "fails",
    ),
    "SYCL's SPIR-V": (gpu(image("spir64", model="sycl")), "B580", "jit"),
    "beside code that names its GPU": (
        gpu(
            "spir64", image("spir64_gen", devices=("pvc",), model="sycl", properties=NAMES_ITS_GPU)
        ),
        "B580",
        "jit",
    ),
    "a sub-group size that it has": (
        gpu(image("spir64", kernel(requires=("sub-group size 16",)))),
        "B580",
        "jit",
    ),
}


def libraries(build):
    return gpu_libraries(answers_of(build))


@pytest.mark.parametrize(("build", "machine", "verdict"), RUNS.values(), ids=RUNS)
def test_runs(build, machine, verdict):
    name, _, driver = machine.partition(" ")
    answers = for_these_gpus(libraries(built(build)), machines_for([name], driver or None))
    assert [answer.verdict for answer in answers] == [verdict]


def test_a_cubin_needs_no_jit():
    machine = machines_for(["H100"], None)["H100"]._replace(jit=False)
    [answer] = for_these_gpus(libraries(built(gpu("sm_90"))), {"H100": machine})
    assert answer.verdict == "native"


def test_no_rocm_is_known_to_be_the_first_for_the_newest_bundles():
    build = built(gpu(image("gfx90a", wrapping="CCOB 3")))
    [answer] = for_these_gpus(libraries(build), machines_for(["MI210"], None))
    assert (answer.verdict, answer.lowest_driver) == ("native", "")


def test_the_table_has_the_gpus_that_a_library_could_be_for():
    [library] = libraries(built([gpu("sm_90"), other("README")]))
    targets = {answer.launch.machine.gpu.target for answer in for_every_gpu(library)}
    assert targets & {"sm_75", "sm_87", "sm_88", "sm_90", "gfx90a"} == {"sm_75", "sm_90"}
