"""Several releases as columns. `arch-dropped.so` is `base.so` without sm_75."""

import re

import pytest

from offscope.parsers import inputs
from tests.support.builders import SAMPLES

BASE, DROPPED = SAMPLES / "cuda/base.so", SAMPLES / "cuda/arch-dropped.so"


@pytest.fixture
def releases(write):
    return [write(f"k-1.{n}-linux.so", path) for n, path in enumerate((BASE, BASE, DROPPED))]


def test_it_names_the_release_that_dropped_a_target(run, releases, monkeypatch):
    read, load = [], inputs.Walk
    monkeypatch.setattr(inputs, "Walk", lambda *a, **k: read.append(a[0]) or load(*a, **k))
    result = run("history", *releases)
    lines = [line.split() for line in result.out.splitlines()]
    assert (result.status, lines[0], len(read)) == (0, ["1.0", "1.1", "1.2"], 3)
    assert next(line for line in lines if line[0] == "Turing")[-3:] == ["native", "native", "no*"]
    assert ["1.2", "dropped", "sm_75."] in lines


def test_a_snapshot_stands_for_its_release(run):
    run("snapshot", BASE, "-o", "base.json")
    live, saved = run("history", "--json", BASE, "base.json").json["releases"]
    assert live["gpus"]["sm_75"] == "native"
    assert {key for key in live if live[key] != saved.get(key)} == {"path", "size"}


def test_markdown_and_html(run, releases):
    assert "| native | native | **no** |" in run("history", *releases, "--format", "markdown").out
    assert '<td class="changed">no *</td>' in run("history", *releases, "--format", "html").out


def test_an_unread_release_drops_nothing(run):
    result = run("history", BASE, "absent.so")
    assert (result.status, "dropped" in result.out, "absent.so" in result.err) == (2, False, True)


@pytest.mark.corpus
def test_torchvision(run, corpus):
    versions = ("0.22.0", "0.22.1", "0.23.0", "0.24.1", "0.26.0")
    out = run("history", *(corpus(f"torchvision-{v}-linux.whl") for v in versions)).out
    assert "0.24.1 dropped compute_50, sm_50, sm_60." in out


def test_a_release_that_cannot_be_read_gets_no_column(run, releases):
    result = run("history", releases[0], "absent", releases[1])
    assert (result.status, result.out.split()[:2], "absent" in result.err) == (
        2,
        ["1.0", "1.1"],
        True,
    )
    assert "absent" not in result.out


@pytest.mark.parametrize(
    ("old", "new", "title"),
    [
        ("k-1.0-linux.so", "k-1.1-linux.so", "k 1.0 to 1.1"),
        ("7.0/libpocl.so", "7.1/libpocl.so", "libpocl.so 7.0 to 7.1"),
        ("tiny/v1.0.so", "tiny/v2.0.so", "tiny v1.0.so to v2.0.so"),
    ],
)
def test_the_page_names_the_product(run, write, old, new, title):
    page = run("history", write(old, BASE), write(new, DROPPED), "--format", "html").out
    assert f"<h1>{title}, 2 releases</h1>" in page


@pytest.mark.parametrize("view", ["html", "markdown"])
def test_a_report_names_a_damaged_file(run, write, releases, view):
    cut = write("k-1.3-linux.so", BASE.read_bytes()[:3000])
    result = run("history", *releases, cut, "--format", view)
    assert result.status == 2
    assert "k-1.3-linux.so: " in result.out


def test_it_counts_exports_and_kernels_as_the_summary_does(run, write):
    """The summary counts a vendored library too."""
    build = write(
        "release",
        {
            "k/libk.so": SAMPLES / "cuda/base.so",
            "k.libs/libs-0123abcd.so": SAMPLES / "sycl/base.so",
        },
    )
    [release] = run("history", "--json", build).json["releases"]
    summary = run("diff", build, build).out
    counts = (re.search(rf"^{label} +(\d+)", summary, re.M)[1] for label in ("Exports", "Kernels"))
    assert [release["exports"], release["kernels"]] == list(map(int, counts))
    assert release["kernels"] == 5 + 3
