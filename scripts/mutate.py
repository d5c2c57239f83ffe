"""Mutation testing: make one small change at a time to the source, and list those that no test notices.

    python scripts/mutate.py offscope/diff/rules/*.py

It works on a copy of the checkout, and for each change runs only the tests that reach its line.
mutmut passes over decorated functions, which is what the rules are. Needs pytest-cov and `fork`.
"""

import ast
import copy
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import coverage
import pytest

SLOW = ("test_tui", "test_laws", "test_design", "test_real_loaders")
MOST_TESTS = 120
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


def noticed(tests):
    """Each run is a child, so that it imports the changed source afresh."""
    if child := os.fork():
        return os.waitpid(child, 0)[1] != 0
    signal.alarm(60)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os._exit(pytest.main(["-xq", "--tb=no", "--assert=plain", "-p", "no:cacheprovider", *tests]))


def main(paths):
    fast = [str(path) for path in Path("tests").glob("test_*.py") if path.stem not in SLOW]
    command = ["-m", "pytest", "-q", "--cov=offscope", "--cov-context=test", "--cov-report="]
    subprocess.run([sys.executable, *command, *fast], check=True)
    covered = coverage.CoverageData()
    covered.read()
    total = survivors = 0
    for path in map(Path, paths):
        source = path.read_text()
        tree, reaching = ast.parse(source), covered.contexts_by_lineno(str(path.resolve()))
        for node in ast.walk(tree):
            for variant in variants(node):
                names = {name.rpartition("|")[0] for name in reaching.get(node.lineno, ())} - {""}
                tests = sorted(names, key=lambda name: ("verdicts" not in name, name))
                if not tests or len(tests) > MOST_TESTS:
                    tests = sorted(
                        {name.partition("::")[0] for name in tests} | {"tests/test_verdicts.py"},
                        reverse=True,
                    )
                path.write_text(ast.unparse(Replace(node, variant).visit(copy.deepcopy(tree))))
                total += 1
                if not noticed(tests):
                    survivors += 1
                    print(
                        f"{path}:{node.lineno}: {ast.unparse(node)}  ->  {ast.unparse(variant)}",
                        flush=True,
                    )
        path.write_text(source)
    print(f"{survivors} of {total} changes went unnoticed")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(
            ".", scratch, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*", "__pycache__")
        )
        os.chdir(scratch)
        sys.path.insert(0, scratch)
        os.environ["PYTHONDONTWRITEBYTECODE"], sys.dont_write_bytecode = "1", True
        main(sys.argv[1:])
