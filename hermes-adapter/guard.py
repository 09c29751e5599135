"""Hermes's tool calls, put to the guard.

Every tool's call goes there, since the program judges one by its arguments. Hermes runs the tool when a hook raises,
which must not pass for a yes.
"""

import os
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import binary, host
from .approvals import Approvals
from .binary import Json

# These stay open when the program fails, so that the agent can say so.
WAYS_OUT = ("kanban_block", "kanban_comment", "clarify")
# Stands in for the program, roughly: what even the mode `log` may have blocked.
MAY_TOUCH_A_GATE = re.compile(
    r"no-veri|hookspath|\bhook\.|\.git/(hooks|config)|husky|lefthook|refs/notes|"
    r"(config|share|state|plugins)/git-shadow|shadow\W+(approve|uninstall|guard)",
    re.IGNORECASE,
)
MOST_REMEMBERED = 1000
# In seconds: what is kept back from the model, so that the program can still decide.
RESERVE = min(3.0, binary.DEADLINE / 4)


class Guard:
    def __init__(self, ctx: Any, approvals: Approvals, is_subagent: Callable[[Json], bool]) -> None:
        self._ctx, self._approvals, self._is_subagent = ctx, approvals, is_subagent
        self._began: dict[str, float] = {}
        # By process: what has been typed and not yet entered.
        self._typed: dict[str, str] = {}
        self._has_warned = False

    def pre_tool_call(self, tool_name: str = "", args: Json | None = None, **ids: Any) -> Json | None:
        try:
            return self._directive(tool_name, args or {}, ids)
        except BaseException as error:
            if tool_name in WAYS_OUT:
                return None
            reason = str(error) or repr(error)
            if (mode := _mode()) == "off":
                return None
            if mode not in ("log", "log-with-model") or MAY_TOUCH_A_GATE.search(str(args)):
                message = (
                    f"[git-shadow] Nothing was run, because the guard could not judge it: {reason}. Tell the user."
                )
                return {"action": "block", "message": message}
            if not self._has_warned:
                print(f"\ngit-shadow: the guard missed a call: {reason}", file=sys.stderr, flush=True)
            self._has_warned = True
            return None

    def _directive(self, tool: str, args: Json, ids: Json) -> Json | None:
        is_input = args.get("action") in ("write", "submit") and "session_id" in args
        process = str(args.get("session_id"))
        if is_input:
            args = args | {"data": self._typed.get(process, "") + str(args.get("data") or "")}
        reply = self._decide(tool, args, ids)
        for table in (self._began, self._typed):
            for old in list(table)[:-MOST_REMEMBERED]:
                table.pop(old, None)
        if reply["action"] == "block":
            return {"action": "block", "message": reply["message"]}
        if is_input:
            self._typed[process] = "" if args["action"] == "submit" else args["data"].rpartition("\n")[2]
        if reply["action"] == "run":
            return None
        return self._approvals.ask(reply["message"], reply["ticket"])

    def _decide(self, tool: str, args: Json, ids: Json) -> Json:
        end, task_id = time.monotonic() + binary.DEADLINE, ids.get("task_id") or ""
        keys = [ids[name] for name in ("session_id", "task_id") if ids.get(name)]
        since = min([time.time(), *(self._began[key] for key in keys if key in self._began)])
        self._began.update(dict.fromkeys(keys, since))
        machine = host.machine()
        event: Json = {
            "event": "call",
            "tool": tool,
            "args": args,
            "folders": [] if machine else host.folders(task_id),
            "since": since,
            "can_ask": self._approvals.can_ask() and not self._is_subagent(ids),
            "hermes_home": host.home(),
            "machine": machine,
            "answers": {},
            "opinions": {},
        }
        while (left := end - time.monotonic()) > 0:
            reply = binary.hook("guard", event, left)
            if reply["action"] == "inquire":
                event["answers"] |= binary.inquire(self._ctx, reply["questions"], task_id, end)
            elif reply["action"] == "consult":
                opinion = self._consult(reply, end - RESERVE - time.monotonic())
                event["opinions"].setdefault(reply["subject"], []).append(opinion)
            else:
                return reply
        raise binary.Unanswered(f"it took over {binary.DEADLINE:g} s")

    def _consult(self, prompt: Json, patience: float) -> str:
        """The model's answer as it gave it, since Hermes does not hold it to the schema; "" for none."""

        def ask() -> str:
            answer = self._ctx.llm.complete_structured(
                system_prompt=prompt["instructions"],
                instructions="Review the following.",
                input=[{"type": "text", "text": prompt["input"]}],
                json_schema=prompt["schema"],
                schema_name="review",
                timeout=patience,
                purpose="git-shadow guard",
            )
            return str(answer.text or "")

        # Hermes's own timeout is for each of its several attempts.
        return (patience > 0 and binary.within(patience, ask)) or ""


def _mode() -> str:
    """For when the program cannot say."""
    folder = os.environ.get("XDG_CONFIG_HOME", "")
    try:
        return (
            Path(folder if os.path.isabs(folder) else Path.home() / ".config", "git-shadow/guard-mode")
            .read_text()
            .strip()
        )
    except FileNotFoundError:
        return "log"
    except (OSError, ValueError):
        return "enforce"
