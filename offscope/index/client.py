"""Asks a package index what it has, and downloads wheels into the cache."""

import hashlib
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from types import SimpleNamespace
from typing import Any
from urllib.parse import unquote, urlsplit

import pypi_simple
import requests
import urllib3
from pypi_simple import DistributionPackage
from requests.auth import HTTPBasicAuth

from offscope.atomic import STAGING_PREFIX
from offscope.model import Reason

_TIMEOUT = 60  # seconds without an answer


class FetchError(Exception):
    """Its text never holds a URL, since a password or a token may be anywhere in one."""

    def __init__(self, reason: Reason, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason


class Index:
    """Use it in a `with` statement."""

    def __init__(self, url: str | None) -> None:
        # uv lets a name stand before the address.
        from_uv = re.sub(r"^[\w.-]+=", "", os.environ.get("UV_DEFAULT_INDEX", ""))
        url = url or os.environ.get("PIP_INDEX_URL") or from_uv or pypi_simple.PYPI_SIMPLE_ENDPOINT
        try:
            parts = urlsplit(url)
            self._origin = _origin(url)
        except ValueError:
            self._origin = "", None, None
        if self._origin[0] not in ("http", "https") or not self._origin[1]:
            raise FetchError("unsupported", "the index's address is no http:// or https:// URL")
        host = parts.netloc.rpartition("@")[2]
        self.name = f"the index at {host}"
        self._client = pypi_simple.PyPISimple(parts._replace(netloc=host).geturl())
        if parts.username:
            # A token may stand alone, in the place of the user's name.
            self._login = HTTPBasicAuth(unquote(parts.username), unquote(parts.password or ""))
            self._client.s.auth = self._with_login

    def __enter__(self) -> "Index":
        return self

    def __exit__(self, *_: object) -> None:
        self._client.s.close()

    def _with_login(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """An index may link to wheels on another host, which must not get its password."""
        return self._login(request) if _origin(request.url or "") == self._origin else request

    def files(self, project: str) -> list[DistributionPackage] | None:
        """None if it does not know the project."""
        with self._explained(f"{self.name} did not list {project}"):
            try:
                return self._client.get_project_page(project, timeout=_TIMEOUT).packages
            except pypi_simple.NoSuchProjectError:
                return None

    def download(
        self, wheel: DistributionPackage, folder: str, tell: Callable[[int], None]
    ) -> None:
        """The wheel appears in `folder` whole and checked, or not at all. `tell` gets counts of bytes."""
        target = os.path.join(folder, wheel.filename)
        if _is_intact(target, wheel):
            tell(wheel.size or 0)
            return
        tracker: Any = nullcontext(SimpleNamespace(update=tell))
        with self._explained(f"{wheel.filename} could not be downloaded from {self.name}"):
            os.makedirs(folder, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=STAGING_PREFIX, dir=folder) as staging:
                staged = os.path.join(staging, "wheel")
                self._client.download_package(
                    wheel,
                    staged,
                    verify=bool(_hash_of(wheel)),
                    progress=lambda _: tracker,
                    timeout=_TIMEOUT,
                )
                os.replace(staged, target)

    @contextmanager
    def _explained(self, failure: str) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, urllib3.exceptions.HTTPError, *_UNSUPPORTED) as error:
            reason, why = _cause(error)
            raise FetchError(reason, f"{failure}: {why}") from None


_UNSUPPORTED = (pypi_simple.UnsupportedRepoVersionError, pypi_simple.UnsupportedContentTypeError)


def _cause(error: Exception) -> tuple[Reason, str]:
    match error:
        case pypi_simple.DigestMismatchError():
            return "malformed", "its hash is not the one that the index gives"
        case requests.exceptions.ChunkedEncodingError():
            return "truncated", "the download was cut short"
        case requests.HTTPError(response=requests.Response(status_code=status)):
            advice = "; check the credentials" if status in (401, 403) else ""
            return "unreadable", f"the answer was HTTP status {status}{advice}"
        case requests.exceptions.SSLError():
            return "unreadable", "TLS failed; REQUESTS_CA_BUNDLE can name your own certificates"
        case requests.Timeout():
            return "unreadable", f"there was no answer within {_TIMEOUT} seconds"
        case requests.ConnectionError():
            return "unreadable", "there is no connection to it"
        case OSError(strerror=str(why)):
            return "unreadable", f"the cache cannot be written ({why}); OFFSCOPE_CACHE can move it"
    return "malformed", "the answer is not that of a package index"


def _origin(url: str) -> tuple[str, str | None, int | None]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or {"http": 80, "https": 443}.get(parts.scheme)


def _hash_of(wheel: DistributionPackage) -> tuple[str, str] | None:
    known = [name for name in wheel.digests if name in hashlib.algorithms_guaranteed]
    name = "sha256" if "sha256" in known else min(known, default="")
    return (name, wheel.digests[name].lower()) if name else None


def _is_intact(path: str, wheel: DistributionPackage) -> bool:
    """Without a hash, a kept wheel cannot be told from another index's wheel of that name."""
    if stated := _hash_of(wheel):
        with suppress(OSError), open(path, "rb") as file:
            return hashlib.file_digest(file, stated[0]).hexdigest() == stated[1]
    return False
