"""What a Linux wheel may ask of the system. The figures are auditwheel's."""

from offscope.names.versions import Version
from offscope.platforms import knowledge

# Besides the C library (auditwheel 6.8.2, policy/musllinux-policy.json).
MUSLLINUX_LIBRARIES = ("libz.so.1",)


def first_to_allow(library: str) -> Version | None:
    """The glibc of the first tag under which a wheel may leave this library out."""
    glibc = knowledge.table("manylinux")["libraries"].get(library)
    return Version(glibc) if glibc else None


def ceilings(glibc: Version, machine: str) -> dict[str, Version]:
    """By family, such as GLIBCXX. A tag between two policies is held to the later one."""
    for policy, highest in knowledge.table("manylinux")["ceilings"].get(machine, {}).items():
        if Version(policy) >= glibc:
            parts = (name.partition("_") for name in highest.split())
            return {family: Version(number) for family, _, number in parts}
    return {}
