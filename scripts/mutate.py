"""Mutation testing: make one small change at a time, and list those that no test notices.

    python scripts/mutate.py offscope/diff/rules/*.py > unnoticed.log
    python scripts/mutate.py --again unnoticed.log --tests tests/diff tests/answers

The suite runs once with probes, to learn in which tests each change could make a difference. Then
for each change a child process swaps the code of the changed function, and runs those tests, the
fastest first. mutmut passes over decorated functions, which is what the rules are. Needs `fork`.
What a module does on import is not changed.
"""

import argparse
import ast
import contextlib
import gc
import importlib
import os
import pickle
import signal
import sys
import tempfile
import time
import types
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import pytest
from _pytest.runner import runtestprotocol

SLOW = ("test_tui", "test_laws", "test_design", "test_real_loaders", "test_docs")
SWAPS = {
    ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE,
    ast.GtE: ast.Gt, ast.In: ast.NotIn, ast.NotIn: ast.In, ast.Is: ast.IsNot, ast.IsNot: ast.Is,
}  # fmt: skip
SEVERITIES = {"breaking": "warning", "warning": "info", "info": "warning"}


class Change(NamedTuple):
    label: str
    old: ast.expr
    new: ast.expr
    watched: ast.expr  # It can matter only in a test that evaluates this,
    truth: bool | None  # and finds it true or false. None stands for either.


def variants(node, conditions):
    """What one node could be instead, with the `watched` and `truth` of each."""
    if isinstance(node, ast.Compare) and (swap := SWAPS.get(type(node.ops[0]))):
        yield ast.Compare(node.left, [swap(), *node.ops[1:]], node.comparators), node, None
    elif isinstance(node, ast.BoolOp):
        for operand in node.values:
            rest = [value for value in node.values if value is not operand]
            # An operand matters where it ends the evaluation, is the result, or binds a name.
            is_result = operand is node.values[-1] and node not in conditions
            binds = any(isinstance(each, ast.NamedExpr) for each in ast.walk(operand))
            truth = None if is_result or binds else isinstance(node.op, ast.Or)
            yield ast.BoolOp(node.op, rest) if len(rest) > 1 else rest[0], operand, truth
    elif isinstance(node, ast.Constant) and node.value in SEVERITIES:
        yield ast.Constant(SEVERITIES[node.value]), node, None


def conditions_in(tree):
    """The expressions of which only the truth is used."""
    found = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.If | ast.IfExp | ast.While):
            found.add(node.test)
        elif isinstance(node, ast.comprehension):
            found.update(node.ifs)
        elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            found.add(node.operand)
        elif isinstance(node, ast.BoolOp) and node in found:
            found.update(node.values)
    return found


class Rewrite(ast.NodeTransformer):
    def __init__(self, replacement):
        self.replacement = replacement

    def visit(self, node):
        return self.replacement(self.generic_visit(node))


def codes_in(code):
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield constant
            yield from codes_in(constant)


def place(code):
    return code.co_qualname, code.co_firstlineno, code.co_freevars


class Source:
    def __init__(self, path):
        self.path = Path(path).resolve().relative_to(Path.cwd())
        self.module = importlib.import_module(".".join(self.path.with_suffix("").parts))
        self.tree = ast.parse(self.path.read_text("utf-8"))
        self.functions = [
            each
            for each in gc.get_objects()
            if isinstance(each, types.FunctionType) and each.__globals__ is vars(self.module)
        ]

    def changes(self):
        conditions = conditions_in(self.tree)
        functions = (each for each in ast.walk(self.tree) if isinstance(each, ast.FunctionDef))
        nodes = {n: None for each in functions for line in each.body for n in ast.walk(line)}
        for node in sorted(nodes, key=lambda node: getattr(node, "lineno", 0)):
            for new, *watch in variants(node, conditions):
                label = f"{self.path}:{node.lineno}: {ast.unparse(node)}  ->  {ast.unparse(new)}"
                yield Change(label, node, new, *watch)

    def rewrite(self, replacement):
        """There is no way back, so only a child process does this."""
        tree = ast.fix_missing_locations(Rewrite(replacement).visit(self.tree))
        codes = {place(code): code for code in codes_in(compile(tree, self.path, "exec"))}
        for function in self.functions:
            function.__code__ = codes.get(place(function.__code__), function.__code__)


