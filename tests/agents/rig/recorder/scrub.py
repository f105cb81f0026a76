"""Takes local paths and the vendors' built-in prompt text out of a recording."""

from __future__ import annotations

import hashlib
import json
import platform
import re
import sys
from pathlib import Path
from typing import Any

from ..agents import Setup
from ..install import RIG

PLACEHOLDER = "[vendor text removed]"
LONGEST_KEPT = 80
LONGEST_CALL_DESCRIPTION = 300
# Vendor text is recognised by the key above it, by the object around it, or by its opening tag.
VENDOR_KEYS = {"addedLines", "base_instructions", "rendered", "system", "systemPrompt", "system_prompt"}
VENDOR_ROLES = {"developer", "system"}
VENDOR_TYPES = {"api-request-blob", "api-request-shape", "world_state"}
VENDOR_TAG = re.compile(r"<(environment_context|session_context|system-reminder)>")
CONTENT_ATTACHMENTS = re.compile(r"edited_text_file|file|queued_command|hook_.*")
OPENING_TAG = re.compile(r"<([\w -]+)>")


class Scrubber:
    def __init__(self, setup: Setup) -> None:
        places = {
            setup.workspace: "/workspace",
            setup.home: "/home/user",
            setup.bin_dir.parents[1]: "/opt/agents",
            RIG: "/opt/agent-rig",
            Path(sys.executable): "/usr/bin/python3",
        }
        self._names = {str(place): name for place, name in places.items()}
        self._names[_as_folder_name(str(setup.workspace))] = _as_folder_name("/workspace")
        self._names[_sha256(str(setup.cwd))] = _sha256(
            str("/workspace" / setup.cwd.relative_to(setup.workspace))
        )
        self._names[str(setup.workspace).lstrip("/")] = "workspace"
        self._names[platform.release()] = "6.0.0"
        self._pattern = re.compile("|".join(map(re.escape, sorted(self._names, key=len, reverse=True))))

    def text(self, text: str) -> str:
        return self._pattern.sub(lambda match: self._names[match[0]], text)

    def json_line(self, value: Any) -> str:
        return (
            self.text(json.dumps(_without_vendor_text(value), ensure_ascii=False, separators=(",", ":")))
            + "\n"
        )


def _without_vendor_text(value: Any, is_vendor: bool = False) -> Any:
    if isinstance(value, str):
        if len(value) <= LONGEST_KEPT or not (is_vendor or VENDOR_TAG.match(value)):
            return value
        tag = OPENING_TAG.match(value)
        return f"<{tag[1]}>{PLACEHOLDER}</{tag[1]}>" if tag else PLACEHOLDER
    if isinstance(value, list):
        return [_without_vendor_text(item, is_vendor) for item in value]
    if isinstance(value, dict):
        is_vendor = is_vendor or _is_vendor_object(value)
        return {key: _member(key, item, value, is_vendor) for key, item in value.items()}
    return value


def _member(key: str, item: Any, owner: dict[str, Any], is_vendor: bool) -> Any:
    if key in ("tools", "toolsAdded") and is_vendor and isinstance(item, list):
        return [{"name": PLACEHOLDER}] if item else []
    if key == "description" and "displayName" in owner:
        # Gemini CLI keeps the tool's manual here until it has a short description of the call.
        is_vendor = owner.get("status") == "scheduled" or len(item) > LONGEST_CALL_DESCRIPTION
    return _without_vendor_text(item, is_vendor or key in VENDOR_KEYS)


def _is_vendor_object(value: dict[str, Any]) -> bool:
    if isinstance(value.get("attachment"), dict):
        return not CONTENT_ATTACHMENTS.fullmatch(value["attachment"]["type"])
    return str(value.get("role")) in VENDOR_ROLES or str(value.get("type")) in VENDOR_TYPES


def _as_folder_name(path: str) -> str:
    """How Claude Code names a project's folder."""
    return re.sub(r"[^A-Za-z0-9]", "-", path)


def _sha256(path: str) -> str:
    """How Gemini CLI identifies a project."""
    return hashlib.sha256(path.encode()).hexdigest()
