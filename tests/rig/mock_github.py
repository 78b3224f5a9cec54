#!/usr/bin/env python3
"""The few REST routes of GitHub that jeff uses, on a Unix socket, for the real `gh`.

    mock_github.py SOCKET STATE

STATE is a JSON file, read and written at each request: {"issues": [...], "faults": {"N": FAULT}}.
FAULT applies to the Nth POST: "before" or "after" (storing the issue) for a 502, or "limit".
"""

from __future__ import annotations

import json
import socketserver
import sys
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

REPOSITORY = "/repos/acme/shop"
PAGE = 2  # small, so that every listing has to follow its links


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, format: str, *args: Any) -> None:
        """Stay off stderr, which belongs to the command under test."""

    def reply(self, status: int, value: Any, headers: dict[str, str] | None = None) -> None:
        payload = json.dumps(value).encode()
        self.send_response(status)
        for name, text in {"Content-Type": "application/json", **(headers or {})}.items():
            self.send_header(name, text)
        self.send_header("Content-Length", str(len(payload)))
        self.end_headers()
        self.wfile.write(payload)

    def body(self) -> bytes:
        if "Content-Length" in self.headers:
            return self.rfile.read(int(self.headers["Content-Length"]))
        chunks = b""
        while size := int(self.rfile.readline(), 16):
            chunks += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return chunks

    def do_GET(self) -> None:
        url, issues = urlsplit(self.path), json.loads(Path(sys.argv[2]).read_text())["issues"]
        if url.path == REPOSITORY:
            return self.reply(200, {"full_name": "acme/shop", "private": False, "has_issues": True})
        if url.path != f"{REPOSITORY}/issues":
            return self.reply(404, {"message": "Not Found"})
        page = int(parse_qs(url.query).get("page", ["1"])[0])
        link = {"Link": f'<https://api.github.com{url.path}?page={page + 1}>; rel="next"'}
        self.reply(200, issues[(page - 1) * PAGE : page * PAGE], link if page * PAGE < len(issues) else None)

    def do_POST(self) -> None:
        path = Path(sys.argv[2])
        state, issue = json.loads(path.read_text()), json.loads(self.body())
        state["posts"] = state.get("posts", 0) + 1
        fault = state.get("faults", {}).get(str(state["posts"]))
        is_too_long = len(issue["body"]) > 65_536 or len(issue["title"]) > 256
        if fault in (None, "after") and not is_too_long:
            issue["number"] = len(state["issues"]) + 1
            state["issues"].append(issue)
        path.write_text(json.dumps(state))
        if fault == "limit":
            self.reply(403, {"message": "secondary rate limit"}, {"Retry-After": "1"})
        elif fault or is_too_long:
            self.reply(502 if fault else 422, {"message": "mock failure"})
        else:
            self.reply(201, issue)


if __name__ == "__main__":
    socketserver.ThreadingUnixStreamServer(sys.argv[1], Handler).serve_forever()
