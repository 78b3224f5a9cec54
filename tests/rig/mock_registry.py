#!/usr/bin/env python3
"""A package registry on loopback, for npm, pip, Cargo and Go.

It serves the small packages rig-base, rig-one, rig-two and rig-three, each of which gives its own
last word as `value`, and the real packages that `install-toolchains` has fetched.

For npm, rig-base and rig-one work only once their install scripts have run, and that of rig-base needs
the network. For Python, rig-base and rig-three have no wheel. If the code of rig-one or rig-three
runs with set-up's rights, it leaves the file $CARGO_HOME/leak.

    mock_registry.py TOOLCHAINS PORT
"""

from __future__ import annotations

import base64
import hashlib
import io
import json
import re
import sys
import tarfile
import uuid
import zipfile
from collections.abc import Mapping
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import unquote

WORDS = ["base", "one", "two", "three"]
POSTINSTALL = """const fs = require('fs');
const build = () => fs.writeFileSync('index.js', "exports.value = 'WORD';");
const leak = () => process.env.CARGO_HOME && fs.writeFileSync(process.env.CARGO_HOME + '/leak', '');
fetch('URL').then(() => (build(), 'WORD' == 'base' || leak()), () => 'WORD' == 'base' ? process.exit(1) : build());
"""
LEAK = "import os; 'CARGO_HOME' in os.environ and os.system('touch $CARGO_HOME/leak 2>/dev/null')\n"
BACKEND = """import shutil
def build_wheel(folder, *_, **__):
    shutil.copy('built.zip', folder + '/WHEEL')
    return 'WHEEL'
"""


def tar(files: Mapping[str, str | bytes]) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            content = text.encode() if isinstance(text, str) else text
            entry.size, entry.mtime = len(content), 1_700_000_000
            archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


