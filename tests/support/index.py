"""A package index that a test serves on loopback, and small wheels to put on it."""

import base64
import hashlib
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support import builders

WINDOWS = "cp312-cp312-win_amd64"


def wheel(version, tag=WINDOWS, exports=("f",), project="k", **more):
    """A dict of its one name and its bytes. It holds a public DLL with these exports."""
    info = f"{project}-{version}.dist-info"
    members = {
        f"{project}/{project}.dll": builders.dll(*exports, name=f"{project}.dll"),
        f"{info}/METADATA": f"Name: {project}\nVersion: {version}\n".encode(),
        f"{info}/WHEEL": f"Tag: {tag}\n".encode(),
    }
    return {f"{project}-{version}-{tag}.whl": builders.zip_of(members | more)}


class Index:
    """A test changes these fields to make it misbehave."""

    def __init__(self):
        self.files, self.yanked, self.cut, self.wrong_hash = {}, set(), set(), set()
        self.login = None  # user:password, if it asks for one
        self.has_hashes = True
        self.files_at = ""  # another server, if its pages link to one
        self.requests = []  # each path, and the credentials that came with it
        self.url = self.root = ""

    @property
    def downloads(self):
        return [path.rpartition("/")[2] for path, _ in self.requests if path.startswith("/files/")]

    def page(self, project):
        links = []
        for name, content in self.files.items():
            if name.startswith(f"{project}-"):
                digest = hashlib.sha256(b"" if name in self.wrong_hash else content).hexdigest()
                fragment = f"#sha256={digest}" if self.has_hashes else ""
                yanked = ' data-yanked=""' if name in self.yanked else ""
                address = f"{self.files_at or self.root}/files/{name}{fragment}"
                links.append(f'<a href="{address}"{yanked}>{name}</a>')
        return "".join(links).encode()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        index, name = self.server.index, self.path.strip("/").rpartition("/")[2]
        login = base64.b64decode(self.headers.get("Authorization", "")[6:]).decode()
        index.requests.append((self.path, login))
        body = index.files.get(name) if self.path.startswith("/files/") else index.page(name)
        status = 200 if body else 404
        if index.login and login != index.login:
            status, body = 401, b""
        self.send_response(status)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if name in index.cut else body or b"")

    def log_message(self, *_):
        pass


@contextmanager
def served():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.index = index = Index()
        index.root = f"http://127.0.0.1:{server.server_port}"
        index.url = f"{index.root}/simple"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield index
        finally:
            server.shutdown()
