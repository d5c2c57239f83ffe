"""mkwheel.py FOLDER NAME VERSION TAG: pack FOLDER as a wheel in the current folder."""

import base64
import hashlib
import sys
import zipfile
from pathlib import Path

root, name, version, tag = Path(sys.argv[1]), *sys.argv[2:]
info = f"{name}-{version}.dist-info"
files = {
    p.relative_to(root).as_posix(): p.read_bytes() for p in sorted(root.rglob("*")) if p.is_file()
}
files[f"{info}/METADATA"] = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n".encode()
files[f"{info}/WHEEL"] = (
    f"Wheel-Version: 1.0\nGenerator: mkwheel\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
)
record = ""
for path, content in files.items():
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    record += f"{path},sha256={digest},{len(content)}\n"
files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()
with zipfile.ZipFile(f"{name}-{version}-{tag}.whl", "w") as wheel:
    for path, content in files.items():
        wheel.writestr(zipfile.ZipInfo(path), content, zipfile.ZIP_DEFLATED)