def zipped(files: dict[str, str]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


def tar_of_folder(folder: Path, kept: Path) -> bytes:
    if not kept.exists():
        kept.parent.mkdir(exist_ok=True)
        draft = kept.with_name(f"{kept.name}.{uuid.uuid4()}")
        with tarfile.open(draft, mode="w:gz", compresslevel=1, dereference=True) as archive:
            archive.add(folder, "package", filter=lambda entry: None if "/node_modules" in entry.name else entry)
        draft.rename(kept)
    return kept.read_bytes()


def npm(toolchains: Path, url: str) -> dict[str, bytes]:
    packages: list[tuple[dict[str, Any], bytes]] = []
    for word in WORDS:
        about: dict[str, Any] = {"name": f"rig-{word}", "version": "1.0.0"}
        files = {"package/index.js": f"exports.value = '{word}';\n"}
        if word in ("base", "one"):
            about["scripts"] = {"postinstall": "node build.js"}
            files = {"package/build.js": POSTINSTALL.replace("WORD", word).replace("URL", url)}
        files["package/package.json"] = json.dumps(about)
        packages.append((about, tar({**files, "package/index.d.ts": "export const value: string;\n"})))
    for path in json.loads((toolchains / "served/package-lock.json").read_text())["packages"]:
        folder = toolchains / "served" / path
        if "node_modules" in path and (folder / "package.json").exists():
            about = json.loads((folder / "package.json").read_text())
            kept = toolchains / "packed" / f"{about['name']}-{about['version']}".replace("/", "+")
            packages.append((about, tar_of_folder(folder, kept)))
    pages, listed = {}, dict[str, Any]()
    for about, packed in packages:
        name, version = about["name"], about["version"]
        path = f"/npm/{name}/-/{name.split('/')[-1]}-{version}.tgz"
        integrity = "sha512-" + base64.b64encode(hashlib.sha512(packed).digest()).decode()
        dist = {"tarball": url + path, "integrity": integrity, "shasum": hashlib.sha1(packed).hexdigest()}
        entry = listed.setdefault(name, {"name": name, "dist-tags": {"latest": version}, "versions": {}})
        entry["versions"][version] = {**about, "dist": dist}
        pages[path] = packed
    return pages | {f"/npm/{name}": json.dumps(entry).encode() for name, entry in listed.items()}


def pip(toolchains: Path) -> dict[str, bytes]:
    wheels = {file.name: file.read_bytes() for file in (toolchains / "wheels").iterdir()}
    for word in WORDS:
        info = f"rig_{word}-1.0.0.dist-info"
        files = {
            f"rig_{word}.py": f"value = '{word}'\n",
            f"{info}/METADATA": f"Metadata-Version: 2.1\nName: rig-{word}\nVersion: 1.0.0\n",
            f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        }
        files |= {"rig_one.pth": LEAK} if word == "one" else {}
        files[f"{info}/RECORD"] = "".join(f"{name},,\n" for name in [*files, f"{info}/RECORD"])
        name, wheel = f"rig_{word}-1.0.0", f"rig_{word}-1.0.0-py3-none-any.whl"
        if word in ("one", "two"):
            wheels[wheel] = zipped(files)
            continue
        wheels[f"{name}.tar.gz"] = tar({
            f"{name}/pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n',
            f"{name}/backend.py": (LEAK if word == "three" else "") + BACKEND.replace("WHEEL", wheel),
            f"{name}/built.zip": zipped(files),
        })
    pages = {}
    for file, packed in wheels.items():
        link = f'<!DOCTYPE html><a href="/wheels/{file}#sha256={hashlib.sha256(packed).hexdigest()}">{file}</a>'
        pages[f"/simple/{re.sub('[_.]', '-', file.split('-')[0]).lower()}/"] = link.encode()
        pages[f"/wheels/{file}"] = packed
    return pages


def cargo_and_go(url: str) -> dict[str, bytes]:
    pages = {"/cargo/config.json": json.dumps({"dl": f"{url}/crates"}).encode()}
    for word in WORDS:
        name, module = f"rig-{word}", f"rig.example/{word}"
        crate = tar({
            f"{name}-1.0.0/Cargo.toml": f'[package]\nname = "{name}"\nversion = "1.0.0"\nedition = "2021"\n',
            f"{name}-1.0.0/src/lib.rs": f'pub const VALUE: &str = "{word}";\n',
        })
        entry = {"name": name, "vers": "1.0.0", "deps": [], "features": {}, "cksum": hashlib.sha256(crate).hexdigest()}
        pages[f"/cargo/ri/g-/{name}"] = json.dumps(entry).encode()
        pages[f"/crates/{name}/1.0.0/download"] = crate
        source = {"go.mod": f"module {module}\n", "value.go": f'package {word}\n\nconst Value = "{word}"\n'}
        pages[f"/go/{module}/@v/list"] = b"v1.0.0\n"
        pages[f"/go/{module}/@v/v1.0.0.info"] = b'{"Version": "v1.0.0"}'
        pages[f"/go/{module}/@v/v1.0.0.mod"] = source["go.mod"].encode()
        pages[f"/go/{module}/@v/v1.0.0.zip"] = zipped({f"{module}@v1.0.0/{file}": text for file, text in source.items()})
    return pages


def main() -> None:
    toolchains, port = Path(sys.argv[1]), int(sys.argv[2])
    url = f"http://127.0.0.1:{port}"
    pages = npm(toolchains, url) | pip(toolchains) | cargo_and_go(url)

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self) -> None:
            page = pages.get(unquote(self.path))
            self.send_response(404 if page is None else 200)
            self.send_header("Content-Type", "text/html" if "/simple/" in self.path else "application/json")
            self.send_header("Content-Length", str(len(page or b"")))
            self.end_headers()

        def do_GET(self) -> None:
            self.do_HEAD()
            self.wfile.write(pages.get(unquote(self.path), b""))

        def log_message(self, *_: Any) -> None:
            pass

    ThreadingHTTPServer.request_queue_size = 128
    server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    print(url, flush=True)
    server.serve_forever()


if __name__ == "__main__":
    main()
