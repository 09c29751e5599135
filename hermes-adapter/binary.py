"""Calling the git-shadow program, where the agent's files are."""

import base64
import contextvars
import json
import os
import re
import shlex
import shutil
import subprocess
import threading
from pathlib import Path
from typing import Any

from . import host

HERE = Path(__file__).parent
VERSION = re.findall(r"^version: (\S+)", (HERE / "plugin.yaml").read_text(), re.MULTILINE)[0]
# In seconds. Newer versions of Hermes give up on a hook after 30.
DEADLINE = float(os.environ.get("GIT_SHADOW_DEADLINE") or 20)

REMOTE_PROGRAM = "git-shadow"
_REMOTE_PATH = 'PATH="$PATH:$HOME/.cargo/bin"'
_REMOTE_HAS_POLICY = 'test -e "$(git rev-parse --show-toplevel 2>/dev/null || pwd)/.shadow.toml"'

Json = dict[str, Any]


class Unanswered(Exception):
    """The program gave no decision. `gated` is whether the agent's folder has a policy, if that is known."""

    def __init__(self, reason: str, gated: bool | None = None) -> None:
        super().__init__(reason)
        self.gated = gated


def find() -> str:
    try:
        recorded = [json.loads((HERE / "installed.json").read_text())["binary"]]
    except (OSError, ValueError, KeyError):
        recorded = []
    for candidate in [*recorded, "git-shadow", Path.home() / ".cargo/bin/git-shadow"]:
        if found := shutil.which(candidate):
            return os.path.abspath(found)
    raise Unanswered("the git-shadow program is missing")


def run(args: list[str], folder: str, stdin: str = "", timeout: float = DEADLINE) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            [find(), *args],
            cwd=folder,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
        )
    except subprocess.TimeoutExpired:
        raise Unanswered(f"git-shadow did not answer within {timeout:g} s") from None
    except OSError as error:
        raise Unanswered(f"git-shadow cannot be started: {error}") from None


def in_terminal(ctx: Any, command: str, task_id: str, timeout: float = DEADLINE) -> tuple[int, str]:
    """Runs a command as the agent's terminal tool would. That passes no hook."""
    results: list[str] = []

    def dispatch() -> None:
        results.append(ctx.dispatch_tool("terminal", {"command": command, "timeout": int(timeout)}, task_id=task_id))

    # The tool's own timeout does not cover connecting to a host or starting a container.
    thread = threading.Thread(target=contextvars.copy_context().run, args=[dispatch], daemon=True)
    thread.start()
    thread.join(timeout)
    if not results:
        raise Unanswered(f"the terminal did not answer within {timeout:g} s")
    result = json.loads(results[0])
    if result.get("error") or not isinstance(result.get("exit_code"), int):
        raise Unanswered(f"the terminal failed: {result.get('error')}")
    return result["exit_code"], str(result.get("output") or "")


def remote_command(args: list[str]) -> str:
    return f"{_REMOTE_PATH} {shlex.join([REMOTE_PROGRAM, *args])}"


def decide(ctx: Any, event: Json, task_id: str) -> Json:
    """Sends one event, and returns the reply."""
    if host.is_remote():
        # In base64, the words of the agent's command do not trip Hermes's checks a second time.
        encoded = base64.b64encode(json.dumps(event).encode()).decode()
        command = f"base64 -d <<<{encoded} | {remote_command(['hook', 'agent'])}"
        code, output = in_terminal(ctx, f"({command} || {{ {_REMOTE_HAS_POLICY} && exit 3; exit 4; }})", task_id)
        if code != 0:
            reason = output.strip().rpartition("\n")[2]
            raise Unanswered(f"git-shadow did not run where the files are: {reason}", gated=code != 4)
    else:
        done = run(["hook", "agent"], "/", json.dumps(event))
        if done.returncode != 0:
            reason = done.stderr.strip().partition("\n")[0]
            raise Unanswered(f"git-shadow failed with exit code {done.returncode}: {reason}")
        output = done.stdout
    try:
        reply: Json = json.loads(output.strip().rpartition("\n")[2])
        if isinstance(reply["repositories"], list):
            return reply
    except (ValueError, KeyError, TypeError):
        pass
    raise Unanswered("git-shadow's answer cannot be read")
