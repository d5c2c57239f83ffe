"""clang-linker-wrapper's message, in the forms of intel/llvm's driver tests."""

import re

import pytest

from offscope.model import OptionSet
from tests.support.builders import SAMPLES

TWO_LINES = (SAMPLES / "logs/2025.3-new-spir64-v.log").read_text()
MESSAGE = re.compile(r"input: (.*), output: (.*)\n.*compile-opts: .*")
ONE_LINE = r"output: \2, input: \1,\1, "


def log(ending):
    text, count = MESSAGE.subn(ending, TWO_LINES)
    assert count == 1
    return text


def test_both_forms_say_the_same(diff, write):
    one_line = log(ONE_LINE + "compile-opts: , link-opts: ")
    result = diff(write("a.log", TWO_LINES), write("b.log", one_line))
    assert (result.status, result.rules) == (0, set())


def test_the_options_of_the_one_line_are_read(inspect, write):
    text = log(ONE_LINE + "compile-opts: -cl-fast-relaxed-math -Da,b, link-opts: -x")
    [found] = inspect(write("a.log", text))["option_sets"]
    assert (found["compile_options"], found["link_options"]) == (
        "-cl-fast-relaxed-math -Da,b",
        "-x",
    )


@pytest.mark.parametrize(
    "ending",
    [
        ONE_LINE + "compile-opts: -cl-fast",
        ONE_LINE + "options: -cl-fast-relaxed-math",
        "wrapping images with -g",
        r"output: other.sycl.image.wrapper-123456.bc, input: \1, compile-opts: -g, link-opts: ",
    ],
)
def test_a_message_that_is_not_understood_is_a_gap(run, write, ending):
    result = run("diff", write("a.log", TWO_LINES), write("b.log", log(ending)))
    assert (result.status, "wrapper" in result.err) == (2, True)


def test_the_old_drivers_tool_has_messages_of_its_own(run, write):
    text = f"{TWO_LINES}clang-offload-wrapper: warning: something\n"
    assert run("check", write("a.log", text)).status == 0


@pytest.mark.parametrize(("release", "in_doubt"), [("2025.3.2", False), ("2025.10", True)])
def test_releases_are_compared_as_numbers(release, in_doubt):
    fields = {"tool": "t", "output": "k", "kind": "sycl", "target": "spir64", "options": {}}
    assert OptionSet(**fields, evidence="seen", compiler=release).split_in_doubt is in_doubt
