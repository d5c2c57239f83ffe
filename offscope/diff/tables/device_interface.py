"""How two kernels differ for those who launch them: in their parameters and their launch limits."""

from enum import StrEnum

from offscope.diff.tables.device_code import Placed
from offscope.diff.tables.row import Aspect, Difference
from offscope.names.parameters import Parameters, differing_places
from offscope.platforms.gpus import blocks
from offscope.platforms.gpus.blocks import Limits, limits_of

_OF_BLOCKS = (blocks.BOUND, blocks.BLOCK)
_OF_CLUSTERS = (blocks.CLUSTER, blocks.CLUSTER_BOUND, blocks.ANY_CLUSTER)
_AS_INTEGERS = {"ptr": "i64", "ptr32": "i32"}


class Limit(StrEnum):
    """The `key` of a difference in launch limits."""

    BLOCK = "block"  # a size became required, or another one is
    BOUND = "bound"  # the largest block fell, because of a launch bound
    REGISTERS = "registers"  # the same, because of them
    HARMLESS_BOUND = "harmless bound"  # a new one, which refuses no block that was taken before
    CLUSTER = "cluster"
    ANY_CLUSTER = "any cluster"
    CLUSTER_BOUND = "cluster bound"
    HARMLESS_CLUSTER = "harmless cluster"


def signature(old: Placed, new: Placed) -> list[Difference]:
    was, now = old.kernel.parameters, new.kernel.parameters
    if was is None or now is None or was == now or not changed_places(old, new):
        return []
    return [Difference(Aspect.SIGNATURE, list(was), list(now))]


def changed_places(old: Placed, new: Placed) -> list[int]:
    return differing_places(_certain(old), _certain(new))


def _certain(place: Placed) -> Parameters:
    """PTX shows that a parameter is a pointer only by its use, which an optimiser may remove."""
    parameters = place.kernel.parameters or ()
    if place.image.format == "ptx":
        return tuple(_AS_INTEGERS.get(each, each) for each in parameters)
    return parameters


def with_launch(old: Placed, new: Placed, requirements: list[Difference]) -> list[Difference]:
    """The differences in requirements, where those that limit a launch are told by their effect."""
    was, now = limits_of(old.kernel, old.image), limits_of(new.kernel, new.image)
    if was == now and not requirements:
        return []
    of_blocks = _blocks(was, now)
    # A stub takes next to no registers, and did no work with a block of any size.
    if of_blocks and of_blocks.key == Limit.REGISTERS and old.kernel.stub:
        of_blocks = None
    found = requirements
    for subjects, effect in ((_OF_BLOCKS, of_blocks), (_OF_CLUSTERS, _clusters(was, now))):
        # A limit that only went is a requirement like any other.
        found = [each for each in found if each.key not in subjects or not (effect or each.new)]
        if effect:
            found.append(effect)
    return found


def _blocks(was: Limits, now: Limits) -> Difference | None:
    if now.block and now.block != was.block:
        return Difference(Aspect.LAUNCH, was.block, now.block, Limit.BLOCK)
    is_first_limit = now.bound and not was.largest
    if is_first_limit or (was.largest and now.largest and now.largest < was.largest):
        limit = Limit.REGISTERS if now.is_by_registers else Limit.BOUND
        return Difference(Aspect.LAUNCH, was.largest, now.largest, limit)
    if now.bound and now.bound != was.bound:
        return Difference(Aspect.LAUNCH, was.largest, now.largest, Limit.HARMLESS_BOUND)
    return None


def _clusters(was: Limits, now: Limits) -> Difference | None:
    if now.cluster and now.cluster != was.cluster:
        return Difference(Aspect.LAUNCH, was.cluster, now.cluster, Limit.CLUSTER)
    if now.needs_any_cluster and not was.needs_any_cluster:
        return Difference(Aspect.LAUNCH, was.cluster, "any", Limit.ANY_CLUSTER)
    if now.cluster_bound and now.cluster_bound != was.cluster_bound:
        has_risen = was.cluster_bound and now.cluster_bound > was.cluster_bound
        limit = Limit.HARMLESS_CLUSTER if has_risen else Limit.CLUSTER_BOUND
        return Difference(Aspect.LAUNCH, was.cluster_bound, now.cluster_bound, limit)
    return None
