"""The steps from a request to its report: the policy, the builds, what goes with them, the verdict."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from offscope.model import Build
from offscope.parsers.store import Store
from offscope.pipeline.contents import lacks_bytes
from offscope.pipeline.reader import Reader
from offscope.request import Options, Progress, Request, Source

if TYPE_CHECKING:
    from offscope.diff.policy import Policy
    from offscope.diff.report import Report


def run(
    request: Request,
    progress: Callable[[Progress], None] | None = None,
    builds: dict[str, Build] | None = None,
    store: Store | None = None,
) -> Report:
    """Bad input becomes gaps. Only a bad policy file raises, with `PolicyError`."""
    from offscope.diff.engine import analyse
    from offscope.diff.tables.code import no_decoder

    policy = _policy_of(request.options)
    options = _deep_enough(request, policy)
    store = store or (Store() if request.old else None)
    # Builds that are kept will be compared again, with files that do not exist yet.
    with Reader(options, progress, builds, store, hash_all=builds is not None) as reader:
        reader.expect(_inputs_of(request))
        before, after, notes = reader.resolved(request.old, request.new)
        sources = [side for side in (before, after) if isinstance(side, Source)]
        reader.read_types([path for source in sources for path in source.paths], options.consumers)
        old = reader.side(before, is_old=True) if before else None
        new = reader.side(after)
        if old:
            old, new = reader.comparable(old, new)
        if options.beside:
            new = replace(new, beside=tuple(reader.beside(path, new) for path in options.beside))
        consumers = [reader.beside(path, new) for path in dict.fromkeys(options.consumers)]
        inputs = [reader.read(path) for path in dict.fromkeys(options.link_inputs)]
        if store:
            _store_images_of_loaded_builds(request, store)
        reader.tell("comparing")
        report = analyse(old, new, consumers, policy, store.decode if store else no_decoder, inputs)
        return replace(report, notes=(*notes, *report.notes)) if notes else report


def _policy_of(options: Options) -> Policy:
    from offscope.diff.policy import Policy
    from offscope.diff.policy_file import find_policy

    policy = find_policy(options.policy) if options.policy or options.find_policy else Policy()
    return replace(policy, fail_on=options.fail_on or policy.fail_on)


def _deep_enough(request: Request, policy: Policy) -> Options:
    """A comparison, or a policy that requires GPUs or targets, needs the kernels of each build."""
    if any(entry.gpus or entry.targets for entry in policy.require):
        return request.options._replace(depth=None, surveys=False)
    depth = None if request.old else request.options.depth
    return request.options._replace(depth=depth, surveys=True)


def _inputs_of(request: Request) -> list[str | None]:
    paths: list[str | None] = []
    for side in request.old, request.new:
        if isinstance(side, Source):
            paths += side.path, side.log, *side.others
    return [*paths, *request.options.consumers, *request.options.link_inputs]


def _store_images_of_loaded_builds(request: Request, store: Store) -> None:
    """A build from `offscope.load` holds no bytes, so its path is read again for the kernels' code.

    The store finds an image by its hash, so a file that has changed since then supplies nothing.
    """
    for side in request.old, request.new:
        if isinstance(side, Build) and lacks_bytes(side, store):
            with Reader(store=store) as again:
                again.read(side.path)
