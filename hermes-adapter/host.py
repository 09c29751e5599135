"""What the plugin needs of Hermes's internals. Any of them may move, so each has a way to do without."""

import contextlib
import functools
import importlib
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any


def _ask(module: str, function: str, *args: object, **kwargs: object) -> Any:
    try:
        return getattr(importlib.import_module(module), function)(*args, **kwargs)
    except Exception:
        return None


def conversation() -> str:
    """Tells the chats of one gateway apart."""
    return str(_ask("tools.approval", "get_current_session_key", default="") or "")


def folders(task_id: str) -> list[str]:
    """The session's current folder, then the one that it began in. No hook's payload has either."""
    current = _ask("tools.terminal_tool", "get_session_cwd", conversation() or task_id)
    first = _ask("agent.runtime_cwd", "resolve_agent_cwd") or os.environ.get("TERMINAL_CWD") or os.getcwd()
    return [str(folder) for folder in (current, first) if folder]


def machine() -> str | None:
    """A name for the container or host where the agent's files are; None if they are here."""
    config = _ask("tools.terminal_tool", "_get_env_config") or {}
    backend = str(config.get("env_type") or os.environ.get("TERMINAL_ENV") or "local").strip().lower()
    details = (f"{key}={value}" for key, value in sorted(config.items()) if key.startswith(f"{backend}_"))
    return None if backend == "local" else " ".join([backend, *details])


def is_remote() -> bool:
    return machine() is not None


def home() -> str:
    return str(_ask("hermes_constants", "get_hermes_home") or os.environ.get("HERMES_HOME") or Path.home() / ".hermes")


def reaches_a_person() -> bool:
    """Whether somebody would see a question. Under --yolo, -z and cron, and for a subagent, Hermes answers itself."""
    is_yolo = getattr(sys.modules.get("tools.approval"), "_YOLO_MODE_FROZEN", None)
    if is_yolo is None:
        is_yolo = _ask("tools.approval", "is_approval_bypass_active")
    callback = _ask("tools.terminal_tool", "_get_approval_callback")
    return (
        is_yolo is False
        and _ask("tools.approval", "is_current_session_yolo_enabled") is False
        and "_auto_" not in getattr(callback, "__name__", "")
        and any(_ask("tools.approval", name) for name in ("_is_interactive_cli", "_is_gateway_approval_context"))
    )


def longest_command() -> int:
    """In seconds. The terminal tool refuses a longer timeout."""
    return int(getattr(sys.modules.get("tools.terminal_tool"), "FOREGROUND_MAX_TIMEOUT", 600))


def is_housekeeping() -> bool:
    """Hermes reviews its memory and skills in turns of their own, under the user's session id."""
    return threading.current_thread().name in ("bg-review", "curator-review")


def prints_whole_answers() -> bool:
    """Elsewhere the CLI streams the model's words, and never shows what a plugin adds to them."""
    return bool({"-Q", "--quiet", "-z", "--oneshot"} & set(sys.argv))


def after_every_turn(callback: Callable[[Any, dict[str, Any]], None]) -> None:
    """Many turns return past every hook: after an API error or a cut-off answer, and all that Codex runs."""
    try:
        loop: Any = importlib.import_module("agent.conversation_loop")
        run_turn = loop.run_conversation
    except Exception:
        return

    @functools.wraps(run_turn)
    def watched(agent: Any, *args: object, **kwargs: object) -> Any:
        result = run_turn(agent, *args, **kwargs)
        with contextlib.suppress(Exception):
            callback(agent, result)
        return result

    loop.run_conversation = watched
