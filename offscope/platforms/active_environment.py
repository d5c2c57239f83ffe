"""The Python environment that this shell would use, which need not be the one that offscope runs in."""

import os
import shutil
from contextlib import suppress
from glob import escape
from pathlib import Path

from offscope.names.text import natural


def active_environment() -> str | None:
    """Its folder, or else its interpreter."""
    for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        if folder := os.environ.get(variable):
            return folder
    program = shutil.which("python") or shutil.which("python3")
    if program and Path(program).parent.name == "shims":
        return _chosen_by_pyenv(Path(program)) or program
    if program and (Path(program).parent.parent / "pyvenv.cfg").exists():
        return str(Path(program).parent.parent)
    return program


def _chosen_by_pyenv(shim: Path) -> str | None:
    """Its `python` is a script that starts the version which a variable or the nearest file names."""
    root = shim.parent.parent
    folders = (Path.cwd(), *Path.cwd().parents)
    versions = os.environ.get("PYENV_VERSION", "").replace(":", " ").split()
    for file in (*(folder / ".python-version" for folder in folders), root / "version"):
        with suppress(OSError):
            versions = versions or file.read_text(errors="replace").split()
    if versions[:1] in ([], ["system"]):
        others = (folder for folder in os.get_exec_path() if Path(folder) != shim.parent)
        return shutil.which(shim.name, path=os.pathsep.join(others))
    # 3.12 stands for the newest 3.12.x that is installed.
    installed = sorted(
        root.glob(f"versions/{escape(versions[0])}.*"), key=lambda p: natural(p.name)
    )
    for folder in (root / "versions" / versions[0], *reversed(installed)):
        if (program := folder / "bin" / shim.name).exists():
            return str(program)
    return None
