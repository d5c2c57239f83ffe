"""`pypi:` as a path, against an index on loopback."""

import socket
import subprocess
import sys
from pathlib import Path

import pytest

import offscope
from offscope.pipeline import Reader
from offscope.request import Options
from tests.support import builders
from tests.support.index import WINDOWS, served, wheel

OLDER = "cp311-cp311-win_amd64"


@pytest.fixture
def index(monkeypatch, tmp_path):
    with served() as server:
        monkeypatch.setenv("PIP_INDEX_URL", server.url)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("OFFSCOPE_CACHE", str(tmp_path / "cache"))
        server.files |= wheel("1.0", exports=("f", "g")) | wheel("1.0", OLDER, ("f", "g"))
        yield server


def cached():
    return sorted(path.name for path in Path("cache").rglob("*") if path.is_file())


def test_all_wheels_are_listed_and_only_those_with_a_counterpart_are_downloaded(index, diff, write):
    result = diff("pypi:K", write("dist", wheel("1.1")))
    assert (result.status, result.json["old"]) == (1, "pypi:k==1.0")
    assert result.subjects("package.removed") == [f"k-{OLDER}"]
    assert result.subjects("export.removed") == ["g"]
    assert index.downloads == cached() == [f"k-1.0-{WINDOWS}.whl"]


def test_a_lone_wheel_meets_only_its_counterpart_whatever_the_cache_holds(index, run, diff, write):
    run("check", "pypi:k")
    [path] = write("dist", wheel("1.1", exports=("f", "g"))).iterdir()
    result = diff("pypi:k", path)
    assert (result.status, result.json["old"]) == (0, f"pypi:k==1.0/k-1.0-{WINDOWS}.whl")


def test_only_narrows_the_index_too(index, diff, write):
    new = write("dist", wheel("1.1", exports=("f", "g")) | wheel("1.1", OLDER))
    assert diff("pypi:k", new, "--only", "*cp312*").status == 0
    assert index.downloads == [f"k-1.0-{WINDOWS}.whl"]


def test_without_a_version_it_is_the_newest_final_one_before_the_other_side(index, diff, write):
    for version in ("0.9", "1.2", "1.3rc1", "1.10", "2.0"):
        index.files |= wheel(version)
    index.files["k-1.4.tar.gz"] = b"source"
    index.yanked |= set(wheel("1.2"))
    new = write("dist", wheel("1.10"))
    assert diff("pypi:k", new).json["old"] == "pypi:k==1.0"
    assert diff("pypi:k==1.2.0", new).json["old"] == "pypi:k==1.2"
    latest = diff("pypi:k", "pypi:k").json
    assert (latest["old"], latest["new"]) == ("pypi:k==1.10", "pypi:k==2.0")


@pytest.mark.parametrize("project", ["k", "fresh"])
def test_a_first_release_is_checked(index, diff, write, project):
    broken = {"x.dll": builders.dll("x", imports={"gone.dll": ["y"]})}
    result = diff(f"pypi:{project}", write("dist", wheel("0.1", project=project, **broken)))
    assert (result.json["old"], result.json["gaps"]) == (None, [])
    assert "A first release has no past" in result.json["notes"][0]
    assert result.subjects("package.promise") == ["gone.dll"]


@pytest.mark.parametrize("version", ["0.1.dev1+g1a2b3c4", "0.0.0", "0+unknown"])
def test_a_build_that_lost_its_version_is_no_first_release(index, diff, write, version):
    result = diff("pypi:k", write("dist", wheel(version)))
    assert result.status == 2
    assert "name the baseline, as in pypi:k==1.0" in result.err


@pytest.mark.parametrize(
    ("path", "fault", "words"),
    [
        ("pypi:misspelt", None, "has no project of this name"),
        ("pypi:k==3", None, "has no wheels of this version; it has 1.0"),
        ("pypi:k>=1", None, "write it as pypi:NAME or pypi:NAME==VERSION"),
        ("pypi:k", "wrong_hash", "its hash is not the one that the index gives"),
        ("pypi:k", "cut", "the download was cut short"),
    ],
)
def test_what_goes_wrong_is_a_gap_and_leaves_nothing_behind(index, diff, write, path, fault, words):
    if fault:
        getattr(index, fault).update(index.files)
    result = diff(path, write("dist", wheel("1.1")))
    assert (result.status, result.findings(), cached()) == (2, [], [])
    assert f"{path}: " in result.err
    assert words in result.err


