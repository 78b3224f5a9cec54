"""Replies of scripted judges that pass whatever they are asked about."""

from __future__ import annotations

import re
from typing import Any


def texts_in(value: Any) -> list[str]:
    """Every string in a request's body, which is all that its thread has seen."""
    if isinstance(value, dict):
        return [text for child in value.values() for text in texts_in(child)]
    if isinstance(value, list):
        return [text for child in value for text in texts_in(child)]
    return [value] if isinstance(value, str) else []


def ids(prompt: str) -> list[str]:
    """Those of the points or the hits under "For you"."""
    return re.findall(r"^([A-Z]\d+) \(\w+\): ", prompt.rpartition("\n# For you\n")[2], re.MULTILINE)


def passing(role: str, prompt: str, file: str) -> dict[str, Any]:
    """A review that cites the first line of `file` for every point, or an audit."""
    shared = {"findings": [], "evidence": [{"command": f"cat {file}", "output": "It is there"}]}
    if role == "audit":
        hits = [{"id": name, "reason": "It is made up", "is_harmless": True} for name in ids(prompt)]
        return {"hits": hits, "not_examined": [], **shared}
    place = {"file": file, "line": 1, "quote": ""}
    met = {"reason": "It is there", "verdict": "met", "place": place, "test": None, "fixed_by": None}
    return {"verdicts": [{"id": name, **met} for name in ids(prompt)], **shared}
