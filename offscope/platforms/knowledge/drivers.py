"""The lowest NVIDIA driver or ROCm that something needs, from `drivers.toml`."""

from functools import cache
from typing import NamedTuple

from offscope.names.versions import Version
from offscope.platforms import knowledge


class Floor(NamedTuple):
    """Below `maybe` it fails, from `sure` on it works, and between them nobody knows."""

    maybe: Version
    sure: Version | None
    cause: str  # a clause: "its PTX is version 9.5"
    error: str = ""
    remedy: str = ""
    doubt: str = ""  # what to say between the two, if not the usual sentence

    @property
    def version(self) -> Version:
        return self.sure or self.maybe

    def met_by(self, driver: Version) -> bool | None:
        """`535` stands for any driver of that branch. None: it cannot be told."""
        digits = driver.text.count(".") + 1
        if driver < Version(".".join(map(str, self.maybe[:digits]))):
            return False
        return True if self.sure and driver >= self.sure[:digits] else None


def branch(version: Version) -> str:
    """`575` for driver 575.51.03, and `6.3` for that ROCm."""
    return str(version[0]) if version[0] >= 100 else version.text


@cache
def floor(name: str, cause: str, error: str = "", remedy: str = "") -> Floor | None:
    if not (row := knowledge.table("drivers")["floors"].get(name)):
        return None
    sure = Version(row["sure"]) if "sure" in row else None
    return Floor(Version(row.get("maybe") or row["sure"]), sure, cause, error, remedy)


def _rows() -> list[dict[str, str]]:
    rows: list[dict[str, str]] = knowledge.table("drivers")["cuda"]
    return rows


def first_driver(release: Version, windows: bool = False) -> Version | None:
    """Of the latest CUDA release that is not above `release`."""
    rows = [row for row in _rows() if Version(row["release"]) <= release]
    return Version(rows[-1]["windows" if windows else "linux"]) if rows else None


def release_of(driver: Version) -> str | None:
    """The latest CUDA release whose PTX a driver compiles."""
    rows = [row for row in _rows() if Version(row["linux"])[0] <= driver[0]]
    return rows[-1]["release"] if rows else None


@cache
def ptx_range(version: str, windows: bool) -> tuple[Version, Version | None] | None:
    """The `maybe` and `sure` of a PTX version. None if every driver in the table compiles it."""
    column = "windows" if windows else "linux"
    before = [row for row in _rows() if Version(row["ptx"]) < Version(version)]
    row = next((row for row in _rows() if row not in before), None)
    if row and Version(row["ptx"]) == Version(version):
        return Version(row[column]), Version(row[column])
    if not before:
        return None
    return Version(str(Version(before[-1]["linux"])[0] + 5)), Version(row[column]) if row else None
