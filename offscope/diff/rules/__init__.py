"""The rules, one module per subject. Nothing outside this package names a rule."""

from offscope.diff.rule import Rule
from offscope.diff.rules import (
    compilers,
    export_health,
    export_removals,
    exports,
    files,
    identity,
    images,
    kernel_code,
    kernel_needs,
    kernels,
    loading,
    policy,
    postlink,
    requirements,
    size,
    target_removals,
    targets,
    types,
)

# Findings of equal severity are reported in this order.
_SUBJECTS = (
    loading,
    target_removals,
    targets,
    files,
    identity,
    requirements,
    export_removals,
    types,
    exports,
    export_health,
    kernels,
    kernel_needs,
    kernel_code,
    images,
    postlink,
    size,
    compilers,
    policy,
)

RULES = {
    found.id: found
    for module in _SUBJECTS
    for found in vars(module).values()
    if isinstance(found, Rule)
}
