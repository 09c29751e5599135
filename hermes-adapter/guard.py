"""Hermes's tool calls, put to the guard.

Hermes runs the tool when a hook raises, and under --yolo it answers a question itself. Neither may pass for a yes.
"""

import json
import os
import sys
import time
import uuid
from pathlib import Path
from typing import Any

from . import binary, host
from .binary import Json

TOOLS = ("terminal", "process", "execute_code", "cronjob", "write_file", "patch", "read_file", "search_files")
MOST_REMEMBERED = 1000
# In seconds: what is kept back from the model, so that the program can still decide.
RESERVE = min(3.0, binary.DEADLINE / 4)


class Guard:
    def __init__(self, ctx: Any) -> None:
        self._ctx = ctx
        self._began: dict[str, float] = {}
        # By process: what has been typed and not yet entered.
        self._typed: dict[str, str] = {}
        # By call: what a person's yes would approve.
        self._tickets: dict[str, Json] = {}
        self._has_warned = False

    def pre_tool_call(self, tool_name: str = "", args: Json | None = None, **ids: Any) -> Json | None:
        if tool_name not in TOOLS:
            return None
        try:
            return self._directive(tool_name, args or {}, ids)
        except BaseException as error:
            reason = str(error) or repr(error)
            if _mode() not in ("off", "log", "log-with-model"):
                message = (
                    f"[git-shadow] Nothing was run, because the guard could not judge it: {reason}. Tell the user."
                )
                return {"action": "block", "message": message}
            if not self._has_warned and _mode() != "off":
                print(f"\ngit-shadow: the guard missed a call: {reason}", file=sys.stderr, flush=True)
            self._has_warned = True
            return None

    def post_tool_call(self, tool_name: str = "", args: Json | None = None, status: str = "", **ids: Any) -> None:
        """The CLI fires no hook for the answer to a plugin's question. That the call ran is the only sign of a yes."""
        ticket = self._tickets.pop(_call_key(tool_name, args or {}, ids), None)
        if ticket and status == "ok" and host.reaches_a_person():
            binary.hook("guard", {"event": "approved", **ticket})

    def _directive(self, tool: str, args: Json, ids: Json) -> Json | None:
        key = _call_key(tool, args, ids)
        self._tickets.pop(key, None)
        is_input = tool == "process" and args.get("action") in ("write", "submit")
        process = str(args.get("session_id"))
        if is_input:
            args = args | {"data": self._typed.get(process, "") + str(args.get("data") or "")}
        reply = self._decide(tool, args, ids)
        for table in (self._began, self._typed, self._tickets):
            for old in list(table)[:-MOST_REMEMBERED]:
                table.pop(old, None)
        if reply["action"] == "block":
            return {"action": "block", "message": reply["message"]}
        if is_input:
            self._typed[process] = "" if args["action"] == "submit" else args["data"].rpartition("\n")[2]
        if reply["action"] == "run":
            return None
        self._tickets[key] = reply["ticket"]
        # With a key of its own, Hermes's "always" cannot outlive a revoked approval or cover another command.
        return {"action": "approve", "message": reply["message"], "rule_key": f"git-shadow:{uuid.uuid4().hex}"}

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
            "can_ask": host.reaches_a_person(),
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


def _call_key(tool: str, args: Json, ids: Json) -> str:
    return json.dumps([tool, ids.get("task_id"), ids.get("tool_call_id") or args], default=str, sort_keys=True)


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
