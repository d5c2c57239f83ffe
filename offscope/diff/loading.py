"""What is newly wrong with loading, and what was wrong already."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cached_property

from offscope.answers.answers import Answers
from offscope.answers.loading.failure import Certainty, Failure, Fault, Past
from offscope.answers.loading.failures import failures, surest
from offscope.diff.result import ConsumerStatus
from offscope.grouping import grouped
from offscope.names.paths import without_tags
from offscope.platforms.loaders.layout import Module
from offscope.platforms.loaders.process import State


class LoadingChanges:
    """`old_paths` gives each file of the new installation the path that it had."""

    def __init__(self, old: Answers | None, new: Answers, old_paths: Mapping[str, str]) -> None:
        self._loading = new.loading
        fresh: list[Failure] = new.failures
        lasting: list[Failure] = []
        if old and old.health and new.health:
            fresh = [problem.failure for problem in new.health.problems_since(old.health)]
            lasting = [failure for failure in new.failures if failure not in fresh]
        elif old:
            fresh, lasting = _fresh_and_lasting(old, new, old_paths)
        fresh = surest(fresh)
        self.failures = [failure for failure in fresh if failure.fault is not Fault.BORROWED]
        # These load, but only where another module has brought in what they need.
        self.borrowed = [failure for failure in fresh if failure.fault is Fault.BORROWED]
        # The old build had these too, so they are no finding. They still keep a module from loading.
        self.lasting = surest(lasting)

    @cached_property
    def consumers(self) -> list[ConsumerStatus]:
        """The modules that were given, and those inside that take something from the build."""
        failing = grouped(self.failures, lambda failure: failure.module)
        found = []
        for module in sorted(self._loading.layout.modules, key=lambda module: not module.given):
            own = failing.get(module, [])
            missing = {failure.item for failure in own}
            bindings = self._loading.bindings[module].items()
            states = Counter(binding.state for item, binding in bindings if item not in missing)
            status = ConsumerStatus(
                file=module.file.path,
                resolved=states[State.BOUND],
                missing=len(own) + states[State.REFUSED],
                unknown=states[State.OUTSIDE] + states[State.UNBOUND],
            )
            if module.given or status.resolved or status.missing:
                found.append(status)
        return found


def _fresh_and_lasting(
    old: Answers, new: Answers, old_paths: Mapping[str, str]
) -> tuple[list[Failure], list[Failure]]:
    counterparts = {
        module: earlier
        for path, module in new.loading.by_path.items()
        if (earlier := old.loading.by_path.get(old_paths[path]))
    }
    past = Past(old.loading, counterparts)
    # For each old module and subject: how surely it failed, in the process of each root.
    known: dict[tuple[Module | None, str], dict[Module, Certainty]] = defaultdict(dict)
    for failure in old.failures:
        # A consumer was given in order to be checked, so only guesses about it are excused.
        if not (failure.module.given and failure.is_certain):
            key = failure.module, without_tags(failure.subject)
            known[key][failure.process.root] = failure.judgement.certainty

    fresh, lasting = [], []
    for failure in failures(new.loading, past):
        by_root = known.get((counterparts.get(failure.module), without_tags(failure.subject)), {})
        earlier_process = past.process(failure.process)
        before = max(by_root.values(), default=0)
        if earlier_process:
            before = by_root.get(earlier_process.root, 0)
        if before < failure.judgement.certainty:
            fresh.append(failure)
        else:
            lasting.append(failure)
    return fresh, lasting
