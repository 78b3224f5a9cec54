#!/usr/bin/env python3
"""The few REST routes of GitHub that jeff uses, on a Unix socket, for the real `gh`.

    mock_github.py SOCKET STATE

STATE is a JSON file, read and written at each request: {"issues": [...], "faults": {"N": FAULT}}.
FAULT applies to the Nth POST: "before" or "after" (storing the issue) for a 502, or "limit".
Each issue keeps the host that it was sent to, and the ids of those that it is `blocked_by`.
"""

from __future__ import annotations

import json
import re
import socketserver
import sys
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

REPOSITORY = "/repos/acme/shop"
BLOCKED_BY = re.compile(rf"{REPOSITORY}/issues/(\d+)/dependencies/blocked_by")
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

    def route(self) -> str:
        """The path, without the prefix that a company's own server has."""
        return urlsplit(self.path).path.removeprefix("/api/v3")

    def do_GET(self) -> None:
        url, issues = urlsplit(self.path), json.loads(Path(sys.argv[2]).read_text())["issues"]
        if self.route() == "/":  # `gh auth status`
            return self.reply(200, {})
        if self.route() == REPOSITORY:
            return self.reply(200, {"full_name": "acme/shop", "private": False, "has_issues": True})
        if blocked := BLOCKED_BY.fullmatch(self.route()):
            issues = [{"id": blocker} for blocker in issues[int(blocked[1]) - 1]["blocked_by"]]
        elif self.route() != f"{REPOSITORY}/issues":
            return self.reply(404, {"message": "Not Found"})
        page = int(parse_qs(url.query).get("page", ["1"])[0])
        link = {"Link": f'<https://{self.headers["Host"]}{url.path}?page={page + 1}>; rel="next"'}
        self.reply(200, issues[(page - 1) * PAGE : page * PAGE], link if page * PAGE < len(issues) else None)

    def view(self, issues: list[dict[str, Any]], number: int) -> None:
        """`gh issue view`."""
        if number > len(issues):
            message = f"Could not resolve to an issue or pull request with the number of {number}."
            error = {"type": "NOT_FOUND", "path": ["repository", "issue"], "message": message}
            return self.reply(200, {"data": {"repository": {"hasIssuesEnabled": True}}, "errors": [error]})
        issue = issues[number - 1]
        url = f"https://github.com/acme/shop/{'pull' if 'pull_request' in issue else 'issues'}/{number}"
        shown = {"title": issue["title"], "body": issue["body"] or "", "url": url, "author": {"login": "me"}}
        shown |= {"id": str(number), "comments": {"nodes": issue.get("posts", [])}}
        self.reply(200, {"data": {"repository": {"hasIssuesEnabled": True, "issue": shown}}})

    def do_POST(self) -> None:
        path = Path(sys.argv[2])
        state, issue = json.loads(path.read_text()), json.loads(self.body())
        if "IssueByNumber" in issue.get("query", ""):
            return self.view(state["issues"], issue["variables"]["number"])
        if "CommentsForIssue" in issue.get("query", ""):
            posts = state["issues"][int(issue["variables"]["id"]) - 1].get("posts", [])
            return self.reply(200, {"data": {"node": {"comments": {"nodes": posts}}}})
        if self.route().endswith("/graphql"):  # `gh auth status`
            return self.reply(200, {"data": {"viewer": {"login": "me"}}})
        state["posts"] = state.get("posts", 0) + 1
        fault = state.get("faults", {}).get(str(state["posts"]))
        if blocked := BLOCKED_BY.fullmatch(self.route()):
            blocker, issue = issue["issue_id"], state["issues"][int(blocked[1]) - 1]
            is_invalid = blocker in issue["blocked_by"] or all(blocker != it.get("id") for it in state["issues"])
            if fault in (None, "after") and not is_invalid:
                issue["blocked_by"].append(blocker)
                issue["issue_dependencies_summary"] = {"total_blocked_by": len(issue["blocked_by"])}
        elif self.route() == f"{REPOSITORY}/issues":
            is_invalid = len(issue["body"]) > 65_536 or len(issue["title"]) > 256
            if fault in (None, "after") and not is_invalid:
                number = len(state["issues"]) + 1
                issue.update(id=1000 + number, number=number, host=self.headers["Host"], blocked_by=[])
                state["issues"].append(issue)
        else:
            return self.reply(404, {"message": "Not Found"})
        path.write_text(json.dumps(state))
        if fault == "limit":
            self.reply(403, {"message": "secondary rate limit"}, {"Retry-After": "1"})
        elif fault or is_invalid:
            self.reply(502 if fault else 422, {"message": "mock failure"})
        else:
            self.reply(201, issue)


if __name__ == "__main__":
    socketserver.ThreadingUnixStreamServer(sys.argv[1], Handler).serve_forever()
