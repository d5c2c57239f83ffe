"""Mutation testing: make one small change at a time, and list those that no test notices.

    python scripts/mutate.py offscope/diff/rules/*.py

The suite is collected once. For each change a child process swaps the code of the changed function,
and runs the tests that reach its line. mutmut passes over decorated functions, which is what the
rules are. Needs pytest-cov and `fork`. What a module does on import is not changed.
"""

import ast
import copy
import gc
import importlib
import os
import random
import signal
import subprocess
import sys
import time
import types
from pathlib import Path

import coverage
import pytest
from _pytest.runner import runtestprotocol

SLOW = ("test_tui", "test_laws", "test_design", "test_real_loaders", "test_docs")
CPU_SECONDS_FOR_A_CHANGE = 4
SWAPS = {
    ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE,
    ast.GtE: ast.Gt, ast.In: ast.NotIn, ast.NotIn: ast.In, ast.Is: ast.IsNot, ast.IsNot: ast.Is,
}  # fmt: skip
SEVERITIES = {"breaking": "warning", "warning": "info", "info": "warning"}


def variants(node):
    """What one node could be instead."""
    if isinstance(node, ast.Compare) and (swap := SWAPS.get(type(node.ops[0]))):
        yield ast.Compare(node.left, [swap(), *node.ops[1:]], node.comparators)
    elif isinstance(node, ast.BoolOp):
        for index in range(len(node.values)):
            rest = node.values[:index] + node.values[index + 1 :]
            yield ast.BoolOp(node.op, rest) if len(rest) > 1 else rest[0]
    elif isinstance(node, ast.Constant) and node.value in SEVERITIES:
        yield ast.Constant(SEVERITIES[node.value])


class Replace(ast.NodeTransformer):
    def __init__(self, old, new):
        self.old, self.new = ast.dump(old, include_attributes=True), new
        self.kind = type(old)

    def visit(self, node):
        if type(node) is self.kind and ast.dump(node, include_attributes=True) == self.old:
            return self.new
        return self.generic_visit(node)


def codes_in(code):
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield constant
            yield from codes_in(constant)


def place(code):
    return code.co_qualname, code.co_firstlineno, code.co_freevars


def noticed(tree, functions, tests):
    if child := os.fork():
        return os.waitpid(child, 0)[1] != 0
    signal.alarm(120)  # A change may make a loop endless.
    compiled = compile(ast.fix_missing_locations(tree), "changed", "exec")
    changed = {place(code): code for code in codes_in(compiled)}
    for function in functions:
        function.__code__ = changed.get(place(function.__code__), function.__code__)
    for test, following in zip(tests, [*tests[1:], None], strict=True):
        if any(report.failed for report in runtestprotocol(test, log=False, nextitem=following)):
            os._exit(1)
        if time.process_time() > CPU_SECONDS_FOR_A_CHANGE:
            break
    os._exit(0)


class Mutator:
    """A pytest plug-in that runs in place of the tests."""

    def __init__(self, paths):
        self.paths = [Path(path).resolve() for path in paths]
        self.covered = coverage.CoverageData()
        self.covered.read()

    def pytest_runtestloop(self, session):
        tests = {test.nodeid: test for test in session.items}
        results = [result for path in self.paths for result in self.try_file(path, tests)]
        print(f"{results.count(False)} of {len(results)} changes went unnoticed")
        return True

    def try_file(self, path, tests):
        name = path.relative_to(Path.cwd()).with_suffix("")
        importlib.import_module(".".join(name.parts))
        functions = [
            each
            for each in gc.get_objects()
            if isinstance(each, types.FunctionType) and each.__code__.co_filename == str(path)
        ]
        tree, reaching = ast.parse(path.read_text()), self.covered.contexts_by_lineno(str(path))
        every = sorted({each.rpartition("|")[0] for names in reaching.values() for each in names})
        if noticed(tree, functions, [tests[each] for each in every if each in tests]):
            raise SystemExit(f"the tests of {name}.py fail without any change")
        bodies = [each for each in ast.walk(tree) if isinstance(each, ast.FunctionDef)]
        for node in dict.fromkeys(node for body in bodies for node in ast.walk(body)):
            for variant in variants(node):
                names = sorted({each.rpartition("|")[0] for each in reaching.get(node.lineno, ())})
                random.Random(0).shuffle(names)
                names.sort(key=lambda each: "verdicts" not in each)
                changed = Replace(node, variant).visit(copy.deepcopy(tree))
                chosen = [tests[each] for each in names if each in tests]
                seen = bool(chosen) and noticed(changed, functions, chosen)
                if not seen:
                    print(
                        f"{name}.py:{node.lineno}: {ast.unparse(node)}  ->  {ast.unparse(variant)}"
                    )
                    sys.stdout.flush()
                yield seen


if __name__ == "__main__":
    sys.path.insert(0, os.getcwd())
    fast = [str(path) for path in Path("tests").glob("test_*.py") if path.stem not in SLOW]
    if not Path(".coverage").exists():  # Delete it once the source or the tests have changed.
        measure = ["--cov=offscope", "--cov-context=test", "--cov-report="]
        subprocess.run([sys.executable, "-m", "pytest", "-q", *measure, *fast], check=True)
    options = ["-qs", "--tb=no", "--assert=plain", "-p", "no:cacheprovider"]
    sys.exit(pytest.main([*options, *fast], plugins=[Mutator(sys.argv[1:])]))
