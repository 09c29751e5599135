"""Calling the git-shadow program, here or where the agent's files are."""

import base64
import contextlib
import contextvars
import json
import os
import re
import shlex
import shutil
import subprocess
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import host

HERE = Path(__file__).parent
VERSION = re.findall(r"^version: (\S+)", (HERE / "plugin.yaml").read_text(), re.MULTILINE)[0]
# In seconds. Newer versions of Hermes give up on a hook after 30.
DEADLINE = float(os.environ.get("GIT_SHADOW_DEADLINE") or 20)

LONGEST_TEXT = 20_000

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


def run(
    args: list[str], folder: str, stdin: str = "", timeout: float = DEADLINE, **variables: str
) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            [find(), *args],
            cwd=folder,
            env=os.environ | variables,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
            # With no terminal, git cannot ask for a password over Hermes's screen.
            start_new_session=True,
        )
    except subprocess.TimeoutExpired:
        raise Unanswered(f"git-shadow did not answer within {timeout:g} s") from None
    except OSError as error:
        raise Unanswered(f"git-shadow cannot be started: {error}") from None


def within(timeout: float, work: Callable[[], str]) -> str | None:
    """None if it fails or takes longer. It is then left to end by itself."""
    results: list[str] = []

    def attempt() -> None:
        with contextlib.suppress(Exception):
            results.append(work())

    thread = threading.Thread(target=contextvars.copy_context().run, args=[attempt], daemon=True)
    thread.start()
    thread.join(timeout)
    return results[0] if results else None


def in_terminal(ctx: Any, command: str, task_id: str, timeout: float = DEADLINE) -> tuple[int, str]:
    """Runs a command as the agent's terminal tool would. That passes no hook."""
    args = {"command": command, "timeout": max(1, int(timeout))}
    # The tool's own timeout does not cover connecting to a host or starting a container.
    answer = within(timeout, lambda: ctx.dispatch_tool("terminal", args, task_id=task_id))
    if answer is None:
        raise Unanswered(f"the terminal did not answer within {timeout:.0f} s")
    result = json.loads(answer)
    if result.get("error") or not isinstance(result.get("exit_code"), int):
        raise Unanswered(f"the terminal failed: {result.get('error')}")
    return result["exit_code"], str(result.get("output") or "")


def inquire(ctx: Any, questions: list[str], task_id: str, end: float) -> dict[str, str]:
    """The exact output of some of these commands, in hex. The terminal masks what looks secret, and cuts at 50 KB."""
    questions = questions[:100]
    each = "; ".join(f"({question}) 2>/dev/null | od -An -v -tx1; echo ," for question in questions)
    output, sums = "", set[str]()
    while not output.endswith("."):
        # Hermes takes seconds to look for secrets in one long line.
        part = f'printf %s "$a" | tail -c +{len(output) + 1} | head -c 40000 | fold -w 100'
        command = f'(a=$({{ {each}; }} | tr -d " \\n").; printf %s "$a" | cksum; {part})'
        said = in_terminal(ctx, command, task_id, end - time.monotonic())[1]
        found = re.search(r"^(\d+ \d+)\n([0-9a-f,\n]+\.?|\.)\s*\Z", said, re.MULTILINE)
        if not found or len(sums := sums | {found[1]}) > 1:
            raise Unanswered("the files cannot be read where the command would run")
        output += found[2].replace("\n", "")
    if str(len(output)) != sums.pop().split()[1]:
        raise Unanswered("the terminal's answer is cut short")
    return dict(zip(questions, output.split(",")[:-1], strict=True))


def as_text(value: Any) -> Any:
    """Cuts long texts, so that an event fits in a command, and drops what JSON in UTF-8 cannot hold."""
    if isinstance(value, dict):
        return {as_text(str(name)): as_text(item) for name, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [as_text(item) for item in value]
    if isinstance(value, str):
        half = LONGEST_TEXT // 2
        text = value if len(value) <= LONGEST_TEXT else f"{value[:half]}\n{value[-half:]}"
        return text.encode(errors="replace").decode()
    return value if isinstance(value, (int, float, type(None))) else str(value)


def hook(name: str, event: Json, timeout: float = DEADLINE) -> Json:
    """Sends one event to the program on this machine, and returns the reply."""
    # JSON in UTF-8 cannot hold half a surrogate pair.
    text = json.dumps(event, default=str, ensure_ascii=False).encode(errors="replace").decode()
    done = run(["hook", name], "/", text, timeout)
    if done.returncode != 0:
        reason = done.stderr.strip().partition("\n")[0]
        raise Unanswered(f"git-shadow failed with exit code {done.returncode}: {reason}")
    return _reply(done.stdout)


def _reply(output: str) -> Json:
    with contextlib.suppress(ValueError):
        if isinstance(reply := json.loads(output.strip().rpartition("\n")[2]), dict):
            return reply
    raise Unanswered("git-shadow's answer cannot be read")


def remote_command(args: list[str]) -> str:
    return f"{_REMOTE_PATH} {shlex.join([REMOTE_PROGRAM, *args])}"


def decide(ctx: Any, event: Json, task_id: str) -> Json:
    """Sends one of the close gate's events to where the agent's files are, and returns the reply."""
    if not host.is_remote():
        return _with_repositories(hook("agent", event))
    # In base64, the words of the agent's command do not trip Hermes's checks a second time.
    encoded = base64.b64encode(json.dumps(event).encode()).decode()
    command = f"base64 -d <<<{encoded} | {remote_command(['hook', 'agent'])}"
    code, output = in_terminal(ctx, f"({command} || {{ {_REMOTE_HAS_POLICY} && exit 3; exit 4; }})", task_id)
    if code != 0:
        reason = output.strip().rpartition("\n")[2]
        raise Unanswered(f"git-shadow did not run where the files are: {reason}", gated=code != 4)
    return _with_repositories(_reply(output))


def _with_repositories(reply: Json) -> Json:
    if not isinstance(reply.get("repositories"), list):
        raise Unanswered("git-shadow's answer cannot be read")
    return reply