def in_child(work, *arguments):
    """What `work` returns. None if it ends the process, or raises."""
    with tempfile.TemporaryFile() as channel:
        if not (child := os.fork()):
            try:
                pickle.dump(work(*arguments), channel)
                channel.flush()
                os._exit(0)
            finally:
                os._exit(1)
        if os.waitpid(child, 0)[1]:
            return None
        channel.seek(0)
        return pickle.load(channel)


class Mutator:
    """A pytest plug-in that runs in place of the tests."""

    def __init__(self, paths, labels, seconds):
        self.paths, self.labels, self.seconds = paths, labels, seconds
        self.changed = False

    def pytest_runtestloop(self, session):
        if session.testsfailed:
            raise SystemExit("some tests could not be collected")
        changes = [
            (source, change)
            for source in map(Source, self.paths)
            for change in source.changes()
            if self.labels is None or change.label in self.labels
        ]
        if not (survey := in_child(self.survey, changes, session.items)):
            raise SystemExit("the tests fail without any change")
        reaching, modules = survey
        for name in modules:  # Else every child imports them again.
            with contextlib.suppress(ImportError):
                importlib.import_module(name)
        gc.freeze()
        unnoticed = 0
        for source, change in changes:
            truths = (False, True) if change.truth is None else (change.truth,)
            found = {row for truth in truths for row in reaching[id(change.watched), truth]}
            tests = [session.items[number] for _, number in sorted(found)]
            if not tests or in_child(self.passes, source, change, tests):
                unnoticed += 1
                print(change.label, flush=True)
        print(f"{unnoticed} of {len(changes)} changes went unnoticed")
        return True

    def pytest_runtest_makereport(self, item, call):
        """The first failure ends a child, before pytest spends time on describing it."""
        if call.excinfo and not call.excinfo.errisinstance(pytest.skip.Exception):
            if not self.changed:
                print(f"{item.nodeid}: {call.excinfo.exconly()}", file=sys.__stderr__, flush=True)
            os._exit(1)

    def survey(self, changes, tests):
        """By watched node and truth, the tests that reach it. Also the modules that they import."""
        watched, seen = {change.watched for _, change in changes}, set()

        def probe(key, value):
            seen.add((key, bool(value)))
            return value

        def probed(node):
            call = ast.Call(ast.Name("_probe", ast.Load()), [ast.Constant(id(node)), node], [])
            return ast.copy_location(call, node) if node in watched else node

        caches = []
        for source in {source for source, _ in changes}:
            source.module._probe = probe
            source.rewrite(probed)
            caches += [
                each for each in vars(source.module).values() if hasattr(each, "cache_clear")
            ]
        reaching = defaultdict(list)
        for number, seconds in enumerate(run(tests)):
            for key in seen:
                reaching[key].append((seconds, number))
            for each in (seen.clear, *(cache.cache_clear for cache in caches)):
                each()
        return reaching, [name for name in sys.modules if "__main__" not in name]

    def passes(self, source, change, tests):
        signal.alarm(30 + int(4 * self.seconds))  # A change may make a loop endless.
        self.changed = True
        # The old node stays as dead code, since a function's free variables cannot change.
        new = ast.IfExp(ast.Constant(True), change.new, change.old)
        source.rewrite(lambda node: new if node is change.old else node)
        for _ in run(tests):
            if time.process_time() > self.seconds:
                break
        return True


def run(tests):
    """Yields the time that each took."""
    for test, following in zip(tests, [*tests[1:], None], strict=True):
        start = time.process_time()
        runtestprotocol(test, log=False, nextitem=following)
        yield time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("paths", nargs="*", help="the source files to change")
    parser.add_argument("--again", type=Path, metavar="LOG", help="only the changes that it lists")
    parser.add_argument("--tests", nargs="+", help="by default all but the slow ones")
    parser.add_argument("--seconds", type=float, default=4, help="of CPU time for each change")
    given = parser.parse_args()
    labels = set(given.again.read_text("utf-8").splitlines()) if given.again else None
    paths = given.paths or sorted({x.partition(":")[0] for x in labels or () if "  ->  " in x})
    fast = [str(path) for path in sorted(Path("tests").rglob("test_*.py")) if path.stem not in SLOW]
    sys.path.insert(0, os.getcwd())
    with tempfile.TemporaryDirectory() as folder:
        # Each child empties this folder when it first needs it.
        options = ["-qqs", "--assert=plain", "-p", "no:cacheprovider", f"--basetemp={folder}/tests"]
        mutator = Mutator(paths, labels, given.seconds)
        return pytest.main([*options, *(given.tests or fast)], plugins=[mutator])


if __name__ == "__main__":
    sys.exit(main())
