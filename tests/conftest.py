import gc
import json
import os
from pathlib import Path
from typing import NamedTuple

import pytest

from offscope.cli import main

CORPUS = Path(os.environ.get("OFFSCOPE_CORPUS") or Path.home() / ".cache/offscope-corpus")


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def findings(self, *rules):
        return [f for f in self.json["findings"] if not rules or f["rule"] in rules]

    def changes(self, *rules):
        return [change for finding in self.findings(*rules) for change in finding["changes"]]

    def subjects(self, *rules):
        return sorted(change["subject"] for change in self.changes(*rules))

    @property
    def rules(self):
        return {finding["rule"] for finding in self.findings()}


def pytest_collection_finish():
    """The collector would otherwise scan thousands of tests and their tables over and over."""
    gc.freeze()


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    """No policy file is in sight, and a bug is a traceback, not a polite message."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OFFSCOPE_DEBUG", "1")
    # The TUI remembers its theme, and must neither read nor change that of whoever runs the tests.
    monkeypatch.setenv("OFFSCOPE_CONFIG", f"{tmp_path}-config")
    monkeypatch.delenv("NO_COLOR", raising=False)


@pytest.fixture
def run(capsys):
    def invoke(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return Result(status, *capsys.readouterr())

    return invoke


@pytest.fixture
def diff(run):
    return lambda *arguments: run("diff", "--json", *arguments)


@pytest.fixture
def inspect(run):
    """The one file of `inspect --json`."""

    def invoke(path):
        [file] = run("inspect", "--json", path).json["files"]
        return file

    return invoke


@pytest.fixture
def write(tmp_path):
    """Make a file from bytes, text or a sample; or a folder from a dict of those."""

    def make(name, content):
        path = tmp_path / name
        if isinstance(content, dict):
            path.mkdir(parents=True, exist_ok=True)
            for inner, value in content.items():
                make(f"{name}/{inner}", value)
            return path
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            content = content.read_bytes()
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return make


@pytest.fixture
def corpus():
    def find(path):
        if not (found := CORPUS / path).exists():
            pytest.skip(f"not fetched: {path.partition('/')[0]}")
        return found

    return find
