"""What follows from the declarations of the commands, and the text of `inspect`."""

import subprocess
import sys

import pytest

from offscope.cli.arguments import parse
from tests.support.builders import SAMPLES, dll


@pytest.mark.parametrize("module", ["offscope.cli.arguments", "offscope.views.tui.app"])
def test_the_start_waits_for_no_parser_and_no_rule(module):
    script = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"offscope.parsers", "offscope.diff", "offscope.model"} & set(loaded)


@pytest.mark.parametrize(
    ("words", "name", "inputs"),
    [
        ("a.so b.so --consumer c.so", "view", ["a.so", "b.so", "c.so"]),
        ("history a b c -o out", "history", ["a", "b", "c"]),
        ("snapshot a -o out --log build.log", "snapshot", ["a", "build.log"]),
        ("export-list a --keep k --consumer b c", "export-list", ["a", "b", "c"]),
        ("explain export.removed", "explain", []),
    ],
)
def test_the_inputs_are_the_paths_that_are_read(words, name, inputs):
    command, arguments = parse(words.split())
    assert (command.name, arguments.inputs) == (name, inputs)


def lines_of(result):
    return [" ".join(line.split()) for line in result.out.splitlines()]


def test_inspect_lists_exports_and_imports_under_their_headings(run, write):
    path = write("k.dll", dll("first", "second", imports={"other.dll": ["needed"]}))
    lines = lines_of(run("inspect", "--all", path))
    at = lines.index("export kind ordinal")
    assert [line.split()[::2] for line in lines[at + 1 : at + 3]] == [
        ["first", "1"],
        ["second", "2"],
    ]
    assert "needed other.dll" in lines


def test_inspect_says_which_target_lacks_kernels(run):
    lines = lines_of(run("inspect", "--all", SAMPLES / "sycl/aot.so"))
    lacking = [line.split()[0] for line in lines if "only 1 of 3 kernels" in line]
    assert lacking == ["spir64_gen"]
