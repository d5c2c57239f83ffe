"""Targets that came or went, and the GPUs that this hurts."""

from offscope.model import Section
from tests.support.device_records import intel
from tests.support.records import gpu, image, so
from tests.support.verdicts import briefly, cut, rows, verify

SYMBOL_SECTION = Section(".tgtsym", 49)

SEVERITIES = {
    "dropped": (gpu("sm_75", "sm_90"), gpu("sm_90"), "target.removed breaking"),
    "added": (gpu("sm_90"), gpu("sm_75", "sm_90"), "target.added info"),
    "an older cubin serves": (gpu("sm_80", "sm_86"), gpu("sm_80"), "target.removed warning"),
    "a newer cubin does not": (gpu("sm_80", "sm_86"), gpu("sm_86"), "target.removed breaking"),
    "another generation does not": (gpu("sm_75", "sm_80"), gpu("sm_75"), "target.removed breaking"),
    "nor does one for Tegra": (
        gpu("sm_80", "sm_87", machine="aarch64"),
        gpu("sm_80", machine="aarch64"),
        "target.removed breaking",
    ),
    "PTX serves": (gpu("sm_90", "compute_80"), gpu("compute_80"), "target.removed warning"),
    "PTX for one GPU does not": (
        gpu("sm_100", "compute_90a"),
        gpu("compute_90a"),
        "target.removed breaking",
    ),
    "PTX that lacks a kernel does not": (
        gpu(image("sm_90", "k", "j"), "compute_80", image("sm_70", "k", "j")),
        gpu("compute_80", image("sm_70", "k", "j")),
        "target.removed breaking",
    ),
    "input to link-time optimisation": (
        gpu("lto_90", "sm_75"),
        gpu("sm_75"),
        "target.removed warning",
    ),
    "the last PTX": (
        gpu("sm_90", "compute_90"),
        gpu("sm_90"),
        "target.removed breaking; target.fallback-lost warning",
    ),
    "SPIR-V is no fallback for PTX": (
        gpu("sm_90", "compute_90", "spir64"),
        gpu("sm_90", "spir64"),
        "target.removed breaking; target.fallback-lost warning",
    ),
    "AMD, dropped": (gpu("gfx906", "gfx90a"), gpu("gfx90a"), "target.removed breaking"),
    "AMD, generic code serves": (
        gpu("gfx1100", "gfx11-generic"),
        gpu("gfx11-generic"),
        "target.removed warning; driver.raised warning",
    ),
    "AMD, one setting is not both": (
        gpu("gfx90a"),
        gpu("gfx90a:xnack+"),
        "target.removed breaking; target.added info",
    ),
    "Intel, a device went": (
        gpu(intel("pvc", "dg2")),
        gpu(intel("pvc")),
        "target.removed breaking",
    ),
    "Intel, SPIR-V serves": (
        gpu(intel("pvc", "dg2"), "spir64"),
        gpu(intel("pvc"), "spir64"),
        "target.removed warning",
    ),
    "Intel, IR in the archive serves": (
        gpu(intel("pvc", "dg2", facts={"generic IR": True})),
        gpu(intel("pvc", facts={"generic IR": True})),
        "target.removed warning",
    ),
    "Intel, a device came": (gpu(intel("pvc")), gpu(intel("pvc", "dg2")), "target.added info"),
    "all device code went": (gpu("sm_90"), so(), "target.removed breaking"),
    "no sycl-target": (None, gpu(image("", facts={"sycl-target": ""})), "target.empty warning"),
    "no sycl-target, as before": (
        gpu(image("", facts={"sycl-target": ""})),
        gpu(image("", facts={"sycl-target": ""}), size=1),
        "",
    ),
    "no x86 machine has a Tegra": (gpu("sm_80", "sm_87"), gpu("sm_80"), "target.removed info"),
    "nor a GB10": (gpu("sm_120"), gpu("sm_120a"), "target.removed info; target.added info"),
    "an ARM machine may": (
        gpu("sm_120", machine="aarch64"),
        gpu("sm_120a", machine="aarch64"),
        "target.removed breaking; target.added info",
    ),
    "newer PTX strands nobody": (
        gpu("sm_80", "sm_90", "compute_80"),
        gpu("sm_80", "sm_90", "compute_90"),
        "target.removed info; target.added info",
    ),
    "older PTX is older code": (
        gpu("sm_90", "compute_80", "compute_90"),
        gpu("sm_90", "compute_80"),
        "target.removed warning",
    ),
    "the loss of a's instructions": (
        gpu("sm_90", "sm_90a"),
        gpu("sm_90"),
        "target.removed warning",
    ),
    "a GPU's own kernels went with it": (
        gpu("sm_80", image("sm_86", "j")),
        gpu("sm_80"),
        "target.removed warning; kernel.removed warning",
    ),
    "a GPU lost all, under other names": (
        gpu("sm_90", image("sm_75", "j")),
        gpu("sm_90"),
        "target.removed breaking; kernel.removed warning",
    ),
    "AMD, both settings become one": (
        gpu("gfx90a:xnack+", "gfx90a:xnack-"),
        gpu("gfx90a"),
        "target.removed info; target.added info",
    ),
    "AMD, the other setting": (
        gpu("gfx90a"),
        gpu("gfx90a:xnack-"),
        "target.removed breaking; target.added info",
    ),
    "AMD, SPIR-V serves": (
        gpu("gfx1100", "amdgcnspirv"),
        gpu("amdgcnspirv"),
        "target.removed warning; driver.raised warning",
    ),
    "a target that the tables lack": (
        gpu("gfx1399", "gfx90a"),
        gpu("gfx90a"),
        "target.removed warning",
    ),
    "nor NVIDIA's": (gpu("sm_130", "sm_90"), gpu("sm_90"), "target.removed warning"),
    "nor Intel's": (gpu(intel("pvc", "64.99.1.0")), gpu(intel("pvc")), "target.removed warning"),
    "with no code at all it is certain": (gpu("gfx1399"), so(), "target.removed breaking"),
    "Intel, another spelling": (
        gpu(intel("64.12.55.8")),
        gpu(intel("64.dg2")),
        "target.removed info; target.added info",
    ),
    "Intel, a compatible GPU's code": (
        gpu(intel("acm-g10", "acm-g11")),
        gpu(intel("acm-g10")),
        "target.removed warning",
    ),
    "but only one way": (
        gpu(intel("acm-g10", "acm-g11")),
        gpu(intel("acm-g11")),
        "target.removed breaking",
    ),
    "SYCL is not known to try SPIR-V": (
        gpu(intel("pvc", "dg2", model="sycl"), "spir64"),
        gpu(intel("pvc", model="sycl"), "spir64"),
        "target.removed breaking",
    ),
    "so the effect of its loss is not known": (
        gpu(intel("pvc", model="sycl"), "spir64"),
        gpu(intel("pvc", model="sycl")),
        "target.removed warning; target.fallback-lost warning",
    ),
    "code for a CPU went": (gpu("spir64_x86_64", "sm_90"), gpu("sm_90"), "target.removed breaking"),
    "SPIR-V serves a CPU": (
        gpu("spir64_x86_64", "spir64"),
        gpu("spir64"),
        "target.removed warning",
    ),
    "linked by the host linker": (None, so(sections=(SYMBOL_SECTION,)), "target.empty warning"),
    "linked by it as before": (
        so(sections=(SYMBOL_SECTION,)),
        so(sections=(SYMBOL_SECTION,), size=1),
        "",
    ),
    "an object may have only symbols": (None, so(sections=(SYMBOL_SECTION,), type="object"), ""),
    "a gap may hide the PTX": (gpu("sm_90", "compute_90"), gpu("sm_90", gaps=cut("images")), "gap"),
    "with all code gone, the fallback is no news": (
        gpu("compute_90"),
        so(),
        "target.removed breaking",
    ),
    "an image of no target went": (gpu("sm_90", "unknown"), gpu("sm_90"), ""),
    "one came": (gpu("sm_90"), gpu("sm_90", "unknown"), ""),
    "LTO-IR was all that it had": (gpu("lto_90"), so(), "target.removed breaking"),
    "a gap in the new images": (gpu("sm_75", "sm_90"), gpu("sm_90", gaps=cut("images")), "gap"),
    "a gap in the old images": (gpu("sm_90", gaps=cut("images")), gpu("sm_75", "sm_90"), "gap"),
}


@rows(SEVERITIES)
def test_severities(row):
    verify(row, words=briefly)