def test_no_connection_is_not_taken_for_a_first_release(index, diff, write):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/simple"
        result = diff("pypi:k", write("dist", wheel("1.1")), "--index-url", url)
    assert (result.status, index.requests) == (2, [])
    assert "there is no connection to it" in result.err


def test_a_cache_that_cannot_be_written_is_named(index, run, write):
    write("cache", "a file")
    result = run("check", "pypi:k")
    assert result.status == 2
    assert "OFFSCOPE_CACHE" in result.err


def test_a_kept_wheel_is_used_again_only_if_its_hash_is_right(index, run):
    run("check", "pypi:k")
    assert (run("check", "pypi:k").status, len(index.downloads)) == (0, 2)
    next(Path("cache").rglob("*.whl")).write_bytes(b"damaged")
    assert (run("check", "pypi:k").status, len(index.downloads)) == (0, 3)
    index.has_hashes = False
    assert (run("check", "pypi:k").status, len(index.downloads)) == (0, 5)


def test_uv_names_the_index_if_pip_does_not(index, run, monkeypatch):
    monkeypatch.delenv("PIP_INDEX_URL")
    monkeypatch.setenv("UV_DEFAULT_INDEX", f"ours={index.url}")
    assert (run("check", "pypi:k").status, len(index.downloads)) == (0, 2)


@pytest.mark.parametrize(("password", "status"), [("s3cret%40", 1), ("s3cret-wrong", 2)])
def test_credentials_are_in_no_report(index, run, write, password, status):
    index.login = "me:s3cret@"
    url = index.url.replace("//", f"//me:{password}@")
    formats = ("json", "markdown", "html", "sarif", "junit")
    reports = [f"--report={name}=report.{name}" for name in formats]
    result = run("diff", "pypi:k", write("dist", wheel("1.1")), "--index-url", url, *reports)
    said = [
        result.out,
        result.err,
        *(Path(f"report.{name}").read_text("utf-8") for name in formats),
    ]
    assert result.status == status
    assert not any("s3cret" in text for text in said)


def test_a_token_may_stand_in_the_place_of_the_user(index, run):
    index.login = "to/ken:"
    url = index.url.replace("//", "//to%2Fken@")
    assert run("check", "pypi:k", "--index-url", url).status == 0


def test_another_host_does_not_get_the_credentials(index, run):
    with served() as other:
        other.files, index.files_at, index.login = index.files, other.root, "me:s3cret"
        url = index.url.replace("//", "//me:s3cret@")
        assert run("check", "pypi:k", "--index-url", url).status == 0
    assert [login for _, login in other.requests] == ["", ""]


@pytest.mark.parametrize("command", ["inspect", "runs", "history", "snapshot -o k.json"])
def test_every_command_takes_it(index, run, command):
    assert run(*command.split(), "pypi:k==1.0").status == 0
    assert len(index.downloads) == 2


def test_python_takes_it(index):
    exports = {export.name for file in offscope.load("pypi:k").files for export in file.exports}
    assert exports == {"f", "g"}


def test_a_companion_is_the_wheel_that_fits_the_input(index, write):
    index.files |= wheel("1.0", "cp311-cp311-win32")
    lone = write("dist", wheel("3", OLDER, project="ext")) / f"ext-3-{OLDER}.whl"
    module = write("_e.cp311-win_amd64.pyd", builders.dll("PyInit__e"))
    told = []
    for path in (lone, module):
        reader = Reader(Options(), told.append)
        found = reader.beside("pypi:k==1.0", reader.read(str(path)))
        assert found.path == f"pypi:k==1.0/k-1.0-{OLDER}.whl"
        assert "k/k.dll" in [file.path for file in found.files]
    assert index.downloads == [f"k-1.0-{OLDER}.whl"]
    assert f"downloading 1 of 1: k-1.0-{OLDER}.whl" in [progress.text for progress in told]


def test_the_client_is_imported_only_for_it(write):
    code = "import offscope, sys; offscope.compare('a', 'a'); print(*sys.modules)"
    write("a", wheel("1.0") | wheel("1.0", OLDER))
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "offscope.diff.packages" in modules
    assert not {"pypi_simple", "requests", "platformdirs"} & set(modules)
