"""What a package's tags and file names promise, against what it holds."""

from collections.abc import Iterator

from offscope.answers.loading.outcome import Loading
from offscope.answers.promises import extensions, libraries, systems
from offscope.answers.promises.breach import Breach, Promise
from offscope.answers.promises.extensions import INIT_PREFIXES, is_extension
from offscope.grouping import grouped
from offscope.platforms import tags
from offscope.platforms.tags import promised_floors

__all__ = ["INIT_PREFIXES", "Breach", "Promise", "breaches", "is_extension", "promised_floors"]


def breaches(loading: Loading) -> Iterator[Breach]:
    own = [module for module in loading.layout.modules if not module.given]
    for module in own:
        yield from extensions.init_function(loading, module)
    for package, modules in grouped(own, lambda module: module.package).items():
        if not package:
            continue
        yield from systems.foreign_modules(package, modules)
        # A wheel may carry helpers for other systems, of which its tag promises nothing.
        native = [module for module in modules if tags.is_native(package, module.file)]
        yield from systems.above_floors(loading, package, native)
        if package.tags:
            yield from systems.above_ceilings(loading, package, native)
            yield from extensions.unimportable(package, native)
            yield from extensions.beyond_stable_abi(loading, package, native)
        if package.tags and loading.layout.whole:
            yield from libraries.left_out(loading, package, native)
