"""Device functions that a driver or a later link step supplies, so that an import is no fault."""

import re

_PLAIN = re.compile(
    r"llvm\.|pocl[._]|__(?:spirv|devicelib|esimd|builtin|itt|nv|cuda|ocml|ockl|oclc|kmpc|mux|clc|imf"
    r"|pocl|[am]san|tsan|assert|printf|translate_sampler|to_|read_pipe|write_pipe|enqueue_kernel)"
    r"|_(?:local|group|global|num_groups|work_dim)_?|omp_|cuda[A-Z]|__[A-Z]\w*san"
    r"|(?:v?printf|malloc|free|mem(?:cpy|move|set))$"
)
_MANGLED = re.compile(r"_Z(\d{1,3})(.*)")
_FAMILIES = re.compile(
    r"get_(?:global|local|group|num|work|sub|max|enqueued|image|fence|kernel|pipe|default)"
    r"|(?:convert|as|atomic|atom|native|half|fast|work_group|sub_group|intel|amd|arm|async_work_group"
    r"|bitfield|ndrange)_|v(?:load|store)|(?:read|write)_image|_cl_|dot_"
)
_OPENCL = frozenset(
    """abs abs_diff acos acosh acospi add_sat all any asin asinh asinpi atan atan2 atan2pi atanh
    atanpi barrier bit_reverse bitselect cbrt ceil clamp clz copysign cos cosh cospi cross
    ctz degrees distance dot erf erfc exp exp10 exp2 expm1 fabs fdim floor fma fmax fmin
    fmod fract frexp hadd hypot ilogb isequal isfinite isgreater isgreaterequal isinf isless
    islessequal islessgreater isnan isnormal isnotequal isordered isunordered ldexp length
    lgamma lgamma_r log log10 log1p log2 logb mad mad24 mad_hi mad_sat max maxmag mem_fence
    min minmag mix modf mul24 mul_hi nan nextafter normalize popcount pow pown powr prefetch
    printf radians read_mem_fence remainder remquo rhadd rint rootn rotate round rsqrt
    select shuffle shuffle2 sign signbit sin sincos sinh sinpi smoothstep sqrt step sub_sat
    tan tanh tanpi tgamma trunc upsample wait_group_events write_mem_fence""".split()
)


def is_builtin(name: str) -> bool:
    if mangled := _MANGLED.fullmatch(name):
        name = mangled[2][: int(mangled[1])]
        if name in _OPENCL or _FAMILIES.match(name):
            return True
    return bool(_PLAIN.match(name))
