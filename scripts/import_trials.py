"""Holds `offscope doctor` against real imports: python scripts/import_trials.py ENVIRONMENT

It imports every extension module with the environment's own Python, so it runs that code. An import
that the loader refuses must be one that offscope expects to fail, and the other way round.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

from offscope import pipeline
from offscope.grouping import grouped
from offscope.request import Options, Request, Source

_IMPORTS = """
import importlib, json, sys
for name in sys.argv[1:]:
    try:
        importlib.import_module(name)
        error = ""
    except BaseException as raised:
        error = f"{raised!r} {raised.__context__!r}"
    print("\\nRESULT", json.dumps([name, error]), flush=True)
"""
_FROM_LOADER = re.compile(
    r"undefined symbol|cannot open shared object|version .* not found|too short"
)


def expectations(environment: str) -> tuple[dict[str, bool], set[str]]:
    """Whether each extension module fails, by its name, and every missing symbol, version and library."""
    request = Request(None, Source(environment), Options(find_policy=False, here=True))
    health = pipeline.run(request).installations[0].new.health
    assert health, f"{environment} is no environment"
    stopped = {problem.process.root for problem in health.problems if problem.error}
    found = {}
    for module in health.loading.extensions:
        path = module.file.path.removeprefix(health.loading.site(module) or "")
        folder, _, name = path.rpartition("/")
        found[f"{folder.replace('/', '.')}.{name.partition('.')[0]}".lstrip(".")] = (
            module in stopped
        )
    return found, {part for problem in health.problems for part in problem.subject.split("@")}


def real_errors(python: Path, names: list[str]) -> dict[str, str]:
    """A module that ends the process has no entry."""
    done = subprocess.run([python, "-I", "-c", _IMPORTS, *names], capture_output=True, text=True)
    return dict(map(json.loads, re.findall(r"(?m)^RESULT (.*)", done.stdout)))


def main(environment: str) -> int:
    expected, missing = expectations(environment)
    tried = refused = wrong = 0
    for names in grouped(expected, lambda name: name.partition(".")[0]).values():
        for name, error in real_errors(Path(environment, "bin", "python"), names).items():
            is_refused = bool(_FROM_LOADER.search(error))
            if error and not is_refused:
                continue  # Python code stopped it before the loader was asked.
            tried, refused = tried + 1, refused + is_refused
            # Python code may import a module that fails before it gets to this one.
            is_foreseen = is_refused and any(subject in error for subject in missing)
            if is_refused != expected[name] and not is_foreseen:
                wrong += 1
                print(f"{name}: {error[:200] or 'imports, though offscope says that it fails'}")
    print(
        f"{len(expected)} extensions, {tried} reached the loader, {refused} refused, {wrong} wrong"
    )
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
