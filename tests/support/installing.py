"""Installs real modules into a folder, with the records that pip, conda and dpkg would leave."""

import base64
import hashlib
import json
import sys
import tarfile
from pathlib import Path

import pytest

from tests.support import builders

SITE = "lib/python3.11/site-packages"
needs_links = pytest.mark.skipif(sys.platform == "win32", reason="it makes symbolic links")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it looks at glibc's folders")

with tarfile.open(Path(__file__).parents[1] / "cases/environments.tar.xz") as _cases:

    def _built(side, path):
        return _cases.extractfile(f"env-extension-for-other-framework/{side}/{SITE}/{path}").read()

    # The extension needs select_device(int) of libframe.so, and has no search path.
    EXTENSION = _built("old", "attn/_core.abi3.so")
    FITTING, MISFITTING = (_built(side, "frame/lib/libframe.so") for side in ("old", "new"))
    OPENCL_DRIVER = next(
        _cases.extractfile(member).read()
        for member in _cases
        if member.isfile() and member.name.endswith("libgpuocl.so")
    )
MISSING_NAME = "_ZN5frame13select_deviceEi"


def put(folder, files):
    """A file given as a `Path` is a symbolic link to that path."""
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        if isinstance(content, Path):
            path.symlink_to(content)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def _metadata(title, needs, tag):
    name, version = title.split()
    info = f"{name.replace('-', '_')}-{version}.dist-info"
    headers = [f"Name: {name}", f"Version: {version}", *(f"Requires-Dist: {n}" for n in needs)]
    return info, {
        f"{info}/METADATA": "\n".join(headers).encode(),
        f"{info}/WHEEL": f"Tag: {tag}\n".encode(),
    }


def pip_install(site, title, files, needs=(), tag="cp39-abi3-linux_x86_64"):
    info, metadata = _metadata(title, needs, tag)
    files = files | metadata | {f"{info}/INSTALLER": b"pip\n"}
    lines = []
    for name, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
        lines.append(f"{name},sha256={digest},{len(content)}\n")
    put(site, files | {f"{info}/RECORD": "".join(lines)})


def wheel(folder, title, files, needs=(), tag="cp39-abi3-linux_x86_64"):
    name = f"{title.replace(' ', '-')}-{tag}.whl"
    put(folder, {name: builders.zip_of(files | _metadata(title, needs, tag)[1])})
    return folder / name


def conda_install(prefix, title, files, needs=()):
    name, version = title.split()
    record = {"name": name, "version": version, "depends": list(needs), "files": list(files)}
    put(prefix, files | {f"conda-meta/{name}-{version}-0.json": json.dumps(record)})


def dpkg_install(root, title, files):
    name, version = title.split()
    listing = "".join(f"/{path}\n" for path in files)
    put(root, files | {f"var/lib/dpkg/info/{name}:amd64.list": listing})
    with open(root / "var/lib/dpkg/status", "a", newline="\n") as status:
        status.write(f"Package: {name}\nStatus: install ok installed\nArchitecture: amd64\n")
        status.write(f"Version: {version}\n\n")


def frame_and_attn(site, library=FITTING):
    """attn is built for frame 2.2, and asks for it."""
    version = "2.2" if library is FITTING else "2.3"
    pip_install(site, f"frame {version}", {"frame/lib/libframe.so": library})
    pip_install(site, "attn 1.0", {"attn/_core.abi3.so": EXTENSION}, ["frame==2.2"])
    return site


def venv(folder, library=FITTING):
    put(folder, {"pyvenv.cfg": "version = 3.11.7\n"})
    if library:
        frame_and_attn(folder / SITE, library)
    return folder


def said(result):
    """A report's words, however they were wrapped."""
    return " ".join(result.out.split())


def verdicts(result):
    return sorted(f"{finding['rule']} {finding['severity']}" for finding in result.findings())
